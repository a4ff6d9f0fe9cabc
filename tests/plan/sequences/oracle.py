"""A naive evaluator of XPath 3.1 on a tree. A value is a tuple of items.

It shares the parser and the functions of atomic values with the product, but no rule and no plan.
"""

import operator
from decimal import Decimal

from spex.errors import EvaluationError
from spex.plan import atomic
from spex_rewriter import syntax as s
from tests.oracle import DEFAULT_TO_CONTEXT, OF_FIRST_NODE, SET_OPERATORS, Evaluator, in_order
from tests.oracle_tree import Node

NODE_ORDER = {"is": operator.eq, "<<": operator.lt, ">>": operator.gt}
KINDS = {"document-node": "document", "namespace-node": "namespace"}


def evaluate(query, document):
    return SequenceEvaluator(document).items(query, (document.root, 1, 1), {})


def call(name, *arguments):
    return atomic.call(name, *arguments)


def nodes(items):
    if not all(isinstance(item, Node) for item in items):
        raise EvaluationError.of("XPTY0019", "no nodes")
    return items


class SequenceEvaluator(Evaluator):
    def items(self, expr, context, scope):
        def of(operand):
            return self.items(operand, context, scope)

        def holds(operand, scope=scope):
            return call("boolean", self.items(operand, context, scope))[0]

        match expr:
            case s.Path(None, (s.Step("self", s.KindTest("node"), ()),)):
                return context[:1]
            case s.Path(start, steps):
                found = nodes(context[:1] if start is None else of(start))
                for step in steps:
                    found = in_order({each for n in found for each in self.along(step, n, scope)})
                return tuple(found)
            case s.Root():
                return (self.document.root,)
            case s.Literal(text):
                return (text,)
            case s.Number(value, text):
                return (value if "e" in text else Decimal(text) if "." in text else int(text),)
            case s.Local(name):
                return scope[name]
            case s.Sequence(parts):
                return tuple(item for part in parts for item in of(part))
            case s.Filter(base, predicates):
                return self.passing(of(base), predicates, scope)
            case s.Each(symbol, source, body):
                source = nodes(of(source)) if symbol == "/" else of(source)
                contexts = [(item, n, len(source)) for n, item in enumerate(source, 1)]
                found = tuple(item for each in contexts for item in self.items(body, each, scope))
                is_path = symbol == "/" and any(isinstance(item, Node) for item in found)
                return tuple(in_order(set(nodes(found)))) if is_path else found
            case s.Binding("let", name, value, body):
                return self.items(body, context, scope | {name: of(value)})
            case s.Binding(keyword, name, value, body):
                scopes = [scope | {name: (item,)} for item in of(value)]
                if keyword == "for":
                    return tuple(
                        item for each in scopes for item in self.items(body, context, each)
                    )
                return (
                    (any if keyword == "some" else all)([holds(body, each) for each in scopes]),
                )
            case s.Cast(symbol, operand, type):
                return call(symbol, of(operand), type)
            case s.Negate(operand):
                return call("negate", of(operand))
            case s.Binary("and", left, right):
                return (holds(left) and holds(right),)
            case s.Binary("or", left, right):
                return (holds(left) or holds(right),)
            case s.Binary(symbol, left, right):
                return self.operation(symbol, of(left), of(right))
            case s.Call("if", (condition, one, other)):
                return of(one if holds(condition) else other)
        return self.function(expr.name, [of(each) for each in expr.arguments], context)

    def along(self, step, node, scope):
        test, axis = step.test, self.document.axis(step.axis, node)
        if isinstance(test, s.KindTest):
            test = test.replace(kind=KINDS.get(test.kind, test.kind))
        principal = step.axis if step.axis in ("attribute", "namespace") else "element"
        found = tuple(other for other in axis if self.passes(other, test, principal))
        return self.passing(found, step.predicates, scope)

    def passing(self, items, predicates, scope):
        for predicate in predicates:
            items = tuple(
                item
                for n, item in enumerate(items, 1)
                if call("predicate", self.items(predicate, (item, n, len(items)), scope), n)[0]
            )
        return items

    def operation(self, symbol, left, right):
        if symbol in SET_OPERATORS:
            return tuple(self.binary(symbol, nodes(left), nodes(right)))
        if symbol not in NODE_ORDER:
            return call(symbol, left, right)
        if not (nodes(left) and nodes(right)):
            return ()
        (one,), (other,) = call("exactly-one", left), call("exactly-one", right)
        return (NODE_ORDER[symbol](one.order, other.order),)

    def function(self, name, arguments, context):
        if not arguments and name in (*DEFAULT_TO_CONTEXT, "has-children", "root", "data"):
            arguments = [context[:1]]
        if name in ("position", "last"):
            return (context[1 + (name == "last")],)
        if name in OF_FIRST_NODE:
            return (self.call(name, [nodes(arguments[0][:1])], context),)
        if name == "has-children":
            return (any(node.children for node in nodes(arguments[0][:1])),)
        if name == "root":
            return (self.document.root,) * len(nodes(arguments[0][:1]))
        return call(name, *arguments)
