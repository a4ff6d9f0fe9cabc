"""How a source is read."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from spex.driver.loop import Workers
from spex.driver.settings import Settings
from spex.errors import SpexError
from spex.flow.columns import TABLE_TYPES, Columns
from spex.tables.plan import Column, Table


class Layout(NamedTuple):
    """Where the values of a stream or a table are."""

    columns: Columns
    paths: tuple[str, ...]  # XPaths from the record, or the names of fields
    record: str | None = None  # an XPath; None for CSV and JSON Lines

    @property
    def table(self) -> Table:
        pairs = zip(self.columns, self.paths, strict=True)
        columns = (Column(name, path, TABLE_TYPES[type]) for (name, type), path in pairs)
        return Table(self.record or "/", tuple(columns))


class ReadOptions(NamedTuple):
    warn: Callable[[str], None]
    settings: Settings = Settings()
    language: Mapping[str, Any] = {}  # the keywords for compiling XPaths
    engine: str = "native"
    on_error: str = "error"
    workers: Workers | None = None
    on_failure: Callable[[SpexError], None] | None = None  # With it, later documents are read.
