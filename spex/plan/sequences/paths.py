"""Compiles what gives nodes or goes through items: questions, steps, `!` and predicates."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from spex.errors import EvaluationError
from spex.plan import atomic
from spex.plan.atomic import Items
from spex.plan.atomic.items import described
from spex.plan.logical import Own
from spex.plan.sequences.code import (
    ROOT,
    Bulk,
    Code,
    Context,
    NodeFeed,
    Run,
    Slots,
    Sorting,
    Stage,
    any_of,
    collect,
    each_with,
)
from spex.plan.sequences.joins import Join, as_join, looked_up
from spex.plan.sequences.shapes import (
    IDENTITY,
    NO_NODE,
    STRING,
    FirstValue,
    Node,
    Shape,
    key_of,
    place_of,
)
from spex.plan.sequences.streams import First, InOrder, Loop, mixed_step
from spex_rewriter import REVERSE_AXES, is_plain, is_positional, syntax, type_of, uses_position
from spex_rewriter.analysis import (
    free_locals,
    is_plain_nearby,
    may_be_number,
    reads_input,
    uses_context,
)
from spex_rewriter.sugar.order import is_flat, keeps_order, never_goes_back
from spex_rewriter.sugar.spelling import HERE
from spex_rewriter.syntax import Call, Each, Expr, Filter, Path
from spex_rewriter.tree import path

_CONVERSIONS: dict[str, Callable[[str], Any]] = {
    "string": str,
    "number": float,
    "boolean": "true".__eq__,
}
_WHOLE_NUMBERS = ("count", "string-length", "position", "last")
_NODE_ORDER = {"is": operator.eq, "<<": operator.lt, ">>": operator.gt}
_selects = atomic.function("predicate")


class PathCompiler:
    """
    Attributes:
        root: What is asked of the context node.
        streams: The paths from the root of a whole query. For a formula it is None, and those
            are questions like any other.
    """

    def __init__(self, has_streams: bool) -> None:
        self.root = Shape()
        self.streams: list[NodeFeed] | None = [] if has_streams else None
        self.slot_count = ROOT
        self.outer_reads = 0  # of the root, so far. A stage can read nothing but its own item.
        self.context = self.focus(Code(tuple, (self.root,), False), Context(0, Code(tuple), {}))

    def compile(self, expr: Expr, context: Context) -> Code:
        raise NotImplementedError

    def whole(self, expr: Expr) -> Code:
        return self.compile(expr, self.context)

    def focus(self, items: Code, outer: Context) -> Context:
        """A context for each of these items in turn."""
        slot, self.slot_count = self.slot_count, self.slot_count + 3
        item = Code(lambda slots: (slots[slot],), items.shapes, items.has_values, Sorting.SINGLE)
        return Context(slot, item._replace(is_cast=items.is_cast), outer.variables)

    def as_question(self, expr: Expr, context: Context) -> Code | None:
        """The expression as one question, or None unless the network can answer all of it."""
        if expr == HERE:
            self.outer_reads += context.slot == ROOT
            return context.item
        if not is_plain(expr, at_root=True, with_formulas=True):
            return None
        if not uses_context(expr):
            context = self.context
        at_root = context.slot == ROOT and self.streams is not None
        if not reads_input(expr) or not (at_root or is_plain_nearby(expr)):
            return None
        if context.slot != ROOT and uses_position(expr):
            return None
        if context.item.has_values and not (isinstance(expr, Path) and expr.start is None):
            return None
        return self.asked(expr, context)

    def asked(self, question: Expr | Own, context: Context) -> Code:
        self.outer_reads += context.slot == ROOT
        slot, key = context.slot, key_of(question)
        if isinstance(question, Own) or type_of(question) != "node-set":
            context.item.ask(question)
            convert = _conversion(question)
            bulk = Bulk(key, each_with(convert))
            return Code(lambda slots: (convert(slots[slot][key]),), order=Sorting.SINGLE, bulk=bulk)
        order = Sorting.FLAT if is_flat(question) else Sorting.SORTED
        if slot == ROOT and self.streams is not None:
            self.streams.append(stream := NodeFeed(question, self.focus(Code(tuple), context).slot))
            return Code(stream.held, (stream.shape,), False, order, stream)
        shapes = tuple(shape.ask_for_nodes(question) for shape in context.item.shapes)
        if context.item.has_values:
            item = only_nodes(context.item, "XPTY0020", f"the step {key}").run
            return Code(lambda slots: item(slots)[0][key], shapes, False, order)
        return Code(lambda slots: slots[slot][key], shapes, False, order)

    def is_on_asked_node(self, context: Context) -> bool:
        """Whether it is a node, and not the root of a whole query, whose paths are streams."""
        return not context.item.has_values and (context.slot != ROOT or self.streams is None)

    def first_value(self, expr: Expr, context: Context) -> Code | None:
        """Asks only for the first node's text, if `expr` is a plain path from a node."""
        if not self.is_on_asked_node(context):
            return None
        if type_of(expr) != "node-set" or not is_plain(expr) or not uses_context(expr):
            return None
        if uses_position(expr):
            return None
        self.outer_reads += context.slot == ROOT
        context.item.ask(question := FirstValue(expr))
        slot, key = context.slot, key_of(question)

        def run(slots: Slots) -> Items:
            return () if (text := slots[slot][key]) == NO_NODE else (atomic.Untyped(text),)

        return Code(run, bulk=Bulk(key, lambda answers: None))

    def path(self, expr: Path, context: Context) -> Code:
        """Compiles a path, cut before and after the first step that the network cannot take."""
        start, steps = expr.start, expr.steps
        hard = (n for n, step in enumerate(steps) if not is_plain(Path(None, (step,))))
        if (first := next(hard, None)) is None:
            assert start is not None
            return self.each(Each("/", start, Path(None, steps)), context)
        if rest := steps[first + 1 :]:
            return self.compile(
                Each("/", Path(start, steps[: first + 1]), Path(None, rest)), context
            )
        *before, step = steps
        easy = next(n for n, predicate in enumerate(step.predicates) if not is_plain(predicate))
        bare, predicates = step.replace(predicates=step.predicates[:easy]), step.predicates[easy:]
        if not any(map(is_positional, predicates)):
            return self.compile(Filter(path(start, *before, bare), predicates), context)
        if before or start:
            return self.compile(Each("/", path(start, *before), Path(None, (step,))), context)
        nodes = self.asked(Path(None, (bare,)), context)
        if step.axis not in REVERSE_AXES:
            return self.filtered(nodes, predicates, context)
        return _reversed(self.filtered(_reversed(nodes), predicates, context))

    def each(self, expr: Each, context: Context) -> Code:
        source = self.compile(expr.source, context)
        if is_step := expr.operator == "/":
            source = only_nodes(source, "XPTY0019", "'/', unlike '!',")
        inner, reads = self.focus(source, context), self.outer_reads
        body = self.compile(expr.body, inner)
        is_closed = reads == self.outer_reads and not free_locals(expr.body)
        order = Sorting.ANY
        if source.order is Sorting.SINGLE:
            order = body.order
        elif min(source.order, body.order) and keeps_order(expr.body, source.order is Sorting.FLAT):
            is_level = source.order is Sorting.FLAT and is_flat(expr.body)
            order = Sorting.FLAT if is_level else Sorting.SORTED
        needs_sorting = is_step and body.shapes and not order
        stage = None
        if is_closed and not uses_position(expr.body, ("last",)):
            words = f"for each: {key_of(expr.body)}"
            stage = Loop(words, inner.slot, body.run, uses_position(expr.body), body.bulk)
            if needs_sorting and source.stream and source.order and never_goes_back(expr.body):
                source.ask(IDENTITY)
                stage = InOrder(words, inner.slot, body.ask(IDENTITY).run)
                needs_sorting, order = False, Sorting.ANY if body.has_values else Sorting.SORTED
        found = self.loop(source, inner.slot, body, stage)._replace(order=order)
        return _sorted_if_nodes(found) if needs_sorting else found

    def loop(self, source: Code, slot: int, body: Code, stage: Stage | None) -> Code:
        """What `body` gives for each item. `stage` does the same as the items come."""
        if source.stream and stage:
            return staged(source, stage)._replace(shapes=body.shapes, has_values=body.has_values)
        items_of, run_body = source.run, body.run

        def run(slots: Slots) -> Items:
            items = items_of(slots)
            slots[slot + 2] = len(items)
            found: list[Any] = []
            collect(found, items, slot, run_body, slots)
            return tuple(found)

        return Code(run, body.shapes, body.has_values)

    def filtered(self, source: Code, predicates: tuple[Expr, ...], context: Context) -> Code:
        for predicate in predicates:
            source = self._filtered(source, predicate, context)._replace(is_cast=source.is_cast)
        return source

    def _filtered(self, source: Code, predicate: Expr, context: Context) -> Code:
        if predicate == syntax.Number(1.0):
            return first_of(source)
        if join := as_join(predicate):
            return self.filtered(self._joined(source, join, context), join.rest, context)
        inner, reads = self.focus(source, context), self.outer_reads
        test, slot = self.compile(predicate, inner).run, inner.slot

        def passing(slots: Slots) -> Items:
            value = test(slots)
            is_truth = len(value) == 1 and type(value[0]) is bool
            return (
                (slots[slot],)
                if (value if is_truth else _selects(value, slots[slot + 1]))[0]
                else ()
            )

        stage = None
        is_closed = reads == self.outer_reads and not free_locals(predicate)
        if source.stream and is_closed and not uses_position(predicate, ("last",)):
            counts = is_positional(predicate) or (
                source.has_values and type_of(predicate) != "boolean"
            )
            stage = Loop(f"where {key_of(predicate)}", slot, passing, counts)
        elif may_be_number(predicate) and not uses_context(predicate):
            return any_of(_indexed(source.run, test), [source])._replace(order=source.order)
        body = inner.item._replace(run=passing)
        return self.loop(source, slot, body, stage)._replace(order=source.order)

    def _joined(self, source: Code, join: Join, context: Context) -> Code:
        inner = self.focus(source, context)
        keys = self.compile(join.keys, inner).ask(STRING)
        wanted = self.compile(join.wanted, context).ask(STRING)
        run = looked_up(source.run, inner.slot, keys.run, wanted.run)
        return any_of(run, [source])._replace(order=source.order)

    def combined(self, name: str, left: Code, right: Code) -> Code:
        """`|`, `intersect` or `except`."""
        sides = [only_nodes(side, "XPTY0004", f"'{name}'").ask(IDENTITY) for side in (left, right)]
        combine = {"|": operator.or_, "intersect": operator.and_, "except": operator.sub}[name]

        def run(slots: Slots) -> Items:
            one, other = ({place_of(node): node for node in side.run(slots)} for side in sides)
            nodes = other | one
            return tuple([nodes[place] for place in sorted(combine(one.keys(), other.keys()))])

        return any_of(run, sides if name == "|" else sides[:1])._replace(order=Sorting.SORTED)

    def node_comparison(self, name: str, left: Code, right: Code) -> Code:
        sides = [only_nodes(side, "XPTY0004", f"'{name}'").ask(IDENTITY) for side in (left, right)]

        def run(slots: Slots) -> Items:
            one, other = (side.run(slots) for side in sides)
            if not (one and other):
                return ()
            if (most := max(len(one), len(other))) > 1:
                raise EvaluationError.of("XPTY0004", f"'{name}' compares single nodes, not {most}")
            return (_NODE_ORDER[name](place_of(one[0]), place_of(other[0])),)

        return Code(run, order=Sorting.SINGLE)


