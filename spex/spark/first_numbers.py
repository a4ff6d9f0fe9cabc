"""How tasks read plain numbers as timestamps, although they cannot see a column's first one."""

from __future__ import annotations

from contextlib import closing, suppress

from spex.driver.events import Pause
from spex.driver.job import Job
from spex.driver.loop import Listener
from spex.errors import LimitError, SpexError
from spex.spark.options import Request
from spex.tables.columns import Column
from spex.tables.reading import TableReader

_MOST_BYTES = 16 << 20


class _Sampling(Listener):
    def __init__(self) -> None:
        super().__init__(lambda message: None)
        self._bytes = 0

    def pause(self, pause: Pause) -> None:
        self._bytes += pause.size
        if self._bytes > _MOST_BYTES:
            raise LimitError("the sample is large enough")


def decided_by_sample(request: Request, columns: tuple[Column, ...]) -> tuple[Column, ...]:
    """The columns, as the start of the input decides them. Its errors are left to the tasks."""
    if not any(column.type.is_undecided for column in columns):
        return columns
    job = request.job
    settings = job.settings.delivering(on_error="null")
    reader = TableReader(Job(job.plan, job.engine, job.sink, settings), _Sampling())
    with suppress(SpexError), closing(reader.checked(reader.driver.run(*request.paths))) as batches:
        for _ in batches:
            if not any(column.type.is_undecided for column in reader.columns[0]):
                break
    return reader.columns[0]
