"""What the planners of one script share."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from lark import Token

from spex.errors import QueryError, ScriptError
from spex.flow.catalog import Catalog
from spex.flow.cql.syntax import Node, Text
from spex.flow.relation import Relation


class Script:
    def __init__(self, text: Text, catalog: Catalog) -> None:
        self.text, self.catalog = text, catalog
        self.queries: list[Relation] = []  # those without a name, in order

    @contextmanager
    def blaming(self, place: Node | Token) -> Iterator[None]:
        """Gives a place to what the catalog or the compiler of XPaths refuses."""
        try:
            yield
        except ScriptError:
            raise
        except (ValueError, QueryError) as error:
            raise self.text.error(place, str(error).partition("\n")[0]) from None
