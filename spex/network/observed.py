"""The trace hook: a pass of the Python engine that tells an observer what it does.

An observer must not keep a future alive. Those that nobody waits for are freed at once, and the
engine's decisions and figures depend on that.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from spex.network import PythonEngine
from spex.network.ahead import Gatherer
from spex.network.base import Focus, Transducer
from spex.network.futures import Annotation, Future, Runtime
from spex.network.machine import Machine
from spex.network.out import Candidate, Out
from spex.network.tokens import Tag
from spex.output.markup import attribute_xml, leaf_xml
from spex.plan.sums import ExactSum
from spex.plan.transducers import ALWAYS, Gather

if TYPE_CHECKING:
    from spex.engine import Plan, Total
    from spex.options import Delivery, Reading
    from spex.plan.network import Network

_CALLS = (
    *("start", "end", "text", "annotate", "annotate_place"),
    *("record", "record_start_tag", "record_end_tag"),
)


class Token(NamedTuple):
    """Tokens count from 1. Number 0 is the start of the document, and the last one its end."""

    number: int
    kind: str  # document, start, end, text, comment, processing-instruction or end-of-document
    name: str = ""
    text: str = ""  # markup as XML; text as it is, perhaps one piece of several


class Observer:
    """Hears of everything in the order in which it happens. Transducers go by their indexes."""

    stream: ObservedMachine

    def called(self, index: int, method: str) -> None:
        """A transducer has dealt with the current token."""

    def carried(self, source: int, reader: int, focus: Focus, annotation: Annotation) -> None:
        """An annotation has passed along an edge."""

    def settled(self, future: Future) -> None:
        """A future has its value, which may be another future."""

    def judged(self, candidate: Candidate, condition: Annotation) -> None:
        """A candidate is accepted, or dropped, or waits for this condition."""

    def token_done(self, token: Token) -> None:
        """All consequences of the token are drawn. Each piece of a text comes on its own."""


class ObservedRuntime(Runtime):
    def __init__(self, observer: Observer) -> None:
        super().__init__()
        self._observer = observer
        self.held_by: Counter[int] = Counter()

    def hold(self, account: int, size: int) -> None:
        super().hold(account, size)
        self.held_by[account] += size

    def note_settled(self, future: Future) -> None:
        self._observer.settled(future)


def folds_to_resume(network: Network) -> list[int]:
    """The folds over the document that a `Total` of its nodes tells."""
    return [
        index
        for index, each in enumerate(network.transducers)
        if isinstance(each, Gather) and not each.step
        if each.fold.name in ("count", "sum", "min", "max")
    ]


class ObservedEngine(PythonEngine):
    def __init__(self, compiled: Plan, observer: Observer) -> None:
        super().__init__(compiled)
        self._observer = observer

    def start(self, reading: Reading, delivery: Delivery, warn: Callable[[str], None]) -> Machine:
        return ObservedMachine(
            self._observer, self._compiled, self._automaton, reading, delivery, warn
        )


class ObservedMachine(Machine):
    runtime: ObservedRuntime

    def __init__(self, observer: Observer, *arguments: Any) -> None:
        self._observer, observer.stream = observer, self
        self._token = Token(0, "document")
        super().__init__(*arguments)

    def held_bytes(self, index: int) -> int:
        """A future, a table or a text counts for the transducer that made it."""
        is_output = self.transducers[index] is self.output
        return self.runtime.held_by[index] + is_output * self.output.held_bytes

    def token_number(self) -> int:
        return self._token.number

    def count_on_from(self, tokens: int, total: Total) -> None:
        """After the preamble of a cut. `total` is of the nodes before it, for a query of that."""
        self.tokenizer.tokens = tokens
        totals = {
            "count": float(total.nodes),
            "sum": ExactSum(total.units, total.special),
            "min": total.least,
            "max": total.greatest,
        }
        for index in folds_to_resume(self.network) if total.nodes else ():
            (_, fold), *_ = cast(Gatherer, self.transducers[index]).stack
            fold.total = totals[fold.spec.name]

    def stop(self) -> None:
        self.stopped = True
        self.tokenizer.stop()

    def _new_runtime(self) -> Runtime:
        return ObservedRuntime(self._observer)

    def _new_transducer(self, index: int) -> Transducer:
        self.runtime.account = index
        transducer = super()._new_transducer(index)
        hooks = {
            name: self._reporting(index, name, getattr(transducer, name))
            for name in _CALLS
            if hasattr(transducer, name)
        }
        hooks["read"] = self._reading(index, transducer.read)
        if isinstance(transducer, Out):
            hooks["decide"] = self._judging(transducer.decide)
        vars(transducer).update(hooks)
        return transducer

    def _reporting(self, index: int, name: str, method: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **keywords: Any) -> Any:
            outer, self.runtime.account = self.runtime.account, index
            answer = method(*arguments, **keywords)
            self.runtime.account = outer
            self._observer.called(index, name)
            return answer

        return call

    def _reading(self, reader: int, read: Callable[..., Annotation]) -> Callable[..., Any]:
        def call(source: int, focus: Focus) -> Annotation:
            annotation = read(source, focus)
            if source != ALWAYS:
                self._observer.carried(source, reader, focus, annotation)
            return annotation

        return call

    def _judging(self, decide: Callable[..., None]) -> Callable[..., None]:
        def call(candidate: Candidate, condition: Annotation) -> None:
            self._observer.judged(candidate, condition)
            decide(candidate, condition)

        return call

    def _announce(self, kind: str, name: str, text: str) -> None:
        self._token = Token(self.tokenizer.tokens, kind, name, text)

    def start_element(self, tag: Tag) -> None:
        words = [leaf_xml("namespace", *declaration) for declaration in tag.declarations]
        words += (attribute_xml(each.name, each.value) for each in tag.attributes)
        self._announce("start", tag.name, f"<{' '.join([tag.name, *words])}>")
        super().start_element(tag)

    def end_element(self) -> None:
        name = next(level.node.name for level in reversed(self.levels) if level.node.name)
        self._announce("end", name, f"</{name}>")
        super().end_element()

    def text(self, piece: str, offset: int) -> None:
        self._announce("text", "", piece)
        super().text(piece, offset)

    def comment(self, text: str, offset: int) -> None:
        self._announce("comment", "", leaf_xml("comment", "", text))
        super().comment(text, offset)

    def instruction(self, target: str, data: str, offset: int) -> None:
        kind = "processing-instruction"
        self._announce(kind, target, leaf_xml(kind, target, data))
        super().instruction(target, data, offset)

    def _end(self) -> None:
        if len(self.levels) == 1:
            self._token = Token(self.tokenizer.tokens + 1, "end-of-document")
        super()._end()

    def _after_token(self) -> None:
        super()._after_token()
        self._observer.token_done(self._token)
