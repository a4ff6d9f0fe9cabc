"""`spex run`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from spex.cli import console, run_restarts
from spex.cli.compiling import language_keywords
from spex.cli.explaining import plan_output, refuse_plan_format
from spex.cli.parser import Arguments, UsageError
from spex.cli.reading import settings_of
from spex.cli.run_outputs import Destinations
from spex.cli.run_route import PlainRoute, RoutedLines, plain_route
from spex.cli.session import Session
from spex.driver.settings import Settings
from spex.errors import PlacedError, SourceError, SpexError
from spex.figures import add_statistics
from spex.flow.clock import Clock
from spex.flow.graph import Graph
from spex.flow.operator import Context
from spex.flow.operators.timeline import Timeline
from spex.flow.program import Program
from spex.flow.reading.layout import ReadOptions
from spex.flow.reading.replay import Replay
from spex.flow.reading.sources import STANDARD_INPUT
from spex.flow.schedulers import scheduler_named
from spex.options import TABLE_FORMATS
from spex.output import signals
from spex.source.document import Document
from spex.source.text import MisplacedXMLError, read_text


def run(arguments: Arguments) -> int:
    if arguments.port is not None and not arguments.monitor:
        raise UsageError("--port is for --monitor")
    refuse_plan_format(arguments, ", ".join(TABLE_FORMATS))
    run_restarts.check_options(arguments)
    script, settings = _read_script(arguments.script), settings_of(arguments)
    settings = settings.delivering(max_count=None)  # -m counts results, not the tuples read.
    program = _program(arguments, settings)
    if route := plain_route(script, arguments):
        return _run_route(route, arguments, settings, program)
    checkpoints = (
        run_restarts.keep_checkpoints(program, arguments) if arguments.checkpoint else None
    )
    queries = program.execute(script, arguments.script)
    with _blaming("--output"):
        destinations = Destinations(arguments, program, queries)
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
    destinations.check()
    if checkpoints:
        checkpoints.identity = run_restarts.identity(arguments, script, destinations.all)
        checkpoints.outputs = destinations.all
    elif arguments.history:
        from spex.flow.restarting import refuse_gaps

        refuse_gaps(program.graph.wiring.boxes)
    else:
        _warn_of_temporary_history(program)
    return _run_graph(program, script, destinations, arguments)


def _run_route(route: PlainRoute, arguments: Arguments, settings: Settings, empty: Program) -> int:
    for warning in route.query.warnings:
        console.report(f"warning: {warning}")
    with Session(
        arguments,
        settings,
        paths=[route.path],
        files=[route.source],
        other_inputs=[arguments.script],
    ) as session:
        session.print(route.query, RoutedLines())
    return session.finish(figures=_statistics(empty) if arguments.stats else {}, is_search=False)


def _run_graph(
    program: Program, script: str, destinations: Destinations, arguments: Arguments
) -> int:
    def report(error: SpexError) -> None:
        if not destinations.have_enough:
            session.report_failure(error)

    for each in destinations.all:
        run_restarts.refuse_stored(each.path, arguments)
    session = Session(
        arguments,
        program.options.settings,
        paths=[each.path for each in destinations.all if not each.is_in_parts],
        files=[feed.source for feed in program.feeds],
        other_inputs=[arguments.script, *run_restarts.stored_files(arguments)],
        holds_results=True,
    )
    if arguments.history or arguments.checkpoint:
        run_restarts.choose_files(arguments, destinations.all, session.outputs)
    with ExitStack() as stack, session:
        if arguments.monitor:
            from spex.cli.run_monitor import open_monitor

            open_monitor(program, script, session, stack)
        for feed in program.feeds:
            settings = feed.options.settings._replace(choice=session.settings.choice)
            feed.options = feed.options._replace(
                warn=session.warn,
                settings=settings,
                workers=session.workers,
                on_failure=session.report_failure,
            )
        for each in destinations.all:
            each.open(session.outputs, arguments.raw_cells)
        if arguments.history:
            run_restarts.continue_files(destinations.all, session.outputs)
        program.graph.on_failure = report
        program.graph.watchers.append(lambda: _watch(program, destinations, session))
        try:
            program.graph.run()
        except (PlacedError, SourceError) as error:
            report(error)
        else:
            for each in destinations.all:
                each.close()
            for box in program.graph.wiring.boxes:
                if isinstance(box.operator, Timeline) and (verdict := box.operator.verdict()):
                    report(SourceError(verdict))
    figures = _statistics(program) if arguments.stats else {}
    return session.finish(sum(each.results for each in destinations.all), figures, is_search=False)


def _watch(program: Program, destinations: Destinations, session: Session) -> None:
    """Between two steps of the graph: heeds signals and -m, flushes outputs, shows progress."""
    try:
        signals.check()
    except signals.Interrupted:
        program.graph.flush()  # so that every output has what one of them has
        session.outputs.hold_signals()
        program.graph.keeper.stop()
        raise
    watches = [feed.watch for feed in program.feeds]
    if all(each.is_open for each in watches):
        session.outputs.begin()
    session.outputs.pause(may_stall=True)
    if session.progress and watches:
        slowest = min(watches, key=lambda each: each.fraction or 0.0)
        size = sum(each.size for each in watches) - session.progress.bytes
        session.progress.update(slowest.name, size, slowest.fraction)
    if destinations.have_enough:
        program.graph.stop()


def _program(arguments: Arguments, settings: Settings) -> Program:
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
    """Gives a lone stream standard input, and reports a missing file before any is read."""
    unbound = program.unbound()
    reads_standard_input = any(feed.source == STANDARD_INPUT for feed in program.feeds)
    streams = [each for each in program.inputs_in_use() if each.timing]
    if len(streams) == 1 and unbound == streams and not reads_standard_input:
        program.bind(unbound[0].inlet.name, STANDARD_INPUT)
    elif unbound:
        flags = " ".join(f"--input {each.inlet.name}=SOURCE" for each in unbound)
        raise UsageError(f"a source is missing; add {flags}")
    for feed in program.feeds:
        if feed.source != STANDARD_INPUT and "://" not in feed.source:
            first = next(feed.options.settings.lister(console.report).inputs(feed.source))
            if isinstance(first, Document) and first.failure and first.name == feed.source:
                raise SourceError(f"{first.name}: {first.failure}")


def _warn_of_temporary_history(program: Program) -> None:
    for each in program.inputs_in_use():
        if each.timing and each.timing.keep:
            console.report(
                f"the history of {each.inlet.name} ends with this run; "
                "--history DIRECTORY stores it for the next"
            )


def _explain(program: Program, arguments: Arguments) -> None:
    from spex_viewer.flow_explanation import FlowExplanation

    output = plan_output(arguments, [path for _, path in arguments.input], [arguments.script])
    explanation = FlowExplanation(program.graph.describe())
    if output.format != "text":  # which has them itself
        for warning in explanation.warnings:
            console.report(f"warning: {warning}")
    output.write(explanation)


def _statistics(program: Program) -> dict[str, object]:
    reading: dict[str, int] = {}
    for feed in program.feeds:
        add_statistics(
            reading, feed.xml.driver.statistics if feed.xml else {"bytes": feed.watch.size}
        )
    description = program.graph.describe()
    return {
        **reading,
        "late": sum(each.counters.get("late", 0) for each in description.operators),
        "shedding": program.shedder.figures(),
        **description.as_json(),
    }
