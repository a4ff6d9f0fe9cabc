"""What is asked of a node, and the node as the answers to that."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from sys import getsizeof
from typing import Any

from spex.plan.logical import HERE, Apply, Constant, Fold, Own, Value
from spex.plan.logical import STRING as OWN_STRING
from spex.plan.operators import apply, compare_keys
from spex.plan.paths import Focus, PathLowering
from spex_rewriter import Expr, Record, parse, unparse
from spex_rewriter.printer import Printer

NO_NODE = " \uffff"  # XML cannot hold it.
HOISTED_END = "\ufffe"  # after each item
HOISTED_ERROR = "!"  # before the reason, in the place of all items


class FirstValue(Record):
    """The string value of the first node of a path, or NO_NODE."""

    path: Expr


class Hoisted(Record):
    """The atomic values of an expression that needs no context, computed once and packed."""

    expr: Expr


class SharesKey(Record):
    """Whether two sides have a string in common. Each is a path, and a string of each node."""

    sides: tuple[tuple[Expr, Expr], ...]


Question = Expr | Own | FirstValue | Hoisted | SharesKey

STRING, NAME = parse("string()"), parse("name()")
IDENTITY, MARKUP, PATH = Own("identity"), Own("markup"), Own("path")

# The questions that together tell whether two nodes are deep-equal.
_PARTS = parse("self::node() | descendant::* | descendant::text()")
_ATTRIBUTES = parse("@*")
_EXPANDED_NAME = parse("concat(local-name(), ' ', namespace-uri())")
_DEPTH = parse("count(ancestor::node())")
_OWN_TEXT = parse("string(self::node()[not(self::* or self::document-node())])")


def typed_text(expr: Expr) -> str:
    return Printer(abbreviate=True, keeps_types=True).expression(expr)


def key_of(question: Question) -> str:
    if isinstance(question, FirstValue):
        return f"first of {key_of(question.path)}"
    if isinstance(question, Hoisted):
        return f"items of {typed_text(question.expr)}"
    if isinstance(question, SharesKey):
        return " shares with ".join(" ! ".join(map(typed_text, side)) for side in question.sides)
    return question.name if isinstance(question, Own) else unparse(question, abbreviate=True)


_DEEP_KEYS = [*map(key_of, (_PARTS, _ATTRIBUTES, _EXPANDED_NAME, _DEPTH, _OWN_TEXT))]


class Node(dict[str, Any]):
    """By the text of each question, its answer: a string, or a tuple of nodes."""

    __slots__ = ()

    @property
    def string_value(self) -> str:
        return self["string()"]  # type: ignore[no-any-return]  # A cast would take time.

    @property
    def identity(self) -> list[int]:
        """Its place in document order, kind, offset, line, and inherited declarations."""
        return [*map(int, self["identity"].split())]

    @property
    def deep_key(self) -> list[object]:
        parts, attributes, name, depth, text = _DEEP_KEYS
        top = int(self[parts][0][depth])
        return [
            (
                (part.identity[1], int(part[depth]) - top, part[name], part[text]),
                {each[name]: each.string_value for each in part[attributes]},
            )
            for part in self[parts]
        ]


def place_of(node: Node) -> int:
    return int(node["identity"].partition(" ")[0])


def size_of(item: object) -> int:
    """About how many bytes it holds."""
    inner = item.values() if isinstance(item, Node) else item if isinstance(item, tuple) else ()
    return getsizeof(item) + sum(map(size_of, inner)) + 8


class Shape:
    """The questions for the nodes of one path. They grow while an expression is compiled."""

    def __init__(self) -> None:
        self.scalars: dict[str, Question] = {}
        self.paths: dict[str, tuple[Expr, Shape]] = {}

    def ask(self, question: Question) -> None:
        self.scalars[key_of(question)] = question

    def ask_for_nodes(self, path: Expr) -> Shape:
        return self.paths.setdefault(key_of(path), (path, Shape()))[1]

    def ask_for_deep_key(self) -> None:
        parts = self.ask_for_nodes(_PARTS)
        for question in IDENTITY, _DEPTH, _EXPANDED_NAME, _OWN_TEXT:
            parts.ask(question)
        for question in _EXPANDED_NAME, STRING:
            parts.ask_for_nodes(_ATTRIBUTES).ask(question)

    @property
    def only_key(self) -> str | None:
        return next(iter(self.scalars)) if len(self.scalars) == 1 and not self.paths else None

    def lowered(self, lowering: PathLowering, focus: Focus) -> Value:
        """All answers as one string: a lone one as it is, others packed as a nested column."""
        fields = self._fields(lowering, focus)
        return fields[0] if self.only_key else _struct(fields)

    def pieces(self, lowering: PathLowering, focus: Focus) -> tuple[Value, ...]:
        """Joined, they are `lowered`. An answer that all nodes share is not copied for each."""
        fields = self._fields(lowering, focus)
        if self.only_key:
            return (fields[0],)
        if not any(field.free for field in fields):
            return (_struct(fields),)
        return tuple(piece for field in fields for piece in (Constant("\0"), field))

    def _fields(self, lowering: PathLowering, focus: Focus) -> list[Value]:
        fields = [_answer(each, lowering, focus) for each in self.scalars.values()]
        for path, shape in self.paths.values():
            each = _struct(shape._fields(lowering, Focus.SINGLE))
            fields.append(Apply("pack-list", (Fold("list", lowering.nodes(path, focus), each),)))
        return fields

    def reader(self) -> Callable[[str], Node]:
        """Makes a node of what `lowered` gives."""
        if key := self.only_key:
            return lambda cell: Node({key: cell})
        read = self._reader()
        return lambda cell: read(iter(cell.split("\0")[1:]))

    def _reader(self) -> Callable[[Iterator[str]], Node]:
        keys = tuple(self.scalars)
        paths = [(key, shape._reader()) for key, (_, shape) in self.paths.items()]

        def read(pieces: Iterator[str]) -> Node:
            node = Node(zip(keys, pieces))  # noqa: B905  # The pieces go on.
            for key, read_inner in paths:
                next(pieces)
                inner = []
                while not next(pieces):  # Each node starts with an empty piece, and the end not.
                    inner.append(read_inner(pieces))
                node[key] = tuple(inner)
            return node

        return read


def _answer(question: Question, lowering: PathLowering, focus: Focus) -> Value:
    if isinstance(question, FirstValue):
        nodes = lowering.nodes(question.path, focus)
        return OWN_STRING if nodes is HERE else Fold("first", nodes, OWN_STRING, NO_NODE)
    if isinstance(question, Hoisted):
        return lowering.formula(question.expr, "items", Focus.DOCUMENT, HOISTED_ERROR)
    if isinstance(question, SharesKey):
        left, right = (
            (lowering.nodes(nodes, focus), lowering.string(key, Focus.SINGLE))
            for nodes, key in question.sides
        )
        return apply("string", compare_keys("=", *left, *right))
    return question if isinstance(question, Own) else lowering.string(question, focus)


def _struct(fields: list[Value]) -> Value:
    return Apply("pack-struct", tuple(fields)) if fields else Constant("")
