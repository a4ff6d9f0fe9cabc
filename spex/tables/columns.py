"""The columns of a table, as users declare them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from spex.driver.settings import suggestion
from spex.errors import LimitError, QueryError
from spex.output.column_types import KINDS, NESTING, STRING, ColumnType
from spex.output.times import CERTAIN
from spex.tuples import NamedTuple

FIELDS = ColumnType("fields")  # of the one column of a survey, which finds the automatic ones
# Two types that users cannot declare. `each` is a list of its one field's value at each node, and
# `own-text` the stripped text outside an element's children, or null if there is none.
EACH, OWN_TEXT = ColumnType("each"), ColumnType("own-text")
MOST_LEVELS = 100

# What is in the parentheses may hold colons, and equals signs too.
TYPE_WITH_ARGUMENT = rf"(?:{'|'.join(KINDS)})\(.*?\)"


class Column(NamedTuple):
    name: str
    xpath: str
    type: ColumnType = STRING
    fields: tuple[Column, ...] = ()  # of rows, struct, map and each; they start at each node
    as_in_xpath: bool = False  # It takes the first of several nodes, and position() is 1.
    can_be_list: bool = True  # whether a message may advise one
    in_sql: bool = False  # whether a message spells a type as a script does
    is_numbered: bool = False  # position() and last() count the records despite `as_in_xpath`.

    @property
    def heading(self) -> str:
        return self.name if self.type == STRING else f"{self.name}:{self.type}"

    @classmethod
    def declared(cls, heading: str, xpath: str) -> Column:
        """The column of a heading, which is `NAME` or `NAME:TYPE`."""
        found = re.fullmatch(f"(?s)(.*?):({TYPE_WITH_ARGUMENT}|[^:]*)", heading)
        if not found:
            return cls(heading, xpath)
        name, spelling = found.groups()
        try:
            return cls(name, xpath, ColumnType.parse(spelling))
        except ValueError as error:
            hint, kind = "", spelling.partition("(")[0]
            if kind not in KINDS:
                hint = suggestion(kind, KINDS) or f"; the types are {', '.join(KINDS)}"
                hint += f" (for a name with a colon, write {heading}:string)"
            raise QueryError(f"column {heading}: {error}{hint}") from None

    def with_format(self, format: str, way: Sequence[int] = ()) -> Column:
        return self._replace(type=self.type.with_format(format, way))

    def along(self, way: Sequence[int]) -> tuple[Column, str]:
        """The field that these numbers lead to, down through structs, and its dotted name."""
        column, name, rest = self, self.name, list(way)
        while column.type.kind == "each" or rest:
            column = column.fields[0 if column.type.kind == "each" else rest.pop(0)]
            name += f".{column.name}" * bool(column.name)
        return column, name

    def with_all_fields(self) -> Iterator[Column]:
        yield self
        for field in self.fields:
            yield from field.with_all_fields()


def nesting_prefix(name: str, columns: Iterable[Column]) -> str:
    """The longest start of a name that is the name of a column with fields, and a dot."""
    prefixes = (f"{each.name}." for each in columns if each.type.kind in NESTING)
    return max(filter(name.startswith, prefixes), key=len, default="")


def nested(columns: Sequence[Column]) -> tuple[Column, ...]:
    """Makes each column whose name has a `nesting_prefix` a field."""
    within: dict[str, list[Column]] = {}
    for column in columns:
        within.setdefault(nesting_prefix(column.name, columns), []).append(column)

    def fields(prefix: str, level: int) -> tuple[Column, ...]:
        _check_level(level, prefix)
        return tuple(
            each._replace(
                name=each.name.removeprefix(prefix),
                fields=fields(f"{each.name}.", level + 1) if each.type.kind in NESTING else (),
            )
            for each in within.get(prefix, ())
        )

    return fields("", 0)


def completed(columns: Iterable[Column], prefix: str = "", level: int = 0) -> tuple[Column, ...]:
    """Checks the columns, and gives each type those of its fields."""
    _check_level(level, prefix)
    done: dict[str, Column] = {}
    for column in columns:
        name = column.name
        if not name or "\0" in name or name != name.encode(errors="replace").decode():
            raise QueryError(f"the column for {column.xpath} needs a name in UTF-8, not {name!r}")
        if name in done:
            raise QueryError(f"two columns are named {prefix}{name}")
        done[name] = _completed(column, prefix + name, level)
    return tuple(done.values())


def _completed(column: Column, name: str, level: int) -> Column:
    kind = column.type.kind
    if kind == "each":
        _check_level(level, name)
        (item,) = (_completed(field, name, level + 1) for field in column.fields)
        return column._replace(type=ColumnType(kind, (item.type,)), fields=(item,))
    if kind not in NESTING:
        return column
    fields = completed(column.fields, f"{name}.", level + 1)
    if kind == "map":
        fields = tuple(sorted(fields, key=lambda field: field.name))
        if [field.name for field in fields] != ["key", "value"]:
            raise QueryError(f"column {name}: a map has the fields {name}.key and {name}.value")
        if fields[0].type != STRING:
            raise QueryError(f"column {name}.key: the keys of a map are strings")
    if not fields:
        raise QueryError(f"column {name}: {kind} needs fields, as in {name}.id=@id")
    types, names = tuple(each.type for each in fields), tuple(each.name for each in fields)
    struct = ColumnType("struct", types, names=names)
    type = struct if kind == "struct" else ColumnType(kind, (struct,))
    return column._replace(type=type, fields=fields)


def _check_level(level: int, name: str) -> None:
    if level > MOST_LEVELS:
        outermost = name.partition(".")[0]
        raise LimitError(f"column {outermost}: fields cannot nest more than {MOST_LEVELS} deep")


def for_lone_task(columns: tuple[Column, ...]) -> tuple[Column, ...]:
    """The columns for a reader that misses their first numbers, and must not decide by its own."""
    return tuple(each._replace(type=each.type.decided(CERTAIN)) for each in columns)
