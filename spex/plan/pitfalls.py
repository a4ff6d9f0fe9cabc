"""Queries that are valid, but do not mean what they seem to."""

from __future__ import annotations

import math
from collections.abc import Mapping

from spex.plan.values import to_number
from spex_rewriter import XPathError, syntax, type_of, unparse, walk


def refuse_text_as_position(query: syntax.Expr, variables: Mapping[str, object]) -> None:
    """As a predicate, the string '2' is true, and so selects every node."""
    for node in walk(query) if variables else ():
        for each in node.predicates if isinstance(node, syntax.Step | syntax.Filter) else ():
            if not isinstance(each, syntax.Variable):
                continue
            name, value = each.name, variables.get(each.name)
            if isinstance(value, str) and math.isfinite(to_number(value)):
                raise XPathError(
                    f"${name} is the string {value!r}, which would select every node;"
                    f" write [number(${name})] for a position, or [boolean(${name})]",
                    each.at,
                )


def comparisons_with_truth(query: syntax.Expr) -> list[str]:
    """Warnings of `@a = true()`: beside a boolean, nodes are true whatever their text is."""
    warnings = []
    for node in walk(query):
        if not isinstance(node, syntax.Binary) or node.operator not in ("=", "!="):
            continue
        for nodes, truth in ((node.left, node.right), (node.right, node.left)):
            if not isinstance(truth, syntax.Call) or truth.name not in ("true", "false"):
                continue
            if type_of(nodes) == "node-set":
                meant = syntax.Binary(node.operator, nodes, syntax.Literal(truth.name))
                written, path, meant_text = (
                    unparse(each, abbreviate=True) for each in (node, nodes, meant)
                )
                warnings.append(
                    f"{written} only asks whether {path} exists; for its text, write {meant_text}"
                )
    return list(dict.fromkeys(warnings))
