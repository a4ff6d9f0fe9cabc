"""A syntax tree to text that parses back to it."""

from __future__ import annotations

import math

from .language import NEGATION_PRECEDENCE, PRECEDENCE
from .recursion import deep_recursion
from .syntax import (
    Binary,
    Call,
    Expr,
    Filter,
    KindTest,
    Literal,
    NameTest,
    Negate,
    Number,
    Path,
    Printable,
    Root,
    Step,
    Variable,
)

_PATH_PRECEDENCE = max(PRECEDENCE.values()) + 1
_PRIMARY_PRECEDENCE = _PATH_PRECEDENCE + 2  # a filter lies between the two
_ANY_NODE = KindTest("node")
_DOUBLE_SLASH = Step("descendant-or-self", _ANY_NODE)
_SHORT_AXES = {"child": "", "attribute": "@"}
_SHORT_STEPS = {"self": ".", "parent": ".."}


def unparse(expr: Expr | Step | NameTest | KindTest, *, abbreviate: bool = False) -> str:
    """The text of `expr`. Constants that have no literal print as equivalent expressions.

    >>> from spex_rewriter import parse
    >>> unparse(parse("/descendant-or-self::node()/child::a[(attribute::k)]"), abbreviate=True)
    '//a[@k]'
    """
    if isinstance(expr, NameTest | KindTest):
        return _test(expr)
    printer = Printer(abbreviate)
    with deep_recursion():
        return printer.step(expr) if isinstance(expr, Step) else printer.expression(expr)


class Printer:
    def __init__(self, abbreviate: bool) -> None:
        self.abbreviate = abbreviate

    def expression(self, expr: Expr, weakest: int = 0) -> str:
        text = self.bare(expr)
        return f"({text})" if _precedence(expr) < weakest else text

    def bare(self, expr: Expr) -> str:
        match expr:
            case Path():
                return self.path(expr)
            case Binary():
                return self.chain(expr)
            case Call(name, arguments):
                return f"{name}({', '.join([self.expression(each) for each in arguments])})"
            case Filter(base, predicates):
                return self.expression(base, _PRIMARY_PRECEDENCE) + self.predicates(predicates)
            case Negate(operand):
                return "-" + self.expression(operand, NEGATION_PRECEDENCE)
            case Literal(value):
                return _string(value)
            case Number(value):
                return _number(value)
            case Variable(name):
                return f"${name}"
            case Root():
                return "/"
        raise TypeError(f"not an XPath expression: {expr!r}")

    def chain(self, last: Binary) -> str:
        level = PRECEDENCE[last.operator]
        words = []
        link: Expr = last
        while isinstance(link, Binary) and PRECEDENCE[link.operator] == level:
            words += [self.expression(link.right, level + 1), link.operator]
            link = link.left
        words.append(self.expression(link, level))
        return " ".join(reversed(words))

    def path(self, path: Path) -> str:
        words = []
        if isinstance(path.start, Root):
            words.append("")
        elif path.start is not None:
            words.append(self.expression(path.start, _PATH_PRECEDENCE))
        elided = False
        for number, step in enumerate(path.steps, 1):
            between_steps = bool(words) and number < len(path.steps) and not elided
            elided = self.abbreviate and between_steps and step == _DOUBLE_SLASH
            words.append("" if elided else self.step(step))
        return "/".join(words)

    def step(self, step: Step) -> str:
        return self.axis_and_test(step) + self.predicates(step.predicates)

    def axis_and_test(self, step: Step) -> str:
        axis = f"{step.axis}::"
        if self.abbreviate:
            if step.axis in _SHORT_STEPS and step.test == _ANY_NODE and not step.predicates:
                return _SHORT_STEPS[step.axis]
            axis = _SHORT_AXES.get(step.axis, axis)
        return axis + _test(step.test)

    def predicates(self, predicates: tuple[Expr, ...]) -> str:
        return "".join([f"[{self.expression(predicate)}]" for predicate in predicates])


def _precedence(expr: Expr) -> int:
    match expr:
        case Binary(operator):
            return PRECEDENCE[operator]
        case Root():
            return 0  # `/ and b` would read as a path
        case Path():
            return _PATH_PRECEDENCE
        case Filter():
            return _PATH_PRECEDENCE + 1
        case Negate():
            return NEGATION_PRECEDENCE
        case Number(value) if not math.isfinite(value):
            return PRECEDENCE["div"]
    return _PRIMARY_PRECEDENCE


def _test(test: NameTest | KindTest) -> str:
    if isinstance(test, KindTest):
        return f"{test.kind}({'' if test.target is None else _string(test.target)})"
    if not test.prefix or test.prefix == test.local == "*":
        return test.local
    return f"{test.prefix}:{test.local}"


def _string(value: str) -> str:
    if "'" not in value:
        return f"'{value}'"
    if '"' not in value:
        return f'"{value}"'
    pieces = ', "\'", '.join(f"'{piece}'" for piece in value.split("'"))
    return f"concat({pieces})"


def _number(value: float) -> str:
    if math.isnan(value):
        return "0 div 0"
    if math.isinf(value):
        return "1 div 0" if value > 0 else "-1 div 0"
    text = repr(float(value))
    if "e" in text:
        from decimal import Decimal

        return format(Decimal(text), "f")
    return text.removesuffix(".0")


Printable.__str__ = unparse  # type: ignore[method-assign, assignment]
