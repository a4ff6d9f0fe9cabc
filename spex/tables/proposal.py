"""From an outline to the table that its reader most likely wants."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence

from spex.output.column_types import LIST, STRING
from spex.tables.columns import Column
from spex.tables.fields import column_names
from spex.tables.outline import Branch
from spex.tables.plan import Table

_MOST_COLUMNS = 12


def likeliest_table(root: Branch) -> Table | None:
    """Its record is the outermost repeating element that holds the most nodes."""
    if not root.children:
        return None
    record = _heaviest_repeating(root) or max(root.children.values(), key=_weight)
    # A few large groups, such as the statements of a bank, only hold the records.
    while (inner := _heaviest_repeating(record)) and (
        inner.count > record.count**2 and _weight(inner) > 0.7 * _weight(record) and inner.children
    ):
        record = inner
    return Table(record.path, _columns(record))


def _weight(branch: Branch) -> int:
    return branch.count + branch.unlisted + sum(map(_weight, branch.children.values()))


def _heaviest_repeating(above: Branch) -> Branch | None:
    found = (
        child
        if child.repeats or (not above.path and child.count > 1)
        else _heaviest_repeating(child)
        for child in above.children.values()
    )
    return max(filter(None, found), key=_weight, default=None)


def _leaves(above: Branch, share: float, is_list: bool) -> Iterator[tuple[Branch, float, bool]]:
    """Each with about the share of records that have it, and whether one can have several."""
    for branch in above.children.values():
        its_share, repeats = share * branch.parents / above.count, is_list or branch.repeats
        if branch.sample:
            yield branch, its_share, repeats
        if branch.is_recursive == above.is_recursive:
            yield from _leaves(branch, its_share, repeats)


def _columns(record: Branch) -> tuple[Column, ...]:
    """The commonest and nearest leaves, in the order in which they were met."""
    leaves = [
        (leaf.path[len(record.path) + 1 :], share, is_list)
        for leaf, share, is_list in _leaves(record, 1.0, False)
    ]
    best = sorted(leaves, key=lambda leaf: -leaf[1] / (2 + leaf[0].count("/") + leaf[2]))
    chosen = {path: is_list for path, _, is_list in sorted(best[:_MOST_COLUMNS], key=leaves.index)}
    if record.sample or not chosen:
        chosen["."] = False
    return tuple(
        Column(name, path, LIST if chosen[path] else STRING)
        for path, name in zip(chosen, column_names(list(chosen)), strict=True)
    )


def rows_command(table: Table, words: Sequence[str]) -> str:
    """For a POSIX shell. `words` are the files, and the options that reading them needs."""
    line = ["spex", "rows", table.record, *words]
    for column in table.columns:
        line += "-f", f"{column.heading}={column.xpath}"
    return shlex.join(line)
