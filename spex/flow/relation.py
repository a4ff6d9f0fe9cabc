"""A plan with what CQL's operators on streams and relations must know of it."""

from __future__ import annotations

from spex.flow.operators.streams import Instants, Mode, ToStream
from spex.flow.plan import Plan
from spex_rewriter import Record


class Relation(Record):
    """A stream is the relation of all its tuples so far."""

    plan: Plan
    instants: tuple[tuple[Plan, int | None], ...]  # a plan's times, or a slide from them
    is_preloaded: bool = False  # whether it can have rows before its first instant
    output: Plan | None = None  # its changes, if it declares a quality or an order for them

    @staticmethod
    def of_stream(plan: Plan) -> Relation:
        return Relation(plan, ((plan, None),))

    @property
    def is_stream(self) -> bool:
        return not self.plan.deletes and not self.is_preloaded

    def with_plan(self, plan: Plan) -> Relation:
        return self.replace(plan=plan, output=None)

    def to_stream(self, mode: Mode) -> Plan:
        plan = self.plan
        if self.output and (mode == "CHANGES" or (mode != "DSTREAM" and not self.instants)):
            return self.output
        if self.is_stream and mode in ("ISTREAM", "CHANGES"):
            return plan
        needed = dict.fromkeys(self.instants if mode == "RSTREAM" or self.is_preloaded else ())
        instants = [
            Plan(Instants, (mode != "RSTREAM" or slide is not None,), (timed,), ())
            for timed, slide in needed
        ]
        arguments = (mode, tuple(slide for _, slide in needed), plan.is_unbounded)
        deletes = mode == "CHANGES" and plan.deletes
        return Plan(ToStream, arguments, (plan, *instants), plan.columns, deletes, bounded=False)
