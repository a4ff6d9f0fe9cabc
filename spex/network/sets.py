"""Sets of strings or entries, for joins and for the node-sets that must be held.

A settled set is None, a single member, or `Members`. An open one is a `Bag`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from weakref import WeakKeyDictionary

from spex.network.conditions import gate, when_known
from spex.network.folds import Any, Entry, Feeder, Fold
from spex.network.futures import Annotation, Edge, Future, Runtime, resolve
from spex.plan.transducers import FoldSpec

Member = str | Entry
_MEMBER_BYTES = 100


def _key(member: Member) -> str | int:
    return member if isinstance(member, str) else member.ordinal


class Table:
    """Distinct members in order of arrival. It only grows, so every prefix stays valid."""

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.members: list[Member] = []
        self.places: dict[str | int, int] = {}
        self.stamps: list[int] = []  # the last node that brought each member
        self.charges: dict[int, int] = {}  # bytes, by the account that made the table grow

    def __del__(self) -> None:
        for account, size in self.charges.items():
            self.runtime.hold(account, -size)

    def insert(self, member: Member, stamp: int = 0) -> None:
        place = self.places.setdefault(_key(member), len(self.members))
        if place < len(self.members):
            self.stamps[place] = max(self.stamps[place], stamp)
            return
        self.members.append(member)
        self.stamps.append(stamp)
        size = _MEMBER_BYTES + (len(member) if isinstance(member, str) else 0)
        account = self.runtime.account
        self.charges[account] = self.charges.get(account, 0) + size
        self.runtime.hold(account, size)


class Members:
    """What a table holds now."""

    def __init__(self, table: Table) -> None:
        self.table, self.size = table, len(table.members)


def members_of(value: Annotation, start: int = 0) -> Sequence[Member]:
    """The members so far, without the first `start`."""
    if isinstance(value, Members):
        return value.table.members[start : value.size]
    if isinstance(value, Bag):
        return value.table.members[start:]
    return [value][start:] if isinstance(value, str | Entry) else []


def extended(runtime: Runtime, older: Annotation, newer: Annotation) -> Annotation:
    """The union of two settled sets. It shares the older one's table if it is the first to ask."""
    if older is None or newer is None:
        return newer if older is None else older
    if isinstance(older, Members) and older.size == len(older.table.members):
        table, missing = older.table, members_of(newer)
    else:
        table, missing = Table(runtime), [*members_of(older), *members_of(newer)]
    for member in missing:
        table.insert(member)
    return Members(table)


class Bag(Fold):
    def __init__(self, runtime: Runtime, spec: FoldSpec) -> None:
        super().__init__(runtime, spec)
        self.table = Table(runtime)
        self.probes: dict[str, WeakKeyDictionary[Probe, None]] = {}

    def is_decided(self) -> bool:
        return 0 < self.spec.cap <= len(self.table.members)

    def take(self, value: Annotation, ordinal: int) -> None:
        self._insert(members_of(value), ordinal)

    def _insert(self, members: Sequence[Member], stamp: int) -> None:
        for member in members:
            self.table.insert(member, stamp)
            if isinstance(member, str):
                for probe in list(self.probes.get(member, ())):
                    if probe.tail is None or probe.tail.start < stamp:
                        probe.answer(True)
        if members:
            self.total = Members(self.table)
            if self.followers:
                self.runtime.agenda.append((self, False))

    def wait_for_part(self, part: Future, ordinal: int) -> None:
        edge = self.listen(part, to_progress=True)
        edge.ordinal = ordinal
        self.hear_progress(edge)

    def wait_for_condition(self, condition: Future, value: Annotation, ordinal: int) -> None:
        self.wait_for_part(gate(condition, value, None), ordinal)

    def hear_progress(self, edge: Edge) -> None:
        news = members_of(edge.source, int(edge.seen))
        edge.seen += len(news)
        self._insert(news, edge.ordinal)
        self.check()

    def equals_part(self, edge: Edge) -> bool:
        return self.total is None and not self.probes and self.spec.name != "timeline"

    def settle(self, value: Annotation) -> None:
        for probes in list(self.probes.values()):
            for probe in list(probes):
                # A bag that gives way to a twin hands its probes over.
                probe.answer(isinstance(value, Future) and contains(value, probe.member))
        super().settle(value)


