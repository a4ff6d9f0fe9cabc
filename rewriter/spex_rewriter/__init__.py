"""XPath syntax, and the rules that remove later syntax, reverse axes and quadratic costs."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from .analysis import (
    has_reverse_axis,
    is_plain,
    is_positional,
    may_be_quadratic,
    type_of,
    uses_position,
)
from .binding import bind
from .errors import NestingError, XPathError, caret_message
from .language import AXES, REVERSE_AXES
from .parser import parse
from .printer import unparse
from .record import Record
from .recursion import deep_recursion
from .syntax import Expr
from .trace import Application, Rewrite
from .tree import walk

if TYPE_CHECKING:
    from .rule import Rule
    from .rules import RULES

__all__ = [
    "AXES",
    "REVERSE_AXES",
    "RULES",
    "Application",
    "Expr",
    "NestingError",
    "Record",
    "Rewrite",
    "XPathError",
    "bind",
    "caret_message",
    "deep_recursion",
    "has_reverse_axis",
    "is_plain",
    "is_positional",
    "parse",
    "rewrite",
    "type_of",
    "unparse",
    "uses_position",
    "walk",
]


def rewrite(expr: Expr, rules: Iterable[Rule] | None = None) -> Rewrite:
    """The forward form of a query whose context is the document node.

    `rules` defaults to `RULES`. Reverse steps that no rule removes stay as they are. Variables are
    taken for strings or numbers: `bind` booleans first.

    >>> print(rewrite(parse("//b/ancestor::a")).forward)
    /descendant::a[descendant::b]
    """
    if not is_plain(expr, at_root=True):
        from .sugar import spell_plainly

        spelt = spell_plainly(expr)
        if not is_plain(spelt.forward, at_root=True):
            return spelt
        rest = rewrite(spelt.forward, rules)
        return Rewrite(expr, rest.forward, spelt.trace + rest.trace)
    if not has_reverse_axis(expr) and not may_be_quadratic(expr):
        return Rewrite(expr, expr)
    from .rules import RULES
    from .strategy import apply_rules

    return apply_rules(expr, RULES if rules is None else tuple(rules))


def __getattr__(name: str) -> object:
    # Most queries need no rule, and should not wait for the rules to load.
    if name == "RULES":
        from .rules import RULES

        return RULES
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
