"""Running a plan of tables: documents or chunks in, typed batches out."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from itertools import chain
from typing import TYPE_CHECKING, Any

from spex.driver.passes import Feeder, Warn, feeder_for, load_engine, warn_in_python
from spex.driver.settings import Settings
from spex.engine import FIGURES, Results, add_names, add_statistics
from spex.errors import ConversionError, SpexError
from spex.source import push
from spex.source.chunks import Chunk, as_chunk, split
from spex.tables.batches import Batch, Fault, PythonUnpacker, Unpacker
from spex.tables.plan import MARKUPS, Column, TablePlan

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
        self._settings = settings._replace(delivery=settings.delivery._replace(format="plain"))
        self.plan, self._on_error, self.warn = plan, on_error, warn
        self.engine_name, self._engine = load_engine(plan, engine, warn)
        self.set_columns([table.columns for table in plan.tables])
        self._warned: set[str] = set()
        self._shares = [0.0] * len(plan.tables)
        self._has_shed = False
        self._first_faults: dict[int, str] = {}
        self.shed_records = [0] * len(plan.tables)
        self.unconverted = [0] * len(plan.tables)
        self.statistics = dict.fromkeys(FIGURES, 0)
        self.names: set[str] | None = None
        self.on_step: Callable[[Document, Results], None] = lambda document, results: None

    def set_columns(self, tables: Sequence[Sequence[Column]]) -> None:
        """What the packed rows hold, if they were rearranged."""
        self._columns = tables = [
            [each._replace(type="list") if each.type == MARKUPS else each for each in columns]
            for columns in tables
        ]
        self._unpacker: Unpacker
        if self.engine_name == "native":
            from spex.native._core import RowUnpacker

            self._unpacker = RowUnpacker(tables, self._on_error)
        else:
            self._unpacker = PythonUnpacker(tables, self._on_error)

    def read(self, document: Document, *, split: bool = True, gather: int = 0) -> Batches:
        """The rows that each chunk decides. Those before an error come first.

        With `split`, a large file runs on several cores, and nothing can be shed. With `gather`,
        a batch from a file waits until it has about that many bytes.
        """
        return self.unpack(self.read_packed(document, split=split, gather=gather), document.name)

    def read_packed(
        self, document: Document, *, split: bool = True, gather: int = 0
    ) -> Generator[bytes, None, None]:
        arguments = self._engine, self._settings, self._warner(document.name), document
        feeder = feeder_for(self.plan, *arguments) if split else Feeder(*arguments)
        if self._settings.follow or document.fraction_read() is None:
            gather = 0

        def steps() -> Generator[None, None, None]:
            with closing(feeder.read(document)) as reading:
                for _ in reading:
                    yield
                    self.on_step(document, feeder.engine_pass)

        try:
            yield from gathered(self._packed(steps(), feeder), gather)
        finally:
            self.statistics = add_statistics(self.statistics, feeder.engine_pass.statistics())
            if self.names is not None:
                add_names(self.names, feeder.engine_pass)

    def start(self) -> TableRun:
        """A pass that is given its input."""
        return TableRun(self, Feeder(self._engine, self._settings, self._warner(None)))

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

    def _packed(
        self, steps: Generator[None, None, None], feeder: Feeder | SplitRun
    ) -> Generator[bytes, None, None]:
        with closing(steps):
            for _ in chain([None], steps):
                while packed := feeder.engine_pass.take_lines():
                    yield packed
                if self._has_shed and isinstance(feeder, Feeder):
                    self._apply_shares(feeder.engine_pass)

    def _apply_shares(self, engine_pass: Any) -> None:
        for table, share in enumerate(self._shares):
            if self.engine_name == "native":
                from spex.native._core import shed_records

                shed_records(engine_pass, table, share)
            else:
                engine_pass.output.shed(table, share)

    def unpack(
        self,
        pieces: Generator[bytes, None, None],
        source: str | None,
        records: list[int] | None = None,
    ) -> Batches:
        """`records` counts, for each table, those of the same document that came before."""
        records = records or [0] * len(self._columns)
        with closing(pieces):
            for packed in pieces:
                failure = None
                for batch, count, shed, faulty, fault in self._unpacker.unpack(packed):
                    table = batch.table
                    if fault:
                        error = self._error(table, Fault(*fault), records[table], source)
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
        column = self._columns[table][fault.column]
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
        return self._reader.unpack(self._reader._packed(steps, self._feeder), None, self._records)


def gathered(pieces: Generator[bytes, None, None], size: int) -> Generator[bytes, None, None]:
    held: list[bytes] = []
    held_bytes, failure = 0, None
    with closing(pieces):
        try:
            for piece in pieces:
                held.append(piece)
                if (held_bytes := held_bytes + len(piece)) >= size:
                    whole, held, held_bytes = b"".join(held), [], 0
                    yield whole
        except SpexError as error:
            failure = error
    if held:
        yield b"".join(held)
    if failure:
        raise failure
