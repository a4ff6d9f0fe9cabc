"""How a source is read."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from spex.driver.loop import Workers
from spex.driver.settings import Settings
from spex.errors import SpexError
from spex.flow.columns import Columns
from spex.output.column_types import ColumnType
from spex.tables.columns import Column
from spex.tables.plan import Table


class Layout(NamedTuple):
    """Where the values of a stream or a table are."""

    columns: Columns
    paths: tuple[str, ...]  # XPaths from the record, or the names of fields
    types: tuple[ColumnType, ...]  # how the text of each is converted
    record: str | None = None  # an XPath; None for CSV and JSON Lines
    as_in_xpath: bool = False  # as in a table's `Column`
    in_sql: bool = False  # whether a script has declared it

    @property
    def table(self) -> Table:
        names = (column.name for column in self.columns)
        columns = map(Column, names, self.paths, self.types)
        ruled = (
            each._replace(as_in_xpath=self.as_in_xpath, can_be_list=False, in_sql=self.in_sql)
            for each in columns
        )
        return Table(self.record or "/", tuple(ruled))


class ReadOptions(NamedTuple):
    warn: Callable[[str], None]
    settings: Settings = Settings()
    language: Mapping[str, Any] = {}  # the keywords for compiling XPaths
    engine: str = "native"
    on_error: str = "error"
    workers: Workers | None = None
    on_failure: Callable[[SpexError], None] | None = None  # if set, a bad document ends no source
