"""How a source is read."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from spex.driver.loop import Workers
from spex.driver.settings import Settings
from spex.errors import SpexError
from spex.flow.columns import Column, Columns
from spex.tables import columns as tables
from spex.tables.plan import Table
from spex.tuples import NamedTuple


class Layout(NamedTuple):
    """Where the values of a stream or a table are."""

    record: str | None  # an XPath; None for CSV and JSON Lines
    fields: tuple[tables.Column, ...]  # each with an XPath from the record, or the name of a field
    columns: Columns  # what the graph makes of them

    @staticmethod
    def of(record: str | None, fields: Sequence[tables.Column]) -> Layout:
        return Layout(record, tuple(fields), tuple(Column.of_table(f.name, f.type) for f in fields))

    @property
    def paths(self) -> list[str]:
        return [field.xpath for field in self.fields]

    @property
    def table(self) -> Table:
        return Table(self.record or "/", tuple(f._replace(can_be_list=False) for f in self.fields))


class ReadOptions(NamedTuple):
    warn: Callable[[str], None]
    settings: Settings = Settings()
    language: Mapping[str, Any] = {}  # the keywords for compiling XPaths
    engine: str = "native"
    on_error: str = "error"
    workers: Workers | None = None
    on_failure: Callable[[SpexError], None] | None = None  # if set, a bad document ends no source
