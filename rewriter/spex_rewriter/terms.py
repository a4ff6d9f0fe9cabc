"""The form of a query that the rules work on.

A path is a chain of links, each one step on top of the path before it, so that a rule looks only
at the end of a path: `p/n/parent::m` is a `parent::m` link whose source is `p/n`. Every term
knows a few facts about itself, computed once from those of its operands.
"""

from __future__ import annotations

from . import syntax
from .analysis import type_of
from .kinds import ANY_KIND, ANY_NAME, ANY_NODE, DOCUMENT, ELEMENT, Test, selected_kinds
from .language import (
    ARITHMETIC,
    COMPARISONS,
    FUNCTIONS,
    PRECEDENCE,
    READS_CONTEXT_NODE,
    REVERSE_AXES,
    SET_OPERATORS,
)

CONNECTIVES = frozenset(("and", "or", "not", "boolean"))


class Term:
    operands: tuple[Term, ...] = ()
    type = "node-set"
    kinds = 0  # of the nodes that it may select
    size = 0  # in steps
    relative = False  # its value depends on the context
    uses_position = False
    is_constant = False  # a string, a number or a variable
    climbs = False  # its nodes are reached through a reverse step that has no position
    pending = False  # it holds a reverse step that can go, however the term itself is used

    @property
    def is_positional(self) -> bool:
        """Whether the term, as a predicate, may depend on its node's position."""
        return self.uses_position or self.type in ("number", "any")

    def with_operands(self, operands: tuple[Term, ...]) -> Term:
        raise NotImplementedError

    def with_operand(self, index: int, operand: Term) -> Term:
        return self.with_operands((*self.operands[:index], operand, *self.operands[index + 1 :]))

    def to_syntax(self) -> syntax.Expr:
        raise NotImplementedError


class Atom(Term):
    def __init__(self, expr: syntax.Expr, kinds: int = 0, relative: bool = False) -> None:
        self.expr, self.kinds, self.relative = expr, kinds, relative
        self.type = type_of(expr)
        self.is_constant = self.type != "node-set"

    def to_syntax(self) -> syntax.Expr:
        return self.expr


HERE = Atom(syntax.Path(None, (syntax.Step("self", ANY_NODE, at=-1),)), ANY_KIND, relative=True)
ROOT = Atom(syntax.Root(), DOCUMENT)
NOTHING = Atom(syntax.Path(syntax.Root(), (syntax.Step("self", ANY_NAME, at=-1),)))


class Link(Term):
    """`source/axis::test[predicates]`"""

    def __init__(
        self,
        source: Term,
        axis: str,
        test: Test = ANY_NODE,
        predicates: tuple[Term, ...] = (),
        at: int = -1,  # a step that a rule adds has no place in the query's text
    ) -> None:
        self.source, self.axis, self.test, self.predicates = source, axis, test, predicates
        self.at = at
        self.operands = (source, *predicates)
        self.kinds = selected_kinds(source.kinds, axis, test)
        self.size = source.size + 1
        self.relative, self.uses_position = source.relative, source.uses_position
        self.counts = False  # a predicate depends on positions
        self.looks_back = False  # a predicate holds a reverse step that can go
        for predicate in predicates:
            self.size += predicate.size
            self.counts |= predicate.is_positional
            self.looks_back |= predicate.pending or predicate.climbs
        self.is_reverse = axis in REVERSE_AXES and not self.counts
        self.climbs = self.is_reverse or source.climbs
        self.pending = source.pending or self.looks_back or (self.climbs and not self.relative)

    def moved(self, source: Term, axis: str | None = None) -> Link:
        """The same test and predicates from another source, and perhaps on another axis."""
        return Link(source, axis or self.axis, self.test, self.predicates, self.at)

    def with_predicates(self, predicates: tuple[Term, ...]) -> Link:
        return Link(self.source, self.axis, self.test, predicates, self.at)

    def with_operands(self, operands: tuple[Term, ...]) -> Link:
        return Link(operands[0], self.axis, self.test, operands[1:], self.at)

    def to_syntax(self) -> syntax.Expr:
        steps = []
        link: Term = self
        while isinstance(link, Link):
            predicates = tuple([predicate.to_syntax() for predicate in link.predicates])
            steps.append(syntax.Step(link.axis, link.test, predicates, link.at))
            link = link.source
        steps.reverse()
        start = None if link.relative and isinstance(link, Atom) else link.to_syntax()
        if isinstance(start, syntax.Path):
            return syntax.Path(start.start, (*start.steps, *steps))
        return syntax.Path(start, tuple(steps))


