"""Columns that nobody named: the attributes and leaves of the first records."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from itertools import chain, islice
from typing import Protocol

from spex.driver.passes import Warn
from spex.errors import SpexError
from spex.output.packing import pack_items, pack_row, packed_rows, unpack_items
from spex.tables.plan import FIELDS, Column, several_warning

ALL_FIELDS = (Column(FIELDS, ".", FIELDS),)
SAMPLED_RECORDS = 1000
_MOST_SAMPLED_BYTES = 128 << 20
_MOST_REPORTED = 200

Pieces = Generator[bytes, None, None]


def column_names(paths: Sequence[str]) -> list[str]:
    """Names that SQL takes without quotes, and that differ in more than case.

    >>> column_names(["@id", "dc:title", "author/name", "id", "."])
    ['id', 'dc_title', 'author_name', 'id_2', 'text']
    """
    plain = [
        "text" if path == "." else re.sub("[-/:.]", "_", path.replace("@", "")) for path in paths
    ]
    taken, names, uses = {name.lower() for name in plain}, [], Counter[str]()
    for name in plain:
        key = name.lower()
        uses[key] += 1
        while uses[key] > 1 and f"{key}_{uses[key]}" in taken:
            uses[key] += 1
        names.append(name if uses[key] == 1 else f"{name}_{uses[key]}")
    return names


class Spreader(Protocol):
    def spread(self, packed: bytes, /) -> tuple[bytes, list[str]]:
        """Rows of one cell of fields, repacked, and the paths of the values that found no place."""


class PythonSpreader:
    def __init__(self, columns: Sequence[Column]) -> None:
        self._is_list = {column.xpath: column.type == "list" for column in columns}

    def spread(self, packed: bytes, /) -> tuple[bytes, list[str]]:
        rows, unplaced = [], {}
        for row in packed_rows(packed, [1]):
            cells: dict[str, str] = {}
            for path, value in _fields(row.cells):
                if self._is_list.get(path):
                    cells[path] = cells.get(path, "") + pack_items([value])
                elif path in self._is_list and path not in cells:
                    cells[path] = value
                else:
                    unplaced[path] = True
            rows.append(pack_row(row._replace(cells=list(map(cells.get, self._is_list)))))
        return b"".join(rows), list(unplaced)


def _fields(cells: Sequence[str | None] | None) -> Iterable[tuple[str, str]]:
    items = unpack_items(cells[0] if cells else None)
    return zip(items[::2], items[1::2], strict=True)


class Discovery:
    """Holds back the first rows of the column ALL_FIELDS, and finds the real columns in them."""

    def __init__(self, pieces: Pieces, engine: str, warn: Warn) -> None:
        self._pieces, self._warn = pieces, warn
        self._held: list[bytes] = []
        self._failure: SpexError | None = None
        self._reported: set[str] = set()
        self._sampled = 0
        self.columns = self._sample()
        self._spreader: Spreader
        if engine == "native":
            from spex.native._core import FieldSpreader

            self._spreader = FieldSpreader(self.columns)
        else:
            self._spreader = PythonSpreader(self.columns)

    def _sample(self) -> tuple[Column, ...]:
        most: Counter[str] = Counter()  # in one record
        size = 0
        try:
            for packed in self._pieces:
                self._held.append(packed)
                for row in islice(packed_rows(packed, [1]), SAMPLED_RECORDS - self._sampled):
                    self._sampled += 1
                    most |= Counter(path for path, _ in _fields(row.cells))
                size += len(packed)
                if self._sampled == SAMPLED_RECORDS or size > _MOST_SAMPLED_BYTES:
                    break
        except SpexError as error:
            if not self._sampled:
                raise
            self._failure = error
        paths = list(most) or ["."] * bool(self._sampled)
        return tuple(
            Column(name, path, "list" if most[path] > 1 else "string")
            for name, path in zip(column_names(paths), paths, strict=True)
        )

    def pieces(self) -> Pieces:
        """All rows, packed for the real columns."""
        held = (self._held.pop(0) for _ in range(len(self._held)))
        with closing(self._pieces):
            for fields in chain(held, self._pieces):
                packed, unplaced = self._spreader.spread(fields)
                self._report([path for path in unplaced if path not in self._reported])
                yield packed
        if self._failure:
            raise self._failure

    def close(self) -> None:
        self._pieces.close()

    def _report(self, paths: list[str]) -> None:
        if not paths or len(self._reported) > _MOST_REPORTED:
            return
        paths = paths[: _MOST_REPORTED + 1 - len(self._reported)]
        self._reported.update(paths)
        names = {column.xpath: column.name for column in self.columns}
        for path in filter(names.__contains__, paths):
            self._warn(several_warning(names[path], path))
        if late := [path for path in paths if path not in names]:
            self._warn(
                f"left out, because the first {self._sampled:,} records have no such field:"
                f" {', '.join(late)}; name the columns with -f (columns= in Python)"
            )
        if len(self._reported) > _MOST_REPORTED:
            self._warn("any further fields that are left out are not named; see spex paths")
