"""Taking terms apart and putting them together."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ..kinds import Test, names_differ, selected_kinds
from ..sites import is_operation
from ..syntax import Number
from ..terms import CONNECTIVES, HERE, Atom, Link, Operation, Term

DESCENDING = ("descendant", "descendant-or-self")
TO_A_CHILD = ("child", "attribute", "namespace")  # the axes that `parent` undoes

LARGEST_COPY = 128  # in steps


def where(nodes: Term, *conditions: Term) -> Link:
    """`nodes[conditions]`, for conditions that are not positional."""
    if isinstance(nodes, Link):
        return nodes.with_predicates(nodes.predicates + conditions)
    return Link(nodes, "self", predicates=conditions)


def number(value: int) -> Term:
    return Atom(Number(float(value)))


def joined(operator: str, terms: Sequence[Term]) -> Term:
    result = terms[0]
    for term in terms[1:]:
        result = Operation(operator, result, term)
    return result


def union(*branches: Term) -> Term:
    return joined("|", branches)


def split(term: Term, operator: str) -> list[Term]:
    """The operands of a chain of one associative operator; `[term]` if it is no such chain."""
    found, pending = [], [term]
    while pending:
        part = pending.pop()
        if is_operation(part, operator):
            pending += reversed(part.operands)
        else:
            found.append(part)
    return found


def take_condition(link: Link, wanted: Callable[[Term], bool]) -> tuple[Term, Link] | None:
    """The first wanted condition that all nodes of `link` must meet, and `link` without it."""
    for index, predicate in enumerate(link.predicates):
        conditions = split(predicate, "and")
        for place, condition in enumerate(conditions):
            if wanted(condition):
                del conditions[place]
                rest = (as_condition(joined("and", conditions)),) if conditions else ()
                predicates = link.predicates[:index] + rest + link.predicates[index + 1 :]
                return condition, link.with_predicates(predicates)
    return None


def as_condition(term: Term) -> Term:
    """`term` as a predicate that asks for its truth, where a number would ask for a position."""
    return Operation("boolean", term) if term.type in ("number", "any") else term


def leaves(condition: Term) -> list[Term]:
    """What `and`, `or`, `not()` and `boolean()` combine into `condition`."""
    found, pending = [], [condition]
    while pending:
        part = pending.pop()
        if isinstance(part, Operation) and part.name in CONNECTIVES:
            pending += part.operands
        else:
            found.append(part)
    return found


def map_leaves(condition: Term, change: Callable[[Term], Term]) -> Term:
    """`condition` with each of its `leaves` changed; the very same object if none is."""
    if not (isinstance(condition, Operation) and condition.name in CONNECTIVES):
        return change(condition)
    operands = tuple([map_leaves(operand, change) for operand in condition.operands])
    return condition if operands == condition.operands else condition.with_operands(operands)


def map_conditions(link: Link, change: Callable[[Term], Term]) -> Link | None:
    """`link` with the `leaves` of its predicates changed; None if none is."""
    predicates = tuple([map_leaves(predicate, change) for predicate in link.predicates])
    return None if predicates == link.predicates else link.with_predicates(predicates)


def is_step(term: Term, *axes: str) -> bool:
    """Whether `term` is a single step from the context, without positions, on one of the axes."""
    return isinstance(term, Link) and term.source is HERE and term.axis in axes and not term.counts


def is_join(term: Term | None) -> bool:
    """Whether `term` compares values for equality, of which neither is known beforehand."""
    if term is None or not is_operation(term, "="):
        return False
    return not any(side.is_constant or side.type == "boolean" for side in term.operands)


def cannot_pass(nodes: Term, test: Test) -> bool:
    """Whether `nodes/self::test` is certainly empty."""
    if isinstance(nodes, Link) and names_differ(nodes.test, test):
        return True
    return not selected_kinds(nodes.kinds, "self", test)


def can_copy(link: Link) -> bool:
    """Whether the last step is small and will stay so: copies within copies grow exponentially."""
    return not link.looks_back and link.size - link.source.size <= LARGEST_COPY
