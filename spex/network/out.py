"""`out`: holds candidates until they are decided and complete, and releases them in order."""

from __future__ import annotations

from collections import OrderedDict, deque
from collections.abc import Callable
from typing import IO, cast

from spex.errors import SourceError
from spex.match import Match
from spex.network.base import Node, NodeStream
from spex.network.folds import Count
from spex.network.futures import Annotation, Edge, Future, Listener, resolve
from spex.network.output import Output
from spex.network.totals import Totals
from spex.output.lines import format_matches
from spex.output.markup import leaf_xml
from spex.plan import transducers as specs
from spex.plan.nodes import DOCUMENT, KIND_NAMES
from spex.plan.transducers import FoldSpec

BATCH_CHARACTERS = 1 << 20
_PIECE_BYTES = 100  # roughly, besides the text


class Candidate(Listener):
    counted_bytes = 0  # Waiting results are counted apart, since they can spill.

    def __init__(self, out: Out, node: Node) -> None:
        super().__init__(out.runtime)
        self.decide: Callable[[Candidate, Annotation], None] = out.decide
        self.node, self.line = node, out.stream.line_of(node)
        self.accepted = False
        self.complete = node.value is not None
        self.in_start_tag = False  # the ">" waits, since it may become "/>"
        self.pieces: list[tuple[str, str]] = []  # XML, and its share of the string value
        self.spilled: list[int] = []  # where earlier pieces lie in the temporary file
        self.size = 0
        self.inherited = 0  # how many namespace declarations it brings along

    def hear(self, edge: Edge) -> None:
        self.decide(self, resolve(edge.source))


