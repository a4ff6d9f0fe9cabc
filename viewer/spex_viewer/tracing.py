"""Records a window of a run on the Python engine, one frame for each token."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from typing import TYPE_CHECKING

from spex import native
from spex.driver.events import Pause
from spex.driver.items import AsTables, ItemPass
from spex.driver.job import Job
from spex.driver.loop import Driver
from spex.driver.reading import read_from_cut
from spex.driver.sink import Sink, Warn
from spex.errors import SpexError
from spex.match import Match
from spex.network import out
from spex.network.base import Focus, Node
from spex.network.futures import Annotation, Future
from spex.network.observed import ObservedEngine, Observer, Token
from spex.plan import transducers as t
from spex.plan.nodes import ELEMENT
from spex.plan.values import Scalar
from spex.source.plain_file import FILE_END
from spex_viewer.drawing import shortened
from spex_viewer.frames import Candidate, Carried, Frame, Stack
from spex_viewer.naming import Names, both_ends, node_name
from spex_viewer.narration import Events, narrate
from spex_viewer.registers import stack_depth, stack_from_top
from spex_viewer.rereading import Rereadable
from spex_viewer.seeking import (
    NEAR_TOKENS,
    Route,
    Watch,
    Watching,
    beyond_the_end,
    find_route,
    in_strides,
)
from spex_viewer.trace import Trace

if TYPE_CHECKING:
    from spex.driver.settings import Settings
    from spex.engine import Pass
    from spex.plan import Compiled
    from spex.plan.sequences.query import SequencePlan
    from spex.source.listing import Documents
    from spex_viewer.window import Window

_LONGEST_TOKEN = 200  # characters
_STACK_ENTRIES = 8
_ANNOTATIONS_PER_TRANSDUCER = 8
_BYTES_BETWEEN_PAUSES = 8 << 10
_NEVER = 1 << 62


def unwatched(activity: str, size: int, share: float | None) -> None:
    pass


def record_first(
    compiled: Compiled,
    documents: Documents,
    settings: Settings,
    warn: Warn,
    window: Window,
    watch: Watch = unwatched,
) -> Trace:
    with closing(documents):
        source = Rereadable(next(documents), may_grow=settings.follow)
        trace = record(compiled, source, settings, warn, window, watch)
        if not settings.follow and next(documents, None):
            warn(f"the source has several documents, and only {trace.name} is traced")
    return trace


def record(
    compiled: Compiled,
    source: Rereadable,
    settings: Settings,
    warn: Warn,
    window: Window,
    watch: Watch,
) -> Trace:
    """An error inside the window is kept in the trace. One before it is raised."""
    if window.is_at_peak and settings.follow:
        raise SpexError("a file that is followed has no end, and so no peak")
    if (window.has_goal or window.first > NEAR_TOKENS) and (reason := native.unavailable_reason()):
        warn(f"the way to the window is run on the slow Python engine: {reason}")
    route = find_route(compiled, source, settings, window, watch)
    trace = Trace(compiled, window, source.origin.name)
    tracer = _Tracer(trace, window, route)
    plan = AsTables(compiled.sequence) if compiled.sequence else compiled
    job: Job[None] = Job(compiled, ObservedEngine(plan, tracer), _Resuming(tracer), settings)
    chunks = in_strides(source.file.chunks(route.start.position, FILE_END), _BYTES_BETWEEN_PAUSES)
    document = source.document(chunks)
    driver = Driver(job, _UntilWindowEnds(trace, warn, watch, route))
    try:
        with suppress(_WindowPassed):
            if route.cut:
                list(driver.deliver(read_from_cut(job, document, route.cut, route.start.expanded)))
            else:
                driver.run_through(document)
    except SpexError as error:
        if not (trace.frames and trace[-1].token.number):
            raise
        trace.error = error
    if (tokens := tracer.stream.tokenizer.tokens) < window.first:
        raise beyond_the_end(source, window, tokens, tracer.results)
    is_whole = not (trace.has_more or trace.error)
    trace.total_results = tracer.results if is_whole else route.total_results
    if trace.goal is not None:
        trace._narrow(window.around(trace.goal))
    if route.failure and not trace.error:
        warn(f"the search for the total and the peak ended early: {route.failure}")
    return trace


class _WindowPassed(Exception):
    pass


class _UntilWindowEnds(Watching):
    def __init__(self, trace: Trace, warn: Warn, watch: Watch, route: Route) -> None:
        activity = "Tracing" if route.cut else "Running from the start"
        super().__init__(warn, watch, activity, route.after.position - route.start.position)
        self._trace = trace

    def pause(self, pause: Pause) -> None:
        if self._trace.has_more:
            raise _WindowPassed
        super().pause(pause)

    def fail(self, error: SpexError) -> None:
        if not self._trace.has_more:
            raise error


class _Resuming(Sink[None]):
    def __init__(self, tracer: _Tracer) -> None:
        self._tracer = tracer

    def entered(self, engine_pass: Pass) -> Sink[None]:
        self._tracer.resume()
        return self


class _Tracer(Observer):
    """Where the window lies around a goal, it records all that the window may turn out to be."""

    def __init__(self, trace: Trace, window: Window, route: Route) -> None:
        network = trace._compiled.network
        self._trace, self._window, self._route = trace, window, route
        self._specs = network.transducers
        first, self._stop = window.first, window.first + window.tokens
        if window.has_goal:
            first = window.around(route.before.tokens).start
            self._stop = window.around(route.after.tokens + 1).stop if window.is_at_peak else _NEVER
        self._first = first if first > 1 else 0
        self._names = Names(network)
        self._events = Events()
        self._token = Token(0, "document")
        self._candidate_tokens: dict[int, int] = {}  # by ordinal
        self._items: ItemPass | None = None
        self._most_held = -1
        self.results = 0

    def resume(self) -> None:
        """After the preamble of the route's cut."""
        start = self._route.start
        self.stream.count_on_from(start.tokens, start.total)
        self.results = start.results

    def _current(self) -> Events:
        """The events so far. They go on through the pieces of one text."""
        number = self.stream.token_number()
        if number != self._names.token:
            self._events, self._names.token = Events(), number
            self._names.opened, self._names.settled = [], []
        return self._events

    def called(self, index: int, method: str) -> None:
        events, spec = self._current(), self._specs[index]
        if method == "start" and isinstance(spec, t.Gather | t.Rank) and spec.step:
            events.matched[spec.step] = None
        elif method == "end" and isinstance(spec, t.Axis | t.Ranker):
            only_pops = spec.relation in ("parent", "ancestor", "child", "descendant")
            if spec.step and spec.relation != "attribute":
                (events.popped if only_pops else events.updated)[spec.step] = None
        elif method == "text":
            events.read_by[spec.label] = None
        elif method.startswith("record"):
            events.is_copied = True
        events.active.add(index)

    def carried(self, source: int, reader: int, focus: Focus, annotation: Annotation) -> None:
        events, spec = self._current(), self._specs[source]
        if self._names.token < self._first and isinstance(annotation, bool | float | str):
            return  # A plain value has no name that a later frame could need.
        value = self._names.show(annotation, source, focus)
        events.annotations[Carried(source, reader, node_name(focus), value)] = None
        if isinstance(spec, t.Step | t.Choose) and spec.step and annotation is not False:
            events.matched[spec.step] = None

    def settled(self, future: Future) -> None:
        self._current()
        self._names.note_settled(future)

    def judged(self, candidate: out.Candidate, condition: Annotation) -> None:
        events, node = self._current(), candidate.node
        self._candidate_tokens.setdefault(node.ordinal, self._names.token)
        if isinstance(condition, Future) or condition:
            events.candidates[node.ordinal] = self._held(candidate, condition)
        else:
            events.candidates[node.ordinal] = self._gone(node, "dropped", "its condition is false")

    def _held(self, candidate: out.Candidate, condition: Annotation = None) -> Candidate:
        node = candidate.node
        if condition is None and candidate.inputs:
            condition = next(iter(candidate.inputs)).source
        if isinstance(condition, Future):
            state, note = "waiting", f"waits for {self._names.show(condition)}"
        else:
            state = "accepted"
            note = "behind an earlier one" if candidate.complete else "not yet complete"
        token = self._candidate_tokens[node.ordinal]
        return Candidate(node.ordinal, node_name(node), token, state, note, is_held=True)

    def _gone(self, node: Node, state: str, note: str) -> Candidate:
        token = self._candidate_tokens.pop(node.ordinal)
        return Candidate(node.ordinal, node_name(node), token, state, note, is_held=False)

    def token_done(self, token: Token) -> None:
        trace, stream, events = self._trace, self.stream, self._current()
        if token.number >= self._stop and token.kind != "end-of-document":
            trace.has_more = True
            stream.stop()
            return
        if token.kind == "text" and token.number == self._token.number:
            token = token._replace(text=self._token.text + token.text)
            del trace.frames[-1:]
        self._token = token = token._replace(text=shortened(token.text, _LONGEST_TOKEN))
        released = self._take_results(events)
        if token.number >= self._first:
            trace.frames.append(self._frame(token, events, released))
            self._look_for_goal(trace.frames[-1])
            return
        trace.earlier_results = self.results
        if token.number == self._first - 1:
            trace.ancestors = [lv.node.name for lv in stream.levels if lv.node.kind == ELEMENT]
            # The unused frame names the open conditions, which would else seem new at the next.
            self._frame(token, events, released)

    def _look_for_goal(self, frame: Frame) -> None:
        trace, window, route, number = self._trace, self._window, self._route, frame.token.number
        if window.is_at_peak:
            is_near = route.before.tokens <= number <= route.after.tokens + 1
            if is_near and frame.held_bytes > self._most_held:
                trace.goal, self._most_held = number, frame.held_bytes
        elif window.result and trace.goal is None and self.results >= window.result:
            trace.goal, self._stop = number, window.around(number).stop

    def _take_results(self, events: Events) -> list[Candidate]:
        output, released = self.stream.output, []
        if sequence := self._trace._compiled.sequence:
            self._take_items(sequence, events)
            return []
        assert isinstance(output, out.Out)
        for candidate in output.ready:
            self.results += 1
            released.append(self._gone(candidate.node, "accepted", f"result {self.results:,}"))
            if candidate.node.ordinal in events.candidates:
                events.candidates[candidate.node.ordinal] = released[-1]
        while matches := output.take_matches():
            events.results += matches
        if not self.results and (value := output.value()) is not None:
            self.results = 1
            events.results.append(value)
        return released

    def _take_items(self, sequence: SequencePlan, events: Events) -> None:
        items = self._items = self._items or ItemPass(sequence, self.stream, self.stream.delivery)
        events.gives_items = sequence.result_type == "sequence"
        items.catch_up(has_ended=self._token.kind == "end-of-document")
        for item in (*items.take_matches(), *[items.value()] * (items.value() is not None)):
            self.results += 1
            events.results.append(item if isinstance(item, Match | Scalar) else str(item))

    def _frame(self, token: Token, events: Events, released: list[Candidate]) -> Frame:
        stream, names = self.stream, self._names
        waiting = stream.output.waiting if isinstance(stream.output, out.Out) else OrderedDict()
        held = map(self._held, both_ends(waiting))
        # Every change within the window is listed, so that the page can mark it in the document.
        changed = [each for each in events.candidates.values() if each.token >= self._first]
        changed += both_ends(events.candidates.values()) + both_ends(released)
        candidates = {each.ordinal: each for each in (*changed, *held)}
        stacks, conditions = tuple(self._stacks()), names.conditions()
        sizes = [stream.held_bytes(index) for index in range(len(self._specs))]
        sizes[-1] += self._items.peak_item_bytes if self._items else 0
        return Frame(
            token,
            narrate(token, events, names.opened, names.settled, self.results),
            tuple(sorted({0, *events.active})),
            tuple(islice(events.annotations, _ANNOTATIONS_PER_TRANSDUCER * len(self._specs))),
            stacks,
            conditions,
            len(names),
            tuple(sorted(candidates.values())),
            len(waiting),
            tuple(events.results),
            sum(sizes),
            tuple((index, size) for index, size in enumerate(sizes) if size),
        )

    def _stacks(self) -> Iterator[Stack]:
        levels = self.stream.levels
        for index, transducer in enumerate(self.stream.transducers):
            top = []
            for depth, word, value in islice(stack_from_top(transducer), _STACK_ENTRIES):
                node = (
                    "" if depth is None or depth >= len(levels) else node_name(levels[depth].node)
                )
                top.append((f"{word} {node}".strip(), self._names.show(value)))
            if top:
                yield Stack(index, stack_depth(transducer), tuple(top))
