"""The type of a column, and how users spell it."""

from __future__ import annotations

import re
from typing import NamedTuple

from spex.output.times import DIGITS, UNITS

KINDS = ("string", "int", "float", "decimal", "bool", "date", "timestamp", "xml", "list")
MOST_DIGITS = 38  # what Arrow's decimal128 holds


class ColumnType(NamedTuple):
    """
    >>> str(ColumnType.parse("list(decimal(9, 2))")), ColumnType.parse("date(%d.%m.%y)").format
    ('list(decimal(9,2))', '%d.%m.%y')
    """

    kind: str
    children: tuple[ColumnType, ...] = ()  # A list has one: the type of its items.
    format: str = ""  # of a date or a timestamp: strptime's codes, or a word of `times`
    precision: int = 0
    scale: int = 0

    def __str__(self) -> str:
        if self.kind == "decimal":
            return f"decimal({self.precision},{self.scale})"
        if self.kind == "list" and self != LIST:
            return f"list({self.leaf})"
        return f"{self.kind}({self.format})" if self.format else self.kind

    @classmethod
    def parse(cls, spelling: str) -> ColumnType:
        """It raises ValueError, with a sentence for the user."""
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
            return cls(kind, (cls.parse(argument),))
        if kind not in ("date", "timestamp"):
            raise ValueError(f"{kind} takes nothing in parentheses")
        if argument not in UNITS:
            from spex.output.time_codes import check_codes

            check_codes(argument)
        return cls(kind, format=argument)

    @property
    def leaf(self) -> ColumnType:
        """The type that each text is converted to."""
        return self.children[0].leaf if self.children else self

    @property
    def can_fail(self) -> bool:
        return self.leaf.kind in ("int", "float", "decimal", "bool", "date", "timestamp")

    @property
    def is_undecided(self) -> bool:
        """Whether its first plain number is yet to say how such numbers are read."""
        return self.leaf == TIMESTAMP

    @property
    def time_format(self) -> str:
        """The format as both engines take it."""
        if "%" not in self.format:
            return self.format or (DIGITS if self.kind == "date" else "")
        from spex.output.time_codes import basic_codes

        return basic_codes(self.format)

    def with_format(self, format: str) -> ColumnType:
        if self.children:
            return self._replace(children=(self.children[0].with_format(format),))
        return self._replace(format=format)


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
