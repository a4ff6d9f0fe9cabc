"""`check`: watches one assumption that the plan took from a schema.

`spex.plan.schema.assumptions` has the rules.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import cast

from spex.errors import SchemaError
from spex.network.ahead import Gatherer
from spex.network.base import Node, NodeStream, Transducer
from spex.network.kinds import KINDS
from spex.network.positions import Forward, LastChild
from spex.plan.transducers import checks

_ClosesEarly = Gatherer | Forward | LastChild


@dataclass(slots=True)
class Frame:
    depth: int
    is_unconfirmed: bool = False  # whether a result may rest on what is still to come here


class Check(Transducer):
    spec: checks.Check

    def __init__(self, stream: NodeStream, spec: checks.Check) -> None:
        super().__init__(stream, spec)
        self.stack: list[Frame] = []
        self.see = {"placed": self._see_place, "required": self._see_child}.get(
            spec.rule, self._see_order
        )

    def start(self, node: Node) -> None:
        self._count()
        self.see(node)

    def end(self, depth: int) -> None:
        self._count()
        if self.spec.rule == "required" and self.stack[-1].is_unconfirmed:
            self._fail()
        self._confirm(self.stack.pop())

    def _see_place(self, node: Node) -> None:
        if self.spec.subject in node.patterns and self.spec.mark not in node.patterns:
            self._fail()
        if self.spec.context in node.patterns and not self.stack:
            self._rely(self._push(node.depth))

    def _see_child(self, node: Node) -> None:
        if self.spec.subject in node.patterns:
            self._confirm(self.stack[-1])
        if self.spec.context in node.patterns:
            self._rely(self._push(node.depth))

    def _see_order(self, node: Node) -> None:
        parent = node.depth - 1
        is_closed = bool(self.stack) and self.stack[-1].depth == parent
        if self.spec.subject in node.patterns and (
            is_closed or (self.stack and self.spec.rule == "ordered below")
        ):
            self._fail()
        if self.spec.mark in node.patterns:
            frame = self.stack[-1] if is_closed else self._push(parent)
            for index in self.spec.closes:
                if cast(_ClosesEarly, self.stream.transducers[index]).close_early(parent):
                    self._rely(frame)

    def _push(self, depth: int) -> Frame:
        self.stack.append(Frame(depth))
        self.stream.notify_at_end(self, depth)
        return self.stack[-1]

    def _rely(self, frame: Frame) -> None:
        self.stream.unconfirmed_assumptions += not frame.is_unconfirmed
        frame.is_unconfirmed = True

    def _confirm(self, frame: Frame) -> None:
        self.stream.unconfirmed_assumptions -= frame.is_unconfirmed
        frame.is_unconfirmed = False

    def _count(self) -> None:
        self.stream.steps -= 1  # The stream took it for a step.
        self.stream.assumption_checks += 1

    def _fail(self) -> None:
        self.stream.unconfirmed_assumptions += 1  # for good
        raise SchemaError(self.spec.breach)


KINDS["check"] = Check
