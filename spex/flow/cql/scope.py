"""What a script and an expression can name."""

from __future__ import annotations

from collections.abc import Sequence

from spex.driver.settings import suggestion
from spex.flow.catalog import Catalog
from spex.flow.columns import Column, Columns
from spex.flow.cql.syntax import Node, Text, name_of
from spex.flow.relation import Relation
from spex.tuples import NamedTuple


class Script:
    """What the planners of one script share."""

    def __init__(self, text: Text, catalog: Catalog) -> None:
        self.text, self.catalog = text, catalog
        self.blaming = text.blaming
        self.queries: list[Relation] = []  # those without a name, in order


class Entry(NamedTuple):
    qualifier: str  # the name or alias of its input
    column: Column
    position: int  # in the row
    input: int = 0  # in FROM


class Scope:
    def __init__(self, text: Text, entries: Sequence[Entry]) -> None:
        self.text, self.entries = text, entries

    @staticmethod
    def of(text: Text, qualifier: str, columns: Columns) -> Scope:
        return Scope(text, [Entry(qualifier, each, at) for at, each in enumerate(columns)])

    def qualified(self, qualifier: Node | None) -> Sequence[Entry]:
        if qualifier is None:
            return self.entries
        name = name_of(qualifier)
        found = [each for each in self.entries if each.qualifier.casefold() == name.casefold()]
        if not found:
            hint = suggestion(name, {each.qualifier for each in self.entries})
            raise self.text.error(qualifier, f"nothing in FROM is named {name}{hint}")
        return found

    def has(self, name: str) -> bool:
        return any(each.column.name.casefold() == name.casefold() for each in self.entries)

    def find(self, node: Node) -> Entry:
        first, second = node.children
        entries, name = self.qualified(first if second else None), name_of(second or first)
        found = [each for each in entries if each.column.name.casefold() == name.casefold()]
        if len(found) > 1:
            options = " or ".join(f"{each.qualifier}.{name}" for each in found)
            raise self.text.error(node, f"{name} is ambiguous; write {options}")
        if not found:
            names = list(dict.fromkeys(each.column.name for each in entries))
            hint = suggestion(name, names) or f"; there are {', '.join(names)}"
            if first.children[0].type == "QUOTED_NAME":
                hint += " (a string has single quotes)"
            raise self.text.error(node, f"there is no column {name}{hint}")
        return found[0]

    def named(self, name: Node) -> Entry:
        return self.find(Node("column", [name, None], name.meta))

    def inputs_of(self, expression: Node) -> set[int]:
        return {self.find(node).input for node in expression.find_data("column")}
