"""From an outline to the table that its reader most likely wants."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spex import system
from spex.output.column_types import LIST, STRING, ColumnType
from spex.tables.columns import Column
from spex.tables.fields import column_names
from spex.tables.outline import Branch
from spex.tables.plan import Table

_MOST_COLUMNS = 12


def likeliest_table(root: Branch) -> Table | None:
    """A table whose record is the outermost repeating element that holds the most nodes."""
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


class _Leaf(NamedTuple):
    path: str
    share: float  # about that of the records that have it
    groups: tuple[str, ...]  # the paths that repeat, on the way down to it and with it


def _leaves(above: Branch, share: float, groups: tuple[str, ...]) -> Iterator[_Leaf]:
    for branch in above.children.values():
        its_groups = (*groups, branch.path) if branch.repeats else groups
        leaf = _Leaf(branch.path, share * branch.parents / above.count, its_groups)
        if branch.sample:
            yield leaf
        if branch.is_recursive == above.is_recursive:
            yield from _leaves(branch, leaf.share, its_groups)


def _columns(record: Branch) -> tuple[Column, ...]:
    """The commonest and nearest leaves, in the order in which they were met."""

    def rank(leaf: _Leaf) -> float:
        return -leaf.share / (1 + leaf.path.count("/", len(record.path)) + bool(leaf.groups))

    leaves = list(_leaves(record, 1.0, ()))
    chosen = sorted(sorted(leaves, key=rank)[:_MOST_COLUMNS], key=leaves.index)
    if record.sample or not chosen:
        chosen.append(_Leaf(record.path, 1.0, ()))
    return _grouped(record.path, chosen, 0)


def _grouped(above: str, leaves: list[_Leaf], level: int) -> tuple[Column, ...]:
    """Leaves under one repeating element belong together, as the fields of its rows."""
    groups: dict[str, list[_Leaf]] = {}
    for leaf in leaves:
        groups.setdefault((*leaf.groups[level:], leaf.path)[0], []).append(leaf)
    columns = []
    for group, (first, *others) in groups.items():
        xpath = (group if others else first.path)[len(above) + 1 :] or "."
        if others:
            fields = _grouped(group, groups[group], level + 1)
            columns.append(Column("", xpath, ColumnType("rows"), fields))
        else:
            columns.append(Column("", xpath, LIST if first.groups[level:] else STRING))
    names = column_names([column.xpath for column in columns])
    return tuple(column._replace(name=name) for column, name in zip(columns, names, strict=True))


def declarations(columns: Sequence[Column], prefix: str = "") -> Iterator[tuple[str, str]]:
    """The heading and the XPath of each column and of each field."""
    for column in columns:
        yield prefix + column.heading, column.xpath
        yield from declarations(column.fields, f"{prefix}{column.name}.")


def rows_command(table: Table, words: Sequence[str]) -> str:
    """A line for this system's shell. `words` are the files, and the options that reading needs."""
    line = ["spex", "rows", table.record, *words]
    for heading, xpath in declarations(table.columns):
        line += "-f", f"{heading}={xpath}"
    return " ".join(map(_windows_word if system.HAS_WINDOWS_SHELL else _shell_word, line))


def _windows_word(word: str) -> str:
    """A word for cmd.exe and PowerShell, which agree only on double quotes."""
    if re.fullmatch(r"[\w/\\][\w/\\:=@-]*|--?\w[\w-]*", word):
        return word
    return '"' + re.sub(r'(\\*)("|\Z)', r"\1\1\2\2", word) + '"'


def _shell_word(word: str) -> str:
    r"""A word for a POSIX shell, with nothing that a terminal would obey.

    >>> print(_shell_word("it's\x1b.xml"))
    $'it\x27s\x1b.xml'
    """
    if word.isprintable():
        return shlex.quote(word)
    spelt = (
        c
        if c.isprintable() and c not in "'\\"
        else "".join(f"\\x{b:02x}" for b in c.encode(errors="surrogateescape"))
        for c in word
    )
    return f"$'{''.join(spelt)}'"
