"""A naive evaluator of XPath 1.0 on a tree, written from the recommendation.

It is slow and obvious on purpose, and shares only the parser with the product. Values are float,
str, bool, or a list of nodes in document order.
"""

import math
import operator
import re
from datetime import datetime, timedelta
from decimal import Decimal
from fractions import Fraction

from elementpath.regex import translate_pattern

from spex_rewriter import deep_recursion, parse
from spex_rewriter import syntax as s

from .oracle_tree import XML_URI, Document, Node

__all__ = ["Document", "Evaluator", "Node", "evaluate", "same_value", "to_string"]

STRICT_NUMBER = re.compile(r"-?([0-9]+\.?[0-9]*|\.[0-9]+)")
LENIENT_NUMBER = re.compile(r"[-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|INF)")
COMPARISONS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
SET_OPERATORS = {"|": operator.or_, "intersect": operator.and_, "except": operator.sub}
DEFAULT_TO_CONTEXT = {
    *("local-name", "namespace-uri", "name"),
    *("string", "string-length", "normalize-space", "number"),
}


def evaluate(query, document, *, namespaces=None, variables=None, strict=False):
    """The value of a query, as text or as a syntax tree, at the document node."""
    return Evaluator(document, namespaces, variables, strict).run(query)


def same_value(left, right):
    """Equality that minds the type, and under which NaN equals NaN."""
    return type(left) is type(right) and (left == right or (left != left and right != right))


class Written(str):
    """The string of a literal or a variable."""