class Tail:
    """The members that a timeline gets from nodes after `start`: one hash table serves every
    context node of a following axis."""

    def __init__(self, timeline: Bag) -> None:
        self.timeline = timeline
        self.start = float("inf")  # until the context node ends


class Probe(Future):
    """Whether an open set will get a member."""

    def __init__(self, bag: Bag, member: str, tail: Tail | None) -> None:
        super().__init__(bag.runtime)
        self.bag, self.member, self.tail = bag, member, tail
        bag.probes.setdefault(member, WeakKeyDictionary())[self] = None

    def __del__(self) -> None:
        self._withdraw()
        super().__del__()

    def answer(self, found: Annotation) -> None:
        self._withdraw()
        self.settle(found)

    def _withdraw(self) -> None:
        probes = self.bag.probes.get(self.member)
        if probes is not None:
            probes.pop(self, None)
            if not probes:
                self.bag.probes.pop(self.member, None)


def contains(members: Annotation, member: str) -> Annotation:
    members = resolve(members)
    if isinstance(members, Members):
        return members.table.places.get(member, members.size) < members.size
    if isinstance(members, Tail):
        bag = members.timeline
        place = bag.table.places.get(member)
        if place is not None and bag.table.stamps[place] > members.start:
            return True
        return False if bag.settled else Probe(bag, member, members)
    if isinstance(members, Bag):
        if member in members.table.places:
            return True
        return next(iter(members.probes.get(member, ())), None) or Probe(members, member, None)
    if isinstance(members, Future):
        return LateProbe(members, member)
    return members == member


class LateProbe(Future):
    """A probe into a future that is not yet a set that can be asked."""

    def __init__(self, members: Future, member: str) -> None:
        super().__init__(members.runtime)
        self.member = member
        self.listen(members)

    def hear(self, edge: Edge) -> None:
        self.settle(contains(edge.source, self.member))


class Spread(Feeder):
    """Adds something to a fold for each member of a set, as the members arrive."""

    def __init__(self, members: Annotation, fold: Fold, each: Callable[..., Annotation]) -> None:
        super().__init__(fold.runtime)
        self.members, self.fold, self.each = members, fold, each
        self.cursor = 0  # stays valid: a bag settles to its own table, or gives way while empty
        self._follow()

    def _follow(self) -> None:
        self.stop_waiting()
        self.members = resolve(self.members)
        self._feed()
        if isinstance(self.members, Future) and not self.fold.settled:
            self.wait(self.members, to_progress=True)
        else:
            self.fold.close()

    def _feed(self) -> None:
        news = members_of(self.members, self.cursor)
        self.cursor += len(news)
        for member in news:
            if not self.fold.settled:
                self.fold.add(True, self.each(member))

    def hear(self, edge: Edge) -> None:
        self._follow()

    def hear_progress(self, edge: Edge) -> None:
        self._feed()
        if self.fold.settled:
            self.stop_waiting()


def join(runtime: Runtime, probes: Annotation, hashed: Annotation) -> Annotation:
    """Whether two sets share a member."""
    if resolve(probes) is None or resolve(hashed) is None:
        return False
    found = Any(runtime, FoldSpec())
    Spread(probes, found, lambda member: contains(hashed, member))
    return found


def in_document_order(entries: Annotation) -> list[Entry]:
    found = (member for member in members_of(entries) if isinstance(member, Entry))
    return sorted(found, key=lambda entry: entry.ordinal)


def union_when_known(runtime: Runtime, older: Annotation, newer: Annotation) -> Annotation:
    return when_known(lambda *sets: extended(runtime, *sets), older, newer)
