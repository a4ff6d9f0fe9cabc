"""The sinks of one query: its nodes, their number, or its answer."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar, cast

from spex.driver.sink import Item, Outcome, Sink
from spex.match import Match
from spex.plan.values import Scalar

if TYPE_CHECKING:
    from spex.engine import Pass, Plan
    from spex.plan import Compiled
    from spex.plan.network import Network

COUNTING = {"format": "count", "unordered": True}  # A count has no order.
_MATCH_BYTES = 250  # besides its strings


class Nodes(Sink[list[Match]]):
    """Gives lists of the selected nodes, or of the items of a sequence."""

    def take(self, engine_pass: Pass, may_wait: bool) -> Iterator[list[Match]]:
        while batch := engine_pass.take_matches():
            yield batch

    def weight(self, item: list[Match]) -> int:
        return len(item) * (_MATCH_BYTES + 2 * len(getattr(item[0], "xml", "")))


class Lines(Sink[bytes]):
    """Gives bytes in the format that the settings name. An item may end inside a large result."""

    def take(self, engine_pass: Pass, may_wait: bool) -> Iterator[bytes]:
        while batch := engine_pass.take_lines():
            yield batch


class JsonRecords(Lines):
    """Whole lines, each with the value of `Match.to_dict`."""

    delivers: ClassVar = {"format": "record"}

    def records_of(self, plan: Plan) -> Network:
        return plan.network


class Subtotal:
    """What one part adds to a count, a sum, an average, a minimum or a maximum."""

    def __init__(self, function: str, total: Any) -> None:
        self.function, self.total = function, total

    def merged(self, later: Subtotal) -> Subtotal:
        if self.function == "count":
            return Subtotal("count", self.total + later.total)
        return Subtotal(self.function, self.total.merged(later.total))

    def answer(self) -> float:
        return float(self.total if self.function == "count" else self.total.answer(self.function))


class Answering(Sink[Item]):
    """For a query that selects no nodes. If it is a total over nodes, parts total their own."""

    def for_parts(self, plan: Plan) -> tuple[Plan, Sink[Item]]:
        if total := cast("Compiled", plan).total:
            return total[1], _Counts() if total[0] == "count" else _Totals(total[0])
        return plan, self

    def summary(self, engine_pass: Pass) -> Scalar | None:
        return engine_pass.value()

    def merge(self, earlier: Subtotal | None, later: Any) -> Any:
        return earlier.merged(later) if earlier else later

    def results(self, outcome: Outcome) -> int:
        return int(answer_of(outcome) is not None)


def answer_of(outcome: Outcome) -> Scalar | None:
    """The query's answer, or None if the document failed before that was decided."""
    if isinstance(outcome.summary, Subtotal):
        return None if outcome.failure else outcome.summary.answer()
    return cast("Scalar | None", outcome.summary)


class Answers(Answering[Scalar]):
    """Gives one answer for each good document."""

    def conclude(self, outcome: Outcome) -> Iterable[Scalar]:
        return () if outcome.failure else (cast("Scalar", answer_of(outcome)),)


class _Counts(Sink[Item]):
    delivers: ClassVar = COUNTING

    def __init__(self, of_preamble: int = 0) -> None:
        self._of_preamble = of_preamble

    def entered(self, engine_pass: Pass) -> Sink[Item]:
        return _Counts(engine_pass.results())

    def summary(self, engine_pass: Pass) -> Subtotal:
        return Subtotal("count", engine_pass.results() - self._of_preamble)


class _Totals(Sink[Item]):
    delivers: ClassVar = {**COUNTING, "format": "total"}

    def __init__(self, function: str) -> None:
        self._function = function

    def entered(self, engine_pass: Pass) -> Sink[Item]:
        engine_pass.take_total()
        return self

    def summary(self, engine_pass: Pass) -> Subtotal:
        return Subtotal(self._function, engine_pass.take_total())
