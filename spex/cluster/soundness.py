"""Whether a query can start afresh at a cut, judged without reading what lies before it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache

from spex.cluster.files import InputFile
from spex.cluster.job import Job, Split, rests_at
from spex.cluster.summaries import Cut
from spex.errors import SpexError
from spex.plan.network import Network, Transducer
from spex.source.boundaries import PlainFile
from spex_rewriter import deep_recursion

_NAME = re.compile(rb"<([^\s/>]+)")


def obstacle_at(
    job: Job, input_file: InputFile, file: PlainFile, cut: Cut, *, must_be_certain: bool
) -> str | None:
    """Most state is attached to an element at its start tag, so a run of the preamble shows it.

    Steps along siblings attach theirs to the parent later. Unless the answer `must_be_certain`,
    it is left to the split before the cut to find out whether they did.
    """
    if job.settings.reading.strict and not cut.ancestors:
        return "strict reading allows only one top-level element"
    try:
        part = job.enter(Split(input_file, cut), file)
    except SpexError:
        return "its start cannot be read"  # The split that holds the fault will report it.
    tags = cut.preamble(file)[len(cut.prolog) :]
    names = [found[1] if (found := _NAME.match(tag)) else b"" for tag in tags]
    if not rests_at(part, cut):
        where = f"<{names[-1].decode(errors='replace')}>" if names else "the document"
        return f"the query reads the content of {where}, or of an element around it, as a whole"
    if must_be_certain and (step := _step_along_siblings(job.plan_of_parts.network, names)):
        return f"{step.label} looks from one record to another"
    return None


def _step_along_siblings(network: Network, ancestors: Sequence[bytes]) -> Transducer | None:
    """One that may meet a child of the document or of one of these elements."""
    # None stands for any name: beyond ASCII, the bytes depend on the encoding.
    names = tuple(
        name.decode().rpartition(":")[2] if name.isascii() else None for name in ancestors
    )

    @cache
    def may_match(index: int, path: tuple[str | None, ...]) -> bool:
        kind, operands, tests = network.patterns[index]
        if kind == "root":
            return not path
        if kind == "child":
            return bool(path) and may_match(operands[0], path[:-1])
        if kind == "within":
            return any(may_match(operands[0], path[:size]) for size in range(len(path) + 1))
        if tests and path and path[-1] and all(t.local not in (None, path[-1]) for t in tests):
            return False
        return any(may_match(operand, path) for operand in operands)

    children = [(*names[:size], None) for size in range(len(names) + 1)]
    with deep_recursion():
        for each in network.transducers:
            if each.name.endswith("-sibling") or (each.kind, each.name) == ("choose", "child"):
                patterns = (each.watch, each.guard, each.context)
                if any(may_match(pattern, child) for pattern in patterns for child in children):
                    return each
    return None
