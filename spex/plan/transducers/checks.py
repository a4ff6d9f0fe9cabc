"""The transducer that watches an assumption taken from a schema."""

from __future__ import annotations

from spex.plan.transducers import Inputs, Nodes, Transducer


class Check(Transducer):
    """`spex.plan.schema.assumptions` describes the rules, with their subject, mark and context."""

    kind = "check"
    rule: str
    statement: str
    gain: str
    subject: Nodes
    mark: Nodes
    context: Nodes
    watch: Nodes
    closes: Inputs  # the transducers that it tells to stop looking ahead

    @property
    def label(self) -> str:
        return f"check: {self.gain}"

    @property
    def breach(self) -> str:
        return (
            f"the input breaks an assumption taken from the schema: {self.statement}. Earlier"
            " results may be wrong; run again without the schema"
        )
