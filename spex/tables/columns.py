"""The columns of a table, as users declare them."""

from __future__ import annotations

import re
from typing import NamedTuple

from spex.driver.settings import suggestion
from spex.errors import QueryError
from spex.output.column_types import KINDS, STRING, ColumnType
from spex.output.times import CERTAIN

FIELDS = ColumnType("fields")  # of the one column that stands for those yet to be discovered

# What is in the parentheses may hold colons, and equals signs too.
TYPE_WITH_ARGUMENT = rf"(?:{'|'.join(KINDS)})\(.*?\)"


class Column(NamedTuple):
    name: str
    xpath: str
    type: ColumnType = STRING

    @property
    def heading(self) -> str:
        return self.name if self.type == STRING else f"{self.name}:{self.type}"

    @classmethod
    def declared(cls, heading: str, xpath: str) -> Column:
        """From `NAME` or `NAME:TYPE`."""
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

    def with_format(self, format: str) -> Column:
        return self._replace(type=self.type.with_format(format))


def for_lone_task(columns: tuple[Column, ...]) -> tuple[Column, ...]:
    """For a reader that cannot know a column's first number, and so must not decide by its own."""
    return tuple(each.with_format(CERTAIN) if each.type.is_undecided else each for each in columns)
