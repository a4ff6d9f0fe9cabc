"""One table over all documents, with declared columns or with automatic ones."""

from __future__ import annotations

from contextlib import closing
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, cast

from spex.driver.job import Job
from spex.driver.loop import Driver, Listener, Workers
from spex.errors import SourceError
from spex.source.replay import Replay
from spex.tables.columns import Column
from spex.tables.fields import Layout, automatic_columns
from spex.tables.growing import GrowingTable, Growth
from spex.tables.hints import NameHints
from spex.tables.plan import TablePlan
from spex.tables.reading import Batches, Records, TableReader, with_place_columns
from spex.tables.survey import add_within_limits, needs_survey, survey_job, table_of, with_columns

if TYPE_CHECKING:
    from collections.abc import Sequence

    from spex.driver.events import Pause
    from spex.driver.sink import Outcome
    from spex.engine import Batch, Fields
    from spex.errors import SpexError
    from spex.source.files import InputFile
    from spex.source.listing import Inputs, Source

_WITHOUT_RECORDS = (Column("text", "."),)  # for a reading that only reports what went wrong


class _Relay(Listener):
    """Passes on what a reading meets. Of a survey's warnings and failures, the next reading tells.

    Attributes:
        untold: The failures that only the survey has met so far, by the number of the document.
    """

    def __init__(
        self, listener: Listener, enough: int | None, untold: dict[int, SpexError] | None = None
    ) -> None:
        self._is_survey, self.untold = untold is None, untold or {}
        super().__init__((lambda message: None) if self._is_survey else listener.warn)
        self._listener, self._enough = listener, enough
        self._documents = self._results = 0

    def open(self, name: str | None) -> None:
        self._documents += 1
        self._listener.open(name)

    def pause(self, pause: Pause) -> None:
        self._listener.pause(pause)

    def fail(self, error: SpexError) -> None:
        if self._is_survey:
            self.untold[self._documents] = error.with_traceback(None)
        else:
            self.untold.pop(self._documents, None)
            self._listener.fail(error)

    def wants_more(self, outcome: Outcome) -> bool:
        self._results += outcome.results
        if self._is_survey and self.untold and not self._listener.survives_failures:
            return False
        return self._enough is None or self._results < self._enough


def replay_of(
    job: Job[Any], sources: Sequence[Source], listener: Listener, *, keeps_urls: bool
) -> Replay:
    """Workers must open a URL themselves, so for them it is not kept."""
    return Replay(sources, lambda: job.settings.lister(listener.warn), keeps_urls=keeps_urls)


class TableScan:
    """A table that is read only once `columns` or `batches` needs it. The caller closes the replay.

    Attributes:
        reader: That of the rows, once `columns` is known.
        gather: As in `Tables`.
    """

    reader: TableReader

    def __init__(
        self,
        job: Job[Records],
        replay: Replay,
        listener: Listener,
        workers: Workers | None = None,
        layout: Layout = Layout(),  # noqa: B008
        *,
        growth: Growth | None = None,
        preview_rows: int | None = None,
    ) -> None:
        """With a `growth`, automatic columns come from one reading, and not from two."""
        if preview_rows is not None:
            settings = job.settings._replace(rejects=None).delivering(max_count=preview_rows)
            job = Job(job.plan, job.engine, job.sink, settings)
        self._job, self._replay, self._listener, self._workers = job, replay, listener, workers
        self._layout, self._growth, self._preview_rows = layout, growth, preview_rows
        self._survey = _Relay(listener, preview_rows)
        self._fields: Fields = {}
        self._is_surveyed = False
        self._own_columns: tuple[Column, ...] | None = None
        self._batches: Batches = (batch for batch in cast("list[Batch]", []))
        self._first: list[Batch] = []
        self.gather = 0

    @property
    def own_columns(self) -> tuple[Column, ...]:
        """The declared ones, or else the automatic ones: none without a record."""
        if self._own_columns is None:
            self._own_columns = self._begin()
        return self._own_columns

    @property
    def columns(self) -> tuple[Column, ...]:
        return with_place_columns(self.own_columns, self._job)

    def survey(self) -> None:
        """Finds the automatic columns. After an interruption, they are those found so far."""
        if self._is_surveyed or self._growth or not needs_survey(self._job):
            return
        self._is_surveyed = True
        self._add_fields(self._replay.inputs(is_last=False), self._survey)

    def batches(self) -> Batches:
        has_columns = bool(self.own_columns)
        self.reader.sink.gather = 0 if self._growth else self.gather
        with closing(self._batches):
            yield from (batch for batch in chain(self._first, self._batches) if has_columns)
        self.reader.finish()
        for error in self._survey.untold.values():
            self._listener.fail(error)
        for file in self._replay.changed_files() if self._is_surveyed else ():
            self._check_columns(file)

    def hint(self, *, only_typos: bool) -> None:
        """Warns of names that the input lacks. Call it after the batches."""
        self._hints.finish(only_typos)

    def close(self) -> None:
        self._batches.close()

    def _add_fields(self, inputs: Inputs, relay: _Relay) -> None:
        driver = Driver(survey_job(self._job), relay, self._workers)
        with closing(driver.run_inputs(inputs)) as items:
            for fields in items:
                add_within_limits(self._fields, fields)

    def _check_columns(self, changed: InputFile) -> None:
        """Surveys a file again that has changed since, as the rows would lack any new field."""
        self._add_fields((each for each in [changed]), _Relay(self._listener, self._preview_rows))
        if automatic_columns(self._fields, self._layout, self._job) != self._own_columns:
            reason = "it changed while it was read, and has other fields now; run again"
            self._listener.fail(SourceError(f"{changed.name}: {reason}, or name the columns"))

    def _begin(self) -> tuple[Column, ...]:
        job = self._job
        if not needs_survey(job):
            self._batches = self._read(job)
            return table_of(job).columns
        if self._growth:
            table = GrowingTable(job, self._layout, self._growth)
            self._batches = table.batches(self._read(table.job))
            self._first = list(islice(self._batches, 1))
            return table.columns
        self.survey()
        columns = automatic_columns(self._fields, self._layout, job)
        if not (columns or self._listener.survives_failures):
            for error in self._survey.untold.values():
                raise error
        self._batches = self._read(with_columns(job, columns or _WITHOUT_RECORDS))
        return columns

    def _read(self, job: Job[Records]) -> Batches:
        relay = _Relay(self._listener, self._preview_rows, self._survey.untold)
        self.reader = TableReader(job, relay, self._workers)
        self._hints = NameHints(self.reader.driver, cast(TablePlan, self._job.plan))
        inputs = self._replay.inputs(is_last=self._preview_rows is None)
        return self.reader.checked(self.reader.driver.run_inputs(inputs))
