"""The operations of an edit, checked before any input is read."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from spex.editing.marks import Choice, kinds_of, plan_marks
from spex.errors import QueryError
from spex.output.markup import attribute_xml
from spex.plan import compile_query, nodes
from spex.source.characters import FORBIDDEN
from spex.tables.plan import TablePlan

# The kinds of nodes that each operation applies to.
OPERATIONS = {
    "delete": nodes.CHILDREN | nodes.ATTRIBUTE,
    "keep": nodes.CHILDREN | nodes.ATTRIBUTE,
    "set": nodes.ELEMENT | nodes.ATTRIBUTE | nodes.TEXT,
    "set-to": nodes.ELEMENT | nodes.ATTRIBUTE | nodes.TEXT,
    "rename": nodes.ELEMENT | nodes.ATTRIBUTE,
    "set-attribute": nodes.ELEMENT,
    "append": nodes.ELEMENT,
    "before": nodes.CHILDREN,
    "after": nodes.CHILDREN,
}
TOP = "top"  # no operation of the user's: it marks the nodes that have no parent element
_ELEMENT_NAME = r"(?s)<!--.*?-->|<!\[CDATA\[.*?]]>|<\?.*?\?>|<([^\s/>]+)"


class Operation(NamedTuple):
    verb: str
    xpath: str
    name: str = ""
    text: str = ""  # a value, an expression or XML
    function: Callable[[str], str] | None = None  # from the old value to the new one
    prefixes: tuple[str, ...] = ()  # that must be bound where it applies
    has_content: bool = False  # whether its XML has elements or text
    elements: tuple[str, ...] = ()  # the names of those in its XML

    def __str__(self) -> str:
        return f"{self.verb} {self.xpath}"

    @property
    def is_computed(self) -> bool:
        return self.verb == "set-to" or self.function is not None


class Edit(NamedTuple):
    operations: tuple[Operation, ...]  # one for each table of the plan
    plan: TablePlan


def compile_edit(requests: Sequence[Sequence[Any]], language: Mapping[str, Any]) -> Edit:
    """Each request is a verb, an XPath and the further words of that verb."""
    operations = [_checked(*request) for request in requests]
    choices = [_choice(each, language) for each in operations]
    adds_siblings = any(each.verb in ("before", "after") for each in operations)
    top = Operation(TOP, "/node()" if adds_siblings else "/*")
    return Edit((*operations, top), plan_marks([*choices, Choice(top.xpath)], language))


def value_questions(expression: str, language: Mapping[str, Any]) -> list[str]:
    """The value of an expression, and whether it has one: no node and NaN are none."""
    result_type = compile_query(expression, **language).result_type
    if result_type in ("sequence", "atomic"):
        # Only NaN differs from itself. The text "NaN" is a value.
        return [expression, f"some $first in head(({expression})) satisfies $first eq $first"]
    match result_type:
        case "node-set":
            return [expression, f"boolean({expression})"]
        case "number":
            return [expression, f"string({expression}) != 'NaN'"]
    return [expression, "true()"]


def text_fault(text: str) -> str | None:
    found = FORBIDDEN.search(text)
    return f"XML cannot hold the character U+{ord(found[0]):04X}" if found else None


def repeats_attribute(operation: Operation, uris: Sequence[str]) -> bool:
    """Whether its XML does, where its prefixes have these URIs."""
    from xml.parsers import expat

    declared = " ".join(map(attribute_xml, (f"xmlns:{x}" for x in operation.prefixes), uris))
    try:
        parser = expat.ParserCreate(namespace_separator="\1")
        parser.Parse(f"<content {declared}>{operation.text}</content>", True)
    except expat.ExpatError:
        return True
    return False


def _checked(verb: str, xpath: str, *words: Any) -> Operation:
    operation = Operation(verb, xpath)
    if verb == "set" and callable(words[0]):
        return operation._replace(function=words[0])
    if not all(isinstance(word, str) for word in (xpath, *words)):
        raise TypeError(f"{operation}: give a str, not {words[-1] if words else xpath!r}")
    if fault := text_fault("".join(words)):
        raise QueryError(f"{operation}: {fault}")
    if verb in ("rename", "set-attribute"):
        name, *text = words
        if name.partition(":")[0] == "xmlns":
            raise QueryError(f"{operation}: {name} would declare a namespace, which no edit does")
        try:
            prefixes, _ = _parsed(f"<{name}/>")
        except QueryError:
            prefixes = None
        if prefixes is None or re.search(r"[\s<>/]", name):
            raise QueryError(f"{operation}: {name!r} is no name in XML")
        return operation._replace(name=name, text="".join(text), prefixes=prefixes)
    if verb in ("append", "before", "after"):
        try:
            prefixes, has_content = _parsed(words[0])
        except QueryError as error:
            raise QueryError(f"{operation}: the XML is not well-formed: {error}") from None
        elements = tuple(dict.fromkeys(filter(None, re.findall(_ELEMENT_NAME, words[0]))))
        return operation._replace(
            text=words[0], prefixes=prefixes, has_content=has_content, elements=elements
        )
    return operation._replace(text="".join(words))


def _parsed(xml: str) -> tuple[tuple[str, ...], bool]:
    """The prefixes that some content leaves unbound, and whether it has elements or text."""
    from xml.parsers import expat

    stand_in = "urn:spex:unbound:"
    prefixes = {*re.findall(r"""[<\s]([^\s<>=:'"!?&/]+):""", xml)} - {"xml", "xmlns"}
    declared = ""
    for prefix in sorted(prefixes):
        try:  # Text may look like a prefix, too.
            expat.ParserCreate().Parse(f"<{prefix}/>", True)
        except expat.ExpatError:
            continue
        declared += f' xmlns:{prefix}="{stand_in}{prefix}"'
    names: list[str] = []
    parser = expat.ParserCreate(namespace_separator=" ")
    parser.StartElementHandler = lambda name, attributes: names.extend((name, *attributes))
    try:
        parser.Parse(f"<content{declared}>\n{xml}</content>", True)
    except expat.ExpatError as error:
        place = f"line {error.lineno - 1}, column {error.offset + 1}"
        raise QueryError(f"{expat.ErrorString(error.code)} at {place}") from None
    unbound = (name[len(stand_in) :].split(" ")[0] for name in names if name.startswith(stand_in))
    has_content = not re.fullmatch(r"(?s)(?:[ \t\r\n]|<!--.*?-->|<\?.*?\?>)*+", xml)
    return tuple(dict.fromkeys(unbound)), has_content


def _choice(operation: Operation, language: Mapping[str, Any]) -> Choice:
    """An operation's nodes, with their values, or its prefixes' URIs and all URIs in scope."""
    kinds = kinds_of(operation.xpath, language)
    if kinds and not kinds & OPERATIONS[operation.verb]:
        names = (name for bit, name in nodes.KIND_NAMES.items() if kinds & bit)
        raise QueryError(f"{operation}: that does not apply to {' or '.join(names)} nodes")
    questions = []
    if operation.is_computed:
        questions += value_questions("." if operation.function else operation.text, language)
    if operation.prefixes:
        is_sibling = operation.verb in ("before", "after")
        scope = "parent::*" if is_sibling else "ancestor-or-self::*[1]"
        questions += (f"{scope}/namespace::{prefix}" for prefix in operation.prefixes)
        questions.append(f"string-join({scope}/namespace::*, ' ')")
    return Choice(operation.xpath, questions)
