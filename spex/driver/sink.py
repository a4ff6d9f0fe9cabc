"""What a job takes from its passes."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Protocol, TypeVar

if TYPE_CHECKING:
    from spex.engine import Pass, Plan
    from spex.options import Delivery, Reading
    from spex.plan.network import Network
    from spex.source.chunks import Chunk

Item = TypeVar("Item")
Warn = Callable[[str], None]


class Outcome:
    """What one document has given, over all its parts."""

    __slots__ = ("delivery", "failure", "name", "results", "summary")

    def __init__(self, name: str | None, delivery: Delivery) -> None:
        self.name, self.delivery = name, delivery
        self.results = 0
        self.summary: Any = None
        self.failure: BaseException | None = None


class Tap(Protocol):
    """Sees the input of a part. A chunk lasts only until the call returns."""

    def add_raw(self, chunk: Chunk) -> None:
        """Sees a chunk before it is transcoded."""

    def add_utf8(self, piece: Chunk, codec: str) -> None:
        """Sees a piece before the engine checks it. `codec` is what it was decoded with."""


class Sink(Generic[Item]):
    """A sink gives items as they are decided, or a summary of each part, or both.

    Items of parts follow each other, and summaries are merged. `merge`, `conclude` and `results`
    run in the caller. The other methods run where the part does, so a sink must be picklable.
    """

    delivers: ClassVar[dict[str, Any]] = {}  # the fields of `Delivery` that it decides
    needs_places = False  # whether a part must know its true line and offset as it runs
    obstacle_to_merging: str | None = None  # why a document must be one part
    obstacle_to_moving: str | None = None  # why all documents must be read here, in turn

    def delivery(self, wanted: Delivery) -> Delivery:
        return wanted._replace(**self.delivers) if self.delivers else wanted

    def for_parts(self, plan: Plan) -> tuple[Plan, Sink[Item]]:
        """What runs instead where a document is cut."""
        return plan, self

    def records_of(self, plan: Plan) -> Network | None:
        """The query whose elements `skip_broken` keeps or drops whole, if it has one."""
        return None

    def attached(self, engine_pass: Pass, delivery: Delivery, warn: Warn) -> Sink[Item]:
        """The sink of one part. One that keeps state gives a copy."""
        return self

    def tap(self, reading: Reading) -> Tap | None:
        """An attached sink that copies its input has a tap, and an `obstacle_to_merging`."""
        return None

    def entered(self, engine_pass: Pass) -> Sink[Item]:
        """The sink of a part that has just read the preamble of a cut, which must not count."""
        return self

    def take(self, engine_pass: Pass, may_wait: bool) -> Iterable[Item]:
        """The items after each chunk, and at the end. With `may_wait`, more input comes soon."""
        return ()

    def close(self, engine_pass: Pass) -> Iterable[Item]:
        """The last items of a document that has ended well."""
        return ()

    def weight(self, item: Item) -> int:
        """About how many bytes the item holds."""
        return len(item) if isinstance(item, bytes) else 0

    def statistics(self, engine_pass: Pass) -> dict[str, int]:
        return engine_pass.statistics()

    def summary(self, engine_pass: Pass) -> Any:
        """What a part leaves to `merge` at its end, also after an error."""

    def merge(self, earlier: Any, later: Any) -> Any:
        """The summary of a document up to the end of a `later` part. `earlier` is None at first."""
        return later

    def conclude(self, outcome: Outcome) -> Iterable[Item]:
        """The items that follow each document, also one that has failed."""
        return ()

    def results(self, outcome: Outcome) -> int:
        return outcome.results

    def warns_once(self, message: str) -> bool:
        """Whether this warning is about the plan, and so not worth repeating for each document."""
        return False
