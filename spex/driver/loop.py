"""The one loop: events in, the items of a sink out."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from itertools import chain
from typing import TYPE_CHECKING, Any, Generic, Protocol

from spex.driver.events import Closed, Event, Events, Opened, PartEnded, Pause, Rejected, Warned
from spex.driver.folders import read_inputs
from spex.driver.reading import read_document
from spex.driver.sink import Item, Outcome, Warn
from spex.errors import (
    OncePerRun,
    OneOfMany,
    PlacedError,
    SourceError,
    SpexError,
    SpexWarning,
    XMLError,
)
from spex.figures import FIGURES, MOST_NAMES, add_statistics
from spex.source.census import Census, Note
from spex.source.chunks import refuse_fork

if TYPE_CHECKING:
    from spex.driver.job import Job
    from spex.reject import Reject
    from spex.source.listing import Input, Inputs, Source

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_inherited: list[Events] = []  # A forked child must not release what its parent still reads.


def warn_in_python(message: str) -> None:
    """A SpexWarning at the line of the user's code that is waiting for us."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, SpexWarning, stacklevel=level)


class Listener:
    """Hears what happens besides items. This one suits Python: a bad document raises."""

    survives_failures = False

    def __init__(self, warn: Warn = warn_in_python) -> None:
        self.warn = warn

    def open(self, name: str | None) -> None:
        """Before each document, also one that cannot be read."""

    def pause(self, pause: Pause) -> None:
        """After each chunk, and while the input stalls."""

    def fail(self, error: SpexError) -> None:
        """A document cannot be read to its end. Unless this raises, the next one is read."""
        raise error

    def wants_more(self, outcome: Outcome) -> bool:
        """After each document."""
        return True


class Workers(Protocol):
    """Those who read the files in the place of this thread."""

    def read(self, job: Job[Any], inputs: Iterable[Input], warn: Warn) -> Events: ...


class Driver(Generic[Item]):
    """One job over any number of documents.

    Attributes:
        name: The name of the document in hand.
        documents: How many documents were opened.
        names: The names of the elements and attributes, if the settings collect them.
        hear_names: It is given the names of each document that was read well.
    """

    def __init__(
        self, job: Job[Item], listener: Listener | None = None, workers: Workers | None = None
    ) -> None:
        self.job, self.listener, self._workers = job, listener or Listener(), workers
        self.name: str | None = None
        self.documents = self.results = 0
        self.statistics = dict.fromkeys((*FIGURES, "parts"), 0)
        self.names: set[str] = set()
        if job.settings.skip_broken:
            self.statistics["broken_records"] = 0
        self.hear_names: Callable[[set[str]], None] = lambda names: None
        self._census = Census(self.listener.warn)
        self._warned_for_good: set[str] = set()
        self._has_warned_once = False

    def run(self, *sources: Source) -> Generator[Item, None, None]:
        """Gives the items lazily. Only a source of the wrong type is refused at once."""
        lister = self.job.settings.lister(self.listener.warn)
        return self.deliver(self._read([lister.inputs(source) for source in sources]))

    def run_inputs(self, inputs: Inputs) -> Generator[Item, None, None]:
        """As `run`, for sources that are listed already."""
        return self.deliver(self._read([inputs]))

    def run_through(self, *sources: Source) -> None:
        """Runs a job whose items are of no interest."""
        for _ in self.run(*sources):
            pass

    def deliver(self, events: Events) -> Generator[Item, None, None]:
        process = os.getpid()
        try:
            for event in events:
                if not isinstance(event, (Event, Note)):
                    yield event
                    refuse_fork(process)
                elif isinstance(event, Pause):
                    self.listener.pause(event)
                elif isinstance(event, Opened):
                    self._open(event.name)
                elif isinstance(event, PartEnded):
                    self._add(event)
                elif isinstance(event, Warned):
                    self._warn(event.message)
                elif isinstance(event, Rejected):
                    self._reject(event.reject)
                elif isinstance(event, Closed):
                    yield from self._close(event.failure)
                    refuse_fork(process)
                    if not self.listener.wants_more(self._outcome):
                        return
                elif isinstance(event, Note) and (missing := self._census.note(event)):
                    yield from self.deliver(read_document(self.job, missing))
                    self._census.has_document = False
        finally:
            if os.getpid() == process:
                events.close()
            else:
                _inherited.append(events)

    def _read(self, listings: list[Inputs]) -> Events:
        read = self._workers.read if self._workers else read_inputs
        with closing(inputs := _chained(listings)):
            yield from read(self.job, inputs, self.listener.warn)

    def _open(self, name: str | None) -> None:
        self.name, self._outcome = name, Outcome(name, self.job.delivery_for(name))
        self.documents += 1
        self._census.has_document = True
        self._warned: set[str] = set()
        self._rejected, self._first_reject = 0, ""
        self._own_names: set[str] = set()
        self._room_for_warnings = OneOfMany.MOST
        self.listener.open(name)

    def _warn(self, message: str) -> None:
        """Warns as often as one pass would, however many parts the document has."""
        if isinstance(message, OncePerRun):
            if self._has_warned_once:
                return
            self._has_warned_once = True
        warned = self._warned_for_good if self.job.sink.warns_once(message) else self._warned
        if message in warned or (isinstance(message, OneOfMany) and not self._room_for_warnings):
            return
        self._room_for_warnings -= isinstance(message, OneOfMany)
        warned.add(message)
        self.listener.warn(f"{self.name}: {message}" if self.name else message)

    def _reject(self, reject: Reject) -> None:
        self._rejected += 1
        self._first_reject = self._first_reject or f"at line {reject.line}: {reject.reason}"
        self.statistics["broken_records"] += 1
        if (take := self.job.settings.rejects) is not None:
            take(reject)

    def _add(self, part: PartEnded) -> None:
        outcome, figures = self._outcome, part.statistics
        outcome.results += figures.pop("results")
        outcome.summary = self.job.sink.merge(outcome.summary, part.summary)
        figures["parts"] = 1
        add_statistics(self.statistics, figures)
        self._own_names.update(part.names)
        if len(self.names) < MOST_NAMES:
            self.names.update(part.names)

    def _close(self, failure: BaseException | None) -> Generator[Item, None, None]:
        outcome, sink = self._outcome, self.job.sink
        outcome.failure = failure
        self.results += sink.results(outcome)
        yield from sink.conclude(outcome)
        if count := self._rejected:
            what = "records, the first" if count > 1 else "record"
            self._warn(f"skipped {count:,} broken {what} {self._first_reject}")
            if isinstance(failure, XMLError):
                return  # The rest of the document is among them.
        if isinstance(failure, (PlacedError, SourceError)):
            self.listener.fail(failure)
        elif failure:
            raise failure
        else:
            self.hear_names(self._own_names)


def _chained(listings: list[Inputs]) -> Inputs:
    try:
        yield from chain.from_iterable(listings)
    finally:
        for listing in listings:
            listing.close()
