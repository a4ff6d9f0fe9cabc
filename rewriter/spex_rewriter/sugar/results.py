"""What an expression gives, for those who must tell one value from a sequence."""

from __future__ import annotations

from ..analysis import SCALAR_TYPES, is_plain, type_of
from ..language import ALL_FUNCTIONS, ARITHMETIC, NODE_COMPARISONS, VALUE_COMPARISONS
from ..syntax import Binary, Binding, Call, Cast, Expr, Negate

_SINGLE = (*SCALAR_TYPES, "atomic")


def result_type(expr: Expr) -> str:
    """For an expression that is not plain: "string", "number" or "boolean" if it gives just one of
    those, "atomic" if it gives at most one value of any type, and else "sequence".

    >>> from spex_rewriter import parse
    >>> [result_type(parse(each)) for each in ("count(1 to 3)", "xs:date(@d)", "reverse(a)")]
    ['number', 'atomic', 'sequence']
    """
    match expr:
        case Call("if", (_, *branches)):
            one, other = map(result_type, branches)
            return one if one == other else "atomic" if {one, other} <= {*_SINGLE} else "sequence"
        case Binding("let"):
            return result_type(expr.body)
        case Binary(operator, left, right) if operator in ARITHMETIC:
            return "number" if _is_untimed(left) and _is_untimed(right) else "atomic"
        case Negate(operand):
            return "number" if _is_untimed(operand) else "atomic"
        case Binary(operator) if operator in {*VALUE_COMPARISONS, *NODE_COMPARISONS, "idiv"}:
            return "atomic"
        case Cast("cast"):
            return "atomic"
        case Call(name) if (returns := ALL_FUNCTIONS[name].returns).endswith("?"):
            if not is_plain(expr):
                return "sequence" if returns in ("item?", "node?") else "atomic"
    return found if (found := type_of(expr)) in SCALAR_TYPES else "sequence"


def _is_untimed(expr: Expr) -> bool:
    return type_of(expr) == "node-set" or result_type(expr) in SCALAR_TYPES
