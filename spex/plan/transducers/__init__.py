"""The kinds of transducers that XPath needs. The modules beside this one have those of features.

A transducer gives each node an *annotation*: a condition or a value, which may still be open. It
reads the annotations that its inputs give to the same token. An input is the index of an earlier
transducer, and a `Nodes` field is the index of a pattern.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self, TypeAlias

from spex.plan.logical import constant_text
from spex.plan.patterns import NOWHERE, ROOT
from spex.plan.values import Scalar
from spex.tuples import NamedTuple
from spex_rewriter import Record

ALWAYS = -1  # the input that is always true

Input: TypeAlias = int
Inputs: TypeAlias = tuple[int, ...]
Nodes: TypeAlias = int


class FoldSpec(NamedTuple):
    """How a transducer reduces many annotations to one."""

    name: str = "any"  # any, count, sum, max, min, first, set or timeline
    cap: int = 0  # a count or a set settles at this size
    rising: bool = False  # bounds are passed on while the parts are still open
    forward: bool = False  # no part can offer a node before the one that it comes from


class Stage(NamedTuple):
    predicate: Input
    limit: int  # the highest position that can pass, or 0
    needs_last: bool
    from_far_end: bool = False  # `preceding::x[last()]` counts from the start of the document


class Transducer(Record):
    """The fields of the types `Input` and `Inputs` are its inputs, in their order."""

    # A kind in which one of these varies has it as a field.
    watch = NOWHERE  # the nodes whose tokens it needs
    fold = FoldSpec()
    stages = ()  # type: tuple[Stage, ...]
    step = ""  # the step of XPath that it runs, as text

    kind = ""
    is_stateless = False  # It needs no token but the one that it is asked about.
    _input_fields = ()  # type: tuple[str, ...]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        own = [name for name, type in cls.__annotations__.items() if type in ("Input", "Inputs")]
        cls._input_fields = (*cls._input_fields, *own)

    @property
    def label(self) -> str:
        """Its name for readers. Nothing is decided by it."""
        return self.step or self.kind

    @property
    def inputs(self) -> Inputs:
        found: Inputs = ()
        for name in self._input_fields:
            each = getattr(self, name)
            found += each if type(each) is tuple else (each,)
        return found

    def edges(self) -> Inputs:
        """All the transducers that it reads, with the predicates of its stages."""
        predicates = [stage.predicate for stage in self.stages]
        return tuple([index for index in (*self.inputs, *predicates) if index != ALWAYS])

    def main_line_inputs(self) -> Inputs:
        """The inputs that come before it on the way from `in` to the output; the others branch."""
        return ()

    def rewired(self, new: Callable[[int], int]) -> Self:
        """The same, reading `new(index)` in the place of each of its edges."""
        copy = object.__new__(type(self))
        fields = copy.__dict__
        fields.update(self.__dict__)
        for name in self._input_fields:
            old = getattr(self, name)
            fields[name] = tuple(map(new, old)) if type(old) is tuple else new(old)
        if self.stages:
            fields["stages"] = tuple(s._replace(predicate=new(s.predicate)) for s in self.stages)
        return copy

    def identity(self) -> tuple[Any, ...]:
        """What is equal in transducers that give the same annotations."""
        return type(self), *[getattr(self, name) for name in self._fields if name != "step"]


# Conditions and values


class Operator(Transducer):
    is_stateless = True


class Test(Operator):
    kind = "test"
    guard: Nodes
    step: str = ""


class In(Test):
    kind = "in"


class Constant(Operator):
    kind = "constant"
    value: Scalar

    @property
    def label(self) -> str:
        return constant_text(self.value)

    def identity(self) -> tuple[Any, ...]:
        # repr tells 0 from -0 and 1 from True, and makes NaN equal itself.
        return Constant, repr(self.value)


class Scope(Operator):
    """Opens its predicate only for a node that is selected."""

    kind = "scope"
    subject: Input
    predicate: Input

    def main_line_inputs(self) -> Inputs:
        return (self.subject,)


class And(Operator):
    kind = "and"
    operands: Inputs


class Or(Operator):
    kind = "or"
    operands: Inputs


class Union(Or):
    """An `or` of selections."""

    label = "union"

    def main_line_inputs(self) -> Inputs:
        return self.operands


class Not(Operator):
    kind = "not"
    operand: Input


class Compare(Operator):
    kind = "compare"
    operator: str
    left: Input
    right: Input

    @property
    def label(self) -> str:
        return self.operator


class Call(Operator):
    kind = "call"
    function: str
    arguments: Inputs

    @property
    def label(self) -> str:
        return self.function


class Name(Operator):
    kind = "name"
    function: str  # name, local-name or namespace-uri

    @property
    def label(self) -> str:
        return f"{self.function}(.)"


class Read(Operator):
    """A function of the string value."""

    kind = "read"
    function: str
    literal: str = ""  # for equals, contains, starts-with and the ranks

    @property
    def label(self) -> str:
        return f"{self.function}(., {self.literal!r})" if self.literal else f"{self.function}(.)"


class Gate(Operator):
    """A value that counts only where a condition holds."""

    kind, label = "gate", "only if"
    condition: Input
    value: Input
    fold: FoldSpec


class Merge(Operator):
    """The fold of several values."""

    kind = "merge"
    parts: Inputs
    fold: FoldSpec


class Join(Operator):
    """Whether two sets have a member in common."""

    kind = "join"
    probes: Input
    hashed: Input


class Size(Transducer):
    kind = "size"
    members: Input
    fold: FoldSpec


class Entry(Operator):
    """A node's place in document order, with some of its annotations."""

    kind = "entry"
    slots: Inputs = ()
    waits: bool = False  # It exists only once its one slot is known.

    @property
    def label(self) -> str:
        return "settled entry" if self.waits else "entry"


