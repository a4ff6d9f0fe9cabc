"""The transducers that make rows and outlines."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, Self

from spex.plan.patterns import ROOT
from spex.plan.transducers import ALWAYS, Input, Inputs, Nodes, Output, Transducer


class Markup(Transducer):
    """A node as XML."""

    kind = "markup"


class Fields(Transducer):
    """A node's attributes and leaves."""

    kind = "fields"


class RecordColumn(NamedTuple):
    """The modes are "cell", "attribute" (a cell that the record's start tag fills), "text",
    "number" (NaN is missing) and "list". A cell has no inputs."""

    name: str
    mode: str
    several_warning: str
    value: Input = ALWAYS
    matches: Input = ALWAYS  # their number, up to two


class Records(Transducer):
    kind = "records"
    table: int
    xpath: str
    selection: Input
    columns: tuple[RecordColumn, ...]
    watch: Nodes

    @property
    def label(self) -> str:
        return f"records {self.xpath}"

    @property
    def inputs(self) -> Inputs:
        return self.selection, *(n for each in self.columns for n in (each.value, each.matches))

    def rewired(self, new: Callable[[int], int]) -> Self:
        columns = (c._replace(value=new(c.value), matches=new(c.matches)) for c in self.columns)
        return self.replace(selection=new(self.selection), columns=tuple(columns))


class Cell(Transducer):
    """A column that is a plain path. A node's record is the one `levels` above it."""

    kind = "cell"
    records: Input
    column: int
    name: str
    levels: int
    is_list: bool
    watch: Nodes

    @property
    def label(self) -> str:
        return f"cell {self.name}"


class Rows(Output):
    kind = "rows"
    parts: Inputs  # each `records`, followed by its cells


class Outline(Output):
    kind, watch = "outline", ROOT
    document: Input
    most_paths: int
    most_recursive_paths: int
    most_levels: int
    most_namespaces: int
    sample_bytes: int
