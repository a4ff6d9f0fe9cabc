"""Short names for nodes and annotations, and the question that each open future stands for."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable
from itertools import chain, islice
from typing import TypeVar
from weakref import ref

from spex.network.base import Focus, Node
from spex.network.comparisons import Comparison
from spex.network.conditions import Deferred, Junction, Negation
from spex.network.folds import Any, Entry, Fold
from spex.network.futures import Annotation, Future, resolve
from spex.network.ranking import Ranking
from spex.network.sets import LateProbe, Members, Probe, Tail
from spex.plan import nodes as kind
from spex.plan import transducers as t
from spex.plan.network import Network
from spex.plan.transducers import Transducer
from spex.plan.values import to_string
from spex_viewer.drawing import shortened
from spex_viewer.frames import Condition

_Item = TypeVar("_Item")
_SHOWN_AT_EACH_END = 12
_SHOWN_MEMBERS = 3
_DEEPEST_FORMULA = 12
_TRUTHS = (Any, Junction, Negation, Comparison, Probe, LateProbe)
_TEXT_TESTS = ("equals", "contains", "starts-with")


def both_ends(items: Collection[_Item]) -> list[_Item]:
    """All of a short collection, or the first and the last items of a long one."""
    if len(items) <= 2 * _SHOWN_AT_EACH_END:
        return list(items)
    last = list(islice(reversed(items), _SHOWN_AT_EACH_END))  # type: ignore[call-overload]
    return [*islice(items, _SHOWN_AT_EACH_END), *reversed(last)]


def node_name(node: Focus) -> str:
    if not isinstance(node, Node):
        return f"position {to_string(node.position)}"
    name = shortened(node.name, 30)
    names = {kind.ELEMENT: f"<{name}>", kind.ATTRIBUTE: f"@{name}", kind.DOCUMENT: "/"}
    return names.get(node.kind) or f"{kind.KIND_NAMES[node.kind]}()"


class Names:
    """Names futures as they are first seen, without keeping them alive."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._counts: Counter[str] = Counter()
        self._open: dict[int, tuple[ref[Future], Condition]] = {}  # by id()
        self._nesting = self.token = 0
        self.opened: list[Condition] = []  # by the current token
        self.settled: list[Condition] = []

    def __len__(self) -> int:
        return len(self._open)

    def show(self, annotation: Annotation, source: int = -1, focus: Focus | None = None) -> str:
        """`source` is the transducer that gave `focus` this annotation."""
        match value := resolve(annotation):
            case Future():
                return self._known(value, source, focus).name
            case bool() | float():
                return to_string(value) if abs(value) < 1e12 else f"{value:g}"
            case str():
                return repr(shortened(value, 24))
            case None:
                return "none"
            case Members(table=table, size=size):
                return self._set(table.members, size)
            case Entry(slots=slots):
                return ", ".join(map(self.show, slots)) or "a node"
            case Tail():
                return f"rest of {self.show(value.timeline)}"
            case Ranking():
                return f"{to_string(value.position)} counted"
            case (condition, Entry()) if isinstance(value, tuple):
                return self.show(condition)
            case [Ranking(), *_]:
                return ", ".join(to_string(each.position) for each in value[:4]) + " counted"
            case list():
                return f"{len(value)} kept"
        return shortened(str(value), 24)

    def _set(self, members: Iterable[Annotation], size: int) -> str:
        first = list(islice(members, min(size, _SHOWN_MEMBERS)))
        if first and isinstance(first[0], Entry):
            return f"{size} node{'s' * (size != 1)}"
        more = [f"+{size - len(first):,}"] * (size > len(first))
        return "{" + ", ".join([*map(self.show, first), *more]) + "}"

    def _known(self, future: Future, source: int, focus: Focus | None) -> Condition:
        key = id(future)
        if key not in self._open:
            source = future.account if source < 0 else source
            transducer = self._network.transducers[source]
            question = self._formula(future, transducer) or _question(transducer, focus)
            tests_text = (
                isinstance(transducer, t.Read | t.Call) and transducer.function in _TEXT_TESTS
            )
            letter = "c" if isinstance(future, _TRUTHS) or tests_text else "v"
            self._counts[letter] += 1
            name = f"{letter}{self._counts[letter]}"
            condition = Condition(name, question, "", None, source, self.token)
            self._open[key] = ref(future, lambda _: self._open.pop(key, None)), condition
            self.opened.append(condition)
        return self._open[key][1]

    def _formula(self, future: Future, transducer: Transducer) -> str | None:
        match future:
            case Junction(operands=operands):
                return (" or " if future.decisive else " and ").join(map(self._operand, operands))
            case Comparison(operands=operands):
                return f" {future.operator} ".join(map(self._operand, operands))
            case Negation(inputs=edges) if edges:
                return f"not {self._operand(next(iter(edges)).source)}"
            case Probe():
                return f"will {self.show(future.member)} turn up in {self._operand(future.bag)}?"
            case Deferred(arguments=arguments) if isinstance(transducer, t.Call):
                return f"{transducer.function}({', '.join(map(self._operand, arguments))})"
        return None

    def _operand(self, annotation: Annotation) -> str:
        # Formulas can chain as deep as the document is long.
        if self._nesting == _DEEPEST_FORMULA:
            return "…"
        self._nesting += 1
        shown = self.show(annotation)
        self._nesting -= 1
        return shown

    def note_settled(self, future: Future) -> None:
        if known := self._open.pop(id(future), None):
            self.settled.append(known[1]._replace(outcome=self.show(future.value)))

    def conditions(self) -> tuple[Condition, ...]:
        """The open ones, after those that the current token settled."""
        known = [(weak(), condition) for weak, condition in both_ends(self._open.values())]
        still_open = (self._described(future, each) for future, each in known if future is not None)
        return tuple(chain(both_ends(self.settled), still_open))

    def _described(self, future: Future, condition: Condition) -> Condition:
        if formula := self._formula(future, self._network.transducers[condition.transducer]):
            return condition._replace(question=formula)
        notes = []
        if isinstance(future, Fold) and future.total is not future.empty:
            notes.append(f"so far {self.show(future.total)}")
        if waits := [self._operand(edge.source) for edge in islice(future.inputs, 3)]:
            notes.append(f"waits for {', '.join(waits)}" + ", …" * (len(future.inputs) > 3))
        return condition._replace(progress="; ".join(notes))


def _question(transducer: Transducer, focus: Focus | None) -> str:
    node = node_name(focus) if isinstance(focus, Node) else "a node"
    node = "the document" if node == "/" else node
    fold, label = transducer.fold.name, transducer.step or transducer.label
    match transducer:
        case t.Read(function=function, literal=literal):
            return f"{function}({node}, {literal!r})" if literal else f"{function}({node})"
        case t.Gather(step="") | t.Last():
            return label
        case t.Gather() | t.Rank() if fold == "any":
            is_plain = isinstance(transducer, t.Gather) and not transducer.edges()
            return f"does {node} have any {'matching ' * (not is_plain)}{label}?"
        case t.Gather() | t.Rank():
            origin = f" from {node}" if isinstance(focus, Node) else ""
            return f"{'set' if fold == 'timeline' else fold} of {transducer.step or 'all'}{origin}"
        case t.Step():
            return f"is {node} reached by {label}?"
        case t.Choose() | t.LastChild():
            return f"is {node} at a wanted position?"
        case t.Join():
            return f"does {node} find a partner?"
    return f"{label} at {node}"
