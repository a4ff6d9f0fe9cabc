"""The transducers of a set of queries."""

from __future__ import annotations

from spex.plan.transducers import Input, Inputs, Nodes, Operator, Output, Transducer


class Lookup(Operator):
    """The places of those `constants` that the key satisfies. Without a key, it reads the text."""

    kind = "lookup"
    comparison: str  # =, number=, contains or starts-with
    keys: Inputs  # none or one
    constants: tuple[str | float, ...] = ()

    @property
    def label(self) -> str:
        return f"look up {self.comparison} among {len(self.constants):,}"


class Lane(Transducer):
    """The candidates of one query, or of many that differ only in constants."""

    kind = "lane"
    head: Input
    keys: Inputs
    operators: tuple[str, ...]  # for each key: an ordering, "in" for a look-up, "is" for a truth
    # A query selects a candidate if one term holds. A term lists keys, and whether each is negated.
    terms: tuple[tuple[tuple[int, bool], ...], ...]
    queries: tuple[int, ...]
    constants: tuple[tuple[float, ...], ...]  # for each of the queries, one for each key
    gives_value: bool  # a number, a string or a boolean in the place of nodes
    gives_items: bool  # The value is a sequence, packed by `spex.plan.values.pack_answer`.
    watch: Nodes
    title: str

    @property
    def label(self) -> str:
        return f"lane: {self.title}"

    def main_line_inputs(self) -> Inputs:
        return (self.head,)


class Outputs(Output):
    kind, label = "outputs", "out"
    lanes: Inputs
    names: tuple[str, ...]  # of the queries
    separates_documents: bool  # Each top-level element is a document of its own.
    record_depth: int  # of the records whose places it notes; 0 guesses it
    watch: Nodes

    def main_line_inputs(self) -> Inputs:
        return self.lanes

    def heads(self, transducers: tuple[Transducer, ...]) -> Inputs:
        return tuple(head for lane in self.lanes for head in transducers[lane].edges()[:1])
