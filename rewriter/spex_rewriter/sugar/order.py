"""When the nodes that a step finds from one node after the other need no sorting."""

from __future__ import annotations

from ..analysis import SCALAR_TYPES, type_of
from ..language import ALL_FUNCTIONS
from ..syntax import Binary, Call, Each, Expr, Filter, Path, Root, Sequence

_OWN_AXES = frozenset(("self", "attribute"))
_LEVEL_AXES = _OWN_AXES | {"child"}
_DOWNWARD_AXES = _LEVEL_AXES | {"descendant", "descendant-or-self"}
_FORWARD_AXES = _DOWNWARD_AXES | {"following", "following-sibling"}


def is_flat(nodes: Expr) -> bool:
    """Whether none of them lies inside another."""
    return _level(nodes) is not None


def _level(nodes: Expr | None) -> tuple[bool, int] | None:
    """Whether they count from the root, and how far below their start they all lie."""
    match nodes:
        case None | Root():
            return nodes is not None, 0
        case Path(start, steps) if all(step.axis in _LEVEL_AXES for step in steps):
            level = _level(start)
            return level and (level[0], level[1] + sum(step.axis != "self" for step in steps))
        case Filter(base):
            return _level(base)
        case Binary("|", left, right) if _level(left) == _level(right):
            return _level(left)
    return None


def keeps_order(step: Expr, from_flat_nodes: bool) -> bool:
    """Whether it gives nodes, and those from one context all come before those from a later one."""
    if from_flat_nodes:
        return _stays_on(step, _DOWNWARD_AXES)
    return _stays_on(step, frozenset(("self",))) or _ends_at_attribute(step)


def never_goes_back(step: Expr | None) -> bool:
    """Whether no node that it gives lies before its context. It may give values too."""
    match step:
        case None:
            return True
        case Path(start, steps):
            return all(each.axis in _FORWARD_AXES for each in steps) and never_goes_back(start)
        case Filter(base) | Binary("except", base):
            return never_goes_back(base)
        case Binary("|" | "intersect", left, right) | Each(_, left, right):
            return never_goes_back(left) and never_goes_back(right)
        case Sequence(parts) | Call("if", (_, *parts)):
            return all(map(never_goes_back, parts))
        case Call(name, arguments) if ALL_FUNCTIONS[name].returns.startswith("item"):
            return all(map(never_goes_back, arguments))
    return type_of(step) in SCALAR_TYPES


def _ends_at_attribute(step: Expr) -> bool:
    match step:
        case Binary("|", left, right):
            return _ends_at_attribute(left) and _ends_at_attribute(right)
        case Path(None, (*_, last)):
            return last.axis == "attribute" and _stays_on(step, _OWN_AXES)
    return False


def _stays_on(nodes: Expr | None, axes: frozenset[str]) -> bool:
    match nodes:
        case Path(start, steps):
            return all(step.axis in axes for step in steps) and _stays_on(start, axes)
        case Filter(base):
            return _stays_on(base, axes)
        case Binary("|" | "intersect" | "except", left, right):
            return _stays_on(left, axes) and _stays_on(right, axes)
    return nodes is None
