"""Logical plans with *slots*: constants that differ from one query of a shape to the next."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from spex.plan import Planned
from spex.plan.logical import HERE, STRING, Constant, Fold, Operator, Value
from spex.plan.lowering import Lowering
from spex.plan.operators import apply, exists, negation
from spex.plan.paths import Focus
from spex.plan.ranks import MIRRORED, Exact, rank_function, ranked
from spex_rewriter import syntax, type_of, uses_position, walk

ORDERINGS = ("<", "<=", ">", ">=")
FLAG = "is"  # a probe without a slot, whose key is a condition
_SEARCHES = ("contains", "starts-with")


class Lookup(Value):
    """The set of the constants that a string or a number satisfies."""

    name: str  # =, number=, contains or starts-with
    key: Value

    def caption(self) -> str:
        return f"look up {self.name}"

    def operands(self) -> tuple[Operator, ...]:
        return (self.key,)


class KeyTest(Value):
    """Whether a key satisfies a slot: a look-up finds it, or a number lies beyond it."""

    slot: str
    name: str  # that of the look-up, one of ORDERINGS, or FLAG
    key: Value
    free = False  # A test must stay with its context, to be lifted from there.

    def operands(self) -> tuple[Operator, ...]:
        return (self.key,)


def probed_slots(template: syntax.Expr) -> set[str]:
    """The variables that stand where a look-up or a range can take their place."""
    slots = set()
    for node in walk(template):
        match node:
            case syntax.Binary(operator, left, right) if operator in MIRRORED:
                pairs = [(left, right), (right, left)]
            case syntax.Call(name, (subject, sought)) if name in _SEARCHES:
                pairs = [(subject, sought)]
            case _:
                continue
        for key, slot in pairs:
            is_key = type_of(key) not in ("any", "boolean") and not uses_position(key)
            if is_key and isinstance(slot, syntax.Variable):
                slots.add(slot.name)
    return slots


class SlotLowering(Lowering):
    """Every variable is a slot that `probed_slots` has named."""

    def __init__(self, example: Planned, constants: Mapping[str, Sequence[Exact]]) -> None:
        super().__init__(example._keywords["namespaces"], example._keywords["strict"])
        self._constants = constants  # of each slot; they are of one type
        self.ranks: dict[str, dict[Exact, float]] = {}  # for the slots whose keys are ranks

    def comparison(
        self, operator: str, left: syntax.Expr, right: syntax.Expr, focus: Focus
    ) -> Value:
        if isinstance(left, syntax.Variable):
            operator, left, right = MIRRORED[operator], right, left
        if not isinstance(right, syntax.Variable):
            return super().comparison(operator, left, right, focus)
        constants, is_number = self._constants[right.name], type_of(left) == "number"
        numeric = operator in ORDERINGS or not isinstance(constants[0], str) or is_number
        if not self.strict and not is_number and (by := rank_function(operator, constants[0])):
            table, self.ranks[right.name] = ranked(by, constants)
            nodes, text = self.texts(left, focus)
            key = apply(by, text, Constant(table))
        elif type_of(left) == "node-set":
            nodes, key = self.nodes(left, focus), self.to_number(STRING) if numeric else STRING
        else:
            nodes, key = HERE, self.number(left, focus) if numeric else self.string(left, focus)
        if operator not in ORDERINGS:
            name = "number=" if numeric else "="
            probe = KeyTest(right.name, name, _looked_up(name, key))
            return exists(nodes, probe if operator == "=" else negation(probe))
        if isinstance(key, Fold) and key.name == "count":
            key = key.replace(compared=True)
        return exists(nodes, KeyTest(right.name, operator, key))

    def call(self, name: str, arguments: tuple[syntax.Expr, ...], focus: Focus) -> Value:
        if name in _SEARCHES and isinstance(slot := arguments[1], syntax.Variable):
            return KeyTest(slot.name, name, _looked_up(name, self.string(arguments[0], focus)))
        return super().call(name, arguments, focus)


def _looked_up(name: str, key: Value) -> Value:
    if isinstance(key, Fold) and key.name == "first" and key.default == "":
        # No constant is empty, so the default finds none, and the text need not be kept.
        return key.replace(value=_looked_up(name, key.value))
    return Lookup(name, key)
