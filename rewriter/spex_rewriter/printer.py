"""A syntax tree to text that parses back to it."""

from __future__ import annotations

import math

from .analysis import is_plain
from .language import CAST_PRECEDENCE, NEGATION_PRECEDENCE, PRECEDENCE
from .recursion import deep_recursion
from .syntax import (
    Binary,
    Binding,
    Call,
    Cast,
    Each,
    Expr,
    Filter,
    KindTest,
    Literal,
    Local,
    NameTest,
    Negate,
    Number,
    Path,
    Printable,
    Root,
    Sequence,
    Step,
    Variable,
)

_MAP_PRECEDENCE = max(PRECEDENCE.values()) + 1
_PATH_PRECEDENCE = _MAP_PRECEDENCE + 1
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
    with deep_recursion():
        printer = Printer(abbreviate, isinstance(expr, Expr) and not is_plain(expr, at_root=True))
        return printer.step(expr) if isinstance(expr, Step) else printer.expression(expr)


class Printer:
    def __init__(self, abbreviate: bool, keeps_types: bool = False) -> None:
        """With `keeps_types` numbers print as they were written, since 1.0 is then no integer."""
        self.abbreviate, self.keeps_types = abbreviate, keeps_types

    def expression(self, expr: Expr, weakest: int = 0) -> str:
        text = self.bare(expr)
        return f"({text})" if _precedence(expr) < weakest else text

    def bare(self, expr: Expr) -> str:
        match expr:
            case Path():
                return self.path(expr)
            case Binary():
                return self.chain(expr)
            case Call("if", (condition, one, other)):
                branches = f"then {self.expression(one, 1)} else {self.single(other)}"
                return f"if ({self.expression(condition)}) {branches}"
            case Call(name, arguments):
                return f"{name}({', '.join([self.expression(each) for each in arguments])})"
            case Filter(base, predicates):
                return self.expression(base, _PRIMARY_PRECEDENCE) + self.predicates(predicates)
            case Negate(operand):
                return "-" + self.expression(operand, NEGATION_PRECEDENCE)
            case Literal(value):
                return _string(value)
            case Number(value):
                is_kept = self.keeps_types and expr.text and math.isfinite(value)
                return expr.text if is_kept else expr.digits or _number(value)
            case Variable(name) | Local(name):
                return f"${name}"
            case Root():
                return "/"
            case Sequence(items):
                return f"({', '.join([self.expression(each) for each in items])})"
            case Each("!", source, body):
                left = self.expression(source, _MAP_PRECEDENCE)
                return f"{left} ! {self.expression(body, _PATH_PRECEDENCE)}"
            case Each(_, source, body):
                left = "" if source == Root() else self.expression(source, _PATH_PRECEDENCE)
                step = self.expression(body, _PATH_PRECEDENCE + 1)
                return f"{left}/({step})" if isinstance(body, Number) else f"{left}/{step}"
            case Binding(keyword, name, value, body):
                clause = f"{keyword} ${name} {':=' if keyword == 'let' else 'in'}"
                word = "return" if keyword in ("for", "let") else "satisfies"
                return f"{clause} {self.expression(value, 1)} {word} {self.single(body)}"
            case Cast(operator, operand, type):
                return f"{self.expression(operand, NEGATION_PRECEDENCE)} {operator} as {type}"
        raise TypeError(f"not an XPath expression: {expr!r}")

    def single(self, expr: Expr) -> str:
        """The end of an `if` or a binding, which a keyword may follow."""
        return self.expression(expr, int(expr == Root()))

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
        case Binding() | Call("if"):
            return 0
        case Path() | Each("/"):
            return _PATH_PRECEDENCE
        case Each():
            return _MAP_PRECEDENCE
        case Cast():
            return CAST_PRECEDENCE
        case Filter():
            return _PATH_PRECEDENCE + 1
        case Negate():
            return NEGATION_PRECEDENCE
        case Number(value) if not math.isfinite(value):
            return PRECEDENCE["div"]
        case Number(value) if value < 0:
            return NEGATION_PRECEDENCE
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

        text = format(Decimal(text), "f")
    whole = text.removesuffix(".0")
    return f"{whole}.0" if abs(value) >= 2**53 else whole  # Without a point it would be exact.


Printable.__str__ = unparse  # type: ignore[method-assign, assignment]
