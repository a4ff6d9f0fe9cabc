"""What reading gives, in order: the items of a sink, and these between them.

A document is `Opened`, has one or more parts that each end in `PartEnded`, and is `Closed`. All of
it can be pickled, so it is the same whether a part ran here, in a thread or on a worker.
"""

from __future__ import annotations

from collections.abc import Generator
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from spex.reject import Reject

Events: TypeAlias = Generator[Any, None, None]


class Event:
    __slots__ = ()


class Opened(Event):
    __slots__ = ("name",)

    def __init__(self, name: str | None) -> None:
        self.name = name


class Warned(Event):
    __slots__ = ("message",)

    def __init__(self, message: str) -> None:
        self.message = message


class Rejected(Event):
    __slots__ = ("reject",)

    def __init__(self, reject: Reject) -> None:
        self.reject = reject


class Pause(Event):
    """All that the input has decided so far has been given."""

    __slots__ = ("fraction", "size")

    def __init__(self, size: int, fraction: float | None) -> None:
        self.size = size  # of the UTF-8 since the last pause
        self.fraction = fraction  # of the file that is read; None for input that may stall


class PartEnded(Event):
    __slots__ = ("expansion", "names", "statistics", "summary")

    def __init__(
        self, summary: Any, statistics: dict[str, int], names: list[str], expansion: tuple[int, int]
    ) -> None:
        self.summary, self.statistics, self.names = summary, statistics, names
        self.expansion = expansion  # see `Pass.expansion`


class Closed(Event):
    __slots__ = ("failure",)

    def __init__(self, failure: BaseException | None) -> None:
        self.failure = failure
