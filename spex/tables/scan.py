"""One table over all the documents of a source, with named columns or discovered ones."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from typing import TYPE_CHECKING, TypeVar

from spex.errors import ConversionError, PlacedError, SourceError, SpexError
from spex.tables.fields import ALL_FIELDS, Discovery
from spex.tables.reading import Batches, TableReader

if TYPE_CHECKING:
    from spex.source.document import Document
    from spex.source.opener import Documents
    from spex.tables.plan import Column

_Piece = TypeVar("_Piece")


class TableScan:
    """It reads nothing before `columns` or `batches` needs it.

    Attributes:
        gather: As for `TableReader.read`. It may be set until the batches start.
    """

    def __init__(
        self,
        reader: TableReader,
        documents: Documents,
        on_failure: Callable[[SpexError], None] | None = None,
    ) -> None:
        """With `on_failure`, a document that cannot be read does not end the scan."""
        self._reader, self._documents, self._on_failure = reader, documents, on_failure
        self._discovery: Discovery | None = None
        self.gather = 0

    @property
    def columns(self) -> tuple[Column, ...]:
        reader = self._reader
        if (named := reader.plan.tables[0].columns) != ALL_FIELDS:
            return named
        if self._discovery is None:
            pieces = self._of_each(lambda each: reader.read_pieces(each, gather=self.gather))
            self._discovery = Discovery(pieces, reader.warn)
        return self._discovery.columns

    def batches(self) -> Batches:
        reader = self._reader
        if not self.columns:
            return
        if self._discovery:
            yield from reader.batches(self._discovery.pieces(), None)
        else:
            yield from self._of_each(lambda each: reader.read(each, gather=self.gather))
        reader.finish()

    def close(self) -> None:
        if self._discovery:
            self._discovery.close()
        self._documents.close()

    def _of_each(
        self, read: Callable[[Document], Iterable[_Piece]]
    ) -> Generator[_Piece, None, None]:
        with closing(self._documents):
            for document in self._documents:
                try:
                    yield from read(document)
                except (PlacedError, SourceError) as error:
                    if self._on_failure is None or isinstance(error, ConversionError):
                        raise
                    self._on_failure(error)
