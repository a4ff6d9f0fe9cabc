"""The totals of groups, for all the operators that aggregate."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

from spex.flow.accumulators.calls import Call
from spex.flow.accumulators.exact import Collected
from spex.flow.batch import Batch
from spex.flow.columns import Row
from spex.flow.formula import Formula, keys_over, listed, rows_over
from spex.flow.kernels import grouped

Groups: TypeAlias = dict[Any, list[Any]]  # for each key, a total for each call


class Grouping:
    def __init__(self, keys: tuple[Formula, ...], calls: tuple[Call, ...], deletes: bool) -> None:
        self.keys, self._calls, self._deletes = keys, calls, deletes
        self._accumulators = [call.accumulator(deletes) for call in calls]
        self.sees_order = any(isinstance(each, Collected) for each in self._accumulators)
        self._arguments = list(dict.fromkeys(call.argument for call in calls))
        self._places = [self._arguments.index(call.argument) for call in calls]

    def new(self, name: object = ()) -> list[Any]:
        return [each.start((name, at)) for at, each in enumerate(self._accumulators)]

    def row(self, key: Any, totals: list[Any]) -> Row:
        results = [each.result(totals[at]) for at, each in enumerate(self._accumulators)]
        return (key, *results) if len(self.keys) == 1 else (*key, *results)

    def arguments_by_row(self, batch: Batch) -> Sequence[Row]:
        return rows_over([call.argument for call in self._calls], batch)

    def change(self, totals: list[Any], values: Row, sign: int) -> None:
        for at, each in enumerate(self._accumulators):
            if (value := values[at]) is not None:
                totals[at] = (each.add if sign > 0 else each.remove)(totals[at], value)

    def add_batch(self, groups: Groups, batch: Batch, name: object = ()) -> None:
        """Adds a batch with no Python code for each tuple. `name` seeds these groups' sketches."""
        keys = keys_over(self.keys, batch)
        columns = [grouped(keys, argument.over(batch)) for argument in self._arguments]
        for key in columns[0] if columns else keys:
            if (totals := groups.get(key)) is None:
                totals = groups[key] = self.new((name, key))
            for at, each in enumerate(self._accumulators):
                if values := columns[self._places[at]][key]:
                    totals[at] = each.add_all(totals[at], values)

    def merged(self, parts: Sequence[Groups]) -> Groups:
        if len(parts) == 1:
            return parts[0]
        groups: Groups = {}
        for part in parts:
            for key, others in part.items():
                if (totals := groups.get(key)) is None:
                    totals = groups[key] = self.new(key)
                for at, each in enumerate(self._accumulators):
                    totals[at] = each.merge(totals[at], others[at])
        return groups

    def dump(self, groups: Groups) -> Groups:
        pairs = list(enumerate(self._accumulators))
        return {key: [each.dump(old[at]) for at, each in pairs] for key, old in groups.items()}

    def load(self, dumped: Groups) -> Groups:
        pairs = list(enumerate(self._accumulators))
        return {key: [each.load(old[at]) for at, each in pairs] for key, old in dumped.items()}

    def label(self) -> str:
        calls = ", ".join(call.text for call in self._calls)
        return f"aggregate {calls}{' by ' * bool(self.keys)}{listed(self.keys)}"

    def growth(self) -> str | None:
        """What grows on a stream that has no window."""
        if self.keys:
            return f"it keeps a group for each value of {listed(self.keys)} ever seen"
        keeping = (c for c in self._calls if c.distinct or (self._deletes and c.function.changing))
        return next((f"{call.text} keeps each value ever seen" for call in keeping), None)

    def error(self) -> str | None:
        errors = [f"{c.text}: {c.function.error}" for c in self._calls if c.function.error]
        return "; ".join(errors) or None
