"""spex starts every query at the document node, so other context nodes go into the query."""

from spex_rewriter import parse
from spex_rewriter import syntax as s

from ..oracle import DEFAULT_TO_CONTEXT


def fold_context(context, query):
    """`query` as seen from the one node that the path `context` selects."""
    return query if context == "/" else str(_fold(parse(context), parse(query, strict=True)))


def _fold(context, expr):
    match expr:
        case s.Path(start, steps):
            start = context if start is None else _fold(context, start)
            if isinstance(start, s.Path):
                return s.Path(start.start, start.steps + steps)
            return s.Path(start, steps)
        case s.Filter(base, predicates):
            return s.Filter(_fold(context, base), predicates)
        case s.Binary(operator, left, right):
            return s.Binary(operator, _fold(context, left), _fold(context, right))
        case s.Negate(operand):
            return s.Negate(_fold(context, operand))
        case s.Call(name, ()) if name in DEFAULT_TO_CONTEXT:
            return s.Call(name, (context,))
        case s.Call(name, arguments):
            return s.Call(name, tuple(_fold(context, argument) for argument in arguments))
    return expr
