"""XPath text to a checked syntax tree. Numbers in brackets are productions of XPath 1.0."""

from __future__ import annotations

from . import hints
from .analysis import type_of
from .errors import NestingError, XPathError
from .language import (
    AXES,
    CORE_FUNCTIONS,
    FUNCTIONS,
    NEGATION_PRECEDENCE,
    NODE_TYPES,
    PRECEDENCE,
    SET_OPERATORS,
)
from .lexer import Token, tokenize
from .recursion import deep_recursion
from .syntax import (
    Binary,
    Call,
    Expr,
    Filter,
    KindTest,
    Literal,
    NameTest,
    Negate,
    Number,
    Path,
    Root,
    Step,
    Variable,
)

_ANY_NODE = KindTest("node")


def parse(text: str, *, strict: bool = False, max_query_depth: int = 200) -> Expr:
    """Parse a query, or raise `XPathError`. `strict` refuses all that is not XPath 1.0.

    >>> print(parse("//a[@k]/.."))
    /descendant-or-self::node()/child::a[attribute::k]/parent::node()
    """
    parser = _Parser(text, strict, max_query_depth)
    with deep_recursion():
        try:
            return parser.query()
        except RecursionError:
            reason = "the query nests beyond the limit of the stack, whatever --max-query-depth is"
            raise NestingError(reason, parser.token.at) from None


