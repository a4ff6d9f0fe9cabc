"""Removing nondeterminism: finds the children at which a transducer can stop looking ahead.

A fold over the children of an element stays open until that element ends, since one more might
come. Where the content model rules that out, a `check` closes the fold sooner, and then watches
that none does come.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from spex.plan import transducers as t
from spex.plan.network import Network
from spex.plan.nodes import ELEMENT, Test
from spex.plan.patterns import NOWHERE
from spex.plan.schema.assumptions import Assumption
from spex.plan.schema.model import ANY_ELEMENT, Declaration, elements_below
from spex.plan.schema.order import WILDCARD, choice
from spex.plan.schema.places import Declarations, Places, by_name, named
from spex.plan.schema.wording import Paths, listed, tests_text

_Waiter = t.Axis | t.Ranker | t.LastChild
_ANY_CHILD = (WILDCARD,)
_LONGEST_PATH, _MOST_NAMES = 80, 6


class Wait(NamedTuple):
    """A transducer waits for nodes that match `wanted`, until one that matches `parents` ends."""

    relation: str
    parents: int
    wanted: int
    ends_at_first: bool
    opens_at_parent: bool


class Closing:
    def __init__(self, places: Places, paths: Paths) -> None:
        self._places, self._paths, self._patterns = places, paths, places.patterns
        self._known: dict[Wait, list[Assumption]] = {}

    def chances(
        self, network: Network, own: Callable[[int], int]
    ) -> Iterator[tuple[Assumption, int]]:
        """Assumptions, each with a transducer that it serves. `own` translates a pattern."""
        for index, each in enumerate(network.transducers):
            if not isinstance(each, _Waiter) or not _looks_ahead(each):
                continue
            wanted = own(each.guard if isinstance(each, t.Ranker) else each.watch)
            parents = self._patterns.parents(
                own(each.guard) if isinstance(each, t.Step) else wanted
            )
            if isinstance(each, t.Step) and each.relation != "following-sibling":
                parents = own(each.guard)
            elif each.relation == "descendant":
                within = self._patterns.table[parents]
                parents = within.operands[0] if within.kind == "within" else NOWHERE
            # Other folds are opened by a child, so parents of another kind have none.
            opens_at_parent = each.relation == "descendant" or (
                each.relation == "child" and not isinstance(each, t.Choose | t.LastChild)
            )
            ends_at_first = _ends_at_first(each, network)
            key = Wait(each.relation, parents, wanted, ends_at_first, opens_at_parent)
            if key not in self._known:
                self._known[key] = list(self._assumptions(key))
            for assumption in self._known[key]:
                yield assumption, index

    def _assumptions(self, wait: Wait) -> Iterator[Assumption]:
        places, parents, wanted = self._places, wait.parents, wait.wanted
        found = places.of(wanted)
        if not found or self._patterns.kinds(wanted) != ELEMENT:
            return
        is_vague = ANY_ELEMENT in places.of(parents)
        groups = by_name(places.of(parents))
        if is_vague:  # Under a wildcard, an element of the same name may hold anything.
            paths = {name: places.outside_wildcards(group) for name, group in groups.items()}
            groups = {name: list(places.of(path)) for name, path in paths.items()}
        by_closers: dict[tuple[str, ...], list[str]] = {}
        for name, group in groups.items():
            if closers := _closers(group, found, wait):
                by_closers.setdefault(closers, []).append(name)
        tests = self._patterns.table[wanted].tests or named(sorted({each.name for each in found}))
        subject = tests_text(tests)
        for closers, names in by_closers.items():
            if is_vague:
                these = self._patterns.union(*(paths[name] for name in names))
            else:
                these = self._patterns.test(parents, named(names))
            path = self._paths.of(these)
            if is_vague and len(path) > _LONGEST_PATH:
                shown = names if len(names) <= _MOST_NAMES else [*names[:_MOST_NAMES], "..."]
                path = f"//{tests_text(named(shown))} outside wildcards"
            if closers == _ANY_CHILD:
                marks, after = places.children(these, (Test(ELEMENT),)), "another element"
            else:
                marks, after = places.children(these, named(closers)), listed(closers)
            if wait.relation == "descendant":
                rule = "ordered below"
                statement = f"in {path}, no {subject} comes at any depth once {after} has started"
            elif closers == (subject,):
                rule, statement = "ordered", f"{path} has at most one {subject}"
            else:
                rule, statement = "ordered", f"in {path}, no {subject} comes after {after}"
            yield Assumption(rule, statement, f"settles {subject} early", wanted, marks)


def _looks_ahead(transducer: _Waiter) -> bool:
    """Whether it waits for the end of an element, other than the document."""
    if transducer.relation not in ("child", "descendant", "following-sibling"):
        return False
    if isinstance(transducer, t.Step | t.LastChild):
        return True
    wanted = transducer.guard if isinstance(transducer, t.Ranker) else NOWHERE
    if transducer.own == (wanted or transducer.watch):
        return False  # It runs over the whole document.
    if isinstance(transducer, t.Choose):
        return any(stage.needs_last for stage in transducer.stages)
    return transducer.fold.name != "timeline"


def _ends_at_first(transducer: _Waiter, network: Network) -> bool:
    """Whether the first node settles it anyway, so that only its absence is worth knowing."""
    match transducer:
        case _ if transducer.relation == "following-sibling":
            return False
        case t.Rank(where=t.ALWAYS):
            return transducer.stages[0].limit == 1
        case t.Gather(condition=t.ALWAYS, fold=fold, value=value):
            if fold.name == "first":
                return fold.forward and isinstance(network.transducers[value], t.Entry)
            return fold.name == "any" and value == t.ALWAYS
    return False


def _closers(parents: list[Declaration], found: Declarations, wait: Wait) -> tuple[str, ...]:
    """The names of the children from whose start tags on nothing in `found` can come."""
    children = {child for parent in parents for child in parent.content.children}
    holders = set()
    if wait.relation == "descendant":
        holders = {child for child in children if not found.isdisjoint(elements_below([child]))}
    if not children or ANY_ELEMENT in holders:
        return ()
    wanted = _names(children & found | holders)
    if not wanted:
        return _ANY_CHILD if wait.opens_at_parent else ()
    order = choice(parent.content.order for parent in parents)
    closers = order.closers(wanted) - _names(holders)
    if wait.relation != "following-sibling":  # There, each child can open a new fold.
        closers = order.foremost(closers)
    closers -= wanted if wait.ends_at_first else frozenset()
    return tuple(name for name in order.later if name in closers)


def _names(declarations: set[Declaration]) -> frozenset[str]:
    return frozenset(each.local or WILDCARD for each in declarations)
