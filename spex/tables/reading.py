"""Running a plan of tables: documents or chunks in, typed batches out."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from itertools import chain
from typing import TYPE_CHECKING, Any

from spex.driver.passes import Feeder, Warn, feeder_for, load_engine, taker_of, warn_in_python
from spex.driver.settings import Settings
from spex.engine import FIGURES, Batch, Converted, Fault, Results, add_names, add_statistics
from spex.errors import ConversionError, SpexError
from spex.source import push
from spex.source.chunks import Chunk, as_chunk, split
from spex.tables.plan import TablePlan

if TYPE_CHECKING:
    from spex.driver.splitting import SplitRun
    from spex.source.document import Document

ON_ERROR = ("error", "null", "skip")
_SHOWN_CHARACTERS = 80
_EXAMPLES = {
    "int": "an int (a whole number within 64 bits)",
    "float": "a float",
    "bool": "a bool (true, false, 1 or 0)",
    "date": "a date (like 2024-01-31)",
    "timestamp": "a timestamp (like 2024-01-31T12:00:00Z, or seconds since 1970)",
}

Batches = Generator[Batch, None, None]


class TableReader:
    """Reads any number of inputs, one after the other, and keeps the counts of them all.

    Attributes:
        shed_records: For each table, the records that `shed` skipped.
        unconverted: For each table, the values that became null or the records that were skipped.
        names: If it is made a set, it collects the names that the documents have.
        on_step: Called after each chunk of a document, whether or not it gave rows.
    """

    def __init__(
        self,
        plan: TablePlan,
        *,
        engine: str = "native",
        settings: Settings | None = None,
        on_error: str = "error",
        warn: Warn = warn_in_python,
    ) -> None:
        if on_error not in ON_ERROR:
            raise ValueError(f'on_error must be "error", "null" or "skip", not {on_error!r}')
        settings = settings or Settings()
        self._settings = settings._replace(delivery=settings.delivery._replace(on_error=on_error))
        self.plan, self._on_error, self.warn = plan, on_error, warn
        self.engine_name, self.engine = load_engine(plan, engine, warn)
        self._warned: set[str] = set()
        self._shares = [0.0] * len(plan.tables)
        self._has_shed = False
        self._first_faults: dict[int, str] = {}
        self.shed_records = [0] * len(plan.tables)
        self.unconverted = [0] * len(plan.tables)
        self.statistics = dict.fromkeys(FIGURES, 0)
        self.names: set[str] | None = None
        self.on_step: Callable[[Document, Results], None] = lambda document, results: None

    def read(self, document: Document, *, split: bool = True, gather: int = 0) -> Batches:
        """The rows that each chunk decides. Those before an error come first.

        With `split`, a large file runs on several cores, and nothing can be shed. With `gather`,
        a batch from a file waits until it has about that many bytes.
        """
        return self.batches(self.read_pieces(document, split=split, gather=gather), document.name)

    def read_pieces(
        self, document: Document, *, split: bool = True, gather: int = 0
    ) -> Generator[Any, None, None]:
        """The converted rows of all tables, or else fields."""
        arguments = self.engine, self._settings, self._warner(document.name), document
        feeder = feeder_for(self.plan, *arguments) if split else Feeder(*arguments)
        if self._settings.follow or document.fraction_read() is None:
            gather = 0

        def steps() -> Generator[None, None, None]:
            with closing(feeder.read(document)) as reading:
                for _ in reading:
                    yield
                    self.on_step(document, feeder.engine_pass)

        try:
            yield from self._pieces(steps(), feeder, gather)
        finally:
            self.statistics = add_statistics(self.statistics, feeder.engine_pass.statistics())
            if self.names is not None:
                add_names(self.names, feeder.engine_pass)

    def start(self) -> TableRun:
        """A pass that is given its input."""
        return TableRun(self, Feeder(self.engine, self._settings, self._warner(None)))

    def shed(self, table: int, share: float) -> None:
        """From the next chunk on, skips that share of a table's records at random, before their
        columns are built. Any thread may call it."""
        if not 0 <= share <= 1:
            raise ValueError(f"a share lies between 0 and 1, not {share}")
        self._shares[table], self._has_shed = share, True

    def finish(self) -> None:
        """Warns of what `on_error` let pass."""
        for table, example in self._first_faults.items():
            count = self.unconverted[table]
            one, many = {
                "null": ("value that does not convert is", "values that do not convert are"),
                "skip": ("record with a bad value is", "records with a bad value are"),
            }[self._on_error]
            fate = "null" if self._on_error == "null" else "skipped"
            self.warn(f"{count:,} {one if count == 1 else many} {fate}; the first: {example}")
        self._first_faults.clear()

    def _warner(self, name: str | None) -> Warn:
        """A column's warning is given once, not for each document."""

        def warn(message: str) -> None:
            bare = message.removeprefix(f"{name}: ")
            if bare not in self._warned:
                if bare.startswith("column "):
                    self._warned.add(bare)
                self.warn(message)

        return warn

    def _pieces(
        self, steps: Generator[None, None, None], feeder: Feeder | SplitRun, gather: int = 0
    ) -> Generator[Any, None, None]:
        def shedding() -> Generator[None, None, None]:
            with closing(steps):
                for _ in chain([None], steps):
                    yield
                    if self._has_shed and isinstance(feeder, Feeder):
                        for table, share in enumerate(self._shares):
                            feeder.engine_pass.shed(table, share)

        take = getattr(feeder.engine_pass, taker_of(self.plan, self._settings))
        return gathered(shedding(), take, gather)

    def batches(
        self,
        pieces: Generator[list[Converted], None, None],
        source: str | None,
        records: list[int] | None = None,
    ) -> Batches:
        """`records` counts, for each table, those of the same document that came before."""
        records = records or [0] * len(self.plan.tables)
        with closing(pieces):
            for tables in pieces:
                failure = None
                for batch, count, shed, faulty, fault in tables:
                    table = batch.table
                    if fault:
                        error = self._error(table, fault, records[table], source)
                        if self._on_error == "error":
                            error.reason += "; --on-error (on_error= in Python) can go on"
                            failure = error
                        else:
                            self._first_faults.setdefault(table, str(error))
                            self.unconverted[table] += faulty
                    records[table] += count
                    self.shed_records[table] += shed
                    if len(batch):
                        yield batch
                if failure:
                    raise failure

    def _error(self, table: int, fault: Fault, before: int, source: str | None) -> ConversionError:
        column = self.plan.tables[table].columns[fault.column]
        value = repr(fault.text[:_SHOWN_CHARACTERS]) + "..." * (len(fault.text) > _SHOWN_CHARACTERS)
        error = ConversionError(
            f"record {before + fault.record} (byte {fault.offset}), column {column.name}:"
            f" {value} is not {_EXAMPLES[column.type]}",
            offset=fault.offset,
        )
        error.source = source
        return error


