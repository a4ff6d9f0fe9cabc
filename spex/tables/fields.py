"""Columns that nobody named: the attributes and leaves of the first records."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Generator, Sequence
from contextlib import closing
from itertools import chain

from spex.driver.part import FAILURES
from spex.driver.sink import Warn
from spex.engine import Converted, Fields
from spex.output.column_types import LIST, STRING
from spex.tables.columns import FIELDS, Column
from spex.tables.plan import several_warning

ALL_FIELDS = (Column("fields", ".", FIELDS),)
SAMPLED_RECORDS = 1000
_MOST_SAMPLED_BYTES = 128 << 20
_MOST_REPORTED = 200

Pieces = Generator[Fields, None, None]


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


class Discovery:
    """Holds back the first rows of the column ALL_FIELDS, and finds the real columns in them."""

    def __init__(self, pieces: Pieces, warn: Warn, found: tuple[Column, ...] | None = None) -> None:
        """`found` has the columns, if another reading has sampled them already."""
        self._pieces, self._warn = pieces, warn
        self._held: list[Fields] = []
        self._failure: BaseException | None = None
        self._reported: set[str] = set()
        self._sampled = SAMPLED_RECORDS if found else 0
        self.columns = found or self._sample()

    def _sample(self) -> tuple[Column, ...]:
        most: Counter[str] = Counter()  # in one record
        size = 0
        try:
            for fields in self._pieces:
                self._held.append(fields)
                wanted = SAMPLED_RECORDS - self._sampled
                most |= Counter(fields.most_per_record(wanted))
                self._sampled += min(wanted, len(fields))
                size += fields.nbytes
                if self._sampled == SAMPLED_RECORDS or size > _MOST_SAMPLED_BYTES:
                    break
        except FAILURES as error:
            if not self._sampled:
                raise
            self._failure = error
        paths = list(most) or ["."] * bool(self._sampled)
        return tuple(
            Column(name, path, LIST if most[path] > 1 else STRING)
            for name, path in zip(column_names(paths), paths, strict=True)
        )

    def pieces(self) -> Generator[list[Converted], None, None]:
        """All rows, in the real columns."""
        held = (self._held.pop(0) for _ in range(len(self._held)))
        with closing(self._pieces):
            for fields in chain(held, self._pieces):
                converted, unplaced = fields.spread(self.columns)
                self._report([path for path in unplaced if path not in self._reported])
                yield [converted]
        if self._failure:
            raise self._failure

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
