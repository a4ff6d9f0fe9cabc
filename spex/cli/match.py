"""`spex match`."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import cast

from spex.cli import console
from spex.cli.compiling import language_keywords, report_missing_names
from spex.cli.explaining import plan_output, refuse_plan_format
from spex.cli.output_files import refuse_to_overwrite
from spex.cli.parser import Arguments, UsageError
from spex.cli.scan import Scan, settings_of
from spex.driver.passes import load_engine
from spex.engine import Pass, Results, add_names
from spex.matching.plan import SetPlan
from spex.matching.query_file import read_queries
from spex.options import Delivery

_MOST_HINTED_QUERIES = 100


def run(arguments: Arguments) -> int:
    refuse_plan_format(arguments, "JSON Lines")
    if arguments.explain:
        return _explain(arguments)
    if arguments.queries == "-" and "-" in (arguments.files or ["-"]):
        raise UsageError("the queries and the input cannot both come from standard input")
    refuse_to_overwrite(arguments.output, [arguments.queries])
    return (_Filter if arguments.filter else _Count if arguments.count else _Match)(arguments).run()


def _explain(arguments: Arguments) -> int:
    from spex_viewer.explanation import Explanation

    output = plan_output(arguments, [arguments.queries, *arguments.files])
    output.write(Explanation(compile_file(arguments.queries, arguments)))
    return 0


def compile_file(path: str, arguments: Arguments) -> SetPlan:
    names, xpaths, places = zip(*read_queries(path, _warn), strict=True)
    plan = SetPlan(
        names,
        xpaths,
        language_keywords(arguments),
        places=places,
        share=not arguments.no_share,
        documents=getattr(arguments, "filter", False),
    )
    for warning in plan.warnings:
        _warn(warning)
    return plan


def _warn(warning: str) -> None:
    console.report(f"warning: {warning}")


class _Match(Scan):
    plan: SetPlan

    def __init__(self, arguments: Arguments) -> None:
        super().__init__(arguments)
        self.plan = compile_file(arguments.queries, arguments)
        self.engine_name, self.engine = load_engine(self.plan, arguments.engine, console.report)
        if arguments.count or arguments.filter:
            self.settings = settings_of(arguments, Delivery("count"))._replace(threads=1)
        else:
            self.settings = settings_of(arguments, Delivery("json"))
        wants_hints = console.is_watched() and len(self.plan.xpaths) <= _MOST_HINTED_QUERIES
        self._names: set[str] | None = set() if wants_hints else None

    def count_results(self, engine_pass: Results) -> int:
        if self._names is not None:
            add_names(self._names, engine_pass)
        return engine_pass.results()

    def run(self) -> int:
        status = super().run()
        if self._names and not self.arguments.stats:  # whose line must be the last
            report_missing_names(self.plan.xpaths, self._names, self.arguments)
        return status

    def print_results(self, steps: Iterator[None], engine_pass: Results, label: str | None) -> None:
        for _ in steps:
            while batch := engine_pass.take_lines():
                self.write(batch)


class _Count(_Match):
    """Totals over all documents, or with -H the counts of each."""

    def __init__(self, arguments: Arguments) -> None:
        super().__init__(arguments)
        self.totals = [0] * len(self.plan.names)

    def print_results(self, steps: Iterator[None], engine_pass: Results, label: str | None) -> None:
        for _ in steps:
            pass
        counts = cast(Pass, engine_pass).lanes().counts()
        if label is None:
            self.totals = [sum(pair) for pair in zip(self.totals, counts, strict=True)]
        else:
            self.print_counts(counts, label)

    def finish(self) -> None:
        if not self.arguments.with_filename and not self.has_failed:
            self.print_counts(self.totals, None)

    def print_counts(self, counts: list[int], label: str | None) -> None:
        lines = (
            self.line({"query": name, "count": count}, f"{name}\t{count}", label)
            for name, count in zip(self.plan.names, counts, strict=True)
        )
        self.write("".join(lines).encode())

    def line(self, record: dict[str, object], text: str, label: str | None) -> str:
        if not self.arguments.json:
            return f"{text}\n" if label is None else f"{label}:{text}\n"
        record = record if label is None else {"file": label, **record}
        return json.dumps(record, ensure_ascii=False) + "\n"


class _Filter(_Count):
    """A line for each top-level element. With --count, how many of them satisfy each query."""

    def print_results(self, steps: Iterator[None], engine_pass: Results, label: str | None) -> None:
        lanes, lines = cast(Pass, engine_pass).lanes(), []
        for _ in steps:
            for offset, _, queries in lanes.take_documents():
                if self.arguments.count:
                    for query in queries:
                        self.totals[query] += 1
                    continue
                names = [self.plan.names[query] for query in queries]
                lines.append(
                    self.line({"offset": offset, "queries": names}, "\t".join(names), label)
                )
            self.write("".join(lines).encode())
            lines.clear()
        if self.arguments.count and label is not None:
            self.print_counts(self.totals, label)
            self.totals = [0] * len(self.totals)

    def finish(self) -> None:
        if self.arguments.count:
            super().finish()
