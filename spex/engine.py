"""What both engines offer: UTF-8 chunks in, results out."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from spex.match import Match
    from spex.options import Delivery, Reading
    from spex.plan.memory import MemoryClass
    from spex.plan.network import Network

FIGURES = (
    "bytes",
    "tokens",
    "transducer_steps",
    "assumption_checks",
    "spilled_bytes",
    "peak_held_bytes",
)
MOST_NAMES = 5000


class Plan(Protocol):
    """What is run: a compiled query, a table, a set of queries and so on."""

    @property
    def network(self) -> Network: ...

    @property
    def memory(self) -> MemoryClass: ...

    @property
    def obstacle_to_splitting(self) -> str | None: ...

    @property
    def counted(self) -> Plan | None:
        """For a query that is `count(nodes)`, the query `nodes`."""


class Results(Protocol):
    """What comes out of a pass. Take batches until an empty one comes."""

    def take_matches(self) -> list[Match]:
        """The next batch of nodes, in the format "matches"."""

    def take_lines(self) -> bytes:
        """The next batch of output in a line format. It may end inside a large result."""

    def value(self) -> float | str | bool | None:
        """The answer of a query that is no node-set, as soon as it is decided."""

    def results(self) -> int:
        """How many nodes were taken so far, or decided in the format "count"."""

    def statistics(self) -> dict[str, int]:
        """The FIGURES of the pass so far."""

    def names(self) -> list[str]:
        """Of the elements and attributes so far, up to about MOST_NAMES."""


class Pass(Results, Protocol):
    """One pass over one input.

    Results may be waiting after `feed` or `close`, also when it raised. Once `max_count` results
    are decided and confirmed, the rest of the input is ignored, errors included.
    """

    def feed(self, chunk: bytes | bytearray | memoryview, /) -> None: ...

    def close(self) -> None: ...


class SplittablePass(Pass, Protocol):
    """A pass of the native engine, which can be compared with another at a cut."""

    def place(self) -> tuple[int, int, int]:
        """The offset, line and column up to which the input is tokenized."""

    def open_elements(self) -> list[int]:
        """The offsets of their start tags, outermost first."""

    def is_restartable(self) -> bool:
        """Whether it stands right after markup, and holds only what came with those start tags."""

    def is_at_rest(self) -> bool:
        """The second half of that alone, which can also hold between top-level elements."""

    def shift_offsets(self, distance: int, /) -> None:
        """Adds to the offsets of all further results."""


class Engine(Protocol):
    """A network, loaded. It is safe to share between threads."""

    def start(self, reading: Reading, delivery: Delivery, warn: Callable[[str], None]) -> Pass: ...


def is_confirmed(engine_pass: Results) -> bool:
    """Whether the results so far stand, whatever comes. Until then, enough of them is no reason to
    stop reading: the rest may break an assumption that they took from a schema."""
    return not engine_pass.statistics().get("unconfirmed_assumptions")


def add_names(names: set[str], results: Results) -> None:
    if len(names) < MOST_NAMES:
        names.update(results.names())


def add_statistics(totals: dict[str, int], more: dict[str, int]) -> dict[str, int]:
    """The figures of `totals` after one more pass. Peaks do not add up."""
    return {
        key: max(total, more[key]) if key.startswith("peak_") else total + more[key]
        for key, total in totals.items()
    }
