"""The XPaths of one statement: their variables, where they can stand, and what they pick."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from spex.driver.settings import suggestion
from spex.errors import LimitError, QueryError
from spex.flow.routing.composing import Pick, absolute, filtered, pick
from spex.flow.routing.statement import Mistake, Return, Statement, XPath
from spex.plan import compile_query
from spex.plan.nodes import ELEMENT
from spex.plan.patterns import NOWHERE
from spex.plan.pitfalls import refuse_text_as_position
from spex_rewriter import Expr, XPathError, bind, is_plain, is_positional, type_of, unparse, walk
from spex_rewriter.analysis import in_own_context
from spex_rewriter.language import READS_CONTEXT_NODE
from spex_rewriter.sugar import spell_plainly
from spex_rewriter.syntax import (
    Binary,
    Call,
    Each,
    Filter,
    KindTest,
    NameTest,
    Path,
    Step,
    Variable,
)
from spex_rewriter.tree import map_operands, operands, path


@contextmanager
def blaming(xpath: XPath) -> Iterator[None]:
    try:
        yield
    except XPathError as error:
        raise Mistake(error.reason, xpath.at + error.at) from None
    except (QueryError, LimitError) as error:
        raise Mistake(str(error).partition("\n")[0], xpath.at) from None


def _substituted(expr: Expr, value_of: Callable[[Variable], Expr]) -> Expr:
    if isinstance(expr, Variable):
        return value_of(expr)
    return map_operands(expr, lambda operand: _substituted(operand, value_of))


def variables_in(expr: Expr) -> list[Variable]:
    return [node for node in walk(expr) if isinstance(node, Variable)]


def at_own_node(expr: Expr, *, is_only_variable: bool) -> Expr:
    """An expression over one variable, with that variable's node as its context."""

    def moved(node: Expr) -> Expr:
        match node:
            case Path(None, (first, *_)) if not is_only_variable:
                raise XPathError("with several streams, a path starts at a variable", first.at)
            case Call(name, ()) if name in READS_CONTEXT_NODE and not is_only_variable:
                raise XPathError(f"with several streams, {name}() needs a variable", node.at)
            case Path(start, steps):
                return path(None if isinstance(start, Variable | None) else moved(start), *steps)
            case Filter(base, predicates):
                return Filter(moved(base), predicates)
            case Each(_, source):
                return node.replace(source=moved(source))
        return map_operands(node, moved)

    return moved(expr)


def _refuse_variables_in_predicates(expr: Expr) -> None:
    for node in in_own_context(expr):
        for inner in (operand for operand, shares_context in operands(node) if not shares_context):
            for variable in variables_in(inner):
                place = f"after '{node.operator}'" if isinstance(node, Each) else "inside [...]"
                advice = "compare two paths, as in $x/a = $y/b"
                raise XPathError(f"${variable.name} cannot stand {place}; {advice}", variable.at)


class Binder:
    """
    Attributes:
        names: The variable of each `from` clause, or "".
        sources: The path of each.
    """

    def __init__(self, statement: Statement, language: Mapping[str, Any]) -> None:
        self._language = {key: value for key, value in language.items() if key != "schema"}
        self._statement = statement
        self.names: list[str] = []
        self.sources = [absolute(self._nodes(each.path)) for each in statement.froms]
        for variable in (each.variable for each in statement.froms):
            if variable and variable.text in self.names:
                raise Mistake(f"${variable.text} names another from clause already", variable.at)
            self.names.append(variable.text if variable else "")

    def bound(self, xpath: XPath) -> Expr:
        """The XPath with the values of `--arg`. Variables of `from` clauses remain, as paths."""
        with blaming(xpath):
            if not self._language.get("strict"):
                refuse_text_as_position(xpath.expr, self._language.get("variables") or {})
            expr = _substituted(xpath.expr, self._value_of)
            _refuse_variables_in_predicates(expr)
            if not is_plain(expr) and not variables_in(expr):
                expr = spell_plainly(expr, at_root=False).forward
            self._result_kinds(expr)
        return expr

    def condition(self, xpath: XPath) -> Expr:
        """The XPath of a `where`. That sees one node alone, so a position is refused."""
        expr = self.bound(xpath)
        if is_positional(Call("boolean", (expr,))):
            reason = "where sees one node, so put a position into the path, as in: from a/b[2]"
            raise Mistake(reason, xpath.at)
        return expr

    def elements(self, xpath: XPath) -> Expr:
        expr = self._nodes(xpath)
        kinds = self._result_kinds(expr)
        if not kinds & ELEMENT:
            reason = "a stream holds elements, and this path gives none; return their element"
            reason = reason if kinds else "this must be a path, but it gives a sequence"
            raise Mistake(reason, xpath.at)
        return expr if kinds == ELEMENT else _only_elements(expr)

    def picks(self) -> dict[str, list[Pick]]:
        """What a statement with one `from` clause picks, by the stream that gets it."""
        if self._statement.within:
            raise Mistake("a window needs several from clauses", self._statement.within.at)
        picks: dict[str, list[Pick]] = {}
        for clause in self._statement.returns:
            picks.setdefault(clause.stream.text.casefold(), []).append(self._pick(clause))
        return picks

    def _pick(self, clause: Return) -> Pick:
        (source,), conditions = self.sources, []
        for written in (*self._statement.conditions, *clause.conditions):
            with blaming(written):
                conditions.append(at_own_node(self.condition(written), is_only_variable=True))
        returned = absolute(self.elements(clause.path))
        if variables_in(returned):
            return Pick(_substituted(returned, lambda _: filtered(source, conditions)))
        return pick(returned, source, conditions)

    def _nodes(self, xpath: XPath) -> Expr:
        expr = self.bound(xpath)
        if type_of(expr) != "node-set":
            raise Mistake(f"this must be a path, but it gives a {type_of(expr)}", xpath.at)
        return expr

    def _value_of(self, variable: Variable) -> Expr:
        given = self._language.get("variables") or {}
        if variable.name in self.names:
            return path(variable, Step("self", KindTest("node")))
        if variable.name not in given and any(self.names):
            hint = suggestion(f"${variable.name}", (f"${name}" for name in self.names))
            raise XPathError(
                f"no from clause and no --arg names ${variable.name}{hint}", variable.at
            )
        return bind(variable, given)

    def _result_kinds(self, expr: Expr) -> int:
        closed = _substituted(expr, lambda each: self.sources[self.names.index(each.name)])
        network = compile_query(unparse(closed), **self._language).network
        is_always_empty = network.transducers[-1].watch == NOWHERE
        return ELEMENT if is_always_empty else network.result_kinds


def _only_elements(nodes: Expr) -> Expr:
    if isinstance(nodes, Binary) and nodes.operator == "|":
        return Binary("|", _only_elements(nodes.left), _only_elements(nodes.right))
    return path(nodes, Step("self", NameTest("*", "*")))
