"""The marks of an XML document are cuts of the driver, as plain data."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import Any

from spex.driver.cutting import read_with_cuts
from spex.driver.events import Events
from spex.flow.reading.trail import Entry, Visit
from spex.source.cut import Cut, Excerpt, InputPlace
from spex.source.document import Document
from spex.tables.reading import TableReader


def read_marking(
    visits: Iterable[tuple[Document, Visit]], earlier: Iterable[Entry], reader: TableReader
) -> Events:
    """Reads each document from its mark, if it has one, and leaves new marks."""
    for entry in earlier:
        decide_formats(reader, entry.get("notes", {}).get("formats", ()))

    def mark(visit: Visit, cut: Cut, expanded: int) -> None:
        visit.notes["formats"] = formats_of(reader)
        visit.mark(_as_plain(cut, expanded))

    job = reader.driver.job
    job = job.with_settings(reading=job.settings.reading._replace(known_dtds={}))
    for document, visit in visits:
        start = _from_plain(visit.start) if visit.start else None
        yield from read_with_cuts(job, document, start, partial(mark, visit))
        visit.notes["formats"] = formats_of(reader)


def formats_of(reader: TableReader) -> list[list[str]]:
    """The first plain number of a column decides its format for all documents."""
    return [[column.type.format for column in table] for table in reader.columns]


def decide_formats(reader: TableReader, formats: Iterable[list[str]]) -> None:
    for table, decided in enumerate(formats):
        pairs = zip(reader.columns[table], decided, strict=True)
        reader.columns[table] = tuple(
            column.with_format(format) if format and not column.type.format else column
            for column, format in pairs
        )


def _as_plain(cut: Cut, expanded: int) -> dict[str, Any]:
    return {
        "position": cut.position,
        "place": list(cut.place),
        "prolog": list(map(list, cut.prolog)),
        "ancestors": list(map(list, cut.ancestors)),
        "expanded": expanded,
    }


def _from_plain(plain: dict[str, Any]) -> tuple[Cut, int]:
    prolog, ancestors = (
        tuple(Excerpt(*each) for each in plain[key]) for key in ("prolog", "ancestors")
    )
    return Cut(plain["position"], InputPlace(*plain["place"]), prolog, ancestors), plain["expanded"]
