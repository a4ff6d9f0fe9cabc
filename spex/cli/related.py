"""Where `spex rows --related` writes: all of its files are replaced, or none."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from glob import glob
from typing import TYPE_CHECKING, Any

from spex.cli.parser import Arguments, UsageError
from spex.cli.reading import refuse_to_overwrite
from spex.output.drafts import Drafts
from spex.output.files import OutputError, explained
from spex.output.outputs import place_of
from spex.output.parquet import ParquetWriter
from spex.output.writers import format_of, open_writer
from spex.source.formats import without_compression
from spex.tables.related import RelatedTable
from spex.tables.spelling import writing

if TYPE_CHECKING:
    from spex.cli.session import Session
    from spex.tables.columns import Column
    from spex.tables.reading import Batches

_HEADER_BYTES = 256  # of a first line, which starts with the keys
_DATABASES = (".sqlite", ".sqlite3", ".db")

Writes = dict[RelatedTable, Callable[[Sequence[Sequence[Any]]], None]]


def names_database(path: str) -> bool:
    return without_compression(path).lower().endswith(_DATABASES)


class RelatedTarget:
    def __init__(self, arguments: Arguments) -> None:
        self._arguments, self._path = arguments, arguments.output
        if self._path in (None, "-", "") or format_of(self._path):
            raise UsageError("--related writes several tables: give -o FOLDER or -o FILE.sqlite")
        is_database = names_database(self._path)
        if is_database and without_compression(self._path) != self._path:
            raise UsageError(f"{self._path} is a database, which cannot be compressed")
        self.format: str = "sqlite" if is_database else arguments.format or "csv"
        if is_database and arguments.format:
            raise UsageError(f"{self._path} is a database, which takes no --format")
        if not is_database and os.path.exists(self._path) and not os.path.isdir(self._path):
            raise UsageError(f"--related writes into a folder, but {self._path} is a file")
        if not os.path.isdir(os.path.dirname(os.path.abspath(self._path))):
            raise OutputError(f"cannot write {self._path}: No such file or directory")
        if is_database:
            self._refuse_to_overwrite(self._path)

    def write(self, columns: Sequence[Column], batches: Batches, session: Session) -> int:
        """Returns the number of records."""
        top, outputs, paths = RelatedTable(columns), session.outputs, list[str]()
        with ExitStack() as stack:
            if self.format != "sqlite":
                stack.enter_context(_folder(self._path))
            drafts = stack.enter_context(Drafts())

            def open_draft(path: str) -> None:
                self._refuse_to_overwrite(path)
                drafts.open(path)
                paths.append(path)

            opened = self._database if self.format == "sqlite" else self._files
            with opened(top, drafts, open_draft, session) as writes:
                if self.format != "sqlite":
                    self._refuse_stale_tables(paths)
                for batch in batches:
                    for table, values in top.split(batch.columns()):
                        writes[table](values)
            if outputs.has_failed:
                outputs.notes.append(f"nothing was written to {self._path}; see --skip-broken")
                return 0
            outputs.hold_signals()
            drafts.finish_together(paths)
        return top.rows

    def _refuse_stale_tables(self, paths: Sequence[str]) -> None:
        """A table of an earlier run would join to the wrong records, and nothing would show it."""
        pattern = f"*{os.path.splitext(paths[0])[1]}"
        others = set(glob(pattern, root_dir=self._path)) - set(map(os.path.basename, paths))
        stale = sorted(name for name in others if self._has_keys(os.path.join(self._path, name)))
        if stale:
            more = f" and {len(stale) - 1:,} more" * (len(stale) > 1)
            raise OutputError(
                f"{self._path} holds {stale[0]}{more} from an earlier run, whose keys do not fit"
                " the new tables; remove that run's tables, or name another folder"
            )

    def _has_keys(self, path: str) -> bool:
        """Whether a file has the key of a parent."""
        if not os.path.isfile(path):
            return False
        with explained(path), open(path, "rb") as file:
            if self.format != "parquet":
                return b"_parent_id" in file.readline(_HEADER_BYTES)
            from pyarrow.parquet import read_schema

            with suppress(ValueError):  # Another program's file may be no Parquet.
                return "_parent_id" in read_schema(file).names
            return False

    @contextmanager
    def _database(
        self, top: RelatedTable, drafts: Drafts, open_draft: Callable[[str], None], _: Session
    ) -> Iterator[Writes]:
        from spex.output.sqlite import Database

        for journal in f"{self._path}-wal", f"{self._path}-journal":
            if os.path.exists(journal) and os.path.getsize(journal):  # It would spoil a new file.
                raise OutputError(f"cannot replace {self._path}: it is in use, as {journal} shows")
        open_draft(self._path)
        with closing(Database(drafts.draft_of(self._path), self._path)) as database:
            for table in top.family():
                parent = table.parent.name if table.parent else None
                database.create(table.name, table.names, table.types, parent)
            yield {table: partial(database.insert, table.name) for table in top.family()}
            database.commit()

    @contextmanager
    def _files(
        self, top: RelatedTable, drafts: Drafts, open_draft: Callable[[str], None], session: Session
    ) -> Iterator[Writes]:
        extension, writers = "txt" if self.format == "table" else self.format, {}
        for table in top.family():
            open_draft(path := os.path.join(self._path, f"{table.name}.{extension}"))
            write, raw = partial(drafts.write, path), self._arguments.raw_cells
            writers[table] = open_writer(
                self.format, table.names, table.types, write, raw_cells=raw
            )
        peers = [each for each in writers.values() if isinstance(each, ParquetWriter)]
        for each in peers:
            each.peers = peers
        yield {table: writing(each, table.types, self.format) for table, each in writers.items()}
        for writer in writers.values():
            writer.close()
            session.outputs.guarded_elsewhere += writer.guarded

    def _refuse_to_overwrite(self, path: str) -> None:
        arguments = self._arguments
        refuse_to_overwrite(path, arguments, arguments.files or ["-"])
        if arguments.rejects and place_of(arguments.rejects) == place_of(path):
            raise UsageError(f"--rejects {path} is where the results go; name another file")


@contextmanager
def _folder(path: str) -> Iterator[None]:
    """A new one goes again if it stays empty."""
    if is_new := not os.path.isdir(path):
        try:
            os.mkdir(path)
        except OSError as error:
            raise OutputError(f"cannot write {path}: {error.strerror}") from None
    try:
        yield
    finally:
        if is_new:
            with suppress(OSError):
                os.rmdir(path)
