"""What both engines offer: UTF-8 chunks in, results out."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from spex.tuples import NamedTuple

if TYPE_CHECKING:
    from spex.match import Match
    from spex.options import Delivery, Reading
    from spex.output.column_types import ColumnType
    from spex.plan.memory import MemoryClass
    from spex.plan.network import Network
    from spex.plan.values import Scalar


class Plan(Protocol):
    """What is run: a compiled query, a table, a set of queries and so on."""

    @property
    def network(self) -> Network: ...

    @property
    def memory(self) -> MemoryClass: ...

    @property
    def obstacle_to_splitting(self) -> str | None: ...


class Column(Protocol):
    """A column of a table."""

    @property
    def name(self) -> str: ...

    @property
    def xpath(self) -> str: ...

    @property
    def type(self) -> ColumnType: ...


class Batch(Protocol):
    """Rows of one table. It is picklable. With `raw_time`, a timestamp is in microseconds.

    Its columns are those that `spex.output.places.with_places` gives.
    """

    @property
    def table(self) -> int: ...

    @property
    def nbytes(self) -> int:
        """About how much memory it takes."""

    def __len__(self) -> int: ...

    def tuples(self, raw_time: bool = False) -> list[tuple[Any, ...]]: ...

    def columns(self, raw_time: bool = False) -> list[list[Any]]: ...

    def compact_columns(self) -> Sequence[Sequence[Any]]:
        """The columns with raw times. One of numbers may be an `array`."""

    def dicts(self) -> list[dict[str, Any]]: ...

    def offsets(self) -> list[int]:
        """The byte offsets of the records."""

    def text(self, format: str, guard: bool) -> tuple[bytes, int]:
        """Lines of "csv", "tsv" or "jsonl", and how many cells were guarded against formulas."""

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]: ...


class Fault(NamedTuple):
    """A value that does not convert."""

    record: int  # counts from 1 among the records of its `Converted`
    offset: int
    column: int  # among the table's own columns
    text: str
    line: int | None = None  # of the record
    way: tuple[int, ...] = ()  # the numbers of the fields, down through the column's structs


class Converted(NamedTuple):
    """Some records of one table, with their values converted."""

    batch: Batch
    records: int  # those too that gave no row
    shed: int
    faulty: int  # the values that became null, or else the records with a fault
    fault: Fault | None  # the first one


class FirstNumber(NamedTuple):
    """A plain number in a column whose type `is_undecided`."""

    table: int
    column: int
    text: str
    way: tuple[int, ...] = ()  # as in a Fault


class Unconverted(NamedTuple):
    """Packed rows that hold such a number. Only who sees all earlier rows can convert them."""

    packed: bytes
    delivery: Delivery


# The paths in some records, such as "", "/a" and "/a/@k", in the order of their coming. Each has
# its count and its `spex.output.traits`. "/a/." comes where "/a" first turns out to be a field.
Fields: TypeAlias = dict[str, tuple[int, int]]


class Total(NamedTuple):
    """All that `count`, `sum`, `avg`, `min` and `max` need of some nodes. By default, of none."""

    nodes: int = 0
    units: int = 0  # This and the next are those of a `spex.plan.sums.ExactSum`.
    special: float = 0.0
    least: float = float("inf")  # This and the next are NaN if any number is.
    greatest: float = float("-inf")

    def merged(self, other: Total) -> Total:
        from spex.plan.sums import rank

        if self.least != self.least or other.least != other.least:
            least = greatest = float("nan")
        else:
            least = min(self.least, other.least, key=rank)
            greatest = max(self.greatest, other.greatest, key=rank)
        units, special = self.units + other.units, self.special + other.special
        return Total(self.nodes + other.nodes, units, special, least, greatest)

    def answer(self, function: str) -> float:
        from spex.plan.sums import ExactSum, mean

        if function in ("sum", "avg"):
            return mean(ExactSum(self.units, self.special), self.nodes if function == "avg" else 1)
        if function == "count":
            return float(self.nodes)
        return {"min": self.least, "max": self.greatest}[function] if self.nodes else float("nan")


class CountedPath(NamedTuple):
    """One path of an outline. Paths are numbered from 1, and 0 is the document."""

    name: str  # of its last step, with "@" for an attribute
    sample: str
    parent: int
    count: int  # type: ignore[assignment]  # hides a method of tuples
    parents: int  # how many of its parents have it
    repeats: bool
    unlisted: int  # the nodes below it whose paths found no room
    first_parent: int  # which of its parents had it first, counted from 1
    last_parent: int


class Lanes(Protocol):
    """What a pass of many queries offers besides its batches. Queries are known by number."""

    def take_owners(self, count: int, /) -> list[int]:
        """The query of each match of the batch that was just taken."""

    def take_answers(self) -> list[tuple[int, Scalar]]:
        """The answers of queries that give no nodes. In the format "json" they come as lines."""

    def take_documents(self) -> list[tuple[int, int, list[int]]]:
        """The offset and line of each finished top-level element, and the queries it satisfies."""

    def counts(self) -> list[int]: ...

    def record_from(self, offset: int, /) -> tuple[int, int, bytes] | None:
        """The first record since `forget_records` that starts no earlier.

        It gives its offset, its line (0 if the delivery shows none), and the start tags around it.
        """

    def forget_records(self) -> None: ...

    def retire(self, query: int, /) -> None:
        """Further candidates of this query are not needed. Call it once at most."""

    def is_decided(self) -> bool:
        """Whether no candidate waits."""


class Pass(Protocol):
    """One pass over one input.

    Results may be waiting after `feed` or `close`, also when it raised. Take batches until an empty
    one comes. Once `max_count` results are decided and confirmed, the rest of the input is ignored,
    errors included.
    """

    def feed(self, chunk: bytes | bytearray | memoryview, /, more_is_ready: bool = False) -> None:
        """With `more_is_ready`, the results of the last element may wait for the next `feed` or
        `close`, which must follow without waiting for input and before any question of place."""

    def close(self) -> None: ...

    def take_matches(self) -> list[Match]:
        """The next batch of nodes, in the format "matches"."""

    def take_lines(self) -> bytes:
        """The next batch of output in a line format. It may end inside a large result."""

    def value(self) -> float | str | bool | None:
        """The answer of a query that is no node-set, as soon as it is decided."""

    def results(self) -> int:
        """How many results were taken so far, or decided in the formats "count" and "total".

        Rows count once they are decided, but not those that are shed or skipped.
        """

    def statistics(self) -> dict[str, int]:
        """The figures of `spex.figures`. Creeks add `messages`, `written_tags`, `total_delay`."""

    def names(self) -> list[str]:
        """The names of the elements and attributes so far, up to about MOST_NAMES."""

    def take_rows(self, at_least_bytes: int = 0) -> list[Converted] | Unconverted:
        """For tables with declared columns: an entry for each, or none while too little waits.

        If the delivery's `on_error` is "error", the rows end for good at the first fault.
        """

    def take_fields(self, at_least_bytes: int = 0) -> Fields | None:
        """The next fields of a survey of records, or None while too little waits."""

    def shed(self, table: int, share: float) -> None:
        """Skips that share of a table's records at random, before their columns are built."""

    def waiting_records(self) -> list[int | None]:
        """For each table, the offset of the first record that the next `take_rows` may lack."""

    def take_outlets(self) -> list[bytes]:
        """For creeks: the XML that has reached each outlet."""

    def take_total(self) -> Total:
        """In the format "total": the fold of the nodes that are complete since the last call."""

    def lanes(self) -> Lanes:
        """For a set of queries."""

    def outline(self) -> tuple[list[tuple[str, str]], list[CountedPath]]:
        """For an outline: all prefixes with their URIs, and all paths, so far."""

    def place(self) -> tuple[int, int, int]:
        """The offset, line and column up to which the input is tokenized."""

    def open_elements(self) -> list[int]:
        """The offsets of the open elements' start tags, outermost first."""

    def is_after_markup(self) -> bool:
        """Whether all input is tokenized, and none of it is text that may go on.

        That is also so before any input, and after blanks outside the elements.
        """

    def is_at_rest(self) -> bool:
        """Whether it holds only what came with the start tags of the open elements.

        It is always False for an engine without `can_resume`.
        """

    def resume(self, offset: int, line: int, column: int, expanded: int) -> None:
        """Right after markup: `place` is this one from now on, after so much expansion.

        All later places, and the limit on expansion, count on from there. Nodes that have begun
        before keep their places.
        """

    def expansion(self) -> tuple[int, int]:
        """The bytes to which entities have expanded, and the headroom.

        That is the most by which `expanded` could have been higher at the last `resume`, without
        the limit having been passed since. It is 2**62 if nothing was expanded since.
        """


class Engine(Protocol):
    """A network, loaded. It is safe to share between threads."""

    name: str  # "native" or "python"
    can_resume: bool  # whether a pass can tell that it is at rest, so that a file can be cut

    def start(self, reading: Reading, delivery: Delivery, warn: Callable[[str], None]) -> Pass: ...

    def convert_rows(
        self, rows: Unconverted, tables: Sequence[Sequence[Column]]
    ) -> list[Converted] | FirstNumber:
        """As `Pass.take_rows` would, but with the types of these columns."""

    def arrow_stream(self, columns: Sequence[Column], batches: Iterable[Batch]) -> object:
        """Batches of this kind of engine as the capsule of an Arrow stream, which pulls them."""
