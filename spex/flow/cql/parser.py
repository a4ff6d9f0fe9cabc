"""Runs the LALR tables in grammar/, and gives the trees that Lark would give.

At each place, only those terminals are tried that the parser can take there. So a keyword is a
name wherever it cannot stand.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from spex.tuples import NamedTuple

END = "$END"


class Span(NamedTuple):
    start_pos: int
    end_pos: int


class Token(str):
    type: str
    meta: Span


class Node:
    """A rule's name and its children, as the grammar says. Equality ignores the place."""

    def __init__(self, data: str, children: list[Any], meta: Span) -> None:
        self.data, self.children, self.meta = data, children, meta

    def __eq__(self, other: object) -> bool:
        return type(other) is Node and (self.data, self.children) == (other.data, other.children)

    def iter_subtrees(self) -> Iterator[Node]:
        """All its nodes, each after its children."""
        nodes, rest = [], [self]
        while rest:
            nodes.append(node := rest.pop())
            rest += (child for child in node.children if type(child) is Node)
        return reversed(nodes)

    def find_data(self, data: str) -> Iterator[Node]:
        return (node for node in self.iter_subtrees() if node.data == data)


class UnexpectedError(Exception):
    def __init__(self, offset: int, is_at_end: bool, accepted: set[str]) -> None:
        self.offset, self.is_at_end, self.accepted = offset, is_at_end, accepted


with open(os.path.join(os.path.dirname(__file__), "grammar", "tables.json"), "rb") as _file:
    _TABLES = json.load(_file)
# A rule has its symbol, its length, the name of its node, whether an only child replaces that
# node, and where the node's children stand in the rule. None is an optional child that is absent.
_RULES: list[tuple[str, int, str, bool, list[int | None]]] = _TABLES["rules"]
_STARTS = {name: (first, last) for first, (name, last) in enumerate(_TABLES["starts"])}
LITERALS = {name: pattern for name, pattern, is_literal, _ in _TABLES["terminals"] if is_literal}
_KEYWORDS = {word: name for name, word in LITERALS.items()}
_IGNORED = {name for name, _, _, is_ignored in _TABLES["terminals"] if is_ignored}


def parse(text: str, start: str) -> Node:
    first, last = _STARTS[start]
    states, values, spans, offset = [first], list[Any](), list[Span](), 0
    while True:
        token = _next_token(text, offset, states[-1])
        while (action := _actions(states[-1]).get(token.type)) is not None and action < 0:
            _reduce_values(values, spans, ~action)
            _reduce(states, ~action)
            if token.type == END and states[-1] == last:
                node: Node = values[0]
                return node
        if action is None:
            place = offset if token.type == END else token.meta.start_pos
            raise UnexpectedError(place, token.type == END, _accepted(states, last))
        states.append(action)
        values.append(token)
        spans.append(token.meta)
        offset = token.meta.end_pos


@cache
def _actions(state: int) -> dict[str, int]:
    """For each symbol, the state to shift to, or the complement of the rule to reduce by."""
    groups = (each.split(":") for each in _TABLES["states"][state].split())
    return {symbol: int(action) for action, symbols in groups for symbol in symbols.split(",")}


def _next_token(text: str, offset: int, state: int) -> Token:
    """Its type is empty if nothing that the state can take comes next."""
    while True:
        type, length = _match(text, offset, _actions(state))
        if type not in _IGNORED:
            token = Token(text[offset : offset + length])
            token.type, token.meta = type, Span(offset, offset + length)
            return token
        offset += length


def _match(text: str, offset: int, wanted: dict[str, int]) -> tuple[str, int]:
    for name, pattern, is_literal, is_ignored in _TABLES["terminals"]:
        if not (is_ignored or name in wanted):
            continue
        if is_literal:
            if text[offset : offset + len(pattern)].lower() == pattern:
                return name, len(pattern)
        elif found := re.compile(pattern).match(text, offset):
            keyword = _KEYWORDS.get(found[0].lower(), "") if name == "NAME" else ""
            return keyword if keyword in wanted else name, len(found[0])
    return END if offset == len(text) else "", 0


def _reduce(states: list[int], rule: int) -> None:
    symbol, length, *_ = _RULES[rule]
    del states[len(states) - length :]
    states.append(_actions(states[-1])[symbol])


def _reduce_values(values: list[Any], spans: list[Span], rule: int) -> None:
    _, length, name, is_optional, places = _RULES[rule]
    first, children = len(values) - length, list[Any]()
    for place in places:
        child = None if place is None else values[first + place]
        if type(child) is not Node or not child.data.startswith("_"):
            children.append(child)
        elif children:
            children += child.children
        else:
            children = child.children  # A copy would make a long list quadratic.
    filled = [each for each in spans[first:] if each.end_pos] or [Span(0, 0)]
    span = Span(filled[0].start_pos, filled[-1].end_pos)
    is_replaced = is_optional and len(children) == 1
    values[first:] = [children[0] if is_replaced else Node(name, children, span)]
    spans[first:] = [span]


def _accepted(states: list[int], last: int) -> set[str]:
    """The terminals that can really come next. LALR tables list some more."""

    def is_taken(terminal: str) -> bool:
        stack = list(states)
        while (action := _actions(stack[-1]).get(terminal)) is not None and action < 0:
            _reduce(stack, ~action)
        return action is not None or (terminal == END and stack[-1] == last)

    return set(filter(is_taken, filter(str.isupper, _actions(states[-1]))))