class ValueOf(Transducer):
    """The value in the first entry."""

    kind = "value-of"
    entry: Input
    default: Input


class Once(Operator):
    """What depends on no context: it is computed at the root, and shared."""

    kind, label, watch = "once", "once, at the root", ROOT
    value: Input


# Axes


class Axis(Transducer):
    """Folds `value` over the nodes in one relation to a node, where `condition` holds."""

    relation: str
    condition: Input
    value: Input = ALWAYS
    watch: Nodes = NOWHERE
    own: Nodes = NOWHERE  # those that count for themselves, on an or-self axis
    # Names alone decide a step, or the start tag alone answers for the attributes. An engine
    # may then skip the stack.
    instant: bool = False
    step: str = ""


class Step(Axis):
    """A step of a selection. Its relation is the inverse of its axis, and leads to the contexts."""

    kind = "step"
    guard: Nodes = NOWHERE  # those that its axis can select

    def main_line_inputs(self) -> Inputs:
        return (self.condition,)


class Gather(Axis):
    """A step of a branch. Without a `step`, it folds a selection over the whole document."""

    kind = "gather"
    fold: FoldSpec = FoldSpec()

    @property
    def label(self) -> str:
        if not self.step:
            return f"{self.fold.name} over the document"
        return self.step if self.fold.name == "any" else f"{self.step} ({self.fold.name})"


# Positions


class Ranker(Transducer):
    """Numbers the nodes on an axis that pass `where`. Its stages read the `slots` of each."""

    relation: str
    stages: tuple[Stage, ...]
    guard: Nodes  # those that its axis can select
    own: Nodes
    watch: Nodes
    step: str
    where: Input
    slots: Inputs


class Choose(Ranker):
    """A step with positions, in a selection.

    A child has one parent, so its position needs neither context nor step.
    """

    kind = "choose"
    source: Input
    context: Nodes  # those that it counts from

    @property
    def label(self) -> str:
        return f"{self.step or 'all' * (self.source != ALWAYS)} by position".lstrip()

    def main_line_inputs(self) -> Inputs:
        return (self.source,)


class Rank(Ranker):
    """A step with positions, in a branch: a `gather` over the nodes that pass its stages."""

    kind = "rank"
    condition: Input
    value: Input
    fold: FoldSpec

    @property
    def label(self) -> str:
        fold = f" ({self.fold.name})" if self.step and self.fold.name != "any" else ""
        return f"{self.step or 'all'}{fold} by position"


class LastChild(Transducer):
    """`a[last()]` in a selection. It settles when a `choose` would, and counts nothing."""

    kind, label, relation = "last-child", "is the last", "child"
    watch: Nodes


class Members(Transducer):
    """Folds a node-set that had to be held. Its entries start with a condition and a value."""

    kind = "members"
    entries: Input
    fold: FoldSpec
    stages: tuple[Stage, ...] = ()

    @property
    def label(self) -> str:
        return "members by position" if self.stages else "sum of members"


class Position(Transducer):
    kind, label = "position", "position()"


class Last(Transducer):
    kind, label = "last", "last()"


class Slot(Transducer):
    """A leaf of a positional predicate: what was read at the node itself."""

    kind = "slot"
    number: int

    @property
    def label(self) -> str:
        return f"slot {self.number}"


# IDs


class Identifiers(Transducer):
    kind, label = "identifiers", "IDs"
    wanted: str | None  # the argument of id(), where that is a constant
    watch: Nodes


class ById(Transducer):
    """A `gather` over the elements whose `identifiers` are among the `tokens`."""

    kind, label = "id", "id()"
    condition: Input
    value: Input
    identifiers: Input
    tokens: Input
    fold: FoldSpec
    watch: Nodes


# Outputs


class Output(Transducer):
    """The last transducer of a network."""

    def heads(self, transducers: tuple[Transducer, ...]) -> Inputs:
        """The transducers whose annotations are answers: one for each query."""
        return self.edges()[:1]


class Out(Output):
    kind = "out"
    head: Input
    watch: Nodes

    def main_line_inputs(self) -> Inputs:
        return (self.head,)
