"""The first reading of a table without declared columns: which fields its records have."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, cast

from spex.driver.job import Job
from spex.engine import Fields, Pass
from spex.errors import LimitError
from spex.output.traits import MOST_LEVELS, TOO_DEEP, add_fields
from spex.tables.columns import FIELDS, Column
from spex.tables.plan import Table, TablePlan, compile_tables
from spex.tables.reading import Records, Tables

SURVEYED = (Column("fields", ".", FIELDS),)  # in the place of the columns that are yet to be found
MOST_COLUMNS = 5000
_BATCH_BYTES = 512 << 10
_PATH_BYTES = 200  # roughly, with its figures


class Surveying(Tables):
    """The sink of a survey. Its items are the `Fields` of some records."""

    needs_places = False

    def take(self, engine_pass: Pass, may_wait: bool) -> Iterator[Any]:
        while fields := engine_pass.take_fields(_BATCH_BYTES * may_wait):
            yield fields

    def weight(self, item: Any) -> int:
        return _PATH_BYTES * len(item)


def needs_survey(job: Job[Any]) -> bool:
    return table_of(job).columns == SURVEYED


def table_of(job: Job[Any]) -> Table:
    return cast(TablePlan, job.plan).tables[0]


def survey_job(job: Job[Any]) -> Job[Any]:
    settings = job.settings._replace(rejects=None, collects_names=False, with_filename=False)
    return Job(job.plan, job.engine, Surveying(), settings.delivering(line_numbers=False))


def with_columns(job: Job[Any], columns: tuple[Column, ...]) -> Job[Records]:
    table = table_of(job)._replace(columns=columns)
    plan = compile_tables([table], **cast(TablePlan, job.plan).keywords)
    return Job(plan, job.engine.name, Tables(), job.settings)


def add_within_limits(total: Fields, more: Fields) -> None:
    add_fields(total, more)
    if any(traits & TOO_DEEP for _, traits in more.values()):
        problem = f"a record nests deeper than the {MOST_LEVELS} levels that automatic columns take"
    elif len(total) > MOST_COLUMNS and sum(path[-2:] == "/." for path in total) > MOST_COLUMNS:
        problem = f"the records have more than the {MOST_COLUMNS:,} fields that can be automatic"
    else:
        return
    raise LimitError(f"{problem}; name the columns with -f (columns= in Python), or use --to-json")
