"""How far a source has been read, so that a later run counts no tuple twice.

The graph lags behind the reader. So the place in a document is the number of tuples that the graph
has *taken* of it, for each inlet. A later run reads the document again and passes over that many.
To spare it the parsing, the reader leaves *marks*: places from which it can start, each with the
number of tuples before it. A checksum tells whether the document is still the same.
"""

from __future__ import annotations

import os
import threading
import time
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from operator import le
from typing import Any, TypeAlias

from spex.errors import SourceError
from spex.flow.batch import Batch
from spex.flow.inlet import Inlet
from spex.flow.reading.watch import Watch
from spex.source.checksum import crc32
from spex.source.chunks import STALL_SECONDS, Chunk
from spex.source.document import Document

Entry: TypeAlias = dict[str, Any]  # what is stored of a document: see `Visit.entry`


def keyed(documents: Iterable[Document], home: str | None) -> Iterator[tuple[str, Document]]:
    """Each document with a unique key, though names may repeat. `home` is as in `Trail`."""
    seen = Counter[str]()
    for document in documents:
        name = os.path.normpath(document.name) if document.name else "the input"
        if home and document.name:
            name = os.path.realpath(name)
            with suppress(ValueError):  # No relative path leads to another drive.
                name = os.path.relpath(name, home)
        seen[name] += 1
        yield name + f" ({seen[name]})" * (seen[name] > 1), document


def stamp_of(document: Document) -> str | None:
    """The file's identity, size and times. While they stay the same, so do its bytes."""
    try:
        status = os.stat(document.name or "")
    except (OSError, ValueError):
        return None
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


