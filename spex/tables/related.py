"""From a table with nested columns to flat tables, one for each level of repetition."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from typing import Any
from unicodedata import normalize

from spex.output.column_types import INT, ColumnType
from spex.output.values import EPOCH, MICROSECOND
from spex.tables.columns import Column
from spex.tables.fields import KEYS, column_names

Values = Sequence[Any]

_TOP = "records"
_LONGEST_NAME = 120  # in bytes, well within what file systems allow
_RESERVED = r"(?i)sqlite_.*|con|prn|aux|nul|(com|lpt)\d"  # by SQLite and by Windows


class RelatedTable:
    """
    Attributes:
        name: It has only letters, digits and underscores, and no other differs only in case.
        names: Of its columns, the keys first.
    """

    def __init__(
        self, columns: Sequence[Column], name: str = _TOP, parent: RelatedTable | None = None
    ) -> None:
        self._taken: set[str] = parent._taken if parent else set()
        self.name, self.parent, self.rows = self._free_name(name), parent, 0
        self._columns = columns
        self._children: list[RelatedTable] = []
        plain = []
        for heading, column in _without_structs(columns):
            if not column.type.children:
                plain.append((heading, column.type))
                continue
            child = f"{self.name}_{heading}" if parent else heading
            self._children.append(RelatedTable(_item_columns(column), child, self))
        keys = KEYS if parent else KEYS[:1]
        self.names = [*keys, *column_names([heading for heading, _ in plain], KEYS)]
        self.types: list[ColumnType] = [*[INT] * len(keys), *(type for _, type in plain)]

    def family(self) -> Iterator[RelatedTable]:
        """This table and all below it, parents first."""
        yield self
        for child in self._children:
            yield from child.family()

    def split(
        self, columns: Sequence[Values], keys: Sequence[Values] = ()
    ) -> Iterator[tuple[RelatedTable, list[Values]]]:
        """The next rows of each table, as `Writer.write` takes them."""
        ids = range(self.rows + 1, self.rows + 1 + len(columns[0]))
        self.rows += len(ids)
        own: list[Values] = [ids, *keys]
        repeated = []
        for column, values in _values_without_structs(self._columns, columns):
            if column.type.children:
                repeated.append((column, values))
            elif column.type.kind == "timestamp":
                own.append([each and (each - EPOCH) // MICROSECOND for each in values])
            else:
                own.append(values)
        yield self, own
        for child, (column, lists) in zip(self._children, repeated, strict=True):
            if filled := [(id, items) for id, items in zip(ids, lists, strict=True) if items]:
                parents = chain.from_iterable(repeat(id, len(items)) for id, items in filled)
                places = chain.from_iterable(range(1, len(items) + 1) for _, items in filled)
                items = _item_values(column, [items for _, items in filled])
                yield from child.split(items, [list(parents), list(places)])

    def _free_name(self, wanted: str) -> str:
        plain = re.sub(r"\W", "_", normalize("NFC", wanted))
        plain = plain.encode()[:_LONGEST_NAME].decode(errors="ignore")
        name = plain = f"_{plain}" if re.fullmatch(_RESERVED, plain) else plain
        number = 1
        while name.casefold() in self._taken:
            name = f"{plain}_{(number := number + 1)}"
        self._taken.add(name.casefold())
        return name


def _without_structs(columns: Sequence[Column], prefix: str = "") -> Iterator[tuple[str, Column]]:
    for column in columns:
        if column.type.kind == "struct":
            yield from _without_structs(column.fields, f"{prefix}{column.name}_")
        else:
            yield prefix + column.name, column


def _values_without_structs(
    columns: Sequence[Column], all_values: Sequence[Values]
) -> Iterator[tuple[Column, Values]]:
    for column, values in zip(columns, all_values, strict=True):
        if column.type.kind == "struct":
            inner = [[each and each[field.name] for each in values] for field in column.fields]
            yield from _values_without_structs(column.fields, inner)
        else:
            yield column, values


def _item_columns(column: Column) -> Sequence[Column]:
    return column.fields or [Column("text", ".", column.type.children[0])]


def _item_values(column: Column, lists: list[Any]) -> list[Values]:
    if column.type.kind == "map":
        keys, values = zip(*chain.from_iterable(each.items() for each in lists), strict=True)
        return [keys if field.name == "key" else values for field in column.fields]
    items = list(chain.from_iterable(lists))
    if not column.fields:
        return [items]
    return [[item and item[field.name] for item in items] for field in column.fields]
