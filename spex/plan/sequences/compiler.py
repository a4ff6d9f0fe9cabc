"""Compiles any expression to closures: variables, conditions, operators and functions."""

from __future__ import annotations

from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any

from spex.errors import EvaluationError
from spex.plan import atomic
from spex.plan.atomic import Items
from spex.plan.atomic.casts import cast_plain_numerals
from spex.plan.atomic.items import truth
from spex.plan.paths import LANGUAGE
from spex.plan.sequences.code import (
    ROOT,
    Bulk,
    Code,
    Context,
    Slots,
    Sorting,
    any_of,
    each_with,
    folded,
)
from spex.plan.sequences.joins import as_shared_key
from spex.plan.sequences.paths import PathCompiler, first_of, staged
from spex.plan.sequences.shapes import (
    HOISTED_END,
    HOISTED_ERROR,
    PATH,
    STRING,
    Hoisted,
    Question,
    key_of,
)
from spex.plan.sequences.streams import Count, Distinct, DistinctTexts, First, Loop, Total
from spex_rewriter import XPathError, parse, syntax, type_of
from spex_rewriter.analysis import free_locals, reads_input, uses_context
from spex_rewriter.hints import refused
from spex_rewriter.language import (
    ALL_FUNCTIONS,
    ARITHMETIC,
    NODE_COMPARISONS,
    READS_CONTEXT_NODE,
    SET_OPERATORS,
)
from spex_rewriter.sugar.spelling import HERE
from spex_rewriter.syntax import Binary, Binding, Call, Each, Expr, Filter, Literal, Negate, Number

_EXACT_NUMBERS = ("xs:integer", "xs:decimal")
_TOTALS = ("sum", "avg", "min", "max")
_DECIDED_BY_TWO_ITEMS = ("exists", "empty", "boolean", "not")
_ATOMIZES_ITEMS = ("string", "data", "sort")  # although their parameters are of the type item