class Operation(Term):
    """An operator, a function, "negate", or "filter", whose operands are a base and predicates."""

    def __init__(self, name: str, *operands: Term, at: int = 0) -> None:
        self.name, self.operands, self.at = name, operands, at
        for operand in operands:
            self.size += operand.size
            self.pending |= operand.pending
        self.uses_position = name in ("position", "last")
        self.relative = (
            self.uses_position or name == "lang" or (name in READS_CONTEXT_NODE and not operands)
        )
        for operand in operands[:1] if name == "filter" else operands:
            self.relative |= operand.relative
            self.uses_position |= operand.uses_position

        tested: tuple[Term, ...] = ()
        if name == "filter":
            base, tested = operands[0], operands[1:]
            self.kinds = base.kinds
            self.climbs = base.climbs and not any(each.is_positional for each in tested)
        elif name in SET_OPERATORS:
            left, right = operands
            self.kinds = left.kinds | right.kinds if name == "|" else left.kinds
            self.climbs = name == "|" and (left.climbs or right.climbs)
        elif name in ARITHMETIC or name == "negate":
            self.type = "number"
            self.is_constant = name == "negate" and operands[0].is_constant
        elif name == "if":
            self.type = operands[1].type
        elif name in COMPARISONS:
            self.type = "boolean"
            tested = operands if operands[0].is_constant or operands[1].is_constant else ()
        else:
            self.type = "boolean" if name in CONNECTIVES else FUNCTIONS[name].result
            self.kinds = ELEMENT if name == "id" else 0
            tested = operands if name in CONNECTIVES or name in ("exists", "empty") else ()
        self.pending |= any(operand.climbs for operand in tested)

    def with_operands(self, operands: tuple[Term, ...]) -> Operation:
        return Operation(self.name, *operands, at=self.at)

    def to_syntax(self) -> syntax.Expr:
        operands = [operand.to_syntax() for operand in self.operands]
        if self.name in PRECEDENCE:
            return syntax.Binary(self.name, operands[0], operands[1], self.at)
        if self.name == "filter":
            return syntax.Filter(operands[0], tuple(operands[1:]), self.at)
        if self.name == "negate":
            return syntax.Negate(operands[0])
        return syntax.Call(self.name, tuple(operands), self.at)


TRUE, FALSE = Operation("true"), Operation("false")


def from_syntax(expr: syntax.Expr) -> Term:
    match expr:
        case syntax.Path(start, steps):
            term = HERE if start is None else from_syntax(start)
            for step in steps:
                predicates = tuple([from_syntax(each) for each in step.predicates])
                term = Link(term, step.axis, step.test, predicates, step.at)
            return term
        case syntax.Root():
            return ROOT
        case syntax.Binary(operator, left, right):
            return Operation(operator, from_syntax(left), from_syntax(right), at=expr.at)
        case syntax.Call("true" | "false" as name):
            return TRUE if name == "true" else FALSE
        case syntax.Call(name, arguments):
            return Operation(name, *[from_syntax(each) for each in arguments], at=expr.at)
        case syntax.Filter(base, conditions):
            return Operation("filter", *[from_syntax(e) for e in (base, *conditions)], at=expr.at)
        case syntax.Negate(operand):
            return Operation("negate", from_syntax(operand))
    return Atom(expr, ANY_KIND)
