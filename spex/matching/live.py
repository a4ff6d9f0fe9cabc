"""A pass whose queries come and go.

A running network never changes. Queries that are added run in a *crew* of their own: a further
pass, which is given the prolog and the open start tags, and then the input from the next record
on. A query that is removed is no longer heard. Small crews merge where they hold nothing, so their
number stays low. The first crew reads the whole input, finds the records and reports the errors.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from spex.driver.sink import Sink
from spex.errors import XMLError
from spex.match import Match
from spex.source.cut import Cut, Excerpt, InputPlace

if TYPE_CHECKING:
    from spex.engine import Engine, Pass, Plan
    from spex.options import Delivery, Reading
    from spex.plan.values import Scalar

    Named = tuple[str, Match | Scalar]

_KEPT_BYTES = 1 << 20  # A record's start tag, or a DOCTYPE before it, may begin this far back.


class Subscription:
    """A query, from when it is added to when it is removed."""

    __slots__ = ("name", "xpath")

    def __init__(self, name: str, xpath: str) -> None:
        self.name, self.xpath = name, xpath


class Revision:
    """A link in the chain of a set's changes. The last one is still empty."""

    __slots__ = ("added", "next", "removed")

    def __init__(self) -> None:
        self.added: Subscription | None = None
        self.removed: Subscription | None = None
        self.next: Revision | None = None


class Loaded(NamedTuple):
    subscriptions: Sequence[Subscription]
    plan: Plan
    engine: Engine


class _Crew:
    def __init__(self, loaded: Loaded, engine_pass: Pass, start: int = 0, shift: int = 0) -> None:
        self.loaded, self.engine_pass, self.lanes = loaded, engine_pass, engine_pass.lanes()
        self.start = self.position = start
        self.shift = shift  # from its own offsets to those of the input
        self.ends: dict[int, int] = {}  # where the removed queries end
        self.has_handed_over = False  # It reads no more, and only has results left to take.
        self._numbers: dict[Subscription, int] = {}

    def remaining(self) -> list[Subscription]:
        return [each for n, each in enumerate(self.loaded.subscriptions) if n not in self.ends]

    def is_needed(self) -> bool:
        has_queries = len(self.ends) < len(self.loaded.subscriptions)
        return not self.has_handed_over and (has_queries or not self.lanes.is_decided())

    def number_of(self, subscription: Subscription) -> int | None:
        self._numbers = self._numbers or {s: n for n, s in enumerate(self.loaded.subscriptions)}
        return self._numbers.get(subscription)

    def results(self) -> Iterator[Named]:
        subscriptions, ends = self.loaded.subscriptions, self.ends
        for number, result in self._numbered_results():
            if isinstance(result, Match):
                result.offset += self.shift
                if result.offset < self.start or (number in ends and result.offset >= ends[number]):
                    continue
            elif number in ends:
                continue
            yield subscriptions[number].name, result

    def _numbered_results(self) -> Iterator[tuple[int, Match | Scalar]]:
        while matches := self.engine_pass.take_matches():
            yield from zip(self.lanes.take_owners(len(matches)), matches, strict=True)
        yield from self.lanes.take_answers()


Load = Callable[[Sequence[Subscription]], Loaded]


class LiveEngine(NamedTuple):
    """Each pass starts with the `current` queries. `load` compiles those that are added."""

    current: Callable[[], tuple[Loaded, Revision]]
    load: Load
    name: str = "live"
    can_resume: bool = False

    def start(self, reading: Reading, delivery: Delivery, warn: Callable[[str], None]) -> LivePass:
        return LivePass(*self.current(), self.load, reading, delivery, warn)


class NamedResults(Sink["Named"]):
    """Gives results one by one, so that a change between two of them applies after the first."""

    def take(self, engine_pass: Pass, may_wait: bool) -> Iterator[Named]:
        return cast(LivePass, engine_pass).take_named()


class NamedBatches(Sink["list[Named]"]):
    def take(self, engine_pass: Pass, may_wait: bool) -> list[list[Named]]:
        return [list(cast(LivePass, engine_pass).take_named())]


