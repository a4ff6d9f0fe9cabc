"""Standing creek queries, compiled together."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from spex.creeks.lexer import refuse
from spex.creeks.lowering import CreekLowering
from spex.creeks.operators import Expression, Join, Partners
from spex.creeks.parser import parse_expression
from spex.creeks.stages import Stage, build_stage, steps_of
from spex.errors import QueryError
from spex.options import MAX_QUERY_DEPTH
from spex.plan.values import Scalar
from spex_rewriter import XPathError, deep_recursion


class Program(NamedTuple):
    queries: dict[str, tuple[Expression, ...]]
    first: Stage
    partners: Stage | None  # reads the other stream of the join
    prefixes: tuple[str, ...]  # that are bound


def compile_creeks(
    queries: Mapping[str, Sequence[str]],
    *,
    sync_every: int = 1,
    namespaces: Mapping[str, str] | None = None,
    variables: Mapping[str, Scalar] | None = None,
    schema: str | os.PathLike[str] | None = None,
    strict: bool = False,
    max_query_depth: int = MAX_QUERY_DEPTH,
) -> Program:
    prefixes = {prefix or "": uri for prefix, uri in (namespaces or {}).items()}
    lowering = CreekLowering(prefixes, strict)

    def checked(text: str) -> Expression:
        expression = parse_expression(text, variables or {}, max_query_depth)
        for operator, at in expression.operators:
            try:
                lowering.check(operator)
                if isinstance(operator, Join):
                    lowering.check(Partners(operator))
            except XPathError as error:
                refuse(text, at, error.reason)
        return expression

    with deep_recursion():
        parsed = {name: tuple(map(checked, texts)) for name, texts in queries.items()}
        if schema is not None:
            from spex.creeks.fitting import check_fit
            from spex.plan.schema.loading import load_schema

            for expressions in parsed.values():
                check_fit(expressions, load_schema(schema), lowering.xpath)
        chains = {name: steps_of(expressions) for name, expressions in parsed.items()}
        first = build_stage(chains, lowering, sync_every)
        joins = [each.join for one in first.with_readers() for each in one.outlets if each.join]
        if len(joins) > 1:
            raise QueryError(
                "the second stream is read once, so a run has one join; let the queries share it"
                " and all that comes before it, or pipe one run into another"
            )
        partners = build_stage({"": (Partners(joins[0]),)}, lowering, 1) if joins else None
    return Program(parsed, first, partners, tuple(namespaces or ()))
