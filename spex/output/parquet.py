"""Rows as Parquet, by pyarrow."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from spex.errors import ConversionError
from spex.extras import require
from spex.output.arrow import record_batch

if TYPE_CHECKING:
    from spex.engine import Batch
    from spex.output.column_types import ColumnType
    from spex.output.rows import Row

_ROW_GROUP_BYTES = 24 << 20
_LOOSE_ROWS = 4096


class _Sink:
    """A function as the file that pyarrow wants."""

    closed = False

    def __init__(self, write: Callable[[bytes], object]) -> None:
        self.write = write


class ParquetWriter:
    """Holds one row group at a time.

    Attributes:
        peers: The writers that share the memory of one row group, itself among them.
    """

    rows = guarded = 0

    def __init__(
        self,
        names: Sequence[str],
        types: Sequence[ColumnType | None],
        write: Callable[[bytes], object],
    ) -> None:
        self._pyarrow = require("pyarrow", "arrow", "Parquet")
        self._parquet = require("pyarrow.parquet", "arrow", "Parquet")
        self._names, self._types, self._write = names, types, write
        self._writer: Any = None
        self._rows: list[Row] = []
        self._group: list[Any] = []
        self._group_bytes = 0
        self.peers: Sequence[ParquetWriter] = ()
        # pyarrow would finish the file when it is collected, and so hide a failure from readers.
        self._pieces: list[bytes] = []

    def write(self, columns: Sequence[Sequence[Any]]) -> None:
        self.rows += len(columns[0])
        self._rows += zip(*columns, strict=True)
        if len(self._rows) >= _LOOSE_ROWS:
            self._add_rows()

    def write_batch(self, batch: Batch) -> None:
        self.rows += len(batch)
        if self._rows:
            self._add_rows()
        try:
            imported = self._pyarrow.record_batch(batch)
        except self._pyarrow.ArrowInvalid as error:  # as for fields that nest too deep
            raise ConversionError(f"pyarrow refuses these columns: {error}") from None
        self._add(imported)

    def flush(self) -> None:
        """Nothing can be read before the end."""

    def close(self) -> None:
        if self._rows or not (self._group or self._writer):  # Python values would load pandas.
            self._add_rows()
        self._write_group()
        self._writer.close()
        self._pass_on()

    def _add_rows(self) -> None:
        rows, self._rows = self._rows, []
        self._add(record_batch(self._names, self._types, rows))

    def _add(self, batch: Any) -> None:
        self._group.append(self._pyarrow.Table.from_batches([batch]))
        self._group_bytes += batch.get_total_buffer_size() + 1024 * len(self._names)
        writers = self.peers or [self]
        if sum(each._group_bytes for each in writers) >= _ROW_GROUP_BYTES:
            max(writers, key=lambda each: each._group_bytes)._write_group()

    def _write_group(self) -> None:
        if not self._group:
            return
        try:
            table = self._pyarrow.concat_tables(self._group, promote_options="permissive")
            if self._writer is None:
                sink = _Sink(self._pieces.append)
                self._writer = self._parquet.ParquetWriter(sink, table.schema)
            if table.num_rows:
                if table.schema != self._writer.schema:  # A cast loads pyarrow.compute, slowly.
                    table = table.cast(self._writer.schema)
                self._writer.write_table(table, table.num_rows)
        except self._pyarrow.ArrowException as error:
            raise ConversionError(f"a column of Parquet must keep its type: {error}") from None
        self._group, self._group_bytes = [], 0
        self._pass_on()

    def _pass_on(self) -> None:
        for piece in self._pieces:
            self._write(piece)
        self._pieces.clear()