class LivePass:
    def __init__(
        self,
        first: Loaded,
        changes: Revision,
        load: Load,
        reading: Reading,
        delivery: Delivery,
        warn: Callable[[str], None],
    ) -> None:
        self._changes, self._load = changes, load
        self._reading, self._delivery = reading, delivery
        self._crews = [_Crew(first, first.engine.start(reading, delivery, warn))]
        self._records = self._crews[0].lanes
        self._kept: deque[bytes] = deque()
        self._kept_from = self._end = 0
        self._seen = 0  # A change applies from the first record that starts here or later.
        self._prolog: bytes | None = None
        self._is_closed = False

    def __getattr__(self, name: str) -> Any:
        """The figures of the pass are those of the first crew."""
        return getattr(self._crews[0].engine_pass, name)

    def feed(self, chunk: bytes | bytearray | memoryview, /) -> None:
        self._keep(bytes(chunk))
        try:
            self._crews[0].engine_pass.feed(chunk)
        finally:  # What came before an error is still everybody's.
            if self._prolog is None and (record := self._records.record_from(0)):
                self._prolog = self._between(0, record[0])
            self._apply_changes()
            self._merge_crews()
            for crew in self._crews[1:]:
                self._read_on(crew, self._end)

    def close(self) -> None:
        self._crews[0].engine_pass.close()
        self._is_closed = True
        for crew in filter(_Crew.is_needed, self._crews[1:]):
            crew.engine_pass.close()

    def take_named(self) -> Iterator[Named]:
        """The matches and scalar answers that are ready, each with its query's name."""
        index = 0
        while index < len(self._crews):  # A change may add one.
            for name, result in self._crews[index].results():
                if isinstance(result, Match) and result.offset >= self._seen:
                    self._seen = result.offset + 1
                yield name, result
                if self._changes.next:
                    self._apply_changes()
            index += 1
        self._crews[1:] = filter(_Crew.is_needed, self._crews[1:])
        self._records.forget_records()

    def _keep(self, chunk: bytes) -> None:
        while self._prolog is not None and self._kept:
            if self._end - self._kept_from - len(self._kept[0]) < _KEPT_BYTES:
                break
            self._kept_from += len(self._kept.popleft())
        self._kept.append(chunk)
        self._end += len(chunk)

    def _between(self, start: int, end: int) -> bytes:
        pieces, at = [], self._end
        for chunk in reversed(self._kept):
            if at <= start:
                break
            at -= len(chunk)
            pieces.append(chunk[max(start - at, 0) : max(end - at, 0)])
        return b"".join(reversed(pieces))

    def _read_on(self, crew: _Crew, end: int) -> None:
        if not crew.has_handed_over:
            with suppress(XMLError):  # The first crew has met it, and knows its true place.
                crew.engine_pass.feed(self._between(crew.position, end))
        crew.position = end

    def _next_record(self) -> tuple[int, int, bytes] | None:
        return self._records.record_from(max(self._seen, self._kept_from))

    def _apply_changes(self) -> None:
        if not self._changes.next or not (record := self._next_record()):
            return
        added: dict[Subscription, None] = {}
        while self._changes.next:
            change, self._changes = self._changes, self._changes.next
            if change.removed in added:
                del added[change.removed]
            elif change.removed:
                self._remove(change.removed, record[0])
            if change.added:
                added[change.added] = None
        if added:
            crew = self._add_crew(list(added), *record)
            self._read_on(crew, self._end)
            if self._is_closed:
                crew.engine_pass.close()

    def _remove(self, subscription: Subscription, offset: int) -> None:
        for crew in self._crews:
            if (number := crew.number_of(subscription)) is not None:
                # A retired query takes no candidates, so its crew must first find the earlier ones.
                if crew is not self._crews[0] and crew.position < self._end:
                    self._read_on(crew, self._end)
                crew.ends[number] = offset
                crew.lanes.retire(number)

    def _add_crew(
        self, subscriptions: list[Subscription], start: int, line: int, tags: bytes
    ) -> _Crew:
        prolog = Excerpt(0, self._prolog_before(start, is_top_level=not tags))
        cut = Cut(start, InputPlace(start, line), (prolog,), (Excerpt(start, tags),))
        loaded = self._load(subscriptions)
        engine_pass = loaded.engine.start(self._reading, self._delivery, lambda message: None)
        engine_pass.feed(preamble := cut.preamble)
        # The new pass counts offsets from its preamble on, which tells that one's results apart.
        engine_pass.resume(*cut.place._replace(offset=len(preamble)), 0)
        self._crews.append(_Crew(loaded, engine_pass, start, start - len(preamble)))
        return self._crews[-1]

    def _prolog_before(self, start: int, is_top_level: bool) -> bytes:
        """A further document of a stream may bring a DOCTYPE of its own."""
        before = self._between(self._kept_from, start) if is_top_level else b""
        _, keyword, rest = before.rpartition(b"<!DOCTYPE")
        if keyword and _is_whole_prolog(keyword + rest):
            return keyword + rest
        return self._prolog or b""

    def _merge_crews(self) -> None:
        if len(self._crews) < 4 or not (record := self._next_record()):
            return
        merged: list[_Crew] = []
        subscriptions: list[Subscription] = []
        for crew in sorted(self._crews[1:], key=lambda crew: len(crew.loaded.subscriptions)):
            size = len(crew.loaded.subscriptions) - len(crew.ends)
            if merged and size > 2 * len(subscriptions) + 16:
                break
            can_be_cut = not crew.loaded.plan.obstacle_to_splitting
            if can_be_cut and crew.is_needed() and crew.position <= record[0]:
                self._read_on(crew, record[0])
                if crew.engine_pass.is_at_rest():
                    merged.append(crew)
                    subscriptions += crew.remaining()
        if len(merged) > 1 and subscriptions:
            self._add_crew(subscriptions, *record)
            for crew in merged:
                crew.has_handed_over = True


def _is_whole_prolog(text: bytes) -> bool:
    """Whether the text is a true DOCTYPE with no element after it, and not a piece of CDATA."""
    from xml.parsers import expat

    parser = expat.ParserCreate("utf-8")
    elements: list[str] = []
    parser.StartElementHandler = lambda name, _: elements.append(name)
    try:
        parser.Parse(text + b"<e/>", True)
    except expat.ExpatError:
        return False
    return elements == ["e"]
