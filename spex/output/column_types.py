"""The type of a column, and how users spell it."""

from __future__ import annotations

import re
from collections.abc import Sequence

from spex.output.times import DIGITS, UNITS
from spex.tuples import NamedTuple

NESTING = ("rows", "struct", "map")  # the kinds that have fields
KINDS = ("string", "int", "float", "decimal", "bool", "date", "timestamp", "xml", "list", *NESTING)
MOST_DIGITS = 38  # what Arrow's decimal128 holds


class ColumnType(NamedTuple):
    """
    >>> str(ColumnType.parse("list(decimal(9, 2))")), ColumnType.parse("date(%d.%m.%y)").format
    ('list(decimal(9,2))', '%d.%m.%y')
    """

    kind: str
    # A struct has one for each field. The kinds that repeat have one, the type of their items; for
    # rows and a map, that is a struct.
    children: tuple[ColumnType, ...] = ()
    format: str = ""  # of a date or a timestamp: strptime's codes, or a word of `times`
    precision: int = 0
    scale: int = 0
    names: tuple[str, ...] = ()  # of a struct's fields

    def __str__(self) -> str:
        if self.kind == "decimal":
            return f"decimal({self.precision},{self.scale})"
        if self.kind == "list" and self != LIST:
            return f"list({self.leaf})"
        return f"{self.kind}({self.format})" if self.format else self.kind

    @classmethod
    def parse(cls, spelling: str) -> ColumnType:
        """The type that a user has spelt. A ValueError has a sentence for the user."""
        kind, opening, rest = spelling.partition("(")
        argument = rest.removesuffix(")")
        if kind not in KINDS or (opening and argument == rest):
            raise ValueError(f"{spelling!r} is no type")
        if kind == "decimal":
            return _decimal(argument)
        if not opening:
            return LIST if kind == "list" else cls(kind)
        if kind == "list":
            if argument.startswith("list"):
                raise ValueError("the items of a list cannot be lists")
            if argument in NESTING:
                raise ValueError("a list whose items have fields has the type rows")
            return cls(kind, (cls.parse(argument),))
        if kind not in ("date", "timestamp"):
            raise ValueError(f"{kind} takes nothing in parentheses")
        if argument not in UNITS:
            from spex.output.time_codes import check_codes

            check_codes(argument)
        return cls(kind, format=argument)

    @property
    def is_list(self) -> bool:
        """Whether it has an item for each node, as a map has too."""
        return self.kind in ("list", "rows", "each", "map")

    @property
    def leaf(self) -> ColumnType:
        """The type of a list's items, or else itself."""
        return self.children[0] if self.kind == "list" else self

    @property
    def can_fail(self) -> bool:
        """Whether some text in it is converted."""
        is_typed = self.kind in ("int", "float", "decimal", "bool", "date", "timestamp")
        return is_typed or any(child.can_fail for child in self.children)

    @property
    def is_undecided(self) -> bool:
        """Whether a first plain number is yet to say how such numbers are read."""
        return self == TIMESTAMP or any(child.is_undecided for child in self.children)

    @property
    def time_format(self) -> str:
        """The format as both engines take it."""
        if "%" not in self.format:
            return self.format or (DIGITS if self.kind == "date" else "")
        from spex.output.time_codes import basic_codes

        return basic_codes(self.format)

    def along(self, way: Sequence[int]) -> ColumnType:
        """The innermost type, by way of the fields with these numbers."""
        if self.kind == "struct":
            return self.children[way[0]].along(way[1:])
        return self.children[0].along(way) if self.children else self

    def with_format(self, format: str, way: Sequence[int] = ()) -> ColumnType:
        if not self.children:
            return self._replace(format=format)
        index, rest = (way[0], way[1:]) if self.kind == "struct" else (0, way)
        children = list(self.children)
        children[index] = children[index].with_format(format, rest)
        return self._replace(children=tuple(children))

    def decided(self, format: str) -> ColumnType:
        """This type, with that format wherever it `is_undecided`."""
        if self == TIMESTAMP:
            return self._replace(format=format)
        return self._replace(children=tuple(child.decided(format) for child in self.children))


def _decimal(argument: str) -> ColumnType:
    if found := re.fullmatch(r" *([0-9]{1,2}) *(?:, *([0-9]{1,2}) *)?", argument):
        precision, scale = int(found[1]), int(found[2] or 0)
        if max(scale, 1) <= precision <= MOST_DIGITS:
            return ColumnType("decimal", precision=precision, scale=scale)
    raise ValueError(
        f"write decimal(P,S), as in decimal(18,2): P digits in all, at most {MOST_DIGITS},"
        " of which S follow the point"
    )


STRING, INT, FLOAT, BOOL, TIMESTAMP, XML = map(
    ColumnType, ("string", "int", "float", "bool", "timestamp", "xml")
)
LIST = ColumnType("list", (STRING,))