class Out(Output):
    def __init__(self, stream: NodeStream, spec: specs.Transducer) -> None:
        super().__init__(stream, spec)
        self.delivery = stream.delivery
        self.answer: Annotation = None  # of a query that is no node-set
        self.count = Count(self.runtime, FoldSpec("count"))  # in the format "count"
        self.totals = Totals(stream, spec) if self.delivery.format == "total" else None
        self.waiting: OrderedDict[Candidate, None] = OrderedDict()  # in document order
        self.open: list[Candidate] = []
        self.ready: deque[Candidate] = deque()
        self.released = self.taken = 0
        self._file: IO[bytes] | None = None

    def start(self, node: Node) -> None:
        condition = self.read(cast(specs.Out, self.spec).head, node)
        if not self.stream.network.result_kinds:
            self.answer = condition
        elif self.delivery.format == "count":
            self.count.add(condition, 1.0)
        elif condition is not False and self.totals:
            self.totals.add(node, condition)
        elif condition is not False:
            self._add_candidate(node, condition)

    def _add_candidate(self, node: Node, condition: Annotation) -> None:
        candidate = Candidate(self, node)
        self.waiting[candidate] = None
        if node.value is None:
            self.open.append(candidate)
            self.stream.recorders[self] = None
            self.stream.notify_at_end(self, node.depth)
        else:
            self._append(
                candidate, leaf_xml(KIND_NAMES[node.kind], node.name, node.value), node.value
            )
        self.decide(candidate, condition)

    def decide(self, candidate: Candidate, condition: Annotation) -> None:
        if isinstance(condition, Future):
            candidate.listen(condition)
        elif condition:
            candidate.accepted = True
            self._release_if_unordered(candidate)
        else:
            del self.waiting[candidate]
            self.held_bytes -= candidate.size
            if candidate in self.open:
                self._stop_recording(candidate)

    def _stop_recording(self, candidate: Candidate) -> None:
        self.open.pop() if candidate is self.open[-1] else self.open.remove(candidate)
        if not self.open:
            del self.stream.recorders[self]

    def end(self, depth: int) -> None:
        if self.open and self.open[-1].node.depth == depth:
            candidate = self.open[-1]
            self._stop_recording(candidate)
            candidate.complete = True
            self._release_if_unordered(candidate)

    def record_start_tag(self, node: Node, inherited: str, rest: str) -> None:
        for candidate in self.open:
            if is_own := candidate.node is node:
                candidate.inherited = inherited.count('"') // 2
            self.record_in(candidate, f"<{node.name}{inherited * is_own}{rest}")
            candidate.in_start_tag = True

    def record_end_tag(self, name: str) -> None:
        for candidate in self.open:
            xml = "/>" if candidate.in_start_tag else f"</{name}>"
            candidate.in_start_tag = False
            self._append(candidate, xml, "")

    def record(self, xml: str, value: str = "") -> None:
        for candidate in self.open:
            self.record_in(candidate, xml, value)

    def record_in(self, candidate: Candidate, xml: str, value: str = "") -> None:
        self._append(candidate, ">" * candidate.in_start_tag + xml, value)
        candidate.in_start_tag = False

    def _append(self, candidate: Candidate, xml: str, value: str) -> None:
        candidate.pieces.append((xml, value))
        candidate.size += _PIECE_BYTES + len(xml)
        self.held_bytes += _PIECE_BYTES + len(xml)

    def _release_if_unordered(self, candidate: Candidate) -> None:
        if self.delivery.unordered and candidate.accepted and candidate.complete:
            self._release(candidate)

    def advance(self) -> None:
        while self.waiting:
            first = next(iter(self.waiting))
            if not (first.accepted and first.complete):
                break
            self._release(first)

    def _release(self, candidate: Candidate) -> None:
        del self.waiting[candidate]
        self.held_bytes -= candidate.size
        if self.released != self.delivery.max_count:
            self.released += 1
            self.ready.append(candidate)

    def spill(self) -> None:
        import pickle
        import tempfile

        try:
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
            for candidate in self.waiting:
                if candidate.pieces:
                    candidate.spilled.append(self._file.seek(0, 2))
                    pickle.dump(candidate.pieces, self._file)
                    self.spilled_bytes += candidate.size
                    candidate.pieces, candidate.size = [], 0
            self._file.flush()
        except OSError as error:
            raise SourceError(
                f"cannot write waiting results to a temporary file: {error}"
            ) from None
        self.held_bytes = 0

    def is_decided(self) -> bool:
        if self.totals:
            return self.totals.is_decided()
        return not (self.waiting or self.count.inputs or isinstance(resolve(self.answer), Future))

    def has_enough(self) -> bool:
        limit = None if self.totals else self.delivery.max_count
        return limit is not None and (
            self.value() is not None or self.released + self.count.total >= limit
        )

    def blocker(self) -> Node | None:
        nodes = (candidate.node for candidate in self.waiting)
        node = next(nodes, None)
        return next(nodes, node) if node and node.kind == DOCUMENT else node

    def results(self) -> int:
        if self.totals:
            return self.totals.nodes()
        counted, limit = int(self.count.total), self.delivery.max_count
        return self.taken + (counted if limit is None else min(counted, limit))

    def value(self) -> float | str | bool | None:
        answer = resolve(self.answer)
        return None if isinstance(answer, Future) else answer

    def take_matches(self) -> list[Match]:
        matches, size = [], 0
        while self.ready and size < BATCH_CHARACTERS:
            matches.append(self._match(self.ready.popleft()))
            size += len(matches[-1].xml)
        self.taken += len(matches)
        return matches

    def take_lines(self) -> bytes:
        return format_matches(self.take_matches(), self.delivery)

    def _match(self, candidate: Candidate) -> Match:
        pieces = []
        for place in candidate.spilled:
            import pickle

            assert self._file is not None
            self._file.seek(place)
            pieces += pickle.load(self._file)
        pieces += candidate.pieces
        node = candidate.node
        xml, value = ("".join(piece[column] for piece in pieces) for column in (0, 1))
        kind, line = KIND_NAMES[node.kind], candidate.line
        return Match(kind, node.name, value, node.offset, xml, line, candidate.inherited)

    def __del__(self) -> None:
        if self._file is not None:
            self._file.close()
