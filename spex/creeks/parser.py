"""From the text of a creek expression to its operators.

expression  = "|" (cell "|")+              the outer bars may be left out
cell        = "*" | "+" | "-" | condition | aggregation | join
aggregation = function "(" field ")" ["by" field]
join        = ["left"] "join" "(" field "=" field ")" "within" window
window      = number | number [unit] "on" field "," field
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import NoReturn

from spex.creeks.lexer import Token, refuse, tokens_of
from spex.creeks.operators import (
    AGGREGATES,
    Aggregation,
    Comparison,
    Condition,
    Expression,
    Field,
    Join,
    Junction,
    Placed,
    Selection,
    possible_names,
)
from spex.driver.settings import suggestion
from spex.plan.ranks import number_constant
from spex.plan.values import Scalar

_SPELLINGS = {"==": "=", "<>": "!="}
_MIRRORED = {"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400}


def parse_expression(text: str, variables: Mapping[str, Scalar], max_depth: int) -> Expression:
    """
    >>> [str(each.operator) for each in parse_expression("| - | sum(C.x) | D |", {}, 9).operators]
    ['D', 'sum(C.x)']
    """
    return _Parser(text, variables, max_depth).expression()


def _turn(operator: Selection | Aggregation | Join) -> int:
    """Inner aggregates come first, or the elements of outer ones would become their contexts."""
    return -operator.context if isinstance(operator, Aggregation) else operator.level


class _Parser:
    def __init__(self, text: str, variables: Mapping[str, Scalar], max_depth: int) -> None:
        self._text, self._variables, self._depth_left = text, variables, max_depth
        self._tokens = tokens_of(text)
        self._index = 0
        self._cells: list[str] = []

    def expression(self) -> Expression:
        operators = []
        self._accept("|")
        while True:
            start = self._next.at
            if operator := self._cell(len(self._cells) + 1):
                operators.append(Placed(operator, start))
            self._cells.append(self._text[start : self._next.at].strip())
            if self._next.kind != "end":
                self._expect("|", "the cell should end here with |")
            if self._next.kind == "end":
                break
        # What is counted or joined is what the selections of the same expression leave.
        order = (Selection, Aggregation, Join)
        operators.sort(key=lambda each: (order.index(type(each.operator)), _turn(each.operator)))
        return Expression(self._text, tuple(self._cells), tuple(operators))

    def _cell(self, level: int) -> Selection | Aggregation | Join | None:
        first = self._next
        if first.text in ("|", ""):
            self._fail("this cell is empty; write * to pass the whole level")
        second = self._tokens[self._index + 1]
        if first.text in ("*", "+", "-") and second.text in ("|", ""):
            self._take()
            return None
        word = first.text.lower()
        if (word, second.text.lower()) in (("join", "("), ("left", "join")):
            return self._join(level)
        if first.kind == "field" and second.text == "(" and word != "not":
            return self._aggregation(level)
        return Selection(level, self._condition())

    def _aggregation(self, level: int) -> Aggregation:
        function = self._next.text.lower()
        if function not in AGGREGATES:
            hint = suggestion(function, (*AGGREGATES, "join"))
            self._fail(f"the functions are {', '.join(AGGREGATES)} and join, not {function}{hint}")
        self._index += 2
        of = self._field(needs_attribute=function != "count")
        self._expect(")")
        by = self._field() if self._accept("by") else None
        context = self._context_level()
        if context is None:
            context = max((n for n, cell in enumerate(self._cells, 1) if cell != "+"), default=0)
        return Aggregation(level, context, function, of, by)

    def _join(self, level: int) -> Join:
        keeps_unmatched = self._accept("left")
        self._take()
        self._expect("(")
        ours = self._field()
        self._expect("=", "a join compares two keys with =")
        theirs = self._field()
        self._expect(")")
        self._expect("within", "a join needs a window, such as: within 100")
        size = self._next
        if size.kind != "number" or float(size.text) < 0:
            self._fail("the size of the window is a number that is not negative")
        window = float(self._take().text)
        if unit := _SECONDS.get(self._next.text.lower().removesuffix("s")):
            self._take()
        times = None
        if self._accept("on"):
            our_time = self._attribute_of(ours.element)
            self._expect(",", "name the time of each stream: on order.time, payment.time")
            times = our_time, self._attribute_of(theirs.element)
        elif unit:
            self._fail("name the time of each stream: on order.time, payment.time")
        elif not window.is_integer():
            self._fail("a window without 'on' counts elements, so its size is whole", size)
        return Join(level, (ours, theirs), window * (unit or 1), times, keeps_unmatched, bool(unit))

    def _attribute_of(self, element: str) -> Field:
        token, field = self._next, self._field()
        if field.element != element:
            self._fail(f"this must be an attribute of {element}", token)
        return field

    def _condition(self) -> Condition:
        return self._junction("or", lambda: self._junction("and", self._test))

    def _junction(self, operator: str, part: Callable[[], Condition]) -> Condition:
        parts = [part()]
        word = self._next
        while self._accept(operator):
            parts.append(part())
        junction = Junction(operator, tuple(parts))
        if possible_names(junction) == frozenset():
            self._fail("no element has both names; test each in the cell of its own level", word)
        return junction if parts[1:] else parts[0]

    def _test(self) -> Condition:
        if self._next.text.lower() == "not" and self._tokens[self._index + 1].text == "(":
            self._take()
            return Junction("not", (self._test(),))
        if self._accept("("):
            if self._depth_left == 0:
                self._fail("the condition nests too deeply; raise --max-query-depth")
            self._depth_left -= 1
            condition = self._condition()
            self._depth_left += 1
            self._expect(")")
            return condition
        return self._comparison()

    def _comparison(self) -> Condition:
        left_token, left = self._next, self._operand()
        operator = _SPELLINGS.get(self._next.text, self._next.text)
        if operator not in _MIRRORED:
            if not isinstance(left, Field):
                self._fail("a comparison such as B.y = 5 should follow")
            if left.may_be_child and "*" not in left.element and ":" not in left.name:
                return Junction("or", (left, Field(str(left))))  # It may be a name with a dot.
            return left
        self._take()
        right_token, right = self._next, self._operand()
        if isinstance(left, Field) and left.attribute is None:
            self._fail(f"name the attribute to compare, as in {left}.y", left_token)
        if isinstance(right, Field) and right.attribute is None:
            self._fail(f"put a string in quotes: '{right}'", right_token)
        if not isinstance(left, Field):
            if not isinstance(right, Field):
                self._fail("one side must be an attribute, such as B.y", left_token)
            return Comparison(right, _MIRRORED[operator], left)
        if not isinstance(right, Field) or right.element in (left.element, "*"):
            return Comparison(left, operator, right)
        context = self._context_level()
        if context is None:
            self._fail(f"mark the level of {right.element} with -, to give context", right_token)
        return Comparison(left, operator, right, len(self._cells) + 1 - context)

    def _operand(self) -> Field | Scalar:
        token = self._next
        if token.kind == "number":
            return number_constant(self._take().text)
        if token.kind == "string":
            return self._take().text[1:-1]
        if token.kind != "variable":
            return self._field(needs_attribute=False)
        name = token.text[1:]
        if name not in self._variables:
            self._fail(f"the variable ${name} has no value; give it one with --arg {name} VALUE")
        self._take()
        value = self._variables[name]
        return value if isinstance(value, str) else float(value)

    def _field(self, needs_attribute: bool = True) -> Field:
        if self._next.kind != "field":
            self._fail("a name such as B, or an attribute such as B.y, should be here")
        parted = re.fullmatch(r"(.*[^\\])\.(.*)", self._next.text)  # at the last plain dot
        names = parted.groups() if parted else (self._next.text,)
        element, *own = (name.replace("\\", "") for name in names)
        field = Field(element, own[0].lstrip("@"), own[0][0] == "@") if own else Field(element)
        if needs_attribute and field.attribute is None:
            self._fail(f"name an attribute, as in {field}.x")
        self._take()
        return field

    def _context_level(self) -> int | None:
        return max((n for n, cell in enumerate(self._cells, 1) if cell == "-"), default=None)

    @property
    def _next(self) -> Token:
        return self._tokens[self._index]

    def _take(self) -> Token:
        self._index += 1
        return self._tokens[self._index - 1]

    def _accept(self, text: str) -> bool:
        is_next = self._next.text.lower() == text
        self._index += is_next
        return is_next

    def _expect(self, text: str, reason: str | None = None) -> None:
        if not self._accept(text):
            self._fail(reason or f"{text} should be here")

    def _fail(self, reason: str, token: Token | None = None) -> NoReturn:
        refuse(self._text, (token or self._next).at, reason)
