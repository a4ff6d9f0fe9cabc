"""Operators that give tuples new times, in the order of their arrival. Routes need them."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator

from spex import engine
from spex.driver.loop import Listener
from spex.driver.settings import Settings
from spex.flow.batch import Batch
from spex.flow.columns import Column, Columns
from spex.flow.operator import Operator, Results
from spex.flow.reading.cuts import decide_formats, formats_of
from spex.flow.reading.layout import ReadOptions
from spex.flow.spilling.spool import Spool
from spex.flow.state import Pieces, restore_run, save_run
from spex.flow.times import BEGINNING, END, SECOND
from spex.options import OUR_OWN_XML, Delivery
from spex.tables.plan import Table, compile_tables
from spex.tables.reading import TableReader, TableRun, table_job


class Number(Operator):
    """Gives each tuple its place in the stream as its time."""

    _next_time = 0
    saved = ("_next_time",)

    def label(self) -> str:
        return "number"

    def process(self, port: int, batch: Batch) -> Results:
        return (self._stamped(batch),)

    def _stamped(self, batch: Batch) -> Batch:
        self._next_time += len(batch)
        return batch.at(range(self._next_time - len(batch), self._next_time))

    def frontier(self) -> int:
        return END if min(self.frontiers) == END else self._next_time

    def last_instant(self, horizon: int) -> int:
        return self._next_time


class Merge(Number):
    """Passes on what any input gives, at once. Its times are those of arrival here."""

    _next_time = BEGINNING
    awaits_all_inputs = looks_back = False

    def label(self) -> str:
        return "merge by arrival"

    def _stamped(self, batch: Batch) -> Batch:
        self._next_time = max(self._next_time, round(self.context.clock.now() * SECOND))
        return super()._stamped(batch)


class Rereading:
    """The tables that are read from one routed stream, in one network."""

    def __init__(self, name: str, options: ReadOptions) -> None:
        self.name, self.options = name, options
        self.tables: list[Table] = []
        self.columns: list[Columns] = []  # of each table
        self.is_in_use = False  # once it is in use, it takes no further table


class Reread(Merge):
    """Parses the elements of a routed stream again. Each table is an output.

    A pass cannot be saved. So it keeps the elements since its pass was last at rest, and a later
    run parses those again. Only a path from one element to another makes them more than none.
    """

    def __init__(self, rereading: Rereading) -> None:
        rereading.is_in_use = True
        self._rereading = rereading
        self.outputs = len(rereading.tables)
        self._run: TableRun | None = None
        self._since_rest: Spool[str] | None = None

    def label(self) -> str:
        records = ", ".join(table.record for table in self._rereading.tables)
        return f"parse {self._rereading.name} again for {records}"

    def open(self) -> None:
        options = self._rereading.options
        language = {key: value for key, value in options.language.items() if key != "schema"}
        plan = compile_tables(self._rereading.tables, **language)
        settings = Settings(OUR_OWN_XML, Delivery(max_memory=self.context.max_memory))
        job = table_job(plan, options.engine, settings, options.on_error, options.warn)
        self._reader = TableReader(job, Listener(options.warn))

    def process(self, port: int, batch: Batch) -> Results:
        if not batch:
            return (self._stamped(batch),)
        return self._results(self._parse("".join(batch.column(0))))

    def save(self) -> Pieces:
        yield from super().save()
        yield formats_of(self._reader)
        yield from save_run(self._since_rest or ())

    def restore(self, pieces: Pieces) -> None:
        super().restore(pieces)
        decide_formats(self._reader, next(pieces))
        for elements in restore_run(pieces):
            deque(self._parse(elements), maxlen=0)  # The earlier run has given these rows.

    def close(self) -> None:
        if self._since_rest:
            self._since_rest.close()
        self._since_rest = None

    def _parse(self, elements: str) -> Iterator[engine.Batch]:
        self._run = run = self._run or self._reader.start()
        yield from run.feed(elements.encode())
        if self.is_saved and run.is_at_rest():
            self.close()
        elif self.is_saved:
            self._since_rest = self._since_rest or Spool()
            self._since_rest.append(elements)

    def finish(self) -> Results:
        yield from self._results(self._run.close() if self._run else ())
        self._reader.finish()

    def _results(self, found: Iterable[engine.Batch]) -> Results:
        for each in found:
            held = map(
                Column.held, self._rereading.columns[each.table], each.columns(raw_time=True)
            )
            rows = Batch(range(len(each)), columns=list(held))
            yield each.table, self._stamped(rows)
