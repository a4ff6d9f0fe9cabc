"""`outputs`: the end of a network of many queries. It collects what its lanes release.

It records candidates as `out` does, each once, however many lanes claim it.
"""

from __future__ import annotations

from collections import Counter, deque
from itertools import count
from typing import cast

from spex.match import Match
from spex.network.base import Node, NodeStream
from spex.network.kinds import KINDS
from spex.network.lane import Claim, Lane
from spex.network.out import BATCH_CHARACTERS, Candidate, Out
from spex.output.lines import format_matches, format_named
from spex.output.markup import attribute_xml, leaf_xml
from spex.plan.transducers import sets
from spex.plan.values import Scalar


class Outputs(Out):
    spec: sets.Outputs

    def __init__(self, stream: NodeStream, spec: sets.Outputs) -> None:
        super().__init__(stream, spec)
        self.separates_documents = spec.separates_documents
        self.to_review: dict[Lane, None] = {}
        self.claim_numbers = count()
        self._decided: list[tuple[int, int, Candidate | Scalar]] = []  # with claim and query
        self._ready: deque[tuple[int, Candidate | Scalar]] = deque()
        self._claims: Counter[Candidate] = Counter()
        self._newest: Candidate | None = None
        self._owners: deque[int] = deque()
        self._answers: list[tuple[int, float | str | bool]] = []
        self._counts = [0] * len(spec.names)
        self._documents: list[tuple[int, int, list[int]]] = []
        self._document_place = (0, 1)
        self._top_level_elements = 0
        self._open_tags: list[str] = []
        self._records: list[tuple[int, int, bytes]] = []

    @property
    def lanes(self) -> list[Lane]:
        return [cast(Lane, self.stream.transducers[index]) for index in self.spec.lanes]

    def start(self, node: Node) -> None:
        self._document_place = node.offset, (line := self.stream.line_of(node))
        self._top_level_elements += node.depth == 1
        deepest = self.spec.record_depth or (1 if self._top_level_elements > 1 else 2)
        if node.depth <= deepest and node.tag and not self.separates_documents:
            del self._open_tags[node.depth - 1 :]
            is_shown = self.delivery.line_numbers or self.delivery.format in ("matches", "json")
            self._records.append((node.offset, line * is_shown, "".join(self._open_tags).encode()))
            parts = [node.name, *(leaf_xml("namespace", *pair) for pair in node.tag.declarations)]
            parts += (attribute_xml(each.name, each.value) for each in node.tag.attributes)
            self._open_tags.append(f"<{' '.join(parts)}>")

    # The side of the lanes.

    def content_of(self, node: Node) -> Candidate | None:
        if self.delivery.format == "count":
            return None
        if not self._newest or self._newest.node is not node:
            self._add_candidate(node, True)
            self._newest = next(reversed(self.waiting))
        self._claims[self._newest] += 1
        return self._newest

    def _release_if_unordered(self, candidate: Candidate) -> None:
        """In a set of queries, the lanes release the candidates."""

    def let_go(self, content: Candidate) -> None:
        self._claims[content] -= 1
        if not self._claims[content]:
            del self._claims[content]
            self.decide(content, False)

    def deliver(self, query: int, claim: Claim, result: Candidate | Scalar) -> None:
        if self.separates_documents:
            self._counts[query] = 1
        elif self.delivery.format != "count":
            self._decided.append((claim.number, query, result))
        elif not self.has_enough():
            self._counts[query] += 1
            self.released = self.taken = self.taken + 1

    def advance(self) -> None:
        while self.to_review:
            lanes, self.to_review = self.to_review, {}
            for lane in lanes:
                lane.review()
            self.runtime.spread_news()
        # The results of one token come out by node, then by lane, then by query.
        for _, query, result in sorted(self._decided, key=lambda each: each[:2]):
            if not self.has_enough():
                self.released += 1
                self._ready.append((query, result))
        self._decided.clear()

    def end_document(self) -> None:
        satisfied = [query for query, count in enumerate(self._counts) if count]
        self._counts = [0] * len(self._counts)
        if not self.has_enough():
            self._documents.append((*self._document_place, satisfied))
            self.released = self.taken = self.taken + bool(satisfied)

    def has_enough(self) -> bool:
        return self.released == self.delivery.max_count

    def is_decided(self) -> bool:
        return not any(lane.claims for lane in self.lanes)

    # The side of the caller: see `Lanes` in spex.engine.

    def take_matches(self) -> list[Match]:
        matches = []
        for query, result in self._take_ready():
            if isinstance(result, Match):
                matches.append(result)
                self._owners.append(query)
            else:
                self._answers.append((query, result))
        return matches

    def take_lines(self) -> bytes:
        if self.delivery.format != "json":
            lines = format_matches(self.take_matches(), self.delivery)
            self._owners.clear()
            return lines
        names = self.spec.names
        named = ((str(names[query]), result) for query, result in self._take_ready())
        return format_named(named, self.delivery)

    def _take_ready(self) -> list[tuple[int, Match | Scalar]]:
        taken: list[tuple[int, Match | Scalar]] = []
        size = 0
        while self._ready and size < BATCH_CHARACTERS:
            query, result = self._ready.popleft()
            made = self._match(result) if isinstance(result, Candidate) else result
            size += len(made.xml) if isinstance(made, Match) else 0
            taken.append((query, made))
        self.taken += len(taken)
        return taken

    def take_owners(self, count: int) -> list[int]:
        return [self._owners.popleft() for _ in range(count)]

    def take_answers(self) -> list[tuple[int, float | str | bool]]:
        if self.delivery.format != "json":  # Answers behind no match need no `take_matches`.
            while self._ready and not isinstance(answer := self._ready[0][1], Candidate):
                self._answers.append((self._ready.popleft()[0], answer))
                self.taken += 1
        taken, self._answers = self._answers, []
        return taken

    def take_documents(self) -> list[tuple[int, int, list[int]]]:
        taken, self._documents = self._documents, []
        return taken

    def counts(self) -> list[int]:
        return self._counts

    def record_from(self, offset: int) -> tuple[int, int, bytes] | None:
        return next((record for record in self._records if record[0] >= offset), None)

    def forget_records(self) -> None:
        self._records.clear()

    def retire(self, query: int) -> None:
        for lane in self.lanes:
            lane.retired |= {query} & lane.rows.keys()


KINDS["outputs"] = Outputs
