"""The events of documents that are read on this machine."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import closing
from typing import TYPE_CHECKING, Any

from spex.driver.events import Events, Opened
from spex.driver.part import Part
from spex.source.document import Document
from spex.source.opener import Opener
from spex.system import usable_cores

if TYPE_CHECKING:
    from spex.driver.job import Job
    from spex.source.cut import Cut
    from spex.source.listing import Input

SMALLEST_SPLIT_BYTES = 32 << 20
SMALLEST_PIPELINED_BYTES = 1 << 20


def read_here(job: Job[Any], inputs: Iterable[Input]) -> Events:
    """Reads the inputs one after the other, in this thread."""
    opener = Opener(job.settings.choice, job.settings.threads)
    with closing(opener.contents(inputs)) as contents:
        for each in contents:
            if isinstance(each, Document):
                yield from read_document(job, each)
            else:
                yield each


def whole_part(
    job: Job[Any], name: str | None, folder: str | None = None, charset: str | None = None
) -> Part:
    """The part for a document that is not cut."""
    if job.settings.skip_broken:
        from spex.driver.broken.part import SievedPart

        return SievedPart(job, name, folder, charset)
    if job.settings.reading.xinclude:
        from spex.driver.including import IncludingPart

        return IncludingPart(job, name, folder, charset)
    return Part(job, name, folder, charset)


def read_from_cut(job: Job[Any], rest: Document, cut: Cut, expanded: int) -> Events:
    """`rest` has the bytes after the cut. `expanded` is as for `Part.enter`."""
    yield Opened(rest.name)
    part = Part(job, rest.name, rest.folder, rest.charset)
    part.enter(cut, expanded)
    yield from part.whole(part.feed(rest.take_chunks()), part.close())


def read_document(job: Job[Any], document: Document) -> Events:
    """Reads one document, on several cores where that can pay."""
    chunks, file = document.take_chunks(), document.plain_file
    yield Opened(document.name)
    size = document.file_size if file else None
    is_small = size is not None and size < min(SMALLEST_PIPELINED_BYTES, SMALLEST_SPLIT_BYTES)
    threads = 1 if is_small else job.settings.threads or usable_cores()
    if threads > 1 and size and size >= SMALLEST_SPLIT_BYTES and not job.obstacle_to_splitting:
        from spex.driver.splitting import Splitting

        yield from Splitting(job.of_parts, document, threads).events()
        return
    part = whole_part(job, document.name, document.folder, document.charset)
    may_read_ahead = threads > 1 and document.is_threadable
    steps = part.feed(chunks, document.fraction_read, may_read_ahead=may_read_ahead)
    yield from part.whole(steps, part.close())
