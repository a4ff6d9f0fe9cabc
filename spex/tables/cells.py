"""From a column to the logical plan of its cell.

A cell is one string however deep it nests, packed as `spex.output.packing` says. So a nested column
is an ordinary value, which both the network and the tape can compute.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, cast

import spex_rewriter as rewriter
from spex.errors import LimitError, QueryError
from spex.output.packing import FAILED, ITEM_NUMBER, LIST_END, NIL, SEVERAL
from spex.plan import _reporting
from spex.plan.logical import HERE, Apply, Constant, Fold, Member, Nodes, Own, Value
from spex.plan.lowering import Lowering
from spex.plan.operators import apply, with_guard
from spex.plan.paths import Focus
from spex.plan.pitfalls import refuse_text_as_position
from spex.plan.shape import DOWNWARD_AXES, axes, shape
from spex.tables.columns import Column
from spex.tuples import NamedTuple

CELL = Own("cell")  # the string value, or the mark of an element with xsi:nil
RECORD_NUMBER = Own("record-number")
COPIES = {"xml": Own("markup"), "fields": Own("fields")}

Simplify = Callable[[rewriter.Expr, Any], Any]


class CellPlan(NamedTuple):
    value: Value  # for a list, the fold of its items
    nodes: Nodes | None = None  # if the column's XPath selects nodes
    each: Value | None = None  # what it takes of each
    # Paths that leave the record, and must not match several nodes. `value` does not check them.
    outside: tuple[Nodes, ...] = ()
    is_formula: bool = False  # It packs its own items, also those of a list.


class _ColumnLowering(Lowering):
    """Outside predicates, `position()` and `last()` are about the record."""

    def __init__(self, keywords: Mapping[str, Any], focus: Mapping[str, Value] | None) -> None:
        """A function that `focus` lacks is an error. With None, both are 1."""
        super().__init__(keywords["namespaces"], keywords["strict"])
        self._focus, self._predicates = focus, 0

    def predicate(self, expr: rewriter.Expr, focus: Focus) -> Value:
        self._predicates += 1
        value = super().predicate(expr, focus)
        self._predicates -= 1
        return value

    def call(self, name: str, arguments: tuple[rewriter.Expr, ...], focus: Focus) -> Value:
        if name not in ("position", "last") or self._predicates or self._focus is None:
            return super().call(name, arguments, focus)
        if name not in self._focus:
            raise QueryError(
                "in a field, position() must stand alone, and last() in a predicate;"
                " count(preceding-sibling::*) may serve"
            )
        return self._focus[name]


class CellPlanner:
    """Plans the cells of one table's columns.

    Attributes:
        scalars: The names of the columns and fields so far whose XPath selects no nodes.
    """

    def __init__(self, keywords: Mapping[str, Any], records: Nodes, simplify: Simplify) -> None:
        self._keywords, self._records, self._simplify = keywords, records, simplify
        self._of_record = {"position": RECORD_NUMBER, "last": Fold("count", records)}
        self.scalars: set[str] = set()

    def column(self, column: Column) -> CellPlan:
        focus = None if column.as_in_xpath and not column.is_numbered else self._of_record
        with _naming(column.name, column):
            expr = self._parsed(column)
            plan = self._simplify(expr, self._lowered(expr, column, column.name, focus))
        if _is_formula(plan):
            return CellPlan(with_guard(cast(Value, plan), Member(self._records)), is_formula=True)
        paths = [] if column.as_in_xpath or column.type.is_list else _single_paths(plan)
        outside = tuple(path for path in paths if not axes(path) <= DOWNWARD_AXES)
        inside = [path for path in paths if path not in outside]
        if not isinstance(plan, Nodes):
            return CellPlan(_unless_several(plan, inside), outside=outside)
        each = self._each(column, column.name)
        if column.type.is_list:
            return CellPlan(Fold("list", plan, each), plan, each)
        return CellPlan(_first(plan, each, False, bool(inside)), plan, each, outside)

    def _field(self, field: Column, outer: str) -> Value:
        name = f"{outer}.{field.name}" if field.name else outer
        with _naming(name, field):
            expr = self._parsed(field)
            if isinstance(expr, rewriter.syntax.Call) and expr.name == "position":
                _check_scalar(field, "number")
                return Constant(ITEM_NUMBER)
            plan = self._lowered(expr, field, name, {})
        if _is_formula(plan):
            marked = Constant("\0"), cast(Value, plan), Constant(LIST_END)
            return Apply("concat", marked) if field.type.is_list else marked[1]
        if not isinstance(plan, Nodes):
            return _unless_several(plan, _single_paths(plan))
        each = self._each(field, name)
        if field.type.is_list:
            return Apply("pack-list", (Fold("list", plan, each),))
        return _first(plan, each, NIL, not shape(plan).single)

    def _each(self, column: Column, name: str) -> Value:
        """What a column takes of each of its nodes."""
        fields = tuple(self._field(field, name) for field in column.fields)
        if fields:
            return fields[0] if column.type.kind == "each" else Apply("pack-struct", fields)
        if column.type.leaf.kind == "own-text":
            text = rewriter.parse("string-join(text(), '')")
            return Apply("strip-or-nil", (Lowering({}, False).string(text, Focus.SINGLE),))
        return COPIES.get(column.type.leaf.kind, CELL)

    def _parsed(self, column: Column) -> rewriter.Expr:
        keywords = self._keywords
        parsed = rewriter.parse(
            column.xpath, strict=keywords["strict"], max_query_depth=keywords["max_query_depth"]
        )
        if not keywords["strict"]:
            refuse_text_as_position(parsed, keywords["variables"])
        expr = rewriter.bind(parsed, keywords["variables"])
        if rewriter.is_plain(expr):
            return expr
        from spex_rewriter.sugar import spell_plainly

        return spell_plainly(expr, at_root=False).forward

    def _lowered(
        self, expr: rewriter.Expr, column: Column, name: str, focus: Mapping[str, Value] | None
    ) -> Nodes | Value:
        lowering = _ColumnLowering(self._keywords, focus)
        if not rewriter.is_plain(expr, with_formulas=True):
            if column.fields or column.type.leaf.kind in ("xml", "own-text"):
                raise QueryError(f"{column.type} needs a path, but {column.xpath} is a sequence")
            self.scalars.add(name)
            use = "list" if column.type.is_list else "cell"
            failed = "" if column.as_in_xpath else FAILED
            return lowering.formula(expr, use, Focus.SINGLE, NIL, SEVERAL, failed)
        if (result := rewriter.type_of(expr)) == "node-set":
            return lowering.nodes(expr, Focus.SINGLE)
        _check_scalar(column, result)
        self.scalars.add(name)
        if result == "number":
            return apply("number-key", lowering.scalar(expr, Focus.SINGLE), Constant(NIL))
        if not column.as_in_xpath:
            _check_characters(expr)
        return lowering.string(expr, Focus.SINGLE)


def _is_formula(plan: Nodes | Value) -> bool:
    return isinstance(plan, Apply) and plan.name == "formula"


def _check_scalar(column: Column, result: str) -> None:
    if column.type.children or column.type.kind in ("xml", "own-text"):
        raise QueryError(f"{column.type} needs nodes, but {column.xpath} gives a {result}")


def _check_characters(expr: rewriter.Expr) -> None:
    """A literal must not bring the characters that packing takes as marks."""
    if isinstance(expr, rewriter.syntax.Literal) and not {*"\0\ufffe\uffff"}.isdisjoint(expr.value):
        raise QueryError(f"{expr.value!r} has a character that XML cannot hold")
    for argument in getattr(expr, "arguments", ()):
        _check_characters(argument)


def _first(nodes: Nodes, each: Value, default: str | bool, is_only: bool) -> Value:
    return each if nodes is HERE else Fold("first", nodes, each, default, cap=2 * is_only)


def _single_paths(plan: Nodes | Value) -> list[Nodes]:
    """The paths of which XPath would take the first node, if they can have several."""
    match plan:
        case Nodes():
            return [] if shape(plan).single else [plan]
        case Fold(name="first", nodes=nodes):
            return _single_paths(nodes)
        case Apply(arguments=arguments):
            return [path for argument in arguments for path in _single_paths(argument)]
    return []


def count_to_two(nodes: Nodes) -> Fold:
    return Fold("count", nodes, cap=2)


def _unless_several(value: Value, paths: list[Nodes]) -> Value:
    if isinstance(value, Fold) and value.name == "first" and paths == [value.nodes]:
        return value.replace(cap=2)
    return Apply("unless-several", (value, *map(count_to_two, paths))) if paths else value


@contextmanager
def _naming(name: str, column: Column) -> Iterator[None]:
    try:
        with _reporting(column.xpath):
            yield
    except (QueryError, LimitError) as error:
        raise type(error)(f"column {name}: {error}") from None
