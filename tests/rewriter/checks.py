"""What must hold for every rewrite, stated on syntax trees and without the rewriter's help."""

from spex_rewriter import REVERSE_AXES, is_positional, parse, rewrite, walk
from spex_rewriter.language import COMPARISONS
from spex_rewriter.syntax import (
    Binary,
    Call,
    Filter,
    Literal,
    Negate,
    Number,
    Path,
    Variable,
)

from ..lxml_oracle import lxml_answer, lxml_departures
from ..oracle import DEFAULT_TO_CONTEXT, evaluate, same_value
from ..strategies import FORWARD_AXES, NAMESPACES

BINDINGS = {"namespaces": NAMESPACES, "variables": {"n": 2.0, "s": "x", "t": "1"}}
REVERSE_HEAVY = (
    *("child",) * 4,
    "descendant",
    "attribute",
    *FORWARD_AXES,
    *sorted(REVERSE_AXES) * 3,
)


def check_rewrite(query, documents):
    original = parse(query)
    result = rewrite(original)
    assert parse(str(result.forward)) == result.forward
    assert removable_steps(result.forward) == []
    if joins(result.forward) and not joins(original):
        assert "identity join" in result.methods
    assert all(not depends_on_context(join.right) for join in joins(result.forward))
    for document in documents:
        assert_same_answer(original, result.forward, document)
    return result


def assert_same_answer(one, other, document):
    answers = [evaluate(expr, document, **BINDINGS) for expr in (one, other)]
    assert same_value(*answers), f"{one} is not {other} on {document}"


def assert_same_answer_in_lxml(one, other, document):
    """For XPath 1.0, wherever lxml is right about both."""
    if any(joins(expr) or lxml_departures(expr, document, **BINDINGS) for expr in (one, other)):
        return
    answers = [lxml_answer(expr, document, **BINDINGS) for expr in (one, other)]
    assert same_value(*answers), f"{one} is not {other} on {document}"


def joins(expr):
    binaries = [node for node in walk(expr) if isinstance(node, Binary)]
    return [node for node in binaries if node.operator in ("intersect", "except")]


def depends_on_context(expr):
    match expr:
        case Path(start) | Filter(start) | Negate(start):
            return start is None or depends_on_context(start)
        case Binary(_, left, right):
            return depends_on_context(left) or depends_on_context(right)
        case Call(name, arguments):
            reads = name in ("position", "last", "lang")
            reads |= name in DEFAULT_TO_CONTEXT and not arguments
            return reads or any(map(depends_on_context, arguments))
    return False


def removable_steps(expr, tested=False, top=True):
    """Reverse steps without positions, on a path that is tested or starts at a known place."""

    def within(predicates):
        return [step for each in predicates for step in removable_steps(each, True, False)]

    match expr:
        case Path(start, steps):
            found = [] if start is None else removable_steps(start, tested, top)
            if tested or top or not depends_on_context(expr):
                found += [step for step in steps if is_plain_reverse(step)]
            return found + within(each for step in steps for each in step.predicates)
        case Filter(base, predicates):
            tested &= not any(map(is_positional, predicates))
            return removable_steps(base, tested, top) + within(predicates)
        case Binary(symbol, left, right):
            constant = symbol in COMPARISONS and (is_constant(left) or is_constant(right))
            tested = constant or symbol in ("and", "or") or (symbol == "|" and tested)
            return removable_steps(left, tested, top) + removable_steps(right, tested, top)
        case Call(name, arguments):
            tested = name in ("not", "boolean", "exists", "empty")
            return [step for each in arguments for step in removable_steps(each, tested, top)]
        case Negate(operand):
            return removable_steps(operand, False, top)
    return []


def is_plain_reverse(step):
    return step.axis in REVERSE_AXES and not any(map(is_positional, step.predicates))


def is_constant(expr):
    if isinstance(expr, Negate):
        return is_constant(expr.operand)
    return isinstance(expr, Literal | Number | Variable)
