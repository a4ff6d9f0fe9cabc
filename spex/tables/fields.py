"""Columns that nobody named, from the fields that a survey has found."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from spex.output import traits
from spex.output.column_types import STRING, ColumnType
from spex.output.places import with_places
from spex.tables.columns import EACH, OWN_TEXT, Column, completed

if TYPE_CHECKING:
    from spex.driver.job import Job
    from spex.engine import Fields
    from spex.tables.plan import TablePlan

KEYS = ("_id", "_parent_id", "_position")  # of related tables
_PLAIN_NAME = r"([^\W\d][\w.-]*:)?[^\W\d][\w.-]*"


class Layout(NamedTuple):
    """How fields become columns."""

    # "flat": a column for each field. "nested": one for each child of the record.
    # "related": flat, but what repeats is a column of rows.
    form: str = "flat"
    infers_types: bool = False


def column_names(paths: Sequence[str], reserved: Sequence[str] = ()) -> list[str]:
    """Names that SQL takes without quotes, and that differ in more than case.

    >>> column_names(["@id", "dc:title", "author/name", "id", "."])
    ['id', 'dc_title', 'author_name', 'id_2', 'text']
    """
    plain = [
        "text" if path == "." else re.sub("[-/:.]", "_", path.replace("@", "")) for path in paths
    ]
    taken, names = {name.lower() for name in (*plain, *reserved)}, []
    uses = Counter({name.lower() for name in reserved})
    for name in plain:
        key = name.lower()
        uses[key] += 1
        while uses[key] > 1 and f"{key}_{uses[key]}" in taken:
            uses[key] += 1
        names.append(name if uses[key] == 1 else f"{name}_{uses[key]}")
    return names


def automatic_columns(
    fields: Fields, layout: Layout, job: Job[Any], given: Mapping[str, str] | None = None
) -> tuple[Column, ...]:
    """The columns for the table of this job. Without a record there are none.

    Args:
        given: The `flat_names` that earlier rows had.
    """
    if not fields:
        return ()
    chooser = _Chooser(fields, layout.infers_types, cast("TablePlan", job.plan).keywords)
    places = _place_names(job)
    if layout.form == "nested":
        return completed(_renamed_from(places, chooser.nested("")))
    if layout.form == "related":
        return completed(chooser.related("", chooser.leaves, [*places, *KEYS]))
    return completed(chooser.flat(flat_names(fields, job, given or {})))


def flat_names(fields: Fields, job: Job[Any], given: Mapping[str, str]) -> dict[str, str]:
    """The name of each leaf's column. A leaf keeps the name that it was given."""
    new = [leaf for leaf in _leaves(fields) if leaf not in given]
    reserved = [*_place_names(job), *given.values()]
    names = column_names([_relative("", leaf) for leaf in new], reserved)
    return {**given, **dict(zip(new, names, strict=True))}


def places_in(fields: Fields) -> dict[str, tuple[bool, object]]:
    """All that decides columns of text: whether each path repeats, and what else counts."""
    counted = traits.HAS_TEXT | traits.HAS_CHILDREN
    return {
        path: (bool(own & traits.REPEATS), (own & counted, count == fields[_parent(path)][0]))
        for path, (count, own) in fields.items()
    }


def _place_names(job: Job[Any]) -> list[str]:
    return [each.name for each in with_places((), job.delivery_for(None))]


def _renamed_from(reserved: Sequence[str], columns: tuple[Column, ...]) -> tuple[Column, ...]:
    taken = [*reserved, *(column.name for column in columns if column.name not in reserved)]
    return tuple(
        each._replace(name=column_names([each.name], taken)[0]) if each.name in reserved else each
        for each in columns
    )


def _leaves(fields: Fields) -> list[str]:
    return [path[:-2] for path in fields if path.endswith("/.")]


def _parent(path: str) -> str:
    return path.rpartition("/")[0]


def _relative(above: str, path: str) -> str:
    return path[len(above) + 1 :] or "."