class _Parser:
    def __init__(self, text: str, strict: bool, max_query_depth: int) -> None:
        self.tokens = tokenize(text)
        self.index = 0
        self.token = self.tokens[0]
        self.strict = strict
        self.max_query_depth = max_query_depth
        self.nesting = 0

    def query(self) -> Expr:
        expr = self.expression()
        if self.token.kind != "end":
            raise hints.missing_operator(self.token, self.tokens[self.index - 1], None)
        return expr

    def expression(self, weakest: int = 1) -> Expr:
        """[14], [18] and [21] to [27], by precedence climbing."""
        left_at = self.token.at
        left: Expr
        if self.token.text == "-" and weakest <= NEGATION_PRECEDENCE:
            self.descend()
            left = Negate(self.expression(NEGATION_PRECEDENCE))
            self.nesting -= 1
        else:
            left = self.path()
        while PRECEDENCE.get(self.token.text, 0) >= weakest:
            operator = self.advance()
            if self.strict and operator.text in ("intersect", "except"):
                raise hints.not_strict(f"'{operator.text}'", operator.at)
            right_at = self.token.at
            right = self.expression(PRECEDENCE[operator.text] + 1)
            if operator.text in SET_OPERATORS:
                tests = "boolean" in (type_of(left), type_of(right))
                hint = "; conditions are combined with 'or' and 'and'" if tests else ""
                _require_nodes(left, f"'{operator.text}'", left_at, hint)
                _require_nodes(right, f"'{operator.text}'", right_at, hint)
            left = Binary(operator.text, left, right, operator.at)
        return left

    def path(self) -> Expr:
        """[19] PathExpr, [1] LocationPath and [20] FilterExpr."""
        first = self.token
        if first.text == "/" and not _starts_step(self.peek()):
            if self.peek().text in ("(", "["):
                self.advance()
                self.step()  # for its explanation
            self.advance()
            return Root()
        if first.text in ("/", "//"):
            return Path(Root(), self.further_steps())
        if first.text in hints.LATER_KEYWORDS and self.peek().kind == "variable":
            raise hints.later_syntax(f"'{first.text}'", hints.LATER_KEYWORDS[first.text], first.at)
        if _starts_step(first) and not self.at_call():
            return Path(None, (self.step(), *self.further_steps()))
        start = self.primary()
        if self.token.text == "[":
            _require_nodes(start, "a predicate", first.at)
            start = Filter(start, self.predicates(), first.at)
        if self.token.text not in ("/", "//"):
            return start
        hint = "; write 'div' to divide" if type_of(start) == "number" else ""
        _require_nodes(start, f"'{self.token.text}'", self.token.at, hint)
        if isinstance(start, Path):
            return Path(start.start, start.steps + self.further_steps())
        return Path(start, self.further_steps())

    def further_steps(self) -> tuple[Step, ...]:
        """[3] RelativeLocationPath and [11], from a slash on."""
        steps = []
        while self.token.text in ("/", "//"):
            slash = self.advance()
            if slash.text == "//":
                steps.append(Step("descendant-or-self", _ANY_NODE, (), slash.at))
            steps.append(self.step())
        return tuple(steps)

    def step(self) -> Step:
        """[4] Step, [5] AxisSpecifier and [12] AbbreviatedStep."""
        first = self.token
        if first.text in (".", ".."):
            self.advance()
            axis = "self" if first.text == "." else "parent"
            if self.token.text == "[":
                what = f"a predicate after '{first.text}'"
                raise hints.later_syntax(what, f"write {axis}::node()[...]", first.at)
            return Step(axis, _ANY_NODE, (), first.at)
        axis = "child"
        if first.text == "(":
            spelling = "write P/a | P/b or P/*[self::a or self::b] for P/(a | b)"
            raise hints.later_syntax("a step in parentheses", spelling, first.at)
        if first.text == "@":
            axis = "attribute"
            self.advance()
        elif first.kind == "name" and self.peek().text == "::":
            if first.text not in AXES:
                raise hints.unknown_axis(first)
            axis = self.advance().text
            self.advance()
        return Step(axis, self.node_test(), self.predicates(), first.at)

    def node_test(self) -> NameTest | KindTest:
        """[7] NodeTest and [37] NameTest."""
        if self.at_call():
            raise hints.call_as_step(self.token)
        if self.token.kind != "name" or self.token.text == "*:*":
            hint = " (write 'div' to divide)" if self.token.kind == "number" else ""
            raise self.missing(f"a name or a node test{hint}")
        name = self.advance()
        if name.text in NODE_TYPES and self.token.text == "(":
            return self.kind_test(name.text)
        if name.text == "*":
            return NameTest("*", "*")
        prefix, _, local = name.text.rpartition(":")
        if prefix == "*" and self.strict:
            raise hints.not_strict(f"'{name.text}'", name.at)
        return NameTest(prefix, local)

    def kind_test(self, kind: str) -> KindTest:
        opener = self.advance()
        target = None
        if kind == "processing-instruction" and self.token.kind == "literal":
            target = self.advance().text[1:-1]
        elif kind == "processing-instruction" and self.token.kind == "name":
            raise hints.later_syntax("a bare target", f"write '{self.token.text}'", self.token.at)
        if self.token.kind == "end":
            raise hints.missing_operator(self.token, opener, opener)
        if self.token.text != ")":
            raise self.missing("')'")
        self.advance()
        return KindTest(kind, target)

    def predicates(self) -> tuple[Expr, ...]:
        """[8] Predicate, any number of times."""
        predicates = []
        while self.token.text == "[":
            opener = self.descend()
            predicates.append(self.expression())
            self.ascend(opener, "]")
        return tuple(predicates)

    def primary(self) -> Expr:
        """[15] PrimaryExpr."""
        token = self.token
        if token.kind == "literal":
            return Literal(self.advance().text[1:-1])
        if token.kind == "number":
            if self.strict and "e" in token.text.lower():
                raise hints.not_strict("a number with an exponent", token.at)
            return Number(float(self.advance().text))
        if token.kind == "variable":
            return Variable(self.advance().text[1:], token.at)
        if token.kind == "name":
            return self.call()
        if token.text != "(":
            raise self.missing("an expression")
        if self.peek().text == ")":
            raise hints.later_syntax("the empty sequence", "write /.. for no nodes", token.at)
        self.descend()
        inner = self.expression()
        self.ascend(token, ")")
        return inner

    def call(self) -> Call:
        """[16] FunctionCall."""
        name = self.advance()
        signature = (CORE_FUNCTIONS if self.strict else FUNCTIONS).get(name.text)
        if signature is None:
            raise hints.unknown_function(name)
        opener = self.descend()
        first_at = self.token.at
        arguments = [] if self.token.text == ")" else [self.expression()]
        while self.token.text == ",":
            self.advance()
            arguments.append(self.expression())
        self.ascend(opener, ")")
        if not signature.fewest <= len(arguments) <= signature.most:
            raise hints.wrong_arity(name, signature, len(arguments))
        if signature.takes_nodes and arguments:
            _require_nodes(arguments[0], f"{name.text}()", first_at)
        return Call(name.text, tuple(arguments), name.at)

    def at_call(self) -> bool:
        token = self.token
        return token.kind == "name" and self.peek().text == "(" and token.text not in NODE_TYPES

    def peek(self) -> Token:
        return self.tokens[min(self.index + 1, len(self.tokens) - 1)]

    def advance(self) -> Token:
        passed = self.token
        self.index += 1
        self.token = self.tokens[self.index]
        return passed

    def descend(self) -> Token:
        self.nesting += 1
        if self.nesting > self.max_query_depth:
            raise NestingError(
                f"the query nests deeper than the limit of {self.max_query_depth} levels;"
                " raise it with --max-query-depth",
                self.token.at,
            )
        return self.advance()

    def ascend(self, opener: Token, closer: str) -> None:
        if self.token.text != closer:
            raise hints.missing_operator(self.token, self.tokens[self.index - 1], opener)
        self.nesting -= 1
        self.advance()

    def missing(self, wanted: str) -> XPathError:
        previous = self.tokens[self.index - 1] if self.index else None
        return hints.missing_operand(self.token, previous, wanted)


def _starts_step(token: Token) -> bool:
    return token.kind == "name" or token.text in (".", "..", "@")


def _require_nodes(expr: Expr, user: str, at: int, hint: str = "") -> None:
    found = type_of(expr)
    if found not in ("node-set", "any"):
        raise XPathError(f"{user} needs a node-set, not a {found}{hint}", at)
