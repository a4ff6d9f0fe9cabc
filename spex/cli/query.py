"""`spex query`, which is also what runs when no subcommand is named."""

from __future__ import annotations

from collections.abc import Iterator

from spex.cli import console
from spex.cli.compiling import compile_arguments, near_subcommand, report_missing_names
from spex.cli.parser import Arguments, UsageError
from spex.cli.scan import Scan, refuse_together, settings_of
from spex.driver.passes import load_engine
from spex.engine import Results, add_names, is_confirmed
from spex.options import Delivery
from spex.output.lines import format_matches, format_scalar
from spex.plan import Compiled
from spex.plan.values import to_boolean, to_string


def run(arguments: Arguments) -> int:
    refuse_together(arguments, "text", "json")
    return _Search(arguments).run()


class _Search(Scan):
    plan: Compiled

    def __init__(self, arguments: Arguments) -> None:
        super().__init__(arguments)
        self.plan = compile_arguments(arguments)
        self._selects_nodes = self.plan.result_type == "node-set"
        if arguments.count and not self._selects_nodes:
            kind = self.plan.result_type
            raise UsageError(f"--count counts nodes, but this query gives a {kind}")
        self.engine_name, self.engine = load_engine(self.plan, arguments.engine, console.report)
        self._limit: int | None = 1 if arguments.quiet else arguments.max_count
        self._color = console.wants_color(arguments.color, self.at_terminal) and not arguments.json
        self.terminator = b"\0" if arguments.null else b"\n"
        self._lines = Delivery(
            "json" if arguments.json else "text" if arguments.text else "plain", self.terminator
        )
        self.settings = settings_of(arguments, self._lines._replace(max_count=self._limit))
        delivery = self.settings.delivery
        if arguments.count or arguments.quiet:
            delivery = delivery._replace(format="count", unordered=True)  # A count has no order.
        elif self._color:
            delivery = delivery._replace(format="matches")
        self.settings = self.settings._replace(delivery=delivery)
        # They are kept for a hint, as long as every answer is empty, 0 or false.
        self._names: set[str] | None = (
            set() if console.is_watched() and not arguments.quiet else None
        )

    def has_enough(self) -> bool:
        return self.arguments.max_count == 0 or bool(self.arguments.quiet and self.results)

    def count_results(self, engine_pass: Results) -> int:
        if engine_pass.results() or to_boolean(engine_pass.value() or False):
            self._names = None
        if self._names is not None:
            add_names(self._names, engine_pass)
        return engine_pass.results() if self._selects_nodes else 0

    def finish(self) -> None:
        if not self._names:
            return
        if close := near_subcommand(word := self.arguments.xpath):
            console.report(f"the query {word} found nothing; did you mean 'spex {close}'?")
        else:
            report_missing_names([word], self._names, self.arguments)

    def print_results(self, steps: Iterator[None], engine_pass: Results, label: str | None) -> None:
        lines = self._lines._replace(label=label)
        if self._selects_nodes:
            self._print_nodes(steps, engine_pass, lines)
        else:
            self._print_scalar(steps, engine_pass, lines)

    def _print_nodes(self, steps: Iterator[None], engine_pass: Results, lines: Delivery) -> None:
        format = self.settings.delivery.format
        for _ in steps:
            if format == "matches":
                while matches := engine_pass.take_matches():
                    self.write(format_matches(matches, lines, color=self._color))
            elif format != "count":
                while batch := engine_pass.take_lines():
                    self.write(batch)
            has_enough = self._limit is not None and engine_pass.results() >= self._limit
            if has_enough and is_confirmed(engine_pass):
                break
        if format == "count" and not self.arguments.quiet:
            count = str(engine_pass.results())
            self.write(format_scalar("number", count, lines, color=self._color))

    def _print_scalar(self, steps: Iterator[None], engine_pass: Results, lines: Delivery) -> None:
        for _ in steps:
            if (value := engine_pass.value()) is None:
                continue
            if self.arguments.quiet:
                self.results += value is not False
            else:
                self.results += 1
                kind = self.plan.result_type
                self.write(format_scalar(kind, to_string(value), lines, color=self._color))
            break
        if self._limit is None or not is_confirmed(engine_pass):
            for _ in steps:  # the rest of the input is still checked
                if self._limit is not None and is_confirmed(engine_pass):
                    break
