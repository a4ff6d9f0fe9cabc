"""From a syntax tree to a logical plan: conversions, comparisons and function calls."""

from __future__ import annotations

from collections.abc import Mapping

from spex.errors import QueryError
from spex.plan import operators, ranks
from spex.plan.functions import COMPARISONS, FUNCTIONS
from spex.plan.logical import (
    FALSE,
    HERE,
    LAST,
    POSITION,
    STRING,
    TRUE,
    Apply,
    ById,
    Constant,
    Fold,
    Nodes,
    Operator,
    Own,
    Value,
)
from spex.plan.operators import apply, exists, first, junction, negation, reduced
from spex.plan.paths import LANGUAGE, Focus, PathLowering
from spex_rewriter import XPathError, parse, syntax, type_of
from spex_rewriter.analysis import is_plain_nearby, may_be_number
from spex_rewriter.language import ARITHMETIC, TAKES_A_NUMBER


def lower(query: syntax.Expr, namespaces: Mapping[str, str], strict: bool) -> Operator:
    """`query` must be plain but for its predicates."""
    lowering = Lowering(namespaces, strict)
    if type_of(query) == "node-set":
        return lowering.nodes(query, Focus.DOCUMENT)
    return lowering.scalar(query, Focus.DOCUMENT)


class Lowering(PathLowering):
    def scalar(self, expr: syntax.Expr, focus: Focus) -> Value:
        match expr:
            case syntax.Literal(value=value) | syntax.Number(value=value):
                return Constant(value)
            case syntax.Negate(operand=operand):
                return apply("negate", self.number(operand, focus))
            case syntax.Binary(operator=operator, left=left, right=right):
                if operator in COMPARISONS:
                    return self.comparison(operator, left, right, focus)
                if operator in ARITHMETIC:
                    return apply(operator, self.number(left, focus), self.number(right, focus))
                return junction(operator, self.boolean(left, focus), self.boolean(right, focus))
        assert isinstance(expr, syntax.Call)
        try:
            return self.call(expr.name, expr.arguments, focus)
        except QueryError as error:
            raise XPathError(str(error), expr.at) from None

    def boolean(self, expr: syntax.Expr, focus: Focus) -> Value:
        if type_of(expr) == "node-set":
            return exists(self.nodes(expr, focus))
        value = self.scalar(expr, focus)
        return value if type_of(expr) == "boolean" else apply("boolean", value)

    def string(self, expr: syntax.Expr, focus: Focus) -> Value:
        if type_of(expr) == "node-set":
            return first(self.nodes(expr, focus), STRING)
        value = self.scalar(expr, focus)
        return value if type_of(expr) == "string" else apply("string", value)

    def number(self, expr: syntax.Expr, focus: Focus) -> Value:
        if type_of(expr) == "node-set":
            return self.to_number(self.string(expr, focus))
        value = self.scalar(expr, focus)
        return value if type_of(expr) == "number" else self.to_number(value)

    def to_number(self, value: Value) -> Value:
        return apply("strict-number" if self.strict else "number", value)

    def formula(self, expr: syntax.Expr, use: str, focus: Focus, *marks: str) -> Value:
        """The value of any expression, also one that is not plain, as a call into Python."""
        from spex.plan.sequences.formulas import lower_formula

        return lower_formula(self, expr, use, focus, *marks)

    def condition(self, expr: syntax.Expr, focus: Focus) -> Value:
        """The truth of any expression."""
        if is_plain_nearby(expr, at_root=focus is Focus.DOCUMENT):
            return self.boolean(expr, focus)
        if isinstance(expr, syntax.Binary) and expr.operator == "and":
            return junction("and", *(self.condition(s, focus) for s in (expr.left, expr.right)))
        return self.formula(expr, "boolean", focus)

    def predicate(self, expr: syntax.Expr, focus: Focus) -> Value:
        if not may_be_number(expr):
            return self.condition(expr, focus)
        if not is_plain_nearby(expr):
            return self.formula(expr, "predicate", focus)
        if type_of(expr) != "number":
            return self.boolean(expr, focus)
        position = self.call("position", (), focus)
        return operators.compare_numbers("=", position, self.scalar(expr, focus))

    def by_id(self, argument: syntax.Expr, focus: Focus) -> Nodes:
        if type_of(argument) == "node-set":
            tokens = Fold("set", self.nodes(argument, focus), Apply("tokens", (STRING,)))
            return ById(tokens, None)
        text = self.string(argument, focus)
        wanted = str(text.value) if isinstance(text, Constant) else None
        return ById(Apply("tokens", (text,)), wanted)

    def comparison(
        self, operator: str, left: syntax.Expr, right: syntax.Expr, focus: Focus
    ) -> Value:
        """Section 3.4."""
        if not self.strict and (by_rank := ranks.by_rank(operator, left, right)):
            return self.compared_by_rank(by_rank, focus)
        types = type_of(left), type_of(right)
        equality = operator in ("=", "!=")
        if "boolean" in types and (equality or "node-set" in types):
            truths = self.boolean(left, focus), self.boolean(right, focus)
            if equality:
                return operators.compare_strings(operator, *truths)
            return operators.compare_numbers(operator, *map(self.to_number, truths))
        if not (equality or self.strict) and ranks.are_computed_texts(left, right):
            sides = self.texts(left, focus), self.texts(right, focus)
            return operators.compare_texts(operator, *sides)
        numeric = "number" in types or not equality
        convert = self.number if numeric else self.string
        compare = operators.compare_numbers if numeric else operators.compare_strings
        if "node-set" not in types:
            return compare(operator, convert(left, focus), convert(right, focus))

        own = self.to_number(STRING) if numeric else STRING
        (left_nodes, left_value), (right_nodes, right_value) = (
            (self.nodes(side, focus), own) if kind == "node-set" else (HERE, convert(side, focus))
            for side, kind in zip((left, right), types, strict=True)
        )
        if isinstance(right_value, Constant) or right_nodes is left_nodes is HERE:
            return exists(left_nodes, compare(operator, left_value, right_value))
        if isinstance(left_value, Constant):
            return exists(right_nodes, compare(operator, left_value, right_value))
        if not equality:
            # Some pair is in order exactly if the most favourable pair is.
            left_fold, right_fold = ("max", "min") if ">" in operator else ("min", "max")
            return compare(
                operator,
                reduced(left_fold, left_nodes, left_value),
                reduced(right_fold, right_nodes, right_value),
            )
        if numeric:
            left_value = apply("number-key", left_value, Constant("left NaN"))
            right_value = apply("number-key", right_value, Constant("right NaN"))
        return operators.compare_keys(operator, left_nodes, left_value, right_nodes, right_value)

    def compared_by_rank(self, comparison: ranks.ByRank, focus: Focus) -> Value:
        function, subject, operator, constant = comparison
        nodes, text = self.texts(subject, focus)
        return exists(nodes, operators.compare_by_rank(function, operator, text, constant))

    def texts(self, expr: syntax.Expr, focus: Focus) -> tuple[Nodes, Value]:
        """The strings that a comparison takes of an operand: a value at each of some nodes."""
        if type_of(expr) == "node-set":
            return self.nodes(expr, focus), STRING
        return HERE, self.string(expr, focus)

    def call(self, name: str, arguments: tuple[syntax.Expr, ...], focus: Focus) -> Value:
        subject = arguments[0] if arguments else parse(".")
        match name:
            case "true" | "false":
                return TRUE if name == "true" else FALSE
            case "if":
                test = self.boolean(subject, focus)
                one, other = (self.scalar(branch, focus) for branch in arguments[1:])
                if type_of(arguments[1]) != "boolean":
                    return apply(name, test, one, other)
                return junction(
                    "or", junction("and", test, one), junction("and", negation(test), other)
                )
            case "position" | "last" if focus is not Focus.RANKED:
                return Constant(1.0)
            case "position" | "last":
                return POSITION if name == "position" else LAST
            case "boolean" | "exists":
                return self.boolean(subject, focus)
            case "not" | "empty":
                return negation(self.boolean(subject, focus))
            case "string":
                return self.string(subject, focus)
            case "number":
                return self.number(subject, focus)
            case "name" | "local-name" | "namespace-uri":
                return first(self.nodes(subject, focus), Own(name))
            case "count" | "sum" | "min" | "max" | "avg":
                return self.aggregate(name, self.nodes(subject, focus))
            case "string-join":
                separator = self.string(arguments[1], focus) if arguments[1:] else Constant("")
                return Apply(name, (Fold("list", self.nodes(subject, focus), STRING), separator))
            case "lang":
                declared = self.nodes(parse(LANGUAGE), focus)
                fits = apply("is-sublanguage", first(declared, STRING), self.string(subject, focus))
                return junction("and", exists(declared), fits)
            case "substring":
                bounds = (self.number(argument, focus) for argument in arguments[1:])
                return apply(name, self.string(subject, focus), *bounds)
            case _ if name in TAKES_A_NUMBER:
                return apply(name, self.number(subject, focus))
        texts = [self.string(argument, focus) for argument in arguments or (subject,)]
        literals = [text.value for text in texts[1:] if isinstance(text, Constant)]
        if name in ("matches", "replace") and len(literals) == len(texts) - 1:
            FUNCTIONS[name]("", *literals)  # A bad pattern fails before any input is read.
        return apply(name, *texts)

    def aggregate(self, name: str, nodes: Nodes) -> Value:
        number = self.to_number(STRING)
        if name == "count":
            return Fold("count", nodes)
        if name == "sum":
            return apply("rounded", Fold("sum", nodes, number))
        if name == "avg":
            return apply("mean", Fold("sum", nodes, number), Fold("count", nodes))
        some_nan = exists(nodes, apply("!=", number, number))
        return apply("nan-if", some_nan, Fold(name, nodes, number))