class Compiler(PathCompiler):
    hoists = False  # What needs no context becomes a formula of its own, which runs once.
    _casts = 0  # compiled so far, with the uses of variables that depend on one

    def compile(self, expr: Expr, context: Context) -> Code:
        earlier = self._casts
        code = self._compiled(expr, context)
        self._casts += code.is_cast or _casts_to_exact_number(expr)
        return code._replace(is_cast=True) if self._casts > earlier else code

    def _compiled(self, expr: Expr, context: Context) -> Code:
        if question := self.as_question(expr, context) or self._hoisted(expr):
            return question
        if self.is_on_asked_node(context) and (join := as_shared_key(expr)):
            return self._answer(join, context, lambda answer: (answer == "true",))
        match expr:
            case Literal(text):
                if not {*"\0\ufffe\uffff"}.isdisjoint(text):
                    raise XPathError(f"{text!r} has a character that XML cannot hold")
                return _constant(text)
            case Number():
                return _constant(_number(expr))
            case Negate(Number() as number):
                return _constant(_number(number, "-"))
            case Negate(operand):
                return _calculated("negate", self.compile(operand, context))
            case syntax.Local(name):
                return context.variables[name]
            case syntax.Sequence(items):
                return _sequence([self.compile(item, context) for item in items])
            case syntax.Cast(name, operand, type):
                return _applied(name, self.compile(operand, context), _constant(type))
            case syntax.Path():
                return self.path(expr, context)
            case Filter(base, predicates):
                return self.filtered(self.compile(base, context), predicates, context)
            case Each():
                return self.each(expr, context)
            case Binding("let"):
                return self._let(expr, context)
            case Binding():
                return self._iteration(expr, context)
            case Binary(name, left, right):
                return self._binary(name, self.compile(left, context), self.compile(right, context))
            case Call("if", arguments):
                return _choice(*(self.compile(each, context) for each in arguments))
        assert isinstance(expr, Call)
        return self._of_context(expr, context) or self._call(expr, context)

    def _hoisted(self, expr: Expr) -> Code | None:
        if not self.hoists or uses_context(expr) or free_locals(expr) or not reads_input(expr):
            return None
        if (alone := Compiler(has_streams=False).whole(expr)).shapes:
            return None
        return self._answer(Hoisted(expr), self.context, _unpacked)._replace(is_cast=alone.is_cast)

    def _answer(self, question: Question, context: Context, read: Callable[[str], Items]) -> Code:
        self.outer_reads += context.slot == ROOT
        context.item.ask(question)
        slot, key = context.slot, key_of(question)
        return Code(lambda slots: read(slots[slot][key]))

    def _let(self, expr: Binding, context: Context) -> Code:
        value = self.compile(expr.value, context)
        slot = self.focus(value, context).slot
        variable = Code(lambda slots: slots[slot], value.shapes, value.has_values, value.order)
        variable = variable._replace(is_cast=value.is_cast)
        body = self.compile(expr.body, _with(context, expr.name, variable))

        def run(slots: Slots) -> Items:
            slots[slot] = value.run(slots)
            return body.run(slots)

        return Code(run, body.shapes, body.has_values, body.order)

    def _iteration(self, expr: Binding, context: Context) -> Code:
        """`for`, `some` or `every`."""
        source = self.compile(expr.value, context)
        (slot, item, _), reads = self.focus(source, context), self.outer_reads
        body = self.compile(expr.body, _with(context, expr.name, item))
        is_closed = reads == self.outer_reads and free_locals(expr.body) <= {expr.name}
        is_closed = is_closed and not uses_context(expr.body)
        words = f"for each ${expr.name}: {key_of(expr.body)}"
        if expr.keyword == "for":
            stage = Loop(words, slot, body.run, False) if is_closed else None
            return self.loop(source, slot, body, stage)
        decisive = expr.keyword == "some"
        if source.stream and is_closed:
            test = Loop(words, slot, lambda s: (True,) * (truth(body.run(s)) is decisive), False)
            witness = first_of(staged(source, test)).run
            return Code(lambda slots: (bool(witness(slots)) is decisive,), order=Sorting.SINGLE)

        def run(slots: Slots) -> Items:
            for item in source.run(slots):
                slots[slot] = item
                if truth(body.run(slots)) is decisive:
                    return (decisive,)
            return (not decisive,)

        return Code(run, order=Sorting.SINGLE)

    def _binary(self, name: str, left: Code, right: Code) -> Code:
        if name in SET_OPERATORS:
            return self.combined(name, left, right)
        if name in NODE_COMPARISONS:
            return self.node_comparison(name, left, right)
        one, other = left.run, right.run
        if name == "and":
            return Code(lambda slots: (truth(one(slots)) and truth(other(slots)),))
        if name == "or":
            return Code(lambda slots: (truth(one(slots)) or truth(other(slots)),))
        return (_calculated if name in (*ARITHMETIC, "idiv") else _applied)(name, left, right)

    def _of_context(self, call: Call, context: Context) -> Code | None:
        """Compiles a function that needs more of a node than its value. None for any other."""
        name, arguments = call.name, call.arguments
        if name in ("position", "last"):
            slot = context.slot + 1 + (name == "last")
            return Code(lambda slots: (slots[slot],), order=Sorting.SINGLE)
        if name == "path" and not arguments and not context.item.has_values:
            return self.asked(PATH, context)
        node = Filter(arguments[0], (Number(1.0),)) if arguments else HERE
        spelt: Expr
        match name:
            case "path":
                spelt = Each("/", node, Call(name))
            case "root":
                spelt = Each("/", node, syntax.Root())
            case "name" | "local-name" | "namespace-uri":
                spelt = Call("string", (Each("/", node, Call(name)),))
            case "has-children":
                spelt = Call("exists", (Each("/", node, parse("self::node()[node()]")),))
            case "lang":
                sides = parse(LANGUAGE), arguments[0]
                tags = [Call("concat", (Call("lower-case", (s,)), Literal("-"))) for s in sides]
                spelt = Binary("and", sides[0], Call("starts-with", tuple(tags)))
            case "id":
                raise refused("id() of a sequence or a variable", call.at, "give it a path")
            case _:
                return None
        return self.compile(spelt, context)

    def _call(self, call: Call, context: Context) -> Code:
        name, signature = call.name, ALL_FUNCTIONS[call.name]
        written = call.arguments or (HERE,) * (name in READS_CONTEXT_NODE)
        parameters = [*signature.parameters, *signature.parameters[-1:] * len(written)]
        arguments = [
            (not parameter.endswith("*") and self.first_value(each, context))
            or self.compile(each, context)
            for each, parameter in zip(written, parameters, strict=False)
        ]
        if len(arguments) == 1 and arguments[0].stream:
            if streamed := self._on_stream(name, arguments[0], context):
                return streamed
            if name in _DECIDED_BY_TWO_ITEMS:
                staged(arguments[0], First(2))
        for argument, parameter in zip(arguments, parameters, strict=False):
            if argument.stream and not parameter.endswith("*"):
                first_of(argument)
            if name in _ATOMIZES_ITEMS or not parameter.startswith("item"):
                argument.ask(STRING)
            for shape in argument.shapes if name == "deep-equal" else ():
                shape.ask_for_deep_key()
        code = _applied(name, *arguments, needs_values=False)
        if name in _EXACT_NUMBERS and (bulk := arguments[0].bulk) and _is_text(written[0]):
            convert = partial(cast_plain_numerals, target=name.removeprefix("xs:"))
            code = code._replace(bulk=Bulk(bulk.key, convert))
        if signature.returns.startswith("item"):
            passed = (
                a for a, p in zip(arguments, signature.parameters, strict=False) if p == "item*"
            )
            code = any_of(code.run, passed)
        return code if signature.returns[-1] in "*+" else code._replace(order=Sorting.SINGLE)

    def _on_stream(self, name: str, items: Code, context: Context) -> Code | None:
        if name not in ("count", "data", "distinct-values", *_TOTALS):
            return None
        are_texts = name == "distinct-values" and not items.has_values
        if name != "count" and items.shapes:
            slot = self.focus(items.ask(STRING), context).slot
            value = atomic.text if are_texts else atomic.items.atomized
            bulk = Bulk(key_of(STRING), each_with(str if are_texts else atomic.Untyped))
            staged(items, Loop("its value", slot, lambda s: (value(s[slot]),), False, bulk))
        if name in _TOTALS:
            staged(items, Total(name))
        elif name != "data":
            staged(
                items, Count() if name == "count" else DistinctTexts() if are_texts else Distinct()
            )
        return Code(items.run, stream=items.stream)


