"""Records a window of a run on the Python engine, one frame for each token."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Iterator
from contextlib import closing, suppress
from html import escape
from itertools import islice
from typing import TYPE_CHECKING

from spex.driver.events import Pause
from spex.driver.items import AsTables, ItemPass
from spex.driver.job import Job
from spex.driver.loop import Driver, Listener
from spex.driver.sink import Sink, Warn
from spex.errors import SourceError, SpexError
from spex.match import Match
from spex.network import out
from spex.network.base import Focus, Node
from spex.network.futures import Annotation, Future
from spex.network.observed import ObservedEngine, Token
from spex.plan import transducers as t
from spex.plan.nodes import ELEMENT
from spex.plan.values import Scalar
from spex_viewer.analysis import Meter
from spex_viewer.drawing import shortened
from spex_viewer.frames import Candidate, Carried, Frame, Stack
from spex_viewer.naming import Names, both_ends, node_name
from spex_viewer.narration import Events, narrate
from spex_viewer.registers import stack_depth, stack_from_top

if TYPE_CHECKING:
    from spex.driver.settings import Settings
    from spex.plan import Compiled
    from spex.plan.sequences.query import SequencePlan
    from spex.source.document import Document
    from spex.source.listing import Documents

_LONGEST_TOKEN = 200  # characters
_STACK_ENTRIES = 8
_ANNOTATIONS_PER_TRANSDUCER = 8
_ROWS_IN_JUPYTER = 60


class Trace:
    """A sequence of frames: the state of a run after each token of a window.

    Attributes:
        ancestors: The names of the elements that are open before the window.
        earlier_results: How many results came before the window.
        has_more: Whether the document goes on after the window.
        error: What ended the run early, if anything did.
    """

    def __init__(self, compiled: Compiled, name: str | None) -> None:
        self._compiled, self.name = compiled, name
        self.frames: list[Frame] = []
        self.ancestors: list[str] = []
        self.earlier_results = 0
        self.has_more = False
        self.error: SpexError | None = None

    @property
    def results(self) -> list[Match | Scalar]:
        return [result for frame in self.frames for result in frame.results]

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, index: int) -> Frame:
        return self.frames[index]

    def __iter__(self) -> Iterator[Frame]:
        return iter(self.frames)

    def __str__(self) -> str:
        return "\n".join(f"{frame.token.number:>3}  {frame.sentence}" for frame in self)

    def __repr__(self) -> str:
        first, last = self[0].token.number, self[-1].token.number
        return f"<Trace of {self._compiled.xpath}, tokens {first:,} to {last:,}>"

    def _repr_html_(self) -> str:
        transducers = self._compiled.network.transducers
        rows = [_row("th", "Token", "What it does", "Stacks, top first", "Bytes held")]
        for frame in self.frames[:_ROWS_IN_JUPYTER]:
            stacks = "\n".join(
                f"{transducers[stack.transducer].label}: {', '.join(map(' '.join, stack.top))}"
                for stack in frame.stacks
            )
            number, held = str(frame.token.number), f"{frame.held_bytes:,}"
            rows.append(_row("td", number, frame.sentence, stacks, held))
        if len(self) > _ROWS_IN_JUPYTER:
            rows.append(_row("td", "…", f"{len(self) - _ROWS_IN_JUPYTER:,} more", "", ""))
        return f'<table class="tex2jax_ignore mathjax_ignore">{"".join(rows)}</table>'


def _row(tag: str, *cells: str) -> str:
    texts = (escape(cell).replace("\n", "<br>") for cell in cells)
    return "<tr>" + "".join(f'<{tag} style="text-align:left">{t}</{tag}>' for t in texts) + "</tr>"


def record_first(
    compiled: Compiled, documents: Documents, settings: Settings, warn: Warn, window: range
) -> Trace:
    with closing(documents):
        trace = record(compiled, next(documents), settings, warn, window)
        if not settings.follow and next(documents, None):
            warn(f"the source has several documents, and only {trace.name} is traced")
    return trace


def record(
    compiled: Compiled, document: Document, settings: Settings, warn: Warn, window: range
) -> Trace:
    """An error inside the window is kept in the trace. One before it is raised."""
    trace = Trace(compiled, document.name)
    tracer = _Tracer(trace, window)
    plan = AsTables(compiled.sequence) if compiled.sequence else compiled
    job: Job[None] = Job(compiled, ObservedEngine(plan, tracer), Sink(), settings)
    try:
        with suppress(_WindowPassed):
            Driver(job, _UntilWindowEnds(trace, warn)).run_through(document)
    except SpexError as error:
        if not (trace.frames and trace[-1].token.number):
            raise
        trace.error = error
    tokens = tracer.stream.tokenizer.tokens
    if tokens < window.start:
        raise SourceError(
            f"{document.name or 'the document'} has only {tokens:,} tokens, "
            f"so the window cannot start at token {window.start:,}"
        )
    return trace


class _WindowPassed(Exception):
    pass


class _UntilWindowEnds(Listener):
    def __init__(self, trace: Trace, warn: Warn) -> None:
        super().__init__(warn)
        self._trace = trace

    def pause(self, pause: Pause) -> None:
        if self._trace.has_more:
            raise _WindowPassed

    def fail(self, error: SpexError) -> None:
        if not self._trace.has_more:
            raise error


class _Tracer(Meter):
    def __init__(self, trace: Trace, window: range) -> None:
        network = trace._compiled.network
        super().__init__(len(network.transducers))
        self._trace, self._window, self._specs = trace, window, network.transducers
        self._first = window.start if window.start > 1 else 0
        self._names = Names(network)
        self._events = Events()
        self._token = Token(0, "document")
        self._candidate_tokens: dict[int, int] = {}  # by ordinal
        self._results = 0
        self._items: ItemPass | None = None

    def _current(self) -> Events:
        """The events so far. They go on through the pieces of one text."""
        number = self.stream.token_number()
        if number != self._names.token:
            self._events, self._names.token = Events(), number
            self._names.opened, self._names.settled = [], []
        return self._events

    def called(self, index: int, method: str) -> None:
        super().called(index, method)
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
        events.has_woken = True

    def carried(self, source: int, reader: int, focus: Focus, annotation: Annotation) -> None:
        events, spec = self._current(), self._specs[source]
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
        if token.number >= self._window.stop and token.kind != "end-of-document":
            trace.has_more = True
            stream.stop()
            return
        super().token_done(token)
        if token.kind == "text" and token.number == self._token.number:
            token = token._replace(text=self._token.text + token.text)
            del trace.frames[-1:]
        self._token = token = token._replace(text=shortened(token.text, _LONGEST_TOKEN))
        released = self._take_results(events)
        if token.number >= self._first:
            trace.frames.append(self._frame(token, events, released))
            return
        trace.earlier_results = self._results
        if token.number == self._first - 1:
            trace.ancestors = [lv.node.name for lv in stream.levels if lv.node.kind == ELEMENT]

    def _take_results(self, events: Events) -> list[Candidate]:
        output, released = self.stream.output, []
        if sequence := self._trace._compiled.sequence:
            self._take_items(sequence, events)
            return []
        assert isinstance(output, out.Out)
        for candidate in output.ready:
            self._results += 1
            released.append(self._gone(candidate.node, "accepted", f"result {self._results:,}"))
            if candidate.node.ordinal in events.candidates:
                events.candidates[candidate.node.ordinal] = released[-1]
        while matches := output.take_matches():
            events.results += matches
        if not self._results and (value := output.value()) is not None:
            self._results = 1
            events.results.append(value)
        return released

    def _take_items(self, sequence: SequencePlan, events: Events) -> None:
        items = self._items = self._items or ItemPass(sequence, self.stream, self.stream.delivery)
        events.gives_items = sequence.result_type == "sequence"
        items.catch_up(has_ended=self._token.kind == "end-of-document")
        for item in (*items.take_matches(), *[items.value()] * (items.value() is not None)):
            self._results += 1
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
        sizes = ((index, stream.held_bytes(index)) for index in range(len(self._specs)))
        return Frame(
            token,
            narrate(token, events, names.opened, names.settled, self._results),
            tuple(sorted(self.active)),
            tuple(islice(events.annotations, _ANNOTATIONS_PER_TRANSDUCER * len(self._specs))),
            stacks,
            conditions,
            len(names),
            tuple(sorted(candidates.values())),
            len(waiting),
            tuple(events.results),
            stream.runtime.held_bytes + stream.output.held_bytes,
            tuple((index, size) for index, size in sizes if size),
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
