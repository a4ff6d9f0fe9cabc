"""Whether a query can start afresh at a cut, judged without reading what lies before it."""

from __future__ import annotations

import re
from typing import Any

from spex.driver.job import Job
from spex.driver.part import Part, is_at_rest
from spex.errors import SpexError
from spex.plan.splitting import step_along_siblings
from spex.source.cut import Cut
from spex.source.files import InputFile

_NAME = re.compile(rb"<([^\s/>]+)")


def obstacle_at(job: Job[Any], file: InputFile, cut: Cut, *, must_be_certain: bool) -> str | None:
    """Most state is attached to an element at its start tag, so a run of the preamble shows it.

    Steps along siblings attach theirs to the parent later. Unless the answer `must_be_certain`,
    it is left to the split before the cut to find out whether they did.
    """
    if job.settings.reading.strict and not cut.ancestors:
        return "strict reading allows only one top-level element"
    part = Part(job, file.name, file.origin.folder)
    try:
        part.enter(cut)
    except SpexError:
        return "its start cannot be read"  # The split that holds the fault will report it.
    names = [found[1] if (found := _NAME.match(tag)) else b"" for _, tag in cut.ancestors]
    if not is_at_rest(part.engine_pass):
        where = f"<{names[-1].decode(errors='replace')}>" if names else "the document"
        return f"the query reads the content of {where}, or of an element around it, as a whole"
    # None stands for any name: beyond ASCII, the bytes depend on the encoding.
    local_names = [name.decode().rpartition(":")[2] if name.isascii() else None for name in names]
    if must_be_certain and (step := step_along_siblings(job.plan.network, local_names)):
        return f"{step} looks from one record to another"
    return None
