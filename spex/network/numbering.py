"""`numbering`: a record's number in its document."""

from __future__ import annotations

import operator

from spex.network.base import Node, Transducer
from spex.network.conditions import when_known
from spex.network.futures import Annotation, resolve
from spex.network.kinds import KINDS
from spex.plan.transducers import tables


class Numbering(Transducer):
    spec: tables.Numbering

    count: Annotation = 0.0
    counted = -1  # the ordinal of the latest node

    def start(self, node: Node) -> None:
        self.annotate(node)

    def annotate(self, node: Node) -> Annotation:
        if self.counted != node.ordinal:
            self.counted = node.ordinal
            if (is_record := self.read(self.spec.selection, node)) is not False:
                self.count = when_known(operator.add, resolve(self.count), is_record)
        return self.count


KINDS.update(numbering=Numbering)
