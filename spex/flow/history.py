"""The recent tuples of a stream, in SQLite. A batch is committed before any query sees it."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from decimal import Decimal
from typing import Any

from spex import system
from spex.errors import SourceError
from spex.flow.batch import BATCH_ROWS, Batch
from spex.flow.columns import Columns, Row, Type
from spex.flow.times import BEGINNING, END

VERSION = 2
_APPLICATION = int.from_bytes(b"spex")
_SCHEMA = f"""
    BEGIN;
    CREATE TABLE layout (columns TEXT NOT NULL);
    CREATE TABLE tuples (time INTEGER NOT NULL, row TEXT NOT NULL);
    CREATE INDEX tuples_by_time ON tuples (time);
    CREATE TABLE held (time INTEGER NOT NULL, row TEXT NOT NULL);
    PRAGMA application_id = {_APPLICATION};
    PRAGMA user_version = 1;
"""
_FROM_1_TO_2 = """
    BEGIN;
    CREATE TABLE leap (time INTEGER NOT NULL, row TEXT NOT NULL);
    CREATE TABLE forgotten (time INTEGER NOT NULL);
    CREATE TABLE documents (name TEXT PRIMARY KEY, progress TEXT NOT NULL);
    PRAGMA user_version = 2;
"""


class History:
    """The stored tuples of one stream. With no path, the database is temporary.

    `held` has the tuples that wait in the slack, `leap` the one that waits for the next, and
    `documents` how far each file has been read.

    Attributes:
        forgotten: The time of the last tuple that is not replayed.
    """

    def __init__(self, path: str | None, columns: Columns, keep: int) -> None:
        self._name = path or "the temporary history"
        self.folder = os.path.dirname(os.path.realpath(path)) if path else None
        self._keep = keep
        self._decimals = [at for at, each in enumerate(columns) if each.type is Type.DECIMAL]
        with self._explained():
            if path:
                _create_privately(path)
            self._database = sqlite3.connect(path or "", timeout=0, check_same_thread=False)
            try:
                self._prepare(", ".join(f"{each.name} {each.spelled_type}" for each in columns))
                if path:  # only now, since a file that is refused is left alone
                    _make_private(path)
            except BaseException:
                self._database.close()
                raise
            latest, self.size = self._one("SELECT max(time), count(*) FROM tuples")
            self.latest: int = BEGINNING if latest is None else latest
            self.forgotten: int = max(self._one("SELECT time FROM forgotten")[0], self._expired())

    def append(
        self, released: Batch, held: Batch, leap: Batch, documents: Mapping[str, Any]
    ) -> None:
        with self._explained(), self._database as database:
            for table, batch in (("held", held), ("leap", leap)):
                database.execute(f"DELETE FROM {table}")
                database.executemany(f"INSERT INTO {table} VALUES (?, ?)", _encoded(batch))
            rows = (tuple(map(json.dumps, each)) for each in documents.items())
            database.executemany("REPLACE INTO documents VALUES (?, ?)", rows)
            if released:
                database.executemany("INSERT INTO tuples VALUES (?, ?)", _encoded(released))
                self.latest = released.times[-1]
                self.forgotten = max(self.forgotten, self._expired())
                database.execute("UPDATE forgotten SET time = ?", (self.forgotten,))
                old = database.execute("DELETE FROM tuples WHERE time <= ?", self._limit())
                self.size += len(released) - old.rowcount

    def replay(self, latest: int = BEGINNING) -> Iterator[Batch]:
        """`latest` is the time of the stream, where that has gone beyond the history."""
        query = "SELECT * FROM tuples WHERE time > ? ORDER BY time, rowid"
        return self._read(query, self._limit(latest))

    def held(self) -> Batch:
        return Batch.joined(self._read("SELECT * FROM held ORDER BY rowid", ()))

    def leap(self) -> Batch:
        return Batch.joined(self._read("SELECT * FROM leap", ()))

    def recent(self) -> Batch:
        """The tuples that would not be late if they came again."""
        last = self._read("SELECT * FROM tuples WHERE time = ?", (self.latest,))
        return Batch.joined([*last, self.held(), self.leap()])

    def has(self, time: int, row: Row) -> bool:
        query = "SELECT 1 FROM tuples WHERE time = ? AND row = ?"
        with self._explained():
            found = self._database.execute(query, next(_encoded(Batch([time], [row]))))
            return found.fetchone() is not None

    def oldest(self) -> int:
        """The time of the first tuple that is replayed or held, or `END`."""
        with self._explained():
            (first,) = self._one("SELECT min(time) FROM tuples")
        return min([END if first is None else first, *self.held().times])

    def documents(self) -> dict[str, Any]:
        with self._explained():
            rows = self._database.execute("SELECT * FROM documents").fetchall()
        return {json.loads(name): json.loads(progress) for name, progress in rows}

    def close(self) -> None:
        self._database.close()

    def _limit(self, latest: int = BEGINNING) -> tuple[int]:
        return (max(max(self.latest, latest) - self._keep, BEGINNING),)

    def _expired(self) -> int:
        query = "SELECT max(time) FROM tuples WHERE time <= ?"
        (time,) = self._database.execute(query, self._limit()).fetchone()
        return BEGINNING if time is None else int(time)

    def _read(self, query: str, parameters: tuple[int, ...]) -> Iterator[Batch]:
        with self._explained():
            cursor = self._database.execute(query, parameters)
            while found := cursor.fetchmany(BATCH_ROWS):
                yield Batch.of([(time, self._decoded(row), 1) for time, row in found])

    def _decoded(self, text: str) -> Row:
        row = json.loads(text)
        for at in self._decimals:
            row[at] = row[at] and Decimal(row[at])
        return tuple(row)

    def _prepare(self, layout: str) -> None:
        database = self._database
        database.execute("PRAGMA locking_mode = EXCLUSIVE")
        if not self._one("SELECT count(*) FROM sqlite_master")[0]:
            database.execute("PRAGMA journal_mode = WAL")
            database.executescript(_SCHEMA)
            database.execute("INSERT INTO layout VALUES (?)", (layout,))
            database.commit()
        if self._one("PRAGMA application_id") != (_APPLICATION,):
            raise SourceError(f"{self._name}: this database is no history of spex")
        if (version := self._one("PRAGMA user_version")[0]) not in (1, VERSION):
            raise SourceError(
                f"{self._name}: this history has format {version}, but spex reads format {VERSION}"
            )
        if (stored := self._one("SELECT columns FROM layout")) != (layout,):
            raise SourceError(
                f"{self._name}: this history has the columns ({stored[0]}), not ({layout}); "
                "move it away to start a new one"
            )
        database.execute("PRAGMA synchronous = NORMAL")  # enough to outlive the process
        if version == 1:
            self._migrate()

    def _migrate(self) -> None:
        """Format 1 does not say what it has deleted, so all that KEEP would have counts as such."""
        oldest, latest = self._one("SELECT min(time), max(time) FROM tuples")
        forgotten = BEGINNING if latest is None else min(oldest - 1, latest - self._keep)
        with self._database as database:
            database.executescript(_FROM_1_TO_2)
            database.execute("INSERT INTO forgotten VALUES (?)", (max(forgotten, BEGINNING),))

    def _one(self, query: str) -> Row:
        row: Row = self._database.execute(query).fetchone()
        return row

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            reason = "another run is using it" if "locked" in str(error) else error
            raise SourceError(f"{self._name}: cannot keep the history: {reason}") from error


def _create_privately(path: str) -> None:
    """SQLite gives its side files the mode of the database. A folder that exists keeps its own."""
    os.makedirs(os.path.dirname(path) or ".", mode=0o700, exist_ok=True)
    # To open and close a database that exists would drop this process's locks on it.
    with suppress(FileExistsError):
        os.close(
            system.open_descriptor(
                os.path.realpath(path), os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600
            )
        )


def _make_private(path: str) -> None:
    for suffix in ("", "-wal", "-shm", "-journal"):
        file = os.path.realpath(path) + suffix
        try:
            if (mode := os.stat(file).st_mode) & 0o077:
                os.chmod(file, mode & 0o700)
        except FileNotFoundError:
            continue
        except OSError as error:
            raise SourceError(
                f"{file}: other accounts can use this history, and that cannot be changed: "
                f"{error.strerror}"
            ) from None


def _encoded(batch: Batch) -> Iterator[tuple[int, str]]:
    return zip(batch.times, map(json.JSONEncoder(default=str).encode, batch.rows), strict=True)
