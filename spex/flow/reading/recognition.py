"""Whether the documents of a source are still those that an earlier run has read."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from typing import Any

from spex.errors import SourceError
from spex.flow.reading.trail import Entry, keyed, stamp_of
from spex.source.checksum import crc32
from spex.source.document import Document

RECORDS = "the list"  # the key of a source that is a list of records

Fate = Enum("Fate", ["SAME", "GROWN", "REPLACED"])


def fates_of_documents(
    documents: Iterable[Document], earlier: Sequence[Mapping[str, Entry]], home: str | None
) -> dict[str, list[Fate | None]]:
    """The fate of each readable document, by each account. None where an account lacks it."""
    return {
        key: _fates(document, [each.get(key) for each in earlier])
        for key, document in keyed(documents, home)
        if not document.failure
    }


def fates_of_records(
    records: Sequence[Any], earlier: Sequence[Mapping[str, Entry]]
) -> dict[str, list[Fate | None]]:
    def fate(entry: Entry) -> Fate:
        length = entry["length"]
        if length > len(records) or checksum_of(records[:length], 0) != entry["checksum"]:
            return Fate.REPLACED
        return Fate.SAME if length == len(records) else Fate.GROWN

    return {RECORDS: [fate(each[RECORDS]) if RECORDS in each else None for each in earlier]}


def checksum_of(records: Sequence[Any], checksum: int) -> int:
    for record in records:
        checksum = crc32(ascii(record).encode(), checksum)
    return checksum


def _fates(document: Document, entries: Sequence[Entry | None]) -> list[Fate | None]:
    """Only a file that has been touched is read, and only as far as it was."""
    stamp = stamp_of(document)
    doubtful = [each for each in entries if each and not (stamp and each["stamp"] == stamp)]
    checksums, size = _checksums(document, {each["length"] for each in doubtful})

    def fate(entry: Entry) -> Fate:
        if entry not in doubtful:
            return Fate.SAME
        if checksums.get(entry["length"]) != entry["checksum"]:
            return Fate.REPLACED
        return Fate.GROWN if size > entry["length"] else Fate.SAME

    return [fate(each) if each else None for each in entries]


def _checksums(document: Document, lengths: set[int]) -> tuple[dict[int, int], int]:
    """The checksum of the document's first bytes at each length, and how many were read."""
    found, size, checksum = {0: 0}, 0, 0
    try:
        for chunk in document.take_chunks() if lengths else ():
            for length in lengths:
                if size < length <= size + len(chunk):
                    found[length] = crc32(chunk[: length - size], checksum)
            size, checksum = size + len(chunk), crc32(chunk, checksum)
            if size > max(lengths):
                break
    except SourceError:
        pass  # The run reports it, if it comes that far.
    return found, size
