"""Rules for a position with no upper bound on an axis that runs across the document.

An engine numbers such an axis anew for each context node, to its end, which is quadratic. These
rules leave only positions that have an upper bound, or that are counted once.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from ..language import COMPARISONS, FAR_AXES
from ..rule import Role, rule
from ..sites import Site, Use, is_operation
from ..syntax import Literal, Number
from ..terms import HERE, Atom, Link, Operation, Term
from .parts import LARGEST_COPY, as_condition, is_join, map_leaves, number, split, union, where

_POSITION = Operation("position")
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_NEGATED = {"=": "!=", "!=": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}


class _Bound(NamedTuple):
    """`step[position() > n][after]`, or the same with `!=`. `step` has no positions."""

    step: Link
    n: int
    after: tuple[Term, ...]

    @property
    def counts_again(self) -> bool:
        return any(each.is_positional for each in self.after)

    def at(self, position: Term) -> Link:
        return self.step.with_predicates((*self.step.predicates, position))

    def beyond(self, source: Term, axis: str | None = None) -> Link:
        """The step from `source`, with `after` in place of the bound."""
        return self.step.moved(source, axis).with_predicates(self.step.predicates + self.after)


def _bound(link: Link, site: Site, operator: str) -> _Bound | None:
    if link.axis not in FAR_AXES or not link.counts:
        return None
    if not _is_evaluated_once(link, site) and is_join(_consumer(site)):
        return None  # A join would hold a set for each context node, whatever the form.
    step, predicate, later = _around_first_position(link)
    conditions = split(predicate, "and")
    counting = [each for each in conditions if each.uses_position]
    found = _compared_position(counting[0]) if len(counting) == 1 else None
    if found is None or not isinstance(found[1], Atom):
        return None
    written, value = found[0], _value_of(found[1])
    if value is None or written not in ((">", ">=") if operator == ">" else (operator,)):
        return None
    if written == "!=" and not value.is_integer():
        return None
    n = math.ceil(value) - 1 if written == ">=" else math.floor(value)
    others = [as_condition(each) for each in conditions if not each.uses_position]
    return _Bound(step, n, (*others, *later))


def _lower_bound(link: Link, site: Site, *axes: str) -> _Bound | None:
    """A bound that leaves out the first n nodes, for n of 1 or more."""
    if link.axis not in axes:
        return None
    if (bound := _bound(link, site, "!=")) and bound.n == 1:
        return bound
    return bound if (bound := _bound(link, site, ">")) and bound.n >= 1 else None


def _around_first_position(link: Link) -> tuple[Link, Term, tuple[Term, ...]]:
    index = next(i for i, each in enumerate(link.predicates) if each.is_positional)
    before, (predicate, *later) = link.predicates[:index], link.predicates[index:]
    return link.with_predicates(before), predicate, tuple(later)


def _compared_position(condition: Term) -> tuple[str, Term] | None:
    """The operator and the right side of `condition`, spelt as `position() > x`."""
    if not isinstance(condition, Operation):
        return None
    if condition.name == "not":
        found = _compared_position(condition.operands[0])
        return found and (_NEGATED[found[0]], found[1])
    if condition.name not in COMPARISONS:
        return None
    left, right = condition.operands
    if is_operation(left, "position"):
        return condition.name, right
    if is_operation(right, "position"):
        return _MIRRORED.get(condition.name, condition.name), left
    return None


def _value_of(constant: Atom) -> float | None:
    """Never NaN, for which `not(a < b)` is not `a >= b`. A bound variable may be a string."""
    match constant.expr:
        case Number(value) if abs(value) < 2**31:
            return value
        case Literal(text) if text.isascii() and text.isdigit() and len(text) < 10:
            return float(text)
    return None


def _is_evaluated_once(link: Link, site: Site) -> bool:
    return not link.relative or site.predicate_site is None


def _consumer(site: Site) -> Term | None:
    """The operation that takes the whole path of which the term at `site` is the start."""
    while site.outer and site.parent and site.use is Use.VALUE:
        if not (isinstance(site.parent, Link) or is_operation(site.parent, "|")):
            return site.parent
        site = site.outer
    return None


def _can_branch(bound: _Bound, link: Link, site: Site, branches: int = 2) -> bool:
    """Whether a union can stand for `link`. To count one, an engine would hold its nodes."""
    if bound.counts_again or link.size * (branches - 1) > LARGEST_COPY:
        return False
    if site.use is not Use.VALUE or _is_evaluated_once(link, site):
        return True
    return (consumer := _consumer(site)) is not None and is_operation(consumer, *COMPARISONS)


@rule(Role.LINEAR, Link, "A node is not the last on this axis if another lies beyond it.")
def spell_not_last(link: Link, site: Site) -> Term | None:
    """
    >>> spell_not_last.show("a/following-sibling::b[c][position() < last()]")
    'a/following-sibling::b[c][following-sibling::b[c]]'
    >>> spell_not_last.show("a/following::b[position() > 1 and position() != last()]")
    'a/following::b[position() > 1 and (descendant::b or following::b)]'
    >>> spell_not_last.show("a/preceding::b[position() < last()]")
    """
    if link.axis not in FAR_AXES or link.axis == "preceding" or not link.counts:
        return None
    step, predicate, later = _around_first_position(link)
    if link.size - link.source.size > LARGEST_COPY:
        return None

    def spelt(condition: Term) -> Term:
        found = _compared_position(condition)
        if not (found and found[0] in ("<", "!=") and is_operation(found[1], "last")):
            return condition
        if link.axis == "following":
            return Operation("or", step.moved(HERE, "descendant"), step.moved(HERE))
        return step.moved(HERE)

    changed = spelt(predicate)
    if changed is predicate:
        changed = map_leaves(predicate, spelt)
    if changed is predicate:
        return None
    return link.with_predicates((*step.predicates, changed, *later))


@rule(Role.LINEAR, Link, "Every position is at least 1.")
def drop_bound_below_first(link: Link, site: Site) -> Term | None:
    """
    >>> drop_bound_below_first.show("a/following::b[position() >= 1]")
    'a/following::b'
    >>> drop_bound_below_first.show("a/following::b[position() > 1]")
    """
    bound = _bound(link, site, ">") or _bound(link, site, "!=")
    return bound.beyond(link.source) if bound and bound.n < 1 else None


@rule(Role.LINEAR, Link, "Any position but n is below n or above it.")
def split_at_excluded_position(link: Link, site: Site) -> Term | None:
    """
    >>> split_at_excluded_position.show("a/following::b[position() != 2]")
    'a/following::b[position() < 2] | a/following::b[position() > 2]'
    >>> split_at_excluded_position.show("a/following::b[position() != 2][2]")
    """
    bound = _bound(link, site, "!=")
    if bound is None or bound.n < 2 or not _can_branch(bound, link, site):
        return None
    sides = (Operation(operator, _POSITION, number(bound.n)) for operator in "<>")
    return union(*[where(bound.at(side), *bound.after) for side in sides])


@rule(Role.LINEAR, Link, "The siblings beyond the nth are the siblings of the nth on that side.")
def go_on_from_nth_sibling(link: Link, site: Site) -> Term | None:
    """
    >>> go_on_from_nth_sibling.show("a/following-sibling::b[position() > 1]")
    'a/following-sibling::b[1]/following-sibling::b'
    >>> go_on_from_nth_sibling.show("a/preceding-sibling::*[@x][position() >= 3][last()]")
    'a/preceding-sibling::*[@x][2]/preceding-sibling::*[@x][last()]'
    >>> go_on_from_nth_sibling.show("a/following-sibling::b[position() > 1 or c]")
    """
    bound = _lower_bound(link, site, "following-sibling", "preceding-sibling")
    if bound is None or bound.step.size - link.source.size > LARGEST_COPY:
        return None
    return bound.beyond(bound.at(number(bound.n)))


@rule(
    Role.LINEAR,
    Link,
    "On this axis, one context node reaches all that the others do, and at no lower position.",
)
def count_across_contexts(link: Link, site: Site) -> Term | None:
    """
    >>> count_across_contexts.show("//a/following::b[position() > 2]")
    '(//a/following::b)[position() > 2]'
    >>> count_across_contexts.show("//a/preceding::b[position() != 1 and c]")
    '(//a/preceding::b)[position() <= last() - 1][c]'
    >>> count_across_contexts.show("//a/following::b[position() > 2][1]")
    """
    bound = _lower_bound(link, site, "following", "preceding")
    if bound is None or bound.counts_again or not _is_evaluated_once(link, site):
        return None
    if link.axis == "following":
        kept = Operation(">", _POSITION, number(bound.n))
    else:
        kept = Operation("<=", _POSITION, Operation("-", Operation("last"), number(bound.n)))
    return Operation("filter", bound.step, kept, *bound.after)


@rule(Role.LINEAR, Link, "The nodes after the nth lie inside it, or follow it.")
def go_on_from_nth_following(link: Link, site: Site) -> Term | None:
    """
    >>> go_on_from_nth_following.show("a[following::b[position() > 1]]")
    'a[following::b[1]/descendant::b | following::b[1]/following::b]'
    >>> go_on_from_nth_following.show("a[count(following::b[position() > 1]) = 2]")
    """
    bound = _lower_bound(link, site, "following")
    if bound is None or not _can_branch(bound, link, site):
        return None
    nth = bound.at(number(bound.n))
    return union(bound.beyond(nth, "descendant"), bound.beyond(nth))


@rule(
    Role.LINEAR, Link, "Of the n nearer nodes, some lie inside the node, and it precedes the rest."
)
def go_on_from_nth_preceding(link: Link, site: Site) -> Term | None:
    """
    >>> go_on_from_nth_preceding.show("a[preceding::b[position() > 1]]")
    'a[preceding::b[1]/preceding::b | preceding::b[count(descendant::b) >= 1]]'
    >>> go_on_from_nth_preceding.show("a[preceding::b[position() > 1][1]]")
    """
    bound = _lower_bound(link, site, "preceding")
    if bound is None or not _can_branch(bound, link, site, bound.n + 1):
        return None
    held = Operation("count", bound.step.moved(HERE, "descendant"))
    branches = [bound.beyond(bound.at(number(bound.n)))]
    for inside in range(1, bound.n + 1):
        start = bound.at(number(bound.n - inside)) if inside < bound.n else link.source
        branches.append(where(bound.beyond(start), Operation(">=", held, number(inside))))
    return union(*branches)