class Evaluator:
    def __init__(self, document, namespaces=None, variables=None, strict=False):
        self.document = document
        self.namespaces = {**(namespaces or {}), "xml": XML_URI}
        self.variables = variables or {}
        self.strict = strict

    def run(self, query):
        expr = parse(query, strict=self.strict) if isinstance(query, str) else query
        with deep_recursion():
            return self.value(expr, (self.document.root, 1, 1))

    def value(self, expr, context):
        """`context` is the node, the position and the size."""
        match expr:
            case s.Path(start, steps):
                nodes = [context[0]] if start is None else self.value(start, context)
                for step in steps:
                    nodes = in_order({found for node in nodes for found in self.step(step, node)})
                return nodes
            case s.Root():
                return [self.document.root]
            case s.Literal(value) | s.Number(value):
                return value
            case s.Binary("or", left, right):
                return self.holds(left, context) or self.holds(right, context)
            case s.Binary("and", left, right):
                return self.holds(left, context) and self.holds(right, context)
            case s.Binary(symbol, left, right) if symbol in COMPARISONS and not self.strict:
                sides = (self.operand(side, context) for side in (left, right))
                return self.compare(symbol, *sides)
            case s.Binary(symbol, left, right):
                return self.binary(symbol, self.value(left, context), self.value(right, context))
            case s.Call(name, arguments):
                return self.call(name, [self.value(each, context) for each in arguments], context)
            case s.Filter(base, predicates):
                return self.filter(self.value(base, context), predicates)
            case s.Negate(operand):
                return -self.number(self.value(operand, context))
            case s.Variable(name):
                value = self.variables[name]
                return float(value) if type(value) is int else value
        raise TypeError(expr)

    def operand(self, expr, context):
        """Of a comparison, which takes a literal or a variable as it is written."""
        match expr:
            case s.Literal(value):
                return Written(value)
            case s.Number(digits=digits) if digits:
                return int(digits)
            case s.Negate(s.Number(digits=digits)) if digits:
                return -int(digits)
            case s.Variable(name) if isinstance(value := self.variables[name], str):
                return Written(value)
            case s.Variable(name) if type(value := self.variables[name]) is int:
                return value if abs(value) >= 2**53 else float(value)
        return self.value(expr, context)

    def holds(self, expr, context):
        return to_boolean(self.value(expr, context))

    def step(self, step, node):
        principal = step.axis if step.axis in ("attribute", "namespace") else "element"
        on_axis = self.document.axis(step.axis, node)
        passed = [other for other in on_axis if self.passes(other, step.test, principal)]
        return self.filter(passed, step.predicates)

    def passes(self, node, test, principal):
        if isinstance(test, s.KindTest):
            return test.kind in ("node", node.kind) and test.target in (None, node.name)
        if node.kind != principal or test.local not in ("*", node.local):
            return False
        if test.prefix == "*":
            return True
        if self.strict:
            return node.uri == (self.namespaces[test.prefix] if test.prefix else "")
        if test.prefix and test.prefix in self.namespaces:
            return node.uri == self.namespaces[test.prefix]
        return node.prefix == test.prefix

    def filter(self, nodes, predicates):
        for predicate in predicates:
            kept = []
            for position, node in enumerate(nodes, 1):
                value = self.value(predicate, (node, position, len(nodes)))
                if value == position if isinstance(value, float) else to_boolean(value):
                    kept.append(node)
            nodes = kept
        return nodes

    def binary(self, symbol, left, right):
        if symbol in SET_OPERATORS:
            return in_order(SET_OPERATORS[symbol](set(left), set(right)))
        if symbol in COMPARISONS:
            return self.compare(symbol, left, right)
        return ARITHMETIC[symbol](self.number(left), self.number(right))

    def compare(self, symbol, left, right):
        """Section 3.4."""
        types = {type(left), type(right)}
        if types == {list, bool}:
            return self.compare(symbol, to_boolean(left), to_boolean(right))
        if isinstance(left, list):
            return any(self.compare(symbol, node.value, right) for node in left)
        if isinstance(right, list):
            return any(self.compare(symbol, left, node.value) for node in right)
        orders, sides = symbol not in ("=", "!="), (left, right)
        if not orders and bool in types:
            left, right = to_boolean(left), to_boolean(right)
        elif types <= {str, Written} and (not orders or any(map(self.is_written_text, sides))):
            pass
        elif orders and not self.strict and (exact := self.both_exactly(*sides)):
            left, right = exact
        elif types <= {str, Written, int} and any(map(is_long_and_whole, sides)):
            left, right = self.exactly(left), self.exactly(right)
        else:
            left, right = self.number(left), self.number(right)
        return COMPARISONS[symbol](left, right)

    def is_written_text(self, value):
        return type(value) is Written and math.isnan(self.number(value))

    def both_exactly(self, left, right):
        """Two dates or two long numbers that are not written, or a date and a written year."""
        sides = left, right
        if {*map(type, sides)} == {str, Written}:
            is_year = any(type(each) is Written and re.fullmatch(r"\d{4}", each) for each in sides)
            if is_year and any(instant(each) is not None for each in sides):
                return [each.strip() for each in sides]
        elif {*map(type, sides)} == {str}:
            if None not in (instants := [*map(instant, sides)]):
                return instants
            if all(abs(self.number(each)) >= 2**53 for each in sides):
                return [*map(self.exactly, sides)]
        return None

    def exactly(self, value):
        number = self.number(value)
        return Fraction(value) if math.isfinite(number) else number

    def string(self, value):
        return to_string(value)

    def number(self, value):
        if isinstance(value, int | float):
            return float(value)
        text = self.string(value).strip(" \t\r\n")
        grammar = STRICT_NUMBER if self.strict else LENIENT_NUMBER
        return float(text) if grammar.fullmatch(text) else math.nan

    def call(self, name, arguments, context):
        """Section 4, and the lenient functions."""
        node, position, size = context
        if not arguments and name in DEFAULT_TO_CONTEXT:
            arguments = [[node]]
        if name in OF_STRINGS:
            return OF_STRINGS[name](*map(self.string, arguments))
        if name in OF_A_NUMBER:
            return OF_A_NUMBER[name](self.number(arguments[0]))
        if name in OF_NUMBERS:
            return OF_NUMBERS[name]([self.number(each.value) for each in arguments[0]])
        if name in OF_FIRST_NODE:
            return getattr(arguments[0][0], OF_FIRST_NODE[name]) if arguments[0] else ""
        match name, *arguments:
            case ["position"]:
                return float(position)
            case ["last"]:
                return float(size)
            case ["true" | "false"]:
                return name == "true"
            case "count", nodes:
                return float(len(nodes))
            case "boolean" | "exists", value:
                return to_boolean(value)
            case "not" | "empty", value:
                return not to_boolean(value)
            case "substring", text, *bounds:
                return substring(self.string(text), *map(self.number, bounds))
            case "string-join", nodes, *separator:
                return "".join(map(self.string, separator)).join(each.value for each in nodes)
            case "id", value:
                texts = [each.value for each in value] if isinstance(value, list) else [value]
                wanted = words(" ".join(map(self.string, texts)))
                return in_order({self.document.ids.get(word) for word in wanted} - {None})
            case "lang", wanted:
                return is_in_language(node, self.string(wanted))
        raise NameError(name)


def instant(text):
    """Seconds since the year 1, or None for what is no date of ISO 8601."""
    form = r"(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d)?)(\.\d+)?)? ?(Z|[-+]\d\d(?::?\d\d)?)?"
    if not (found := re.fullmatch(form, text.strip())):
        return None
    day, time, fraction, zone = found.groups()
    try:
        moment = datetime.fromisoformat(f"{day}T{time or '00:00'}{zone or 'Z'}")
    except ValueError:
        return None
    since = moment - datetime.fromisoformat("0001-01-01T00:00Z")
    return since // timedelta(seconds=1) + Fraction(fraction or 0)


