"""Where the results of `spex run` go. A file is written as they come, since there may be no end."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import ExitStack

from spex.cli import console
from spex.cli.output_files import open_output, refuse_to_overwrite
from spex.cli.parser import Arguments, UsageError
from spex.flow.batch import Batch
from spex.flow.columns import TABLE_TYPES, Type
from spex.flow.json_lines import json_formatter
from spex.flow.plan import Plan
from spex.flow.program import Program
from spex.flow.relation import Relation
from spex.output.markup import as_lines
from spex.output.rows import value_text
from spex.tables.writers import Write, Writer, format_of, open_writer

_STANDARD = "-"
_SECONDS_BETWEEN_FLUSHES = 0.2


class _Output:
    def __init__(self, name: str, plan: Plan, path: str, format: str) -> None:
        self.name, self.plan, self.format = name, plan, format
        self.path = path
        self.target = path if path == _STANDARD else os.path.realpath(path)
        self.results = 0
        self.writer: Writer

    def open(self, write: Write, raw_cells: bool) -> None:
        columns, extra = self.plan.columns, 1 + self.plan.deletes
        names = [column.name for column in columns] + ["_time", "_op"][:extra]
        types = [TABLE_TYPES.get(column.type) for column in columns]
        types += ["timestamp", "string"][:extra]
        width = console.width() if self.path == _STANDARD else None
        self.writer = open_writer(
            self.format, names, types, write, raw_cells=raw_cells, width=width
        )
        self._write = write
        self._as_json = json_formatter(self.plan) if self.format == "jsonl" else None

    def deliver(self, batch: Batch) -> None:
        self.results += len(batch)
        if self._as_json:
            self._write(self._as_json(batch))
            return
        if self.format == "parquet" and any(each.type is Type.LIST for each in self.plan.columns):
            batch = Batch(
                batch.times, [tuple(map(_list_as_json, row)) for row in batch.rows], batch.signs
            )
        if self.plan.deletes:
            self.writer.write([(*row, time, "+" if sign > 0 else "-") for time, row, sign in batch])
        else:
            self.writer.write([(*row, time) for time, row, _ in batch])


def _list_as_json(value: object) -> object:
    """Parquet has no type for pairs of a value and its count."""
    return value_text(value) if isinstance(value, tuple) else value


class _XmlOutput(_Output):
    """A routed stream. It passes its writer by, which so never writes anything."""

    def open(self, write: Write, raw_cells: bool) -> None:
        self._write = write
        self.writer = open_writer("jsonl", [], [], write, raw_cells=raw_cells, width=None)

    def deliver(self, batch: Batch) -> None:
        self.results += len(batch)
        self._write(as_lines("\0".join([*batch.column(0), ""]).encode()))


def _only(names: Sequence[str], path: str) -> str:
    if len(names) != 1:
        example = names[0] if names else "VIEW"
        raise UsageError(f"say what goes to {path}, as in --output {example}={path}")
    return names[0]


class Outputs:
    """Queries without a name go to standard output unless `--output` names them."""

    def __init__(self, arguments: Arguments, program: Program, queries: Sequence[Relation]) -> None:
        self._arguments, self._program = arguments, program
        self._outputs: list[_Output] = []
        self._flushed = 0.0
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
            self._add(name, query, _STANDARD)
        if not self._outputs and len(ends) == 1:
            self._add(ends[0].name, ends[0].relation(program.catalog), _STANDARD, is_xml=True)
        if not self._outputs and ends and not arguments.explain:
            flags = " ".join(f"--output {each.name}=PATH" for each in ends)
            raise UsageError(f"say where the streams go: {flags}")
        if not self._outputs and arguments.explain:
            for name, relation in list(program.catalog.relations.items()):
                if name not in program.catalog.inputs:
                    self._add(name, relation, _STANDARD)
        elif not self._outputs and not (arguments.history or arguments.monitor):
            raise UsageError("the script gives no result; add a SELECT, or --output VIEW=PATH")

    @property
    def results(self) -> int:
        return sum(output.results for output in self._outputs)

    def open(self, stack: ExitStack) -> None:
        for output in self._outputs:
            self._check(output)
        writes: dict[str, Write] = {_STANDARD: console.write}
        for output in self._outputs:
            if output.target not in writes:
                writes[output.target] = open_output(output.path, stack)
            output.open(writes[output.target], self._arguments.raw_cells)
            stack.callback(output.writer.close)
        self._program.graph.watchers.append(self._flush)

    def report(self) -> None:
        if count := sum(output.writer.guarded for output in self._outputs):
            console.report(
                f"cells that a spreadsheet would run got a leading apostrophe: {count:,}; "
                "--raw-cells switches this off"
            )

    def _add(self, name: str, relation: Relation, path: str, is_xml: bool = False) -> None:
        format = "xml" if is_xml else self._arguments.format or format_of(path) or "jsonl"
        output = (_XmlOutput if is_xml else _Output)(
            name, relation.to_stream("CHANGES"), path, format
        )
        self._outputs.append(output)
        self._program.subscribe(name, output.plan, output.deliver)

    def _check(self, output: _Output) -> None:
        sharing = [each.name for each in self._outputs if each.target == output.target]
        if len(sharing) > 1 and output.format not in ("jsonl", "xml"):
            raise UsageError(
                f"{' and '.join(sharing)} cannot share one {output.format} output; "
                f"add --output {sharing[-1]}=PATH"
            )
        if output.path == _STANDARD:
            if output.format == "parquet" and os.isatty(console.STDOUT):
                raise UsageError(f"Parquet is not for a terminal; add --output {output.name}=PATH")
            return
        sources = (feed.source for feed in self._program.feeds)
        refuse_to_overwrite(output.path, [self._arguments.script, *sources])

    def _flush(self) -> None:
        now = self._program.graph.context.clock.now()
        if now - self._flushed >= _SECONDS_BETWEEN_FLUSHES:
            self._flushed = now
            for output in self._outputs:
                output.writer.flush()
            if all(output.path == _STANDARD for output in self._outputs):
                console.check_reader()
