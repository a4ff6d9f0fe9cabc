"""`spex run`."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from spex.cli import console
from spex.cli.compiling import language_keywords
from spex.cli.explaining import plan_output, refuse_plan_format
from spex.cli.output_files import refuse_missing
from spex.cli.parser import Arguments, UsageError
from spex.cli.run_outputs import Outputs
from spex.cli.run_route import plain_route
from spex.cli.scan import report_statistics, settings_of
from spex.flow.clock import Clock
from spex.flow.graph import Graph
from spex.flow.operator import Context
from spex.flow.program import Program
from spex.flow.reading.feed import STANDARD_INPUT
from spex.flow.reading.layout import ReadOptions
from spex.flow.reading.replay import Replay
from spex.flow.schedulers import scheduler_named
from spex.options import TABLE_FORMATS
from spex.source.text import MisplacedXMLError, read_text


def run(arguments: Arguments) -> int:
    started = time.perf_counter()
    if arguments.port is not None and not arguments.monitor:
        raise UsageError("--port is for --monitor")
    refuse_plan_format(arguments, ", ".join(TABLE_FORMATS))
    script = _read_script(arguments.script)
    if route := plain_route(script, arguments):
        route.run()
        return 0
    program = _program(arguments)
    queries = program.execute(script, arguments.script)
    with _blaming("--output"):
        outputs = Outputs(arguments, program, queries)
    with _blaming("--input"):
        for name, source in arguments.input:
            program.bind(console.as_utf8(name), source)
    if arguments.explain:
        _explain(program, arguments)
        return 0
    with _blaming("--input"):
        _bind_the_rest(program)
    if arguments.replay and not any(feed.is_live for feed in program.feeds):
        raise UsageError("--replay needs a stream that CREATE STREAM reads from a source")
    _warn_of_temporary_history(program)
    with ExitStack() as stack:
        if arguments.monitor:  # first, so that a port that is taken overwrites no output
            _monitor(program, arguments, stack)
        outputs.open(stack)
        program.graph.run()
    outputs.report()
    if arguments.stats:
        report_statistics(_statistics(program, outputs), started)
    return 0


def _program(arguments: Arguments) -> Program:
    settings = settings_of(arguments)
    language = language_keywords(arguments)
    options = ReadOptions(console.report, settings, language, arguments.engine, arguments.on_error)
    limits = arguments.max_memory, arguments.max_partial_matches, arguments.cleanup_interval
    context = Context(Clock(), console.report, *limits)
    graph = Graph(context, scheduler_named(arguments.scheduling, arguments.max_wait))
    program = Program(graph, options, arguments.history)
    program.shedder.may_drop = not arguments.no_shedding
    if arguments.replay:
        program.replay = Replay(arguments.replay, context.clock)
    return program


def _read_script(path: str) -> str:
    try:
        return read_text(path)
    except MisplacedXMLError as error:
        raise UsageError(
            f"{error}, but a script comes first: spex run SCRIPT --input NAME={path}"
        ) from None


@contextmanager
def _blaming(flag: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise UsageError(f"{flag}: {error}") from None


def _bind_the_rest(program: Program) -> None:
    """A missing file is reported now, before any output is overwritten."""
    unbound = program.unbound()
    reads_standard_input = any(feed.source == STANDARD_INPUT for feed in program.feeds)
    streams = [each for each in program.inputs_in_use() if each.timing]
    if len(streams) == 1 and unbound == streams and not reads_standard_input:
        program.bind(unbound[0].inlet.name, STANDARD_INPUT)
    elif unbound:
        flags = " ".join(f"--input {each.inlet.name}=SOURCE" for each in unbound)
        raise UsageError(f"a source is missing; add {flags}")
    for feed in program.feeds:
        refuse_missing([feed.source])


def _warn_of_temporary_history(program: Program) -> None:
    for each in program.inputs_in_use():
        if each.timing and each.timing.keep and not program.catalog.history:
            console.report(
                f"the history of {each.inlet.name} ends with this run; "
                "--history DIRECTORY stores it for the next"
            )


def _monitor(program: Program, arguments: Arguments, stack: ExitStack) -> None:
    from spex_viewer.monitor import Monitor

    monitor = stack.enter_context(Monitor(program, arguments.script, arguments.port or 0))
    console.report(f"live view: {monitor.url}")


def _explain(program: Program, arguments: Arguments) -> None:
    from spex_viewer.flow_explanation import FlowExplanation

    output = plan_output(arguments, [arguments.script, *(path for _, path in arguments.input)])
    explanation = FlowExplanation(program.graph.describe())
    if output.format != "text":  # which has them itself
        for warning in explanation.warnings:
            console.report(f"warning: {warning}")
    output.write(explanation)


def _statistics(program: Program, outputs: Outputs) -> dict[str, object]:
    description = program.graph.describe()
    return {
        "results": outputs.results,
        "late": sum(each.counters.get("late", 0) for each in description.operators),
        "shedding": program.shedder.figures(),
        **description.as_json(),
    }