def is_long_and_whole(value):
    digits = re.fullmatch(r"\s*[-+]?([0-9]+)\s*", str(value))
    return type(value) in (int, Written) and digits and int(digits[1]) >= 2**53


def in_order(nodes):
    return sorted(nodes, key=lambda node: node.order)


def to_boolean(value):
    return bool(value) and value == value


def to_string(value):
    """XPath's string(), section 4.2."""
    if isinstance(value, list):
        return value[0].value if value else ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str):
        return value
    return "0" if value == 0 else format(Decimal(repr(value)).normalize(), "f")


def words(text):
    return re.findall(r"[^ \t\r\n]+", text)


def is_in_language(node, wanted):
    for owner in [node, *node.ancestors()]:
        for attribute in owner.attributes:
            if attribute.name == "xml:lang":
                return f"{attribute.value}-".lower().startswith(f"{wanted}-".lower())
    return False


def divide(dividend, divisor):
    if divisor == 0:
        return dividend * math.copysign(math.inf, divisor)
    return dividend / divisor


def modulo(dividend, divisor):
    return math.nan if divisor == 0 or math.isinf(dividend) else math.fmod(dividend, divisor)


def to_integer(rounding):
    """`rounding` on doubles: NaN and the infinities pass, and a zero keeps the sign."""
    return lambda x: math.copysign(rounding(x), x) if math.isfinite(x) else x


round_half_up = to_integer(lambda x: math.floor(Fraction(x) + Fraction(1, 2)))


def total(numbers, divisor=1):
    """Exact, and rounded once."""
    if not divisor:
        return math.nan
    if special := [number for number in numbers if not math.isfinite(number)]:
        return sum(special)
    exact = sum(map(Fraction, numbers), Fraction()) / divisor
    try:
        return float(exact)
    except OverflowError:
        return math.inf if exact > 0 else -math.inf


def extreme(choose):
    def of(numbers):
        if not numbers or any(map(math.isnan, numbers)):
            return math.nan
        return choose(numbers, key=lambda number: (number, math.copysign(1, number)))

    return of


def substring(text, start, length=None):
    first = round_half_up(start)
    end = math.inf if length is None else first + round_half_up(length)
    return "".join(char for place, char in enumerate(text, 1) if first <= place < end)


def translate(text, source, target):
    return "".join(target[source.index(char) :][:1] if char in source else char for char in text)


def regex(pattern, flags):
    """elementpath, another implementation of XPath, respells the pattern for Python."""
    known = {"i": re.IGNORECASE, "s": re.DOTALL, "m": re.MULTILINE, "x": re.VERBOSE}
    options = sum({known[flag] for flag in flags})
    # It leaves \s and \w to Python unless they stand in a class.
    pattern = re.sub(
        r"\[(?:\\.|[^]])*\]|(\\[sSwW])|\\.", lambda m: f"[{m[1]}]" if m[1] else m[0], pattern
    )
    return re.compile(translate_pattern(pattern, options), options)


def replace(text, pattern, replacement, flags=""):
    def expand(found):
        groups = dict(enumerate([found[0], *found.groups("")]))
        return re.sub(
            r"\\([\\$])|\$([0-9])", lambda m: m[1] or groups.get(int(m[2]), ""), replacement
        )

    return regex(pattern, flags).sub(expand, text)


ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "div": divide, "mod": modulo}
OF_FIRST_NODE = {"name": "name", "local-name": "local", "namespace-uri": "uri"}
OF_A_NUMBER = {
    "number": float,
    "floor": to_integer(math.floor),
    "ceiling": to_integer(math.ceil),
    "round": round_half_up,
    "abs": abs,
}
OF_NUMBERS = {
    "sum": total,
    "avg": lambda numbers: total(numbers, len(numbers)),
    "min": extreme(min),
    "max": extreme(max),
}
OF_STRINGS = {
    "string": str,
    "concat": lambda *texts: "".join(texts),
    "starts-with": str.startswith,
    "ends-with": str.endswith,
    "contains": operator.contains,
    "substring-before": lambda text, part: text[: text.index(part)] if part in text else "",
    "substring-after": lambda text, part: text.partition(part)[2] if part else text,
    "string-length": lambda text: float(len(text)),
    "normalize-space": lambda text: " ".join(words(text)),
    "translate": translate,
    "lower-case": str.lower,
    "upper-case": str.upper,
    "matches": lambda text, pattern, flags="": bool(regex(pattern, flags).search(text)),
    "replace": replace,
}
