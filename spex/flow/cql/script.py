"""What the planners of one script share."""

from __future__ import annotations

from spex.flow.catalog import Catalog
from spex.flow.cql.syntax import Text
from spex.flow.relation import Relation


class Script:
    def __init__(self, text: Text, catalog: Catalog) -> None:
        self.text, self.catalog = text, catalog
        self.blaming = text.blaming
        self.queries: list[Relation] = []  # those without a name, in order
