"""`spex query`, which is also what runs when no subcommand is named."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar

from spex import system
from spex.cli import console
from spex.cli.compiling import compile_arguments, near_subcommand, report_missing_names
from spex.cli.parser import Arguments, UsageError
from spex.cli.reading import refuse_together, settings_of
from spex.cli.session import Session
from spex.driver.query_sinks import COUNTING, Answering, JsonRecords, Lines, Nodes, answer_of
from spex.driver.sink import Outcome, Sink, Warn
from spex.output.lines import format_matches, format_scalar
from spex.plan.values import Scalar, to_boolean, to_string
from spex_rewriter.analysis import SCALAR_TYPES

if TYPE_CHECKING:
    from spex.engine import Pass
    from spex.options import Delivery
    from spex.plan import Compiled


def run(arguments: Arguments) -> int:
    refuse_together(arguments, "text", "json")
    refuse_together(arguments, "to_json", "text", "json", "count", "files_with_matches")
    refuse_together(arguments, "pretty", "text", "json", "to_json")
    if arguments.force_list and not arguments.to_json:
        raise UsageError("--force-list needs --to-json")
    refuse_together(arguments, "files_with_matches", "count", "json")
    plan, settings = compile_arguments(arguments), settings_of(arguments)
    if arguments.count and plan.result_type not in ("node-set", "sequence"):
        raise UsageError(f"--count counts nodes, but this query gives {plan.result_words}")
    if arguments.to_json and not _gives_only_nodes(plan):
        raise UsageError(f"--to-json converts nodes, but this query gives {plan.result_words}")
    format = "json" if arguments.json else "text" if arguments.text else "plain"
    wants_hint = console.is_watched() and not arguments.quiet
    force_list = tuple(map(console.as_utf8, arguments.force_list))
    settings = settings.delivering(format=format, force_list=force_list)
    settings = settings._replace(collects_names=wants_hint)
    with Session(arguments, settings) as session:
        sink = _sink(arguments, plan, format)
        driver = session.print(plan, sink)
    has_answer = sink.has_answer if isinstance(sink, _Answer) else driver.results
    if driver.names and not has_answer:
        if close := near_subcommand(word := arguments.xpath):
            console.report(f"the query {word} found nothing; did you mean 'spex {close}'?")
        else:
            report_missing_names([word], driver.names, arguments)
    return session.finish()


def _gives_only_nodes(plan: Compiled) -> bool:
    return not plan.sequence.has_values if plan.sequence else plan.result_type == "node-set"


def _sink(arguments: Arguments, plan: Compiled, format: Any) -> Sink[bytes]:
    at_terminal = arguments.output in (None, "-") and system.is_terminal(console.STDOUT)
    color = console.wants_color(arguments.color, at_terminal) and not arguments.json
    if arguments.quiet or arguments.files_with_matches:
        return FirstMatch(prints_names=not arguments.quiet)
    if plan.result_type in SCALAR_TYPES:
        return _Answer(plan.result_type, color)
    if arguments.count:
        return _Count(format, color)
    if arguments.to_json:
        return JsonRecords()
    if not _gives_only_nodes(plan):
        return Lines()
    if arguments.pretty:
        from spex.cli.pretty import pretty_sink
        from spex.native import unavailable_reason
        from spex.plan.nodes import ANY_KIND

        engine = "python" if arguments.engine == "python" or unavailable_reason() else "native"
        terminator = b"\0" if arguments.null else b"\n"
        kinds = ANY_KIND if plan.sequence else plan.network.result_kinds
        return pretty_sink(kinds, engine, color, terminator)
    return _Colored(format) if color else Lines()


class FirstMatch(Sink[bytes]):
    """Each document is read up to its first result. An answer is one unless it is false."""

    delivers: ClassVar = {**COUNTING, "max_count": 1}

    def __init__(self, prints_names: bool) -> None:
        self._prints_names = prints_names

    def summary(self, engine_pass: Pass) -> Scalar | None:
        return engine_pass.value()

    def results(self, outcome: Outcome) -> int:
        return outcome.results if outcome.summary is None else outcome.summary is not False

    def conclude(self, outcome: Outcome) -> Iterator[bytes]:
        if self._prints_names and self.results(outcome) and not outcome.failure:
            yield os.fsencode(outcome.name or "") + outcome.delivery.terminator


class _Count(Sink[bytes]):
    delivers: ClassVar = {**COUNTING, "line_numbers": False}

    def __init__(self, format: Any, color: bool) -> None:
        self._format, self._color = format, color

    def conclude(self, outcome: Outcome) -> Iterator[bytes]:
        if not outcome.failure:
            lines = outcome.delivery._replace(format=self._format)
            yield format_scalar("number", str(outcome.results), lines, color=self._color)


class _Answer(Answering[bytes]):
    """It is printed as soon as it is decided, while the rest of the input is still checked."""

    delivers: ClassVar = {"line_numbers": False}

    def __init__(self, kind: str, color: bool, lines: Delivery | None = None) -> None:
        self._kind, self._color = kind, color
        self._lines = lines  # of a part that has yet to print its answer
        self.has_answer = False  # one that is not empty, 0 or false

    def attached(self, engine_pass: Pass, delivery: Delivery, warn: Warn) -> Sink[bytes]:
        return _Answer(self._kind, self._color, delivery)

    def take(self, engine_pass: Pass, may_wait: bool) -> Iterator[bytes]:
        if self._lines and (value := engine_pass.value()) is not None:
            lines, self._lines = self._lines, None
            yield self._line(value, lines)

    def conclude(self, outcome: Outcome) -> Iterator[bytes]:
        if (value := answer_of(outcome)) is not None:
            self.has_answer |= to_boolean(value)
            if value is not outcome.summary:  # a total over parts
                yield self._line(value, outcome.delivery)

    def _line(self, value: Scalar, lines: Delivery) -> bytes:
        return format_scalar(self._kind, to_string(value), lines, color=self._color)


class _Colored(Sink[bytes]):
    delivers: ClassVar = {"format": "matches"}

    def __init__(self, format: Any, lines: Delivery | None = None) -> None:
        self._format, self._lines = format, lines

    def attached(self, engine_pass: Pass, delivery: Delivery, warn: Warn) -> Sink[bytes]:
        return _Colored(self._format, delivery._replace(format=self._format))

    def take(self, engine_pass: Pass, may_wait: bool) -> Iterable[bytes]:
        assert self._lines is not None
        for matches in Nodes().take(engine_pass, may_wait):
            yield format_matches(matches, self._lines, color=True)
