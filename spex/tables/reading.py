"""Running a plan of tables: documents or chunks in, typed batches out."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from math import inf
from time import monotonic
from typing import TYPE_CHECKING, Any, ClassVar, cast

from spex.driver.job import Job, load_engine
from spex.driver.loop import Driver, Listener, Workers
from spex.driver.part import is_at_rest
from spex.driver.settings import Settings
from spex.driver.sink import Sink, Warn
from spex.engine import Batch, Converted, Fault, FirstNumber, Pass, Unconverted
from spex.errors import ConversionError
from spex.output.packing import FAILED, SEVERAL
from spex.output.places import with_places
from spex.tables.columns import Column
from spex.tables.plan import TablePlan
from spex.tables.several import GO_ON, bad_key

if TYPE_CHECKING:
    from spex.engine import Plan
    from spex.options import Delivery
    from spex.plan.network import Network
    from spex.source.chunks import Chunk

ON_ERROR = ("error", "null", "skip")

Batches = Generator[Batch, None, None]
Records = list[Converted] | Unconverted  # some of each table


class Tables(Sink[Records]):
    """The sink of tables. Any thread may set its attributes, which apply from the next chunk on.

    Attributes:
        gather: Records from a file wait until they have about that many bytes.
        patience: The longest that they wait for that, in seconds.
        shares: Of each table's records, to skip at random before their columns are built.
    """

    delivers: ClassVar = {"format": "plain"}
    needs_places = True  # for the message about a value that does not convert

    def __init__(self) -> None:
        self.gather = 0
        self.patience = inf
        self._last_taken = 0.0
        self.shares: dict[int, float] = {}

    def records_of(self, plan: Plan) -> Network | None:
        first, *others = cast(TablePlan, plan)._records
        return None if others else first.network

    def attached(self, engine_pass: Pass, delivery: Delivery, warn: Warn) -> Tables:
        self._shed(engine_pass)
        return self

    def take(self, engine_pass: Pass, may_wait: bool) -> Iterator[Records]:
        may_wait = may_wait and monotonic() - self._last_taken <= self.patience
        while records := engine_pass.take_rows(self.gather * may_wait):
            yield records
            self._last_taken = monotonic()
        self._shed(engine_pass)

    def weight(self, item: Records) -> int:
        if isinstance(item, Unconverted):
            return len(item.packed)
        return sum(each.batch.nbytes for each in item)

    def warns_once(self, message: str) -> bool:
        return message.startswith("column ")

    def _shed(self, engine_pass: Pass) -> None:
        for table, share in list(self.shares.items()):
            engine_pass.shed(table, share)


def checked_on_error(value: str) -> str:
    if value not in ON_ERROR:
        raise ValueError(f'on_error must be "error", "null" or "skip", not {value!r}')
    return value


def table_job(
    plan: TablePlan, engine: str, settings: Settings, on_error: str, warn: Warn
) -> Job[Records]:
    settings = settings.delivering(on_error=checked_on_error(on_error))
    return Job(plan, load_engine(plan, engine, warn), Tables(), settings)


class TableReader:
    """The batches of a job of tables. It judges their faults, and keeps the counts of them all.

    Attributes:
        columns: For each table, with the types that the first plain numbers have decided.
        shed_records: For each table, the records that were shed.
        unconverted: For each table, the values that became null or the records that were skipped.
    """

    def __init__(
        self, job: Job[Records], listener: Listener | None = None, workers: Workers | None = None
    ) -> None:
        self.driver = Driver(job, listener, workers)
        self.sink, self._tables = cast(Tables, job.sink), cast(TablePlan, job.plan).tables
        self._on_error = job.delivery.on_error
        self.columns = [table.columns for table in self._tables]
        self._first_faults: dict[int, str] = {}
        self._document = 0  # to which `_records` counts, for each table, the records so far
        self._records = [0] * len(self._tables)
        self.shed_records = [0] * len(self._tables)
        self.unconverted = [0] * len(self._tables)

    def start(self) -> TableRun:
        """A pass that is given its input."""
        return TableRun(self)

    def checked(self, records: Generator[Any, None, None], place: str = "") -> Batches:
        """The batches up to the first error. `place` says from where records are counted."""
        with closing(records):
            for some in records:
                converted = self._converted(some) if isinstance(some, Unconverted) else some
                yield from self._checked(converted, place)

    def finish(self) -> None:
        """Warns of what `on_error` let pass."""
        for table, example in self._first_faults.items():
            count = self.unconverted[table]
            one, many = {
                "null": ("value that does not convert is", "values that do not convert are"),
                "skip": ("record with a bad value is", "records with a bad value are"),
            }[self._on_error]
            fate = "null" if self._on_error == "null" else "skipped"
            what = one if count == 1 else many
            self.driver.listener.warn(f"{count:,} {what} {fate}; the first: {example}")
        self._first_faults.clear()

    def _converted(self, rows: Unconverted) -> list[Converted]:
        """Rows come here in the order of the input, wherever they were read."""
        from spex.output.times import format_after

        convert = self.driver.job.engine.convert_rows
        while isinstance(result := convert(rows, self.columns), FirstNumber):
            columns = list(self.columns[result.table])
            format = format_after(result.text)
            columns[result.column] = columns[result.column].with_format(format, result.way)
            self.columns[result.table] = tuple(columns)
        return result

    def _checked(self, some: Iterable[Converted], place: str) -> Iterator[Batch]:
        if self._document != self.driver.documents:
            self._document, self._records = self.driver.documents, [0] * len(self._tables)
        failure = None
        for batch, count, shed, faulty, fault in some:
            table = batch.table
            if fault:
                error = self._error(table, fault, place)
                if self._on_error == "error":
                    error.reason += GO_ON
                    failure = error
                else:
                    self._first_faults.setdefault(table, str(error))
                    self.unconverted[table] += faulty
            self._records[table] += count
            self.shed_records[table] += shed
            if len(batch):
                yield batch
        if failure:
            raise failure

    def _error(self, table: int, fault: Fault, place: str) -> ConversionError:
        from spex.output.faults import why_not

        field, name = self._tables[table].columns[fault.column].along(fault.way)
        if fault.text == SEVERAL:
            plan = cast(TablePlan, self.driver.job.plan)
            reason = plan.several_nodes(table, fault.column, fault.way)
        elif fault.text.startswith(FAILED):
            reason = fault.text.removeprefix(FAILED)
        elif field.type.kind == "map":
            reason = bad_key(fault.text, name)
        else:
            decided = self.columns[table][fault.column].type.along(fault.way)
            reason = why_not(fault.text, field.type, decided, field.in_sql)
        error = ConversionError(
            f"record {self._records[table] + fault.record} (byte {fault.offset}),"
            f" column {name}: {reason}",
            line=fault.line,
            offset=fault.offset,
        )
        error.source = self.driver.name and self.driver.name + place
        return error


def with_place_columns(columns: tuple[Column, ...], job: Job[Any]) -> tuple[Column, ...]:
    """The columns as the batches have them, with `_file` and `_line` if those are wanted."""
    places = with_places(columns, job.delivery_for(None))[: -len(columns)]
    return (*(Column(each.name, each.xpath, each.type) for each in places), *columns)


class TableRun:
    """One pass over chunks, which may be compressed and cut anywhere. Take all that each gives."""

    def __init__(self, reader: TableReader) -> None:
        from spex.driver.pushing import Intake

        self._reader, self._intake = reader, Intake(reader.driver)

    def feed(self, chunk: Chunk) -> Batches:
        return self._reader.checked(self._intake.feed(chunk))

    def is_at_rest(self) -> bool:
        """Between two top-level elements: whether a new pass would do as well from here on."""
        is_free = not self._reader.driver.job.obstacle_to_splitting
        return is_free and is_at_rest(self._intake.engine_pass)

    def close(self) -> Batches:
        return self._reader.checked(self._intake.close())
