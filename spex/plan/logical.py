"""The logical plan: what to compute, with every conversion and quantifier made explicit.

`Nodes` operators describe node-sets. `Value` operators describe one value per context node, and
only `Fold` and `Member` lead from the first kind to the second. An operator is `free` when it
does not depend on the context. Operators compare by identity, so that a plan may share parts.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from spex.plan.nodes import Tests
from spex.plan.values import Scalar, to_string
from spex_rewriter import Record


class Operator(Record, eq=False):
    def caption(self) -> str:
        raise NotImplementedError

    def operands(self) -> tuple[Operator, ...]:
        return ()

    @cached_property
    def free(self) -> bool:
        return self.operands()[0].free

    def __str__(self) -> str:
        return "\n".join(self._lines(0, set()))

    def _lines(self, depth: int, seen: set[Operator]) -> Iterator[str]:
        repeated = self in seen and any(operand.operands() for operand in self.operands())
        yield "  " * depth + self.caption() + (" (as above)" if repeated else "")
        seen.add(self)
        if not repeated:
            for operand in self.operands():
                yield from operand._lines(depth + 1, seen)


class Nodes(Operator):
    pass


class Value(Operator):
    pass


class Origin(Nodes):
    name: str

    @cached_property
    def free(self) -> bool:
        return self is DOCUMENT_NODE

    def caption(self) -> str:
        return self.name


DOCUMENT_NODE = Origin("document")
HERE = Origin("context node")


class Ranking(Operator):
    """Predicates with positions. The nodes that pass `where` are numbered anew for each stage."""

    where: Value
    stages: tuple[Value, ...]
    from_far_end: bool = False  # for the first stage
    # On the tape, for each stage: the highest position that can pass, 0 for any, -1 for the last.
    limits: tuple[int, ...] = ()

    def caption(self) -> str:
        start = "by position from the far end" if self.from_far_end else "by position"
        return start if self.where is TRUE else f"{start}, after a filter"

    def operands(self) -> tuple[Operator, ...]:
        return self.stages if self.where is TRUE else (self.where, *self.stages)


class Step(Nodes):
    source: Nodes
    axis: str
    kinds: int  # what the axis holds besides the node itself
    tests: Tests
    label: str
    ranking: Ranking | None = None
    places: tuple[int, ...] = ()  # where the steps that it stands for start in the query's text

    def caption(self) -> str:
        return self.label

    def operands(self) -> tuple[Operator, ...]:
        return (self.source, self.ranking) if self.ranking else (self.source,)


class Where(Nodes):
    source: Nodes
    predicate: Value

    def caption(self) -> str:
        return "where"

    def operands(self) -> tuple[Operator, ...]:
        return self.source, self.predicate


class Ranked(Nodes):
    """A filter expression: positions count over the whole set, in document order."""

    source: Nodes
    ranking: Ranking

    def caption(self) -> str:
        return "in document order"

    def operands(self) -> tuple[Operator, ...]:
        return (self.source, self.ranking) if self.ranking.stages else (self.source,)


class Union(Nodes):
    parts: tuple[Nodes, ...]

    def caption(self) -> str:
        return "union"

    def operands(self) -> tuple[Operator, ...]:
        return self.parts

    @cached_property
    def free(self) -> bool:
        return all(part.free for part in self.parts)


class ById(Nodes):
    tokens: Value  # a set of strings
    wanted: str | None  # the argument of id(), where that is a constant

    def caption(self) -> str:
        return "elements by ID"

    def operands(self) -> tuple[Operator, ...]:
        return (self.tokens,)


class Constant(Value):
    value: Scalar
    free = True

    def caption(self) -> str:
        return constant_text(self.value)


TRUE, FALSE = Constant(True), Constant(False)


class Own(Value):
    """Something of the context itself: a name, its position, or a function of its text."""

    name: str
    argument: str = ""
    free = False

    def caption(self) -> str:
        if self.name in ("position", "last"):
            return f"{self.name}()"
        return f"{self.name}(., {self.argument!r})" if self.argument else f"{self.name}(.)"


STRING, POSITION, LAST = Own("string"), Own("position"), Own("last")


class Apply(Value):
    """A function of `spex.plan.functions`, a comparison of numbers, and, or, not, or one of:

    - `tokens`: the set of words in a string;
    - `join`: whether two sets share a member; the second is the one to hash;
    - `differ`: whether two sets have two members between them;
    - `string-join`: a list and a separator;
    - `formula`, of `spex.plan.sequences.formulas`, and the `guard` that it waits for;
    - the functions that `spex.tables.cells` makes cells with.
    """

    name: str
    arguments: tuple[Value, ...]

    def caption(self) -> str:
        return self.name

    def operands(self) -> tuple[Operator, ...]:
        return self.arguments

    @cached_property
    def free(self) -> bool:
        return all(argument.free for argument in self.arguments)


class Fold(Value):
    """`value` at each of `nodes`, reduced by any, count, sum, max, min, first, set or list.

    The keys of `spex.plan.ordering` are reduced by greatest or least.
    """

    name: str
    nodes: Nodes
    value: Value = TRUE
    default: Scalar = ""  # what `first` gives for no nodes
    cap: int = 0  # a count or a set may stop at this size; a cell's `first` checks for a second
    compared: bool = False  # a comparison reads it, and can use a bound

    def caption(self) -> str:
        return f"{self.name}, up to {self.cap}" if self.cap else self.name

    def operands(self) -> tuple[Operator, ...]:
        return (self.nodes,) if self.value is TRUE else (self.nodes, self.value)


class Member(Value):
    """The identity join: whether the context node is one of `nodes`, which are free."""

    nodes: Nodes
    free = False

    def caption(self) -> str:
        return "is one of"

    def operands(self) -> tuple[Operator, ...]:
        return (self.nodes,)


def constant_text(value: Scalar) -> str:
    if isinstance(value, bool):
        return f"{to_string(value)}()"
    return repr(value) if isinstance(value, str | int) else to_string(value)


def path_text(nodes: Nodes) -> str:
    """The steps of a path without their predicates, to name it in a sentence."""
    match nodes:
        case Step(source=source, label=label):
            start = path_text(source)
            return label if start == "." else f"{start.removesuffix('/')}/{label}"
        case Where(source=source) | Ranked(source=source):
            return path_text(source)
        case Union(parts=parts):
            return f"({' | '.join(map(path_text, parts))})"
        case ById():
            return "id(...)"
    return "/" if nodes.free else "."
