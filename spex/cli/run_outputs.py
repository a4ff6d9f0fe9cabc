"""Where the results of `spex run` go."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from spex import system
from spex.cli import console
from spex.cli.parser import Arguments, UsageError
from spex.flow.batch import Batch
from spex.flow.box import Box
from spex.flow.columns import TABLE_TYPES, Type
from spex.flow.plan import Plan
from spex.flow.program import Program
from spex.flow.relation import Relation
from spex.output.files import STANDARD_OUTPUT, is_replaced
from spex.output.markup import as_lines
from spex.output.outputs import Outputs, place_of
from spex.output.rows import value_text
from spex.output.writers import Columns, format_of
from spex.tables.spelling import writing

if TYPE_CHECKING:
    from spex.flow.checkpoints.committing import Output
    from spex.output.committed import ParquetParts


class Destination:
    """The results of one query. A routed stream has the format "xml"."""

    sink: Box
    is_in_parts = False  # whether it is a folder of Parquet

    def __init__(self, name: str, plan: Plan, path: str, format: str, most: int | None) -> None:
        self.name, self.plan, self.path, self.format = name, plan, path, format
        self._most = most
        self.results = 0
        self._parts: ParquetParts | None = None
        self._write: Callable[[Columns], None]

    @property
    def has_enough(self) -> bool:
        return self.results == self._most

    def open(self, outputs: Outputs, raw_cells: bool) -> None:
        self._outputs = outputs
        if self.format != "xml":
            columns, extra = self.plan.columns, 1 + self.plan.deletes
            names = [column.name for column in columns] + ["_time", "_op"][:extra]
            types = [column.table_type for column in columns]
            types += [TABLE_TYPES[Type.TIMESTAMP], TABLE_TYPES[Type.TEXT]][:extra]
            if self.is_in_parts:
                from spex.output.committed import ParquetParts

                self._parts = ParquetParts(self.path, names, types)
                self._write = self._parts.write
            else:
                writer = outputs.table(self.path, self.format, names, types, raw_cells)
                self._write = writing(writer, types, self.format)

    def close(self) -> None:
        """Ends a folder of Parquet after a good run. `Outputs` ends all other outputs."""
        if self._parts:
            self._parts.close()

    def commit_point(self) -> dict[str, Any]:
        self._outputs.flush()
        committed = self._committed()
        return {"results": self.results, "file": committed and committed.commit_point()}

    def resume(self, point: dict[str, Any]) -> None:
        self.results = point["results"]
        if (committed := self._committed()) and point["file"]:
            committed.resume(point["file"])

    def _committed(self) -> Output | None:
        """The output that a checkpoint can cut back. None for a pipe."""
        from spex.output.committed import CommittedFile

        if self._parts:
            return self._parts
        return file if isinstance(file := self._outputs.file(self.path), CommittedFile) else None

    def deliver(self, batch: Batch) -> None:
        if self._most is not None:
            batch = batch[: self._most - self.results]
        self.results += len(batch)
        if self.format == "xml":
            self._outputs.write(self.path, as_lines("\0".join([*batch.column(0), ""]).encode()))
        elif batch:
            self._write(self._columns(batch))

    def _columns(self, batch: Batch) -> list[Sequence[Any]]:
        columns: list[Sequence[Any]] = []
        for index, column in enumerate(self.plan.columns):
            columns.append(column.written(batch.column(index)))
            if column.type is Type.LIST and self.format == "parquet":  # which has no such pairs
                columns[-1] = [None if each is None else value_text(each) for each in columns[-1]]
        columns.append(batch.times)
        if self.plan.deletes:
            columns.append(["+" if sign > 0 else "-" for sign in batch.signs or [1] * len(batch)])
        return columns


def _only(names: Sequence[str], path: str) -> str:
    if len(names) != 1:
        example = names[0] if names else "VIEW"
        raise UsageError(f"say what goes to {path}, as in --output {example}={path}")
    return names[0]


class Destinations:
    """Queries without a name go to standard output unless `--output` names them."""

    def __init__(self, arguments: Arguments, program: Program, queries: Sequence[Relation]) -> None:
        self._arguments, self._program = arguments, program
        self.all: list[Destination] = []
        unnamed = {f"q{number}": query for number, query in enumerate(queries, 1)}
        waiting = dict(unnamed)
        ends = [each for each in program.catalog.routed.values() if not each.is_read]
        for word, path in arguments.output:
            if not word and arguments.explain:
                continue  # The plan goes there.
            name = console.as_utf8(word) or _only([*unnamed] or [end.name for end in ends], path)
            if name in unnamed and name not in program.catalog.relations:
                waiting.pop(name, None)
                self._add(name, unnamed[name], path)
            elif routed := program.catalog.routed.get(name.casefold()):
                self._add(name, routed.relation(program.catalog), path, is_xml=True)
            else:
                self._add(name, program.catalog.find(name), path)
        for name, query in waiting.items():
            self._add(name, query, STANDARD_OUTPUT)
        if not self.all and len(ends) == 1:
            self._add(ends[0].name, ends[0].relation(program.catalog), STANDARD_OUTPUT, is_xml=True)
        if not self.all and ends and not arguments.explain:
            flags = " ".join(f"--output {each.name}=PATH" for each in ends)
            raise UsageError(f"say where the streams go: {flags}")
        if not self.all and arguments.explain:
            for name, relation in list(program.catalog.relations.items()):
                if name not in program.catalog.inputs:
                    self._add(name, relation, STANDARD_OUTPUT)
        elif not self.all and not (arguments.history or arguments.monitor):
            raise UsageError("the script gives no result; add a SELECT, or --output VIEW=PATH")

    @property
    def have_enough(self) -> bool:
        return bool(self.all) and all(each.has_enough for each in self.all)

    def check(self) -> None:
        for each in self.all:
            sharing = [one.name for one in self.all if place_of(one.path) == place_of(each.path)]
            if len(sharing) > 1 and each.format not in ("jsonl", "xml"):
                raise UsageError(
                    f"{' and '.join(sharing)} cannot share one {each.format} output; "
                    f"add --output {sharing[-1]}=PATH"
                )
            is_printed = each.path == STANDARD_OUTPUT
            if is_printed and each.format == "parquet" and system.is_terminal(console.STDOUT):
                raise UsageError(f"Parquet is not for a terminal; add --output {each.name}=PATH")

    def _add(self, name: str, relation: Relation, path: str, is_xml: bool = False) -> None:
        format = "xml" if is_xml else self._arguments.format or format_of(path) or "jsonl"
        plan = relation.to_stream("CHANGES")
        self.all.append(new := Destination(name, plan, path, format, self._arguments.max_count))
        new.sink = self._program.subscribe(name, plan, new.deliver)
        if self._arguments.checkpoint and format == "parquet":
            new.is_in_parts = is_replaced(path) or os.path.isdir(path)
            if not new.is_in_parts:
                raise UsageError(f"with --checkpoint, Parquet needs a folder: --output {name}=PATH")
