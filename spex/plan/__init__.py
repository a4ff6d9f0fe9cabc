"""The compiler: from the text of a query to a network of transducers."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import spex_rewriter as rewriter
from spex.errors import LimitError, QueryError, UnsupportedQueryError
from spex.options import MAX_QUERY_DEPTH
from spex.plan import pitfalls
from spex.plan.builder import build_network
from spex.plan.logical import Operator
from spex.plan.lowering import Lowering, lower
from spex.plan.network import Network
from spex.plan.paths import Focus
from spex.plan.values import Scalar
from spex_rewriter.analysis import SCALAR_TYPES

if TYPE_CHECKING:
    from spex.plan.memory import MemoryClass
    from spex.plan.schema.planner import SchemaPlanner
    from spex.plan.sequences.query import SequencePlan

__all__ = [
    "Compiled",
    "Planned",
    "compile_query",
    "parse_and_rewrite",
    "plan_query",
    "schema_planner",
]

_TOTALS = ("count", "sum", "avg", "min", "max")


class ComposedXPath(str):
    """Made of checked queries. What joins them is exempt from `strict` and the limit on depth."""


class Planned(rewriter.Record, eq=False):
    """The stages of one query before its network."""

    xpath: str
    rewrite: rewriter.Rewrite
    logical: Operator
    result_type: str
    _keywords: dict[str, Any]

    @property
    def result_words(self) -> str:
        return "an atomic value" if self.result_type == "atomic" else f"a {self.result_type}"

    @property
    def pitfalls(self) -> list[str]:
        is_strict = self._keywords["strict"]
        return [] if is_strict else pitfalls.comparisons_with_truth(self.rewrite.original)


class Compiled(Planned):
    """Every stage of one query."""

    network: Network
    _planner: SchemaPlanner | None = None
    warnings: tuple[str, ...] = ()  # of pitfalls, and of steps that the schema rules out
    sequence: SequencePlan | None = (
        None  # what makes items of the network's rows, if it ends in those
    )

    @cached_property
    def memory(self) -> MemoryClass:
        from spex.plan.memory import classify

        if self.sequence:
            return self.sequence.memory
        with rewriter.deep_recursion():
            return classify(self.logical, self.rewrite.forward)

    @cached_property
    def total(self) -> tuple[str, Compiled] | None:
        """For a count, sum, avg, min or max of nodes: that function, and the query of the nodes."""
        match self.rewrite.original:
            case rewriter.syntax.Call(name=name, arguments=(nodes,)) if (
                name in _TOTALS and not self.sequence
            ):
                planner = self._planner and self._planner.fresh()  # Threads may share a query.
                with rewriter.deep_recursion():
                    planned = _plan_tree(self.xpath, rewriter.rewrite(nodes), self._keywords)
                    if planned.result_type == "node-set":
                        return name, _with_network(planned, planner)
        return None

    @property
    def is_strict(self) -> bool:
        return bool(self._keywords["strict"])

    @property
    def has_schema(self) -> bool:
        return self._planner is not None

    @property
    def obstacle_to_splitting(self) -> str | None:
        from spex.plan.splitting import obstacle_to_splitting

        if self.sequence:
            return self.sequence.obstacle_to_splitting
        return obstacle_to_splitting((self.total[1] if self.total else self).network)

    def __reduce__(self) -> tuple[Any, ...]:
        # The text is the only stored form, so a pickle outlives changes to the stages.
        return partial(compile_query, **self._keywords), (self.xpath,)


def compile_query(xpath: str, **language: Any) -> Compiled:
    """The keywords are those of `_parsed`."""
    query, keywords = _parsed(xpath, **language)
    with _reporting(xpath):
        rewrite, planner = rewriter.rewrite(query), schema_planner(language.get("schema"))
        if _fits_network(rewrite.forward):
            return _with_network(_plan_tree(xpath, rewrite, keywords), planner)
        from spex.plan.sequences.query import SequencePlan

        names = keywords["namespaces"], keywords["strict"]
        sequence = SequencePlan(rewrite.forward, Lowering(*names), planner)
        warnings = (
            *pitfalls.comparisons_with_truth(query),
            *(planner.warnings(query, *names) if planner else ()),
        )
        stages = xpath, rewrite, sequence.logical, sequence.result_type, keywords
        return Compiled(*stages, sequence.network, planner, warnings, sequence)


def plan_query(xpath: str, **language: Any) -> Planned:
    """Plans a query for a shared network, in which one formula gives all items of a sequence."""
    query, keywords = _parsed(xpath, **language)
    with _reporting(xpath):
        return _plan_tree(xpath, rewriter.rewrite(query), keywords)


def _parsed(
    xpath: str,
    *,
    namespaces: Mapping[str, str] | None = None,
    variables: Mapping[str, Scalar] | None = None,
    schema: str | os.PathLike[str] | None = None,
    strict: bool = False,
    max_query_depth: int = MAX_QUERY_DEPTH,
) -> tuple[rewriter.Expr, dict[str, Any]]:
    prefixes = {prefix or "": uri for prefix, uri in (namespaces or {}).items()}
    values = dict(variables or {})
    for name, value in (*prefixes.items(), *values.items()):
        if isinstance(value, str) and _first_stray_byte(value) is not None:
            raise QueryError(f"the value given for {name!r} is not valid UTF-8")
    with _reporting(xpath):
        if isinstance(xpath, ComposedXPath):
            query = rewriter.parse(xpath, max_query_depth=len(xpath))
        else:
            query = rewriter.parse(xpath, strict=strict, max_query_depth=max_query_depth)
        keywords = {
            "namespaces": prefixes,
            "variables": values,
            "schema": os.path.abspath(schema) if schema else None,
            "strict": strict,
            "max_query_depth": max_query_depth,
        }
        if not strict:
            pitfalls.refuse_text_as_position(query, values)
        return rewriter.bind(query, values), keywords


def _fits_network(query: rewriter.Expr) -> bool:
    return rewriter.is_plain(query, at_root=True, with_formulas=True)


def _plan_tree(xpath: str, rewrite: rewriter.Rewrite, keywords: dict[str, Any]) -> Planned:
    query, forward = rewrite.original, rewrite.forward
    names = keywords["namespaces"], keywords["strict"]
    if not _fits_network(forward):
        from spex_rewriter.sugar.results import result_type

        type = result_type(forward)
        use = type if type in SCALAR_TYPES else "answers"
        logical = Lowering(*names).formula(forward, use, Focus.DOCUMENT)
        return Planned(xpath, rewrite, logical, type, keywords)
    if forward is not query and rewriter.is_plain(query, at_root=True):
        lower(query, *names)  # A mistake counts also where a rule removed it.
    return Planned(xpath, rewrite, lower(forward, *names), rewriter.type_of(forward), keywords)


def _with_network(planned: Planned, planner: SchemaPlanner | None) -> Compiled:
    logical, keywords = planned.logical, planned._keywords
    if planner is None:
        network, warnings = build_network(logical), []
    else:
        logical, assumed = planner.simplify(logical)
        network = planner.finish(build_network(logical), assumed)
        names = keywords["namespaces"], keywords["strict"]
        warnings = planner.warnings(planned.rewrite.original, *names)
    stages = planned.xpath, planned.rewrite, logical, planned.result_type, keywords
    return Compiled(*stages, network, planner, (*planned.pitfalls, *warnings))


def schema_planner(schema: str | os.PathLike[str] | None) -> SchemaPlanner | None:
    if schema is None:
        return None
    from spex.plan.schema.loading import load_schema
    from spex.plan.schema.planner import SchemaPlanner

    return SchemaPlanner(load_schema(schema))


def parse_and_rewrite(
    xpath: str, *, strict: bool = False, max_query_depth: int = MAX_QUERY_DEPTH
) -> rewriter.Rewrite:
    with _reporting(xpath):
        return rewriter.rewrite(
            rewriter.parse(xpath, strict=strict, max_query_depth=max_query_depth)
        )


def _first_stray_byte(text: str) -> int | None:
    """Python passes on the undecodable bytes of a command line as lone surrogates."""
    try:
        text.encode()
    except UnicodeEncodeError as error:
        return error.start
    return None


@contextmanager
def _reporting(xpath: str) -> Iterator[None]:
    try:
        if (at := _first_stray_byte(xpath)) is not None:
            raise rewriter.XPathError("the query is not valid UTF-8", at)
        with rewriter.deep_recursion():
            yield
    except rewriter.XPathError as error:
        message = rewriter.caret_message(xpath, error.at, error.reason)
        if isinstance(error, rewriter.NestingError):
            raise LimitError(message) from None
        raise (UnsupportedQueryError if error.unsupported else QueryError)(message) from None
