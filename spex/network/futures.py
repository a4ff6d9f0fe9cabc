"""Futures: conditions and values that the stream has not decided yet.

An *annotation* is a plain value or a `Future`. A future may settle to another future, which merges
the two. Listeners hold their inputs, and inputs know their listeners only weakly, so whatever
nobody waits for is freed at once. News travels through an agenda, never by recursion.
"""

from __future__ import annotations

from collections import deque
from typing import Any
from weakref import ref

Annotation = Any

_CHEAP_TO_MOVE = 64


class Runtime:
    """What the futures of one run share."""

    def __init__(self) -> None:
        self.agenda: deque[tuple[Future, bool]] = deque()
        self.pinned: set[Listener] = set()  # work in progress that nothing else holds
        self.held_bytes = 0
        self.account = 0  # in an observed run, the transducer on whose behalf work is done

    def hold(self, account: int, size: int) -> None:
        self.held_bytes += size

    def note_settled(self, future: Future) -> None:
        """A hook through which an observed pass hears of each future that settles."""

    def spread_news(self) -> None:
        while self.agenda:
            future, settled = self.agenda.popleft()
            if not settled:
                future.announce_progress()
                continue
            for edge in list(future.listeners):
                listener = edge.listener()
                if listener is not None and edge in listener.inputs:
                    self.account = listener.account
                    listener.unlisten(edge)
                    listener.hear(edge)


class Edge:
    """One listener waiting for one future."""

    def __init__(self, source: Future, listener: Listener) -> None:
        self.source = source
        self.listener = ref(listener)
        self.payload: Annotation = None  # what a fold adds if the source turns out true
        self.ordinal = 0  # the node that this part comes from
        self.seen = 0.0  # how much of the source's progress the listener has used


class Listener:
    counted_bytes = 200  # roughly, for --max-memory

    def __init__(self, runtime: Runtime) -> None:
        self.runtime, self.account = runtime, runtime.account
        self.inputs: dict[Edge, None] = {}
        runtime.hold(self.account, self.counted_bytes)

    def __del__(self) -> None:
        self.runtime.hold(self.account, -self.counted_bytes)
        for edge in self.inputs:
            edge.source.forget(edge)

    def listen(self, source: Future, to_progress: bool = False) -> Edge:
        edge = Edge(source, self)
        self.inputs[edge] = source.listeners[edge] = None
        if to_progress:
            source.followers[edge] = None
        return edge

    def unlisten(self, edge: Edge) -> None:
        del self.inputs[edge]
        edge.source.forget(edge)

    def unlisten_all(self) -> None:
        for edge in list(self.inputs):
            self.unlisten(edge)

    def hear(self, edge: Edge) -> None:
        """The source of `edge` has settled, perhaps to another future."""
        raise NotImplementedError

    def hear_progress(self, edge: Edge) -> None:
        """The source of `edge` has a new bound or new members."""


class Future(Listener):
    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        self.settled = False
        self.value: Annotation = None
        self.listeners: dict[Edge, None] = {}
        self.followers: dict[Edge, None] = {}  # the listeners that also want progress

    def settle(self, value: Annotation) -> None:
        self.settled, self.value = True, value
        self.runtime.note_settled(self)
        self.unlisten_all()
        if self.listeners:
            self.runtime.agenda.append((self, True))

    def merge_into(self, twin: Future) -> None:
        """Gives way to an equal future, unless moving the listeners again and again would cost."""
        if len(self.listeners) <= _CHEAP_TO_MOVE:
            self.settle(twin)

    def forget(self, edge: Edge) -> None:
        self.listeners.pop(edge, None)
        self.followers.pop(edge, None)

    def announce_progress(self) -> None:
        for edge in list(self.followers):
            listener = edge.listener()
            if listener is not None and edge in listener.inputs:
                self.runtime.account = listener.account
                listener.hear_progress(edge)

    def recent_listeners(self) -> list[tuple[Edge, Listener | None]]:
        """Where to look for a twin before making a new listener."""
        recent = zip(reversed(self.listeners), range(8), strict=False)
        return [(edge, edge.listener()) for edge, _ in recent]


def resolve(annotation: Annotation) -> Annotation:
    """A plain value, or a future that is still open."""
    while isinstance(annotation, Future) and annotation.settled:
        annotation = annotation.value
    return annotation


def is_open(annotation: Annotation) -> bool:
    return isinstance(resolve(annotation), Future)