@lru_cache(4)
def _unpacked(answer: str) -> Items:
    if answer.startswith(HOISTED_ERROR):
        raise EvaluationError(answer.removeprefix(HOISTED_ERROR))
    return tuple(map(atomic.unpack, answer.split(HOISTED_END)[:-1]))


def _casts_to_exact_number(expr: Expr) -> bool:
    match expr:
        case Call(name) | syntax.Cast("cast", _, name):
            return name.rstrip("?") in _EXACT_NUMBERS
    return False


def _is_text(expr: Expr) -> bool:
    return type_of(expr) in ("node-set", "string")


def _with(context: Context, name: str, variable: Code) -> Context:
    return context._replace(variables={**context.variables, name: variable})


def _constant(item: Any) -> Code:
    return Code(lambda slots: (item,), order=Sorting.SINGLE, is_constant=True)


def _number(number: Number, sign: str = "") -> int | Decimal | float:
    text = number.text or (str(int(number.value)) if number.value.is_integer() else "e")
    if "e" in text.lower():
        return -number.value if sign else number.value
    exact = Decimal(text).copy_negate() if sign else Decimal(text)
    return exact if "." in text else int(exact)


def _sequence(parts: list[Code]) -> Code:
    runs = [part.run for part in parts]
    code = any_of(lambda slots: tuple([item for run in runs for item in run(slots)]), parts)
    return folded(code, parts)


def _choice(condition: Code, one: Code, other: Code) -> Code:
    test, then, otherwise = condition.run, one.run, other.run
    code = any_of(lambda slots: (then if truth(test(slots)) else otherwise)(slots), (one, other))
    return code._replace(order=min(one.order, other.order))


def _calculated(name: str, *operands: Code) -> Code:
    is_exact = any(operand.is_cast for operand in operands)
    return _applied(f"exact {name}" if is_exact else name, *operands)


def _applied(name: str, *arguments: Code, needs_values: bool = True) -> Code:
    """A function or an operator of `spex.plan.atomic`."""
    function = atomic.function(name)
    runs = [(each.ask(STRING) if needs_values else each).run for each in arguments]
    match runs:
        case [only]:
            code = Code(lambda slots: function(only(slots)))
        case [one, other]:
            code = Code(lambda slots: function(one(slots), other(slots)))
        case _:
            code = Code(lambda slots: function(*[run(slots) for run in runs]))
    return folded(code, arguments)
