"""lxml as a second opinion, and the cases in which it departs from the recommendation.

if not lxml_departures(query, document):
    assert same_value(lxml_answer(query, document), comparable(evaluate(..., strict=True)))
"""

import math
import re

from lxml import etree

from spex_rewriter import is_positional, parse, type_of
from spex_rewriter import syntax as s

from .oracle import DEFAULT_TO_CONTEXT, OF_FIRST_NODE, STRICT_NUMBER, Evaluator, to_string

_PARSER = etree.XMLParser(attribute_defaults=True, no_network=True)


def comparable(value):
    """A value of the naive evaluator in the form of `lxml_answer`.

    A node-set becomes the nodes' places in document order. lxml does not say whose a namespace
    node is, so those follow as sorted pairs of prefix and URI.
    """
    if not isinstance(value, list):
        return value
    places = [node.order for node in value if node.kind != "namespace"]
    return places + sorted((node.name, node.value) for node in value if node.kind == "namespace")


def lxml_answer(query, document, *, namespaces=None, variables=None):
    """lxml's value of an XPath 1.0 query at the document node of an oracle `Document`."""
    expr = _at_document_node(parse(query, strict=True) if isinstance(query, str) else query)
    tree = etree.fromstring(document.xml, _PARSER).getroottree()

    def ask(text):
        return tree.xpath(text, namespaces=namespaces, **(variables or {}))

    answer = ask(str(expr))
    if type_of(expr) != "node-set":
        return str(answer) if isinstance(answer, str) else answer
    kinds = ("element", "comment", "processing-instruction")
    root = tree.getroot()
    before = reversed(list(root.itersiblings(preceding=True)))
    theirs = [*before, *root.iter(), *root.itersiblings()]
    ours = dict(zip(theirs, [node for node in document.nodes if node.kind in kinds], strict=True))
    places = [0] if ask(f"count({expr} | /) = count({expr})") else []  # lxml drops that node
    places += [_our_node(item, ours, document).order for item in answer if type(item) is not tuple]
    return places + sorted((item[0] or "", item[1]) for item in answer if type(item) is tuple)


def lxml_departures(query, document, *, namespaces=None, variables=None):
    """The known departures of lxml that this evaluation meets. With none, lxml must be right."""
    watcher = _Watcher(document, namespaces, variables, strict=True)
    watcher.met = set()
    answer = watcher.run(query)
    if isinstance(answer, list) and sum(node.kind != "namespace" for node in answer) > 1:
        watcher.order_matters(answer)  # namespace nodes upset the order of the others too
    if b"<![CDATA[]]>" in document.xml:
        watcher.met.add("an empty CDATA section is a text node")
    if b"<!ENTITY" in document.xml:
        watcher.met.add("entity declarations are content")
    return watcher.met


def _our_node(item, ours, document):
    if not isinstance(item, str):
        return ours[item]
    near = ours[item.getparent()]
    if item.is_attribute:
        name = etree.QName(item.attrname)
        wanted = (name.namespace or "", name.localname)
        return next(node for node in near.attributes if (node.uri, node.local) == wanted)
    return document.axis("following-sibling" if item.is_tail else "child", near)[0]


def _at_document_node(expr):
    """lxml starts at the root element, so make explicit every use of the outermost context."""
    match expr:
        case s.Path(start, steps):
            return s.Path(s.Root() if start is None else _at_document_node(start), steps)
        case s.Filter(base, predicates):
            return s.Filter(_at_document_node(base), predicates)
        case s.Binary(symbol, left, right):
            return s.Binary(symbol, _at_document_node(left), _at_document_node(right))
        case s.Negate(operand):
            return s.Negate(_at_document_node(operand))
        case s.Call("position" | "last"):
            return s.Number(1.0)
        case s.Call("lang"):
            return s.Call("false")
        case s.Call(name, ()) if name in DEFAULT_TO_CONTEXT:
            return s.Call(name, (s.Root(),))
        case s.Call(name, arguments):
            return s.Call(name, tuple(map(_at_document_node, arguments)))
    return expr


class _Watcher(Evaluator):
    def step(self, step, node):
        if step.axis == "following" and node.is_attached and node.parent.children:
            self.met.add("following:: from an attribute omits the owner's descendants")
        if step.axis == "preceding" and node.parent is self.document.root and node.order > 1:
            self.met.add("preceding:: from after the root element can omit that element")
        if step.axis == "namespace" and re.search(rb"xmlns=(''|\"\")", self.document.xml):
            self.met.add('xmlns="" is a namespace node')
        return super().step(step, node)

    def filter(self, nodes, predicates):
        if any(map(is_positional, predicates)):
            self.order_matters(nodes)
        return super().filter(nodes, predicates)

    def string(self, value):
        if isinstance(value, list):
            self.order_matters(value)
        elif isinstance(value, float) and math.isfinite(value) and len(to_string(value)) > 6:
            self.met.add("numbers print with 15 digits or an exponent")
        return super().string(value)

    def number(self, value):
        number = super().number(value)
        if isinstance(value, str | list):
            text = to_string(value).strip(" \t\r\n")
            if STRICT_NUMBER.fullmatch(text):
                if len(text) > 15 or number * 4 % 1:
                    self.met.add("decimals are not read as the nearest double")
            elif re.fullmatch(r"-?[0-9.]*([eE][-+]?[0-9]*)?", text) and text:
                self.met.add("a lone minus sign and exponents are read as numbers")
        return number

    def call(self, name, arguments, context):
        value = super().call(name, arguments, context)
        if name in OF_FIRST_NODE and arguments:
            self.order_matters(arguments[0])
        if name == "id" and len(value) > 1:
            self.met.add("id() keeps the order of its tokens")
        if name == "lang" and context[0].kind == "namespace":
            self.met.add("namespace nodes have no language")
        if name == "round" and 0.49 < abs(self.number(arguments[0])) < 0.5:
            self.met.add("round() adds a half")
        return value

    def order_matters(self, nodes):
        if len(nodes) > 1 and any(node.kind == "namespace" for node in nodes):
            self.met.add("namespace nodes have an order of their own")