class Visit:
    """One document in this run.

    Attributes:
        start: The place of the mark from which its reader starts, or None.
        notes: Plain data that its reader has decided for good, such as the format of a column.
        read: The number of its bytes so far, and their checksum.
        unended: The number and the length of a last line that was read without a line end.
    """

    def __init__(self, key: str, earlier: Entry, trail: Trail) -> None:
        self.key, self._trail = key, trail
        self.stamp: str | None = None
        self.read: tuple[int, int] = earlier.get("length", 0), earlier.get("checksum", 0)
        self.notes: dict[str, Any] = dict(earlier.get("notes", {}))
        self.start = earlier.get("place")
        self.unended: list[int] | None = earlier.get("unended")
        self._before_unended = [-1] * len(trail.inlets)  # the counts of tuples
        self.is_finished = False
        self.failure: str | None = None
        none = [0] * len(trail.inlets)
        self._known: list[int] = earlier.get("taken", none)  # by earlier runs
        self._counts = list(earlier.get("before_place", none))  # of its tuples, from its start
        self._offered = list(trail.offered)  # by this run, before this document
        self._marks = deque([(list(self._counts), self.start)])

    def fresh(self, number: int, batch: Batch) -> Batch:
        """The batch without the tuples that an earlier run has taken."""
        known = max(self._known[number] - self._counts[number], 0)
        self._counts[number] += len(batch)
        return batch[known:]

    def mark(self, place: Any) -> None:
        """All tuples before the place have been given, and none after it."""
        if self._trail.is_kept:
            with self._trail.lock:
                marks, taken = self._marks, self._taken([each.taken for each in self._trail.inlets])
                if marks[-1][0] == self._counts:
                    marks.pop()
                marks.append((list(self._counts), place))
                while len(marks) > 1 and all(map(le, marks[1][0], taken)):
                    marks.popleft()

    def note_unended(self, number: int, length: int) -> None:
        """Notes a last line with no end. A later run hears of it only if its tuples are taken."""
        if self.unended != [number, length]:
            with self._trail.lock:
                self.unended, self._before_unended = [number, length], list(self._counts)

    def entry(self, totals: Sequence[int]) -> Entry:
        """What a checkpoint stores of this document, once each inlet has given `totals`."""
        is_finished, taken = self.is_finished, self._taken(totals)
        reached = [each for each in self._marks if all(map(le, each[0], taken))]
        counts, place = reached[-1]
        return {
            "stamp": self.stamp,
            **dict(zip(("length", "checksum"), self.read, strict=True)),
            "taken": taken,
            "place": place,
            "before_place": counts,
            "notes": dict(self.notes),
            "unended": None if all(map(le, taken, self._before_unended)) else self.unended,
            "is_finished": is_finished and all(map(le, self._counts, taken)),
            "failure": self.failure,
        }

    def progress(self, number: int, total: int) -> Entry:
        """What a history stores of this document: the count of one inlet, and no mark."""
        is_finished, taken = self.is_finished, self._taken([total] * len(self._known))[number]
        return {
            "stamp": self.stamp,
            **dict(zip(("length", "checksum"), self.read, strict=True)),
            "taken": taken,
            "is_finished": is_finished and not self.failure and self._counts[number] <= taken,
            "unended": self.unended if taken > self._before_unended[number] else None,
            "is_past": is_finished and self._counts[number] <= taken,
        }

    def measured(self, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
        length = checksum = 0
        for chunk in chunks:
            length, checksum = length + len(chunk), crc32(chunk, checksum)
            if length > self.read[0]:
                self.read = length, checksum
            elif not chunk:
                self._trail.is_catching_up = False
            yield chunk

    def _taken(self, totals: Sequence[int]) -> list[int]:
        parts = zip(self._known, self._counts, self._offered, totals, strict=True)
        return [
            known + max(min(total - ago, count - known), 0) for known, count, ago, total in parts
        ]


class Trail:
    """The visits of one feed. The reading thread writes them, and the driving one stores them.

    Attributes:
        earlier: What earlier runs have read, of the documents that are still the same.
        is_catching_up: Whether the reader is passing over that, so that its silence is no pause.
        home: If set, a file is known by its real path from this folder, however it was named.
    """

    def __init__(self, inlets: Sequence[Inlet]) -> None:
        self.inlets = inlets
        self.is_kept = self.is_catching_up = False
        self.earlier: dict[str, Entry] = {}
        self.home: str | None = None
        self.offered: list[int] = []
        self.lock = threading.Lock()
        self._visits: list[Visit] = []
        self._cursors = Counter[int]()  # for each inlet, the visits that `progress` is done with

    def keep(self, earlier: dict[str, Entry]) -> None:
        self.is_kept, self.earlier, self.is_catching_up = True, earlier, bool(earlier)

    def visit(self, key: str, *, is_rotated: bool = False) -> Visit:
        self.offered = self.offered or [0] * len(self.inlets)
        earlier = {"notes": self._visits[-1].notes} if is_rotated else self.earlier.get(key, {})
        visit = Visit(key, earlier, self)
        with self.lock:
            del self._visits[: 0 if self.is_kept else None]
            self._visits.append(visit)
        return visit

    def through(
        self, documents: Iterable[Document], watch: Watch, is_followed: bool
    ) -> Iterator[tuple[Document, Visit]]:
        """The documents that may have new tuples. Each rotation of a followed file is a new one."""
        last = None
        for key, document in keyed(documents, self.home):
            if last and is_followed:
                key = last.key
                # The new file takes the place of the old, which no later run could read again.
                while self.is_kept and any(e.length and not e.is_closed for e in self.inlets):
                    time.sleep(STALL_SECONDS / 10)
            if last:
                last.failure = str(watch.failure) if watch.failure else None
                last.is_finished = True
            if (earlier := self.earlier.get(key, {})).get("is_finished") and not is_followed:
                watch.open(document.name)
                if failure := earlier.get("failure"):
                    watch.report(SourceError(f"{failure} (in an earlier run)"))
                last = None
                continue
            last = self.visit(key, is_rotated=bool(last) and is_followed)
            if self.is_kept:
                last.stamp = stamp_of(document)
                document.recut(last.measured)
            yield document, last

    def finish(self) -> None:
        """The source has been read to its end, and all its tuples have been given."""
        for visit in self._visits[-1:]:
            visit.is_finished = True

    @property
    def finished_visits(self) -> int:
        return sum(each.is_finished for each in self._visits)

    def fresh(self, number: int, batch: Batch) -> Batch:
        if self.is_kept and (batch := self._visits[-1].fresh(number, batch)):
            self.offered[number] += len(batch)
            self.is_catching_up = False
        return batch

    def entries(self) -> dict[str, Entry]:
        """What a checkpoint stores of all documents. Call it while the graph is at rest."""
        with self.lock:
            totals = [each.taken for each in self.inlets]
            return self.earlier | {each.key: each.entry(totals) for each in self._visits}

    def progress(self, inlet: Inlet, total: int) -> dict[str, Entry]:
        """What has changed since the last call, once `total` tuples of the inlet are stored."""
        number, changed = self.inlets.index(inlet), {}
        for visit in self._visits[self._cursors[number] :]:
            changed[visit.key] = entry = visit.progress(number, total)
            if not entry.pop("is_past"):
                break
            self._cursors[number] += 1
        return changed
