"""XPath text to a checked syntax tree. Numbers in brackets are productions of XPath 1.0.

What XPath 3.1 adds fits between those, so that every query of 1.0 keeps its tree.
"""

from __future__ import annotations

from . import hints
from .analysis import type_of
from .errors import NestingError, XPathError
from .language import (
    ALL_FUNCTIONS,
    AXES,
    COMPARISONS,
    CORE_FUNCTIONS,
    LATER_NODE_TYPES,
    LATER_OPERATORS,
    NEGATION_PRECEDENCE,
    NODE_TYPES,
    PRECEDENCE,
    SET_OPERATORS,
)
from .lexer import Token, tokenize
from .recursion import deep_recursion
from .syntax import (
    Binary,
    Binding,
    Call,
    Cast,
    Each,
    Expr,
    Filter,
    KindTest,
    Literal,
    Local,
    NameTest,
    Negate,
    Number,
    Path,
    Root,
    Sequence,
    Step,
    Variable,
)
from .tree import path

_ANY_NODE, _ANY_NAME = KindTest("node"), NameTest("*", "*")
_BINDINGS = {"for": "return", "let": "return", "some": "satisfies", "every": "satisfies"}
_NOT_STRICT = LATER_OPERATORS | {"union", "intersect", "except"}
_UNCHAINED = LATER_OPERATORS - {"||", "idiv"}
_PRINCIPAL_KINDS = {"attribute": "attribute", "namespace": "namespace-node"}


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
        self.tokens = tokenize(text, skips_comments=not strict)
        self.index = 0
        self.token = self.tokens[0]
        self.strict = strict
        self.max_query_depth = max_query_depth
        self.nesting = 0
        self.locals: dict[str, str] = {}  # in scope: by the name as written, the one in the tree
        self.bound: set[str] = set()

    def query(self) -> Expr:
        for token in self.tokens if self.strict else ():
            if token.text == "(:":
                raise hints.not_strict("a comment", token.at)
        expr = self.expression()
        if self.token.kind != "end":
            raise hints.missing_operator(self.token, self.tokens[self.index - 1], None)
        return expr

    def expression(self) -> Expr:
        """[14] Expr, or several with commas between them."""
        items = [self.single()]
        while self.token.text == ",":
            self.allow_later("a sequence")
            self.advance()
            items.append(self.single())
        return Sequence(tuple(items)) if items[1:] else items[0]

    def single(self) -> Expr:
        first = self.token
        if first.text in _BINDINGS and self.peek().kind == "variable":
            self.allow_later(f"'{first.text}'")
            return self.binding(first.text)
        if first.text != "if" or self.peek().text != "(":
            return self.operation(1)
        self.allow_later("'if'")
        self.descend()
        opener = self.descend()
        condition = _checked_condition(self.expression())
        self.ascend(opener, ")")
        self.expect("then")
        one = self.single()
        self.expect("else")
        other = self.single()
        self.nesting -= 1
        return Call("if", (condition, one, other), first.at)

    def binding(self, keyword: str) -> Binding:
        """A `for`, `let`, `some` or `every`, from its keyword or a comma on."""
        self.descend()
        if self.token.kind != "variable":
            raise self.missing("a variable")
        written = self.advance().text[1:]
        self.expect(":=" if keyword == "let" else "in")
        value = self.single()
        name, number = written, 1
        while name in self.bound:
            name = f"{written}.{(number := number + 1)}"
        self.bound.add(name)
        outer, self.locals = self.locals, self.locals | {written: name}
        if self.token.text == ",":
            body: Expr = self.binding(keyword)
        else:
            self.expect(_BINDINGS[keyword])
            body = self.single()
        self.locals = outer
        self.nesting -= 1
        return Binding(keyword, name, value, body)

    def operation(self, weakest: int, *, is_negated: bool = False) -> Expr:
        """[18] and [21] to [27], by precedence climbing."""
        left_at = self.token.at
        left: Expr
        if self.token.text in ("-", "+") and weakest <= NEGATION_PRECEDENCE:
            if is_plus := self.token.text == "+":
                self.allow_later("a plus sign")
            self.descend()
            left = Negate(self.operation(NEGATION_PRECEDENCE, is_negated=True))
            left = Negate(left) if is_plus else left
            self.nesting -= 1
        else:
            left = self.mapping()
        if not is_negated and self.token.text in ("=>", "cast", "castable"):
            left = self.converted(left)
        while (precedence := PRECEDENCE.get(self.token.text, 0)) >= weakest:
            if self.token.text in _NOT_STRICT:
                self.allow_later(f"'{self.token.text}'")
            token = self.advance()
            operator = "|" if token.text == "union" else token.text
            right_at = self.token.at
            right = self.operation(precedence + 1)
            if operator in SET_OPERATORS:
                tests = "boolean" in (type_of(left), type_of(right))
                hint = "; conditions are combined with 'or' and 'and'" if tests else ""
                _require_nodes(left, f"'{token.text}'", left_at, hint)
                _require_nodes(right, f"'{token.text}'", right_at, hint)
            if operator in _UNCHAINED and PRECEDENCE.get(self.token.text) == precedence:
                reason = f"'{self.token.text}' cannot follow '{operator}' without parentheses"
                raise XPathError(reason, self.token.at)
            left = Binary(operator, left, right, token.at)
        return left

    def converted(self, operand: Expr) -> Expr:
        """Any number of `=> f()`, then `cast as`, then `castable as`."""
        self.allow_later(f"'{self.token.text}'")
        while self.token.text == "=>":
            self.advance()
            if self.token.kind == "variable" or self.token.text == "(":
                raise hints.refused("a function item", self.token.at)
            if not self.at_call():
                raise self.missing("a function call")
            operand = self.call(operand)
        for operator in ("cast", "castable"):
            if self.token.text == operator:
                self.advance()
                self.expect("as")
                if self.token.kind != "name":
                    raise self.missing("a type")
                if not (self.token.text.startswith("xs:") and self.token.text in ALL_FUNCTIONS):
                    raise hints.unknown_type(self.token)
                type = self.advance().text + (self.advance().text if self.token.text == "?" else "")
                operand = Cast(operator, operand, type)
        return operand

    def mapping(self) -> Expr:
        expr = self.path()
        while self.token.text == "!":
            self.allow_later("'!'")
            at = self.advance().at
            expr = Each("!", expr, self.path(), at)
        return expr

    def path(self) -> Expr:
        """[19] PathExpr, [1] LocationPath, [3] RelativeLocationPath and [11]."""
        start: Expr | None = Root()
        steps = []
        if self.token.text == "/" and not (
            _may_follow_slash(self.peek()) or self.peek().text == "["
        ):
            self.advance()
            return Root()
        if self.at_step():
            start, steps = None, [self.step()]
        elif self.token.text not in ("/", "//"):
            start = self.filtered()
            if self.token.text in ("/", "//"):
                hint = "; write 'div' to divide" if type_of(start) == "number" else ""
                _require_nodes(start, f"'{self.token.text}'", self.token.at, hint)
        while self.token.text in ("/", "//"):
            slash = self.advance()
            if slash.text == "//":
                steps.append(Step("descendant-or-self", _ANY_NODE, (), slash.at))
            if self.at_step() or not _may_follow_slash(self.token):
                steps.append(self.step())
            else:
                self.allow_later("an expression as a step")
                start, steps = Each("/", path(start, *steps), self.filtered(), slash.at), []
        return path(start, *steps)

    def filtered(self) -> Expr:
        """[20] FilterExpr."""
        at, base = self.token.at, self.primary()
        if self.token.text != "[":
            return base
        if self.strict:
            _require_nodes(base, "a predicate", at)
        return Filter(base, self.predicates(), at)

    def step(self) -> Step:
        """[4] Step, [5] AxisSpecifier and [12] AbbreviatedStep."""
        first = self.token
        if first.text in (".", ".."):
            if self.peek().text == "[":
                self.allow_later(f"a predicate after '{first.text}'")
            axis = "self" if self.advance().text == "." else "parent"
            return Step(axis, _ANY_NODE, self.predicates(), first.at)
        axis = "child"
        if first.text == "@":
            axis = "attribute"
            self.advance()
        elif first.kind == "name" and self.peek().text == "::":
            if first.text not in AXES:
                raise hints.unknown_axis(first)
            axis = self.advance().text
            self.advance()
        elif first.text in ("attribute", "namespace-node") and self.peek().text == "(":
            axis = first.text.removesuffix("-node")
        if self.token.kind == "name" and self.peek().text == "(":
            test, implied = self.kind_test(axis)
        else:
            test, implied = self.name_test(), ()
        return Step(axis, test, implied + self.predicates(), first.at)

    def name_test(self) -> NameTest:
        """[37] NameTest."""
        if self.token.kind != "name" or self.token.text == "*:*":
            hint = " (write 'div' to divide)" if self.token.kind == "number" else ""
            raise self.missing(f"a name or a node test{hint}")
        if self.token.text.startswith("*:"):
            self.allow_later(f"'{self.token.text}'")
        prefix, _, local = (name := self.advance().text).rpartition(":")
        return _ANY_NAME if name == "*" else NameTest(prefix, local)

    def kind_test(self, axis: str) -> tuple[NameTest | KindTest, tuple[Expr, ...]]:
        """[38] NodeType. A later test becomes a name test where it can, or brings a predicate."""
        kind, at = self.token.text, self.token.at
        if self.at_call():
            if kind in ALL_FUNCTIONS and not self.strict:
                raise XPathError(f"{kind}() is a function, and cannot follow an axis", at)
            raise hints.unknown_function(self.token)
        self.advance()
        opener = self.descend()
        test: NameTest | KindTest = KindTest(kind)
        implied: tuple[Expr, ...] = ()
        is_named = self.token.kind == "name"
        if kind == "processing-instruction" and self.token.kind == "literal":
            test = KindTest(kind, self.literal())
        elif kind == "processing-instruction" and is_named and ":" not in self.token.text:
            self.allow_later("a target without quotes")
            test = KindTest(kind, self.advance().text)
        elif kind == "document-node" and is_named:
            implied = (Path(None, (self.step(),)),)
        elif kind in LATER_NODE_TYPES and kind != "document-node":
            name = self.name_test() if is_named and kind != "namespace-node" else _ANY_NAME
            if self.token.text == ",":
                raise hints.refused("a schema type", self.token.at)
            if kind == _PRINCIPAL_KINDS.get(axis, "element"):
                test = name
            elif name != _ANY_NAME:
                implied = (Binary("=", Call("name"), Literal(str(name))),)
        if self.token.text != ")" and self.token.kind != "end":
            raise self.missing("')'")
        self.ascend(opener, ")")
        return test, implied

    def predicates(self) -> tuple[Expr, ...]:
        """[8] Predicate, any number of times."""
        predicates = []
        while self.token.text == "[":
            opener = self.descend()
            predicates.append(_checked_condition(self.expression()))
            self.ascend(opener, "]")
        return tuple(predicates)

    def primary(self) -> Expr:
        """[15] PrimaryExpr."""
        token = self.token
        if token.kind == "literal":
            return Literal(self.literal())
        if token.kind == "number":
            if "e" in token.text.lower():
                self.allow_later("a number with an exponent")
            return Number(float(self.advance().text), token.text)
        if token.kind == "variable":
            name = self.advance().text[1:]
            return Local(self.locals[name]) if name in self.locals else Variable(name, token.at)
        if token.kind == "name":
            return self.call()
        if token.text == ".":
            self.allow_later("a predicate after '.'")
            return Path(None, (Step("self", _ANY_NODE, (), self.advance().at),))
        if token.text != "(":
            raise self.missing("an expression")
        if is_empty := self.peek().text == ")":
            self.allow_later("the empty sequence")
        self.descend()
        inner = Sequence() if is_empty else self.expression()
        self.ascend(token, ")")
        return inner

    def literal(self) -> str:
        quote, inside = self.token.text[0], self.token.text[1:-1]
        if quote in inside:
            self.allow_later("a doubled quote")
        self.advance()
        return inside.replace(quote * 2, quote)

    def call(self, *before_arrow: Expr) -> Call:
        """[16] FunctionCall."""
        token = self.advance()
        name = token.text if self.strict else token.text.removeprefix("fn:")
        signature = (CORE_FUNCTIONS if self.strict else ALL_FUNCTIONS).get(name)
        if signature is None:
            raise hints.unknown_function(token)
        opener = self.descend()
        first_at = self.token.at
        arguments = [*before_arrow] if self.token.text == ")" else [*before_arrow, self.single()]
        while self.token.text == ",":
            self.advance()
            arguments.append(self.single())
        self.ascend(opener, ")")
        most = signature.most if self.strict else max(signature.most, len(signature.parameters))
        if not signature.fewest <= len(arguments) <= most:
            raise hints.wrong_arity(token, signature.fewest, most, len(arguments))
        if arguments and (
            signature.takes_nodes if self.strict else signature.parameters[0] == "node?"
        ):
            _require_nodes(arguments[0], f"{name}()", first_at)
        return Call(name, tuple(arguments), token.at)

    def at_step(self) -> bool:
        if self.token.kind == "name":
            return not self.at_call()
        return self.token.text in ("..", "@") or (
            self.token.text == "." and self.peek().text != "["
        )

    def at_call(self) -> bool:
        name = self.token.text
        is_test = name in NODE_TYPES or (name in LATER_NODE_TYPES and not self.strict)
        return self.token.kind == "name" and self.peek().text == "(" and not is_test

    def allow_later(self, what: str) -> None:
        if self.strict:
            raise hints.not_strict(what, self.token.at)

    def expect(self, word: str) -> None:
        if self.token.text != word:
            raise self.missing(f"'{word}'")
        self.advance()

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


def _may_follow_slash(token: Token) -> bool:
    """A number may not, since `a/2` is far more often a slip than a step."""
    return token.kind in ("name", "variable", "literal") or token.text in (".", "..", "@", "(")


def _checked_condition(condition: Expr) -> Expr:
    """Refuses a `||` that stands for `or`: as it joins strings, the answer would be nonsense."""
    pending = [(condition, 0)]
    for expr, comparisons in pending:
        match expr:
            case Binary("||", left, right):
                if comparisons > 1 or "boolean" in (type_of(left), type_of(right)):
                    raise XPathError("'||' joins strings; between conditions, write 'or'", expr.at)
            case Binary(operator, left, right) if operator in (*COMPARISONS, "and", "or"):
                inner = comparisons + 1 if operator in COMPARISONS else 0
                pending += (left, inner), (right, inner)
            case Call("not", (operand,)):
                pending.append((operand, 0))
    return condition


def _require_nodes(expr: Expr, user: str, at: int, hint: str = "") -> None:
    found = type_of(expr)
    if found not in ("node-set", "any", "sequence"):
        raise XPathError(f"{user} needs a node-set, not a {found}{hint}", at)
