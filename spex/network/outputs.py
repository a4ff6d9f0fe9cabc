"""`outputs`: the end of a network of many queries. It collects what its lanes release.

It records candidates as `out` does, each once, however many lanes claim it.
"""

from __future__ import annotations

from collections import Counter, deque
from typing import cast

from spex.network.base import Node, Stream
from spex.network.futures import Annotation, resolve
from spex.network.kinds import KINDS
from spex.network.lane import Claim, Lane
from spex.network.out import Candidate, Out
from spex.output.markup import attribute_xml, leaf_xml
from spex.plan import network


class Outputs(Out):
    def __init__(self, stream: Stream, spec: network.Transducer) -> None:
        super().__init__(stream, spec)
        self.separates_documents = spec.name == "documents"
        self.to_review: dict[Lane, None] = {}
        self._claims: Counter[Candidate] = Counter()
        self._newest: Candidate | None = None
        self._owners: deque[int] = deque()
        self._answers: list[tuple[int, float | str | bool]] = []
        self._counts = [0] * len(spec.parameters)
        self._documents: list[tuple[int, list[int]]] = []
        self._document_offset = self._top_level_elements = 0
        self._open_tags: list[str] = []
        self._records: list[tuple[int, bytes]] = []

    @property
    def lanes(self) -> list[Lane]:
        return [cast(Lane, self.stream.transducers[index]) for index in self.spec.inputs]

    def start(self, node: Node) -> None:
        self._document_offset = node.offset
        self._top_level_elements += node.depth == 1
        deepest = cast(float, self.spec.constant) or (1 if self._top_level_elements > 1 else 2)
        if node.depth <= deepest and node.tag and not self.separates_documents:
            del self._open_tags[node.depth - 1 :]
            self._records.append((node.offset, "".join(self._open_tags).encode()))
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
        """The lanes do that."""

    def let_go(self, content: Candidate) -> None:
        self._claims[content] -= 1
        if not self._claims[content]:
            del self._claims[content]
            self.decide(content, False)

    def deliver(self, query: int, claim: Claim) -> None:
        if self.delivery.format == "count":
            self._counts[query] += 1
            self.taken += not self.separates_documents
        elif claim.content:
            self.ready.append(claim.content)
            self._owners.append(query)
        else:
            answer: Annotation = resolve(claim.values[0])
            self._answers.append((query, answer))
            self.taken += 1

    def advance(self) -> None:
        while self.to_review:
            lanes, self.to_review = self.to_review, {}
            for lane in lanes:
                lane.review()
            self.runtime.spread_news()

    def end_document(self) -> None:
        satisfied = [query for query, count in enumerate(self._counts) if count]
        self._documents.append((self._document_offset, satisfied))
        self.taken += len(satisfied)
        self._counts = [0] * len(self._counts)

    def is_decided(self) -> bool:
        return not any(lane.claims for lane in self.lanes)

    # The side of the caller: see `Lanes` in spex.matching.passes.

    def take_owners(self, count: int) -> list[int]:
        return [self._owners.popleft() for _ in range(count)]

    def take_answers(self) -> list[tuple[int, float | str | bool]]:
        taken, self._answers = self._answers, []
        return taken

    def take_documents(self) -> list[tuple[int, list[int]]]:
        taken, self._documents = self._documents, []
        return taken

    def counts(self) -> list[int]:
        return self._counts

    def record_from(self, offset: int) -> tuple[int, bytes] | None:
        return next((record for record in self._records if record[0] >= offset), None)

    def forget_records(self) -> None:
        self._records.clear()

    def retire(self, query: int) -> None:
        for lane in self.lanes:
            lane.retired |= {query} & lane.rows.keys()

    def holds_nothing(self) -> bool:
        """This engine cannot tell."""
        return False


KINDS["outputs"] = Outputs
