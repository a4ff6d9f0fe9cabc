"""Transducers without a stack: determiners, functions and the other operators on annotations."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from spex.network.base import Focus, Node, Place, Transducer
from spex.network.comparisons import compare
from spex.network.conditions import junction, negate, when_known
from spex.network.folds import Entry
from spex.network.futures import Annotation, resolve
from spex.network.sets import Members, Spread, Table, in_document_order, join
from spex.output.packing import NIL, SEVERAL, pack_list, pack_struct
from spex.plan import transducers as specs
from spex.plan.functions import FUNCTIONS, READS_NUMBER, words


class Pure(Transducer):
    def annotate(self, node: Node) -> Annotation:
        return self.compute(node)

    def annotate_place(self, place: Place) -> Annotation:
        return self.compute(place)

    def compute(self, focus: Focus) -> Annotation:
        raise NotImplementedError

    def arguments(self, focus: Focus) -> list[Annotation]:
        return [self.read(index, focus) for index in self.spec.inputs]


class Test(Transducer):
    """A node test. `in` is the test for the document node."""

    spec: specs.Test

    def annotate(self, node: Node) -> Annotation:
        return self.spec.guard in node.patterns


class Constant(Pure):
    spec: specs.Constant

    def compute(self, focus: Focus) -> Annotation:
        return self.spec.value


class Determiner(Pure):
    """`and`, `or`, and `scope`: a selected node, and the predicate that is opened for it."""

    def compute(self, focus: Focus) -> Annotation:
        decisive = isinstance(self.spec, specs.Or)
        condition: Annotation = not decisive
        for index in self.spec.inputs:
            condition = junction(decisive, condition, self.read(index, focus))
            if condition is decisive:
                break
        return condition


class Not(Pure):
    spec: specs.Not

    def compute(self, focus: Focus) -> Annotation:
        return negate(self.read(self.spec.operand, focus))


class Compare(Pure):
    spec: specs.Compare

    def compute(self, focus: Focus) -> Annotation:
        return compare(self.spec.operator, *self.arguments(focus))


class Call(Pure):
    spec: specs.Call

    def compute(self, focus: Focus) -> Annotation:
        if self.spec.function in READS_NUMBER:
            return when_known(partial(self.stream.call, self.spec.function), *self.arguments(focus))
        special = {"tokens": self._tokens, **_SPECIAL}
        function = FUNCTIONS.get(self.spec.function) or special[self.spec.function]
        return when_known(function, *self.arguments(focus))

    def _tokens(self, text: str) -> Annotation:
        table = Table(self.runtime)
        for word in words(text):
            table.insert(word)
        return Members(table) if table.members else None


def _string_join(entries: Annotation, separator: str) -> str:
    return separator.join(entry.slots[0] for entry in in_document_order(entries))


_SPECIAL: dict[str, Callable[..., Annotation]] = {
    "string-join": _string_join,
    # Only tables use the others.
    "pack-struct": pack_struct,
    "pack-list": lambda entries: pack_list(each.slots[0] for each in in_document_order(entries)),
    "unless-several": lambda value, *counts: SEVERAL if max(counts) > 1 else value,
    "strip-or-nil": lambda text: text.strip() or NIL,
}


class Name(Transducer):
    spec: specs.Name

    def annotate(self, node: Node) -> Annotation:
        if self.spec.function == "namespace-uri":
            return node.uri
        return node.name if self.spec.function == "name" else split_name(node.name)[1]


def split_name(name: str) -> tuple[str, str]:
    prefix, colon, local = name.partition(":")
    return (prefix, local) if colon else ("", name)


class Gate(Pure):
    def compute(self, focus: Focus) -> Annotation:
        return self.part(focus)


class Merge(Pure):
    def compute(self, focus: Focus) -> Annotation:
        return self.merged(*self.arguments(focus))


class Join(Pure):
    spec: specs.Join

    # In `a[../b = ../c]`, all siblings ask about the same two sets.
    last: tuple[Annotation, Annotation, Annotation] = (None, None, False)

    def compute(self, focus: Focus) -> Annotation:
        probes = self.read(self.spec.probes, focus)
        if probes is None:
            return False
        hashed = self.read(self.spec.hashed, focus)
        if isinstance(probes, str):
            return join(self.runtime, probes, hashed)
        if probes is not self.last[0] or hashed is not self.last[1]:
            self.last = probes, hashed, join(self.runtime, probes, hashed)
        return self.last[2]


class Size(Pure):
    spec: specs.Size

    def compute(self, focus: Focus) -> Annotation:
        size = self.new_fold()
        Spread(self.read(self.spec.members, focus), size, lambda _: 1.0)
        return size


class MakeEntry(Transducer):
    spec: specs.Entry

    def annotate(self, node: Node) -> Annotation:
        slots = [self.read(index, node) for index in self.spec.slots]
        ordinal = node.ordinal
        if self.spec.waits:
            return when_known(lambda *known: Entry(ordinal, list(known)), *slots)
        return Entry(ordinal, slots)


class ValueOf(Pure):
    """The value of the first node, or the default if there is none."""

    spec: specs.ValueOf

    def compute(self, focus: Focus) -> Annotation:
        default, first = self.read(self.spec.default, focus), self.read(self.spec.entry, focus)
        return when_known(lambda entry: entry.slots[0] if entry else default, first)


class Once(Pure):
    """What does not depend on the context is computed at the root, and shared."""

    spec: specs.Once

    def start(self, node: Node) -> None:
        self.value = self.read(self.spec.value, node)

    def compute(self, focus: Focus) -> Annotation:
        self.value = resolve(self.value)
        return self.value


class OfPlace(Transducer):
    """`position()`, `last()`, or a slot."""

    def annotate_place(self, place: Place) -> Annotation:
        if isinstance(self.spec, specs.Slot):
            return place.slots[self.spec.number]
        return place.position if isinstance(self.spec, specs.Position) else place.last
