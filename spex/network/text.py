"""String values, and the functions of them that need not keep the text."""

from __future__ import annotations

from spex.network.base import Node, NodeStream, Transducer
from spex.network.futures import Annotation, Future
from spex.output.packing import NIL
from spex.plan import transducers as specs
from spex.plan.functions import READS_NUMBER
from spex.plan.ordering import FINE_KEY, ROUGH_NUMBER
from spex.plan.ranks import RANKS
from spex.plan.values import SPACE

XSI_NIL = "http://www.w3.org/2001/XMLSchema-instance", "nil"
# The characters of numbers, of what looks like one, and of dates.
_NUMERIC = frozenset("0123456789+-.eEINF:TZ \t\r\n,'%$€£\xa0\u202f")
_WITH_LITERAL = ("equals", "contains", "starts-with", *RANKS, ROUGH_NUMBER)
_NEEDS_NUMERIC_TEXT = (*READS_NUMBER, "strict-number", FINE_KEY)
_LONGEST_PLAIN_NUMBER = 4096  # Longer texts are given up at a fourth word; a date may have three.


def is_nil(node: Node) -> bool:
    """Whether it is an element that xsi:nil marks as having no value."""
    return node.tag is not None and any(
        (each.uri, each.name.rpartition(":")[2]) == XSI_NIL
        and each.value.strip(SPACE) in ("true", "1")
        for each in node.tag.attributes
    )


class Reader(Transducer):
    """Keeps one buffer for all the open nodes that it was asked about, and where each began."""

    spec: specs.Read

    def __init__(self, stream: NodeStream, spec: specs.Read) -> None:
        super().__init__(stream, spec)
        self.literal = spec.literal
        self.stack: list[tuple[int, int, Future]] = []  # depth, start in the text, answer
        self.pieces: list[str] = []
        self.kept = 0  # characters in `pieces`
        self.length = 0  # characters so far

    def apply(self, text: str) -> Annotation:
        if self.spec.function == "cell":
            return text
        with_literal = self.spec.function in _WITH_LITERAL
        return self.stream.call(self.spec.function, text, *[self.literal] * with_literal)

    def annotate(self, node: Node) -> Annotation:
        if self.spec.function == "cell" and is_nil(node):
            return NIL
        if node.value is not None:
            return self.apply(node.value)
        self.stack.append((node.depth, self.length, Future(self.runtime)))
        self.stream.notify_at_end(self, node.depth)
        self.stream.want_text(self, True)
        return self.stack[-1][2]

    def since(self, start: int) -> str:
        """The text from `start` on, as far as it was kept."""
        count, size = 0, 0
        while size < self.length - start and count < len(self.pieces):
            count += 1
            size += len(self.pieces[-count])
        text = "".join(self.pieces[len(self.pieces) - count :])
        return text[max(size - (self.length - start), 0) :]

    def text(self, piece: str) -> None:
        self.length += len(piece)
        if self.spec.function == "string-length":
            return
        self.pieces.append(piece)
        self.kept += len(piece)
        self.runtime.hold(self.runtime.account, len(piece))
        # The outermost node has the most text, so it is the first that can be answered.
        while self.stack and (answer := self.early_answer(self.stack[0][1], piece)) is not None:
            self.stack.pop(0)[2].settle(answer)
        if self.spec.function == "contains":
            self._replace(self.since(self.length - len(self.literal)))
        self._rest_if_idle()

    def early_answer(self, start: int, piece: str) -> Annotation:
        size = self.length - start
        match self.spec.function:
            case "contains" if self.literal in self.since(start):
                return True
            case "equals" | "starts-with" | "text-rank":
                if not self.literal.startswith(self.since(start)):
                    return self.apply(self.since(start))
                if size == len(self.literal) and self.spec.function == "starts-with":
                    return True
            case function if function in _NEEDS_NUMERIC_TEXT:
                if not _NUMERIC.issuperset(piece) or (
                    size > _LONGEST_PLAIN_NUMBER and len(self.since(start).split(None, 3)) > 3
                ):
                    return float("nan")
        return None

    def end(self, depth: int) -> None:
        if self.stack and self.stack[-1][0] == depth:
            _, start, answer = self.stack.pop()
            counted = self.spec.function == "string-length"
            answer.settle(float(self.length - start) if counted else self.apply(self.since(start)))
            self._rest_if_idle()

    def _rest_if_idle(self) -> None:
        if not self.stack:
            self._replace("")
            self.stream.want_text(self, False)

    def _replace(self, text: str) -> None:
        self.runtime.hold(self.runtime.account, len(text) - self.kept)
        self.pieces, self.kept = [text], len(text)
