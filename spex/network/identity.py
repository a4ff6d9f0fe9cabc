"""`identity`: which node this is, and where it lies."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from spex.network.base import Node, Transducer
from spex.network.futures import Annotation
from spex.network.kinds import KINDS

if TYPE_CHECKING:
    from spex.network.machine import Machine


class Identity(Transducer):
    def annotate(self, node: Node) -> Annotation:
        inherited = 0
        if node.tag:
            in_scope = cast("Machine", self.stream).levels[node.depth].namespaces
            inherited = len(in_scope.keys() - {"xml", *dict(node.tag.declarations)})
        return f"{node.ordinal} {node.kind} {node.offset} {self.stream.line_of(node)} {inherited}"


KINDS["identity"] = Identity