def staged(source: Code, stage: Stage) -> Code:
    assert source.stream
    source.stream.stages.append(stage)
    return source._replace(order=Sorting.ANY)


def first_of(source: Code) -> Code:
    if source.stream:
        return staged(source, First(1))._replace(order=Sorting.SINGLE)
    return any_of(lambda slots: source.run(slots)[:1], [source])._replace(order=Sorting.SINGLE)


def only_nodes(items: Code, code: str, user: str) -> Code:
    if not items.has_values:
        return items

    def run(slots: Slots) -> Items:
        for item in (found := items.run(slots)):
            if type(item) is not Node:
                raise EvaluationError.of(code, f"{user} needs nodes, not {described(item)}")
        return found

    return Code(run, items.shapes, False, items.order)


def _conversion(question: Expr | Own) -> Callable[[str], Any]:
    if isinstance(question, Own):
        return str
    is_whole = isinstance(question, Call) and question.name in _WHOLE_NUMBERS
    return int if is_whole else _CONVERSIONS[type_of(question)]


def _reversed(items: Code) -> Code:
    return items._replace(run=lambda slots: items.run(slots)[::-1], stream=None)


def _indexed(source: Run, test: Run) -> Run:
    """A predicate that is the same for all items, so that `$items[$n]` takes no search."""

    def run(slots: Slots) -> Items:
        if not (items := source(slots)):
            return ()
        value = test(slots)
        if len(value) != 1 or type(value[0]) not in atomic.items.NUMBERS:
            return items if atomic.items.truth(value) else ()
        is_position = 1 <= value[0] <= len(items) and value[0] == int(value[0])
        return (items[int(value[0]) - 1],) if is_position else ()

    return run


def _sorted_if_nodes(items: Code) -> Code:
    items.ask(IDENTITY)

    def run(slots: Slots) -> Items:
        found = items.run(slots)
        nodes = {place_of(item): item for item in found if type(item) is Node}
        if nodes and any(type(item) is not Node for item in found):
            raise mixed_step()
        return tuple([nodes[place] for place in sorted(nodes)]) if nodes else found

    return Code(
        run, items.shapes, items.has_values, Sorting.ANY if items.has_values else Sorting.SORTED
    )