def _list_of(name: str, xpath: str, type: ColumnType) -> Column:
    return Column(name, xpath, ColumnType("list", (type,)))


class _Chooser:
    def __init__(self, fields: Fields, infers_types: bool, keywords: dict[str, Any]) -> None:
        self._fields, self._infers_types = fields, infers_types
        self._is_strict, self._bound = keywords["strict"], keywords["namespaces"]
        self.leaves = _leaves(fields) or [""]
        self._children: dict[str, list[str]] = {}
        for path in sorted(fields, key=lambda path: "/@" not in path):
            if path and not path.endswith("/."):
                self._children.setdefault(_parent(path), []).append(path)

    def flat(self, names: Mapping[str, str]) -> tuple[Column, ...]:
        leaves = (names or {"": "text"}).items()
        return tuple(self._in_step(name, "", leaf) for leaf, name in leaves)

    def nested(self, above: str) -> tuple[Column, ...]:
        columns = []
        for path in self._children.get(above, ()):
            name, xpath = _relative(above, path), self._xpath(above, path)
            repeats = self._has(path, traits.REPEATS)
            if path in self._children:
                kind = "rows" if repeats else "struct"
                columns.append(Column(name, xpath, ColumnType(kind), self.nested(path)))
            else:
                columns.append((_list_of if repeats else Column)(name, xpath, self._type(path)))
        if self._has(above, traits.HAS_TEXT) or not columns:
            is_mixed = self._has(above, traits.HAS_CHILDREN)
            columns.append(Column("#text", ".", OWN_TEXT if is_mixed else self._type(above)))
        return tuple(columns)

    def related(
        self, above: str, leaves: list[str], reserved: Sequence[str] = KEYS
    ) -> tuple[Column, ...]:
        groups: dict[str, list[str]] = {}
        for leaf in leaves:
            groups.setdefault(next(self._repeating(above, leaf), leaf), []).append(leaf)
        names = column_names([_relative(above, path) for path in groups], reserved)
        columns = []
        for name, (path, inner) in zip(names, groups.items(), strict=True):
            if inner == [path]:
                columns.append(self._in_step(name, above, path))
            else:
                fields = self.related(path, inner)
                columns.append(Column(name, self._xpath(above, path), ColumnType("rows"), fields))
        return tuple(columns)

    def _in_step(self, name: str, above: str, leaf: str) -> Column:
        """A leaf's column: a level of lists for each repeating step, with a place for each node."""
        group = next(self._repeating(above, leaf), None)
        if group is None:
            return Column(name, self._xpath(above, leaf), self._type(leaf))
        item = self._in_step("", group, leaf)
        is_single = item.type.kind not in ("list", "each")
        if is_single and self._fields[leaf][0] == self._fields[group][0]:
            return _list_of(name, self._xpath(above, leaf), item.type)  # Each place is filled.
        return Column(name, self._xpath(above, group), EACH, (item,))

    def _repeating(self, above: str, leaf: str) -> Iterator[str]:
        """The paths on the way down, the outermost first."""
        for step in leaf[len(above) :].split("/")[1:]:
            if self._has(above := f"{above}/{step}", traits.REPEATS):
                yield above

    def _has(self, path: str, trait: int) -> bool:
        return bool(self._fields[path][1] & trait)

    def _type(self, path: str) -> ColumnType:
        return traits.inferred_type(self._fields[path][1]) if self._infers_types else STRING

    def _xpath(self, above: str, path: str) -> str:
        return "/".join(map(self._step, path[len(above) :].split("/")[1:])) or "."

    def _step(self, step: str) -> str:
        """A step that matches the name as it is written, whatever the query's prefixes mean."""
        name = step.removeprefix("@")
        prefix, is_attribute = name.rpartition(":")[0], name != step
        is_by_uri = (self._is_strict or prefix in self._bound) and (prefix or not is_attribute)
        if is_by_uri or not re.fullmatch(_PLAIN_NAME, name):
            return f"{'@' * is_attribute}*[name() = '{name}']"
        return step
