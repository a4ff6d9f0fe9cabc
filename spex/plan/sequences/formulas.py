"""An expression as a function that a network calls, with all its answers as one argument.

A *formula* goes by its text, so a network stays plain data. It gives what its `use` asks for:
"predicate", "boolean", "string", "number", for a column "cell" or "list", for a set of queries
"answers", and for another formula "items".
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING

from spex.errors import EvaluationError
from spex.options import Delivery
from spex.plan import atomic
from spex.plan.atomic import Items
from spex.plan.functions import FUNCTIONS
from spex.plan.logical import TRUE, Apply, Constant, Value
from spex.plan.sequences.code import MAX_MEMORY, ROOT, Code
from spex.plan.sequences.compiler import Compiler
from spex.plan.sequences.shapes import HOISTED_END, STRING, Shape, typed_text
from spex.plan.values import WHOLE_DOUBLES, Scalar, pack_answer
from spex_rewriter import Expr, XPathError, deep_recursion, parse, walk
from spex_rewriter.analysis import may_be_number
from spex_rewriter.syntax import Call, Root

if TYPE_CHECKING:
    from spex.plan.paths import Focus, PathLowering

_UNSELECTED: dict[str, Scalar] = {"predicate": False, "boolean": False, "number": math.nan}
# Values repeat in most documents, so the results for short ones are remembered.
_SHORT_CELL, _REMEMBERED = 100, 4096


def lower_formula(lowering: PathLowering, expr: Expr, use: str, focus: Focus, *marks: str) -> Value:
    """The last of the `marks` stands for an error, which without one ends the run. In a column,
    those before it stand for no item and for several."""
    if use == "predicate" and not may_be_number(expr):
        use = "boolean"
    text = typed_text(expr)
    try:
        shape, _ = _compiled(use, text, " ".join(marks))
    except XPathError:
        Compiler(has_streams=False).whole(expr)  # It fails again, at a place in the user's text.
        raise
    head = Constant(use), Constant(text), Apply("guard", (TRUE,)), Constant(" ".join(marks))
    return Apply("formula", (*head, *shape.pieces(lowering, focus)))


def evaluate(use: str, text: str, is_selected: str, marks: str, *pieces: str) -> Scalar:
    if is_selected != "true":
        return _UNSELECTED.get(use, "")
    cell = "".join(pieces)
    return (_remembered if len(cell) <= _SHORT_CELL else _evaluated)(use, text, cell, marks)


def _evaluated(use: str, text: str, cell: str, marks: str) -> Scalar:
    try:
        return _compiled(use, text, marks)[1](cell)
    except EvaluationError as error:
        if failed := marks.rpartition(" ")[2]:
            return failed + error.reason + "\0" * (use == "list")
        raise EvaluationError(f"in {text}: {error.reason}") from None


_remembered = lru_cache(_REMEMBERED)(_evaluated)
FUNCTIONS["formula"] = evaluate  # Whoever has a network with one has compiled it, and so is here.


@lru_cache(1024)
def _compiled(use: str, text: str, marks: str) -> tuple[Shape, Callable[[str], Scalar]]:
    compiler = Compiler(has_streams=False)
    with deep_recursion():
        expr = parse(text, max_query_depth=len(text))
        compiler.hoists = use != "items" and Root() in walk(expr)
        code = compiler.whole(expr)
        if use == "predicate":
            code = _as_predicate(code, compiler.whole(Call("position")))
        elif use != "boolean":
            code.ask(STRING)
    run, read, result = code.run, compiler.root.reader(), _result(use, marks)
    blank: list[object] = [None] * compiler.slot_count
    blank[MAX_MEMORY] = Delivery().max_memory

    def formula(cell: str) -> Scalar:
        slots = blank.copy()
        slots[ROOT] = read(cell)
        try:
            return result(run(slots))
        except RecursionError:  # Making room for every call would double the time of most.
            with deep_recursion():
                return result(run(slots))

    return compiler.root, formula


def _as_predicate(value: Code, position: Code) -> Code:
    selects = atomic.function("predicate")
    return Code(lambda slots: selects(value.run(slots), position.run(slots)))


def _result(use: str, marks: str) -> Callable[[Items], Scalar]:
    if use in ("predicate", "boolean"):
        return atomic.items.truth
    if use == "list":
        return lambda items: "".join([f"{atomic.text(item)}\0" for item in items])
    if use == "items":
        return lambda items: "".join([atomic.pack(item) + HOISTED_END for item in items])
    if use == "answers":
        return lambda items: "".join([pack_answer(_answer(item)) for item in items])
    if use == "cell":
        none, several, _ = marks.split(" ")
        return lambda items: several if items[1:] else _cell(items[0], none) if items else none
    convert = atomic.function(use)
    return lambda items: convert(items)[0]


def _answer(item: atomic.Item) -> Scalar:
    """What no double can stand for, such as a decimal, a date or a node, is given as its text."""
    if type(item) is int and abs(item) < WHOLE_DOUBLES:
        return float(item)
    return item if isinstance(item, bool | float) else atomic.text(item)


def _cell(item: atomic.Item, none: str) -> str:
    return none if type(item) is float and math.isnan(item) else atomic.text(item)
