"""The rules that spell XPath 3.1 as 1.0, where that can say the same.

They work on syntax trees, innermost first. What they leave is evaluated item by item.
"""

from __future__ import annotations

from ..analysis import is_plain, reads_input
from ..recursion import deep_recursion
from ..syntax import Expr
from ..trace import Application, Rewrite
from ..tree import operands
from . import paths, values, variables
from .spelling import Nesting, Spelling, Written, with_operand

SPELLINGS: tuple[Spelling, ...] = (
    variables.inline_let,
    variables.turn_for_into_map,
    variables.turn_quantifier_into_predicate,
    variables.turn_some_into_comparison,
    variables.unroll_quantifier,
    paths.turn_map_into_step,
    paths.join_steps,
    paths.unite_sequence_in_step,
    paths.distribute_step_over_union,
    paths.turn_if_into_filter,
    values.turn_if_into_logic,
    paths.turn_if_into_union,
    paths.exclude_by_test,
    paths.pick_by_position,
    paths.spell_node_function,
    values.convert_in_branches,
    values.compare_with_each_item,
    values.bound_position_by_range,
    values.compare_nodes_directly,
    values.generalize_comparison,
    values.spell_concatenation,
)


def spell_plainly(query: Expr, *, at_root: bool = True) -> Rewrite:
    """A query that reads no input stays as it is, so that its numbers keep their types.

    >>> from spex_rewriter import parse, unparse
    >>> query = parse("//a[some $b in b satisfies $b/@k = ('x', 'y')]")
    >>> unparse(spell_plainly(query).forward, abbreviate=True)
    "//a[boolean(b[@k = 'x' or @k = 'y'])]"
    """
    trace: list[Application] = []

    def settle(expr: Expr, place: Nesting) -> Expr:
        while not is_plain(expr, at_root=place.is_at_root):
            for index, (operand, shares_context) in enumerate(operands(expr)):
                inner = place.inside(expr, index, operand, shares_context)
                if (settled := settle(operand, inner)) is not operand:
                    expr = with_operand(expr, index, settled)
            for rule in SPELLINGS if place.is_on_node else ():
                if (new := rule.change(expr, place)) is not None:
                    sides = Written(expr), Written(new)
                    trace.append(Application(rule.name, rule.why, None, place, *sides))
                    expr = new
                    break
            else:
                break
        return expr

    with deep_recursion():
        if not reads_input(query):
            return Rewrite(query, query)
        return Rewrite(query, settle(query, Nesting(at_root=at_root)), tuple(trace))
