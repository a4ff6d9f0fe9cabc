"""Tables in one SQLite database, which is written from scratch."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from spex.output.column_types import ColumnType
from spex.output.files import OutputError
from spex.output.rows import value_text
from spex.output.values import timestamp_text

_TYPES = {"int": "INTEGER", "float": "REAL", "bool": "BOOLEAN"}  # Any other is TEXT.
_SPELLINGS = {"timestamp": timestamp_text, "date": value_text, "decimal": value_text}


class Database:
    """The caller makes the file whole or drops it, so it needs no journal."""

    def __init__(self, draft: str, path: str) -> None:
        self._path = path
        self._tables: dict[str, Sequence[ColumnType]] = {}
        self._keys: dict[str, str] = {}
        with self._explained():
            self._connection = sqlite3.connect(draft, isolation_level=None)
            self._connection.executescript("PRAGMA journal_mode = OFF; BEGIN")

    def create(
        self, table: str, names: Sequence[str], types: Sequence[ColumnType], parent: str | None
    ) -> None:
        """Adds a table. Its first column is its key, and the second that of any `parent`."""
        columns = [
            f"{_quoted(name)} {_TYPES.get(type.kind, 'TEXT')}"
            for name, type in zip(names, types, strict=True)
        ]
        columns[0] += " PRIMARY KEY"
        self._tables[table], self._keys[table] = types, _quoted(names[0])
        if parent:
            columns[1] += f" NOT NULL REFERENCES {_quoted(parent)} ({self._keys[parent]})"
        with self._explained():
            self._connection.execute(f"CREATE TABLE {_quoted(table)} ({', '.join(columns)})")
            if parent:  # The keys come in order, so the index only grows at its end.
                index, key = _quoted(f"{table} by parent"), _quoted(names[1])
                self._connection.execute(f"CREATE INDEX {index} ON {_quoted(table)} ({key})")

    def insert(self, table: str, columns: Sequence[Sequence[Any]]) -> None:
        """Adds rows, given as the columns that `Writer.write` takes."""
        spelled = (
            [None if value is None else spell(value) for value in column]
            if (spell := _SPELLINGS.get(type.kind))
            else column
            for column, type in zip(columns, self._tables[table], strict=True)
        )
        statement = f"INSERT INTO {_quoted(table)} VALUES ({', '.join('?' * len(columns))})"
        with self._explained():
            self._connection.executemany(statement, zip(*spelled, strict=True))

    def commit(self) -> None:
        with self._explained():
            self._connection.execute("COMMIT")

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise OutputError(f"cannot write {self._path}: {error}") from None


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