class TableRun:
    """One pass over chunks, which may be compressed and cut anywhere. Take all that each gives."""

    def __init__(self, reader: TableReader, feeder: Feeder) -> None:
        self._reader, self._feeder = reader, feeder
        self._decompressor = push.Unpacker()
        self._records = [0] * len(reader.shed_records)

    def feed(self, chunk: Chunk) -> Iterator[Batch]:
        parts = split(as_chunk(chunk))
        pieces = (piece for part in parts for piece in self._decompressor.feed(part))
        return self._batches(self._feeder.feed(pieces))

    def close(self) -> Iterator[Batch]:
        yield from self._batches(self._feeder.feed(self._decompressor.feed(b"", final=True)))
        yield from self._batches(self._feeder.close())
        figures = self._feeder.engine_pass.statistics()
        self._reader.statistics = add_statistics(self._reader.statistics, figures)

    def _batches(self, steps: Generator[None, None, None]) -> Batches:
        return self._reader.batches(self._reader._pieces(steps, self._feeder), None, self._records)


def gathered(
    steps: Generator[None, None, None], take: Callable[[int], Any], size: int
) -> Generator[Any, None, None]:
    """What `take` gives in pieces of at least that size, then the rest, also before an error."""
    failure = None
    with closing(steps):
        try:
            for _ in steps:
                while piece := take(size):
                    yield piece
        except SpexError as error:
            failure = error
    while piece := take(0):
        yield piece
    if failure:
        raise failure
