"""XPath syntax, and the rules that remove reverse axes."""

from __future__ import annotations

from .analysis import has_reverse_axis, is_positional, type_of, uses_position
from .binding import bind
from .errors import NestingError, XPathError, caret_message
from .language import AXES, REVERSE_AXES
from .parser import parse
from .printer import unparse
from .recursion import deep_recursion
from .syntax import Expr
from .trace import Application, Rewrite
from .tree import walk

__all__ = [
    "AXES",
    "REVERSE_AXES",
    "Application",
    "NestingError",
    "Rewrite",
    "XPathError",
    "bind",
    "caret_message",
    "deep_recursion",
    "has_reverse_axis",
    "is_positional",
    "parse",
    "rewrite",
    "type_of",
    "unparse",
    "uses_position",
    "walk",
]


def rewrite(expr: Expr) -> Rewrite:
    """The forward form of `expr`. Reverse steps that no rule removes stay as they are."""
    return Rewrite(expr, expr)
