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


class Numbering(Transducer):
    """How many nodes are selected up to this one."""

    kind = "numbering"
    selection: Input
    watch: Nodes


class RecordColumn(NamedTuple):
    """The modes are "cell", "attribute" (a cell that the record's start tag fills), "text" and
    "list". A cell has no input."""

    name: str
    mode: str
    value: Input = ALWAYS


class Count(NamedTuple):
    """A count, up to two, of nodes outside the record. A column may read only one of them.

    A row does not wait for it. The messages are for a second node that comes after the row.
    """

    column: int
    value: Input
    error: str
    warning: str


class Records(Transducer):
    kind = "records"
    table: int
    xpath: str
    selection: Input
    columns: tuple[RecordColumn, ...]
    counts: tuple[Count, ...]
    watch: Nodes

    @property
    def label(self) -> str:
        return f"records {self.xpath}"

    @property
    def inputs(self) -> Inputs:
        values = [each.value for each in self.columns] + [each.value for each in self.counts]
        return self.selection, *values

    def rewired(self, new: Callable[[int], int]) -> Self:
        columns = tuple(each._replace(value=new(each.value)) for each in self.columns)
        counts = tuple(each._replace(value=new(each.value)) for each in self.counts)
        return self.replace(selection=new(self.selection), columns=columns, counts=counts)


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
