"""One pass of the Python engine: turns tokens into nodes, and wakes the transducers."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, cast

from spex.errors import LimitError
from spex.figures import MOST_NAMES
from spex.network.automaton import Automaton
from spex.network.base import Node, Recorder, Transducer
from spex.network.futures import Annotation, Runtime
from spex.network.kinds import make_transducer
from spex.network.output import Output
from spex.network.tokens import Tag, Tokenizer
from spex.output.markup import attribute_xml, escape_text, leaf_xml
from spex.plan import nodes as kind
from spex.plan.functions import FUNCTIONS, READS_NUMBER
from spex.plan.ordering import ROUGH_NUMBER, fine_key
from spex.plan.values import lookalike_warning, misleads
from spex_rewriter import deep_recursion

if TYPE_CHECKING:
    from spex.engine import Converted, CountedPath, Fields, Lanes, Plan, Total, Unconverted
    from spex.match import Match
    from spex.network.creeks import Creeks
    from spex.network.out import Out
    from spex.network.outline import Outline
    from spex.network.outputs import Outputs
    from spex.network.rows import Rows
    from spex.options import Delivery, Reading

_WARNING_BYTES = 32 << 20


@dataclass(slots=True)
class Level:
    """An open node."""

    node: Node
    namespaces: dict[str, str]
    to_notify: list[Transducer] = field(default_factory=list)


class Machine:
    def __init__(
        self,
        compiled: Plan,
        automaton: Automaton,
        reading: Reading,
        delivery: Delivery,
        warn: Callable[[str], None],
    ) -> None:
        self.compiled, self.automaton, self.delivery = compiled, automaton, delivery
        self.network, self.warn = compiled.network, warn
        self.has_warned_of_holding = self._has_met_lookalike = False
        self.runtime = self._new_runtime()
        self.ordinal = self.steps = self.peak_held_bytes = 0
        self.assumption_checks = self.unconfirmed_assumptions = 0
        self.recorders: dict[Recorder, None] = {}
        self.annotations: dict[Transducer, Annotation] = {}
        self.text_readers: dict[Transducer, None] = {}
        self.after_attributes: list[Transducer] = []
        self.stopped = False
        self.seen_names: set[str] = set()
        self.output = cast(Output, self._new_transducer(len(self.network.transducers) - 1))
        self.tokenizer = Tokenizer(self, reading, warn)
        with deep_recursion():
            self._start_document()

    def _start_document(self) -> None:
        root = Node(kind.DOCUMENT, 0, 0, self.automaton.step(frozenset(), kind.DOCUMENT, "", ""))
        self.levels = [Level(root, {"xml": kind.XML_NAMESPACE})]
        before = range(len(self.network.transducers) - 1)
        self.transducers = [*map(self._new_transducer, before), self.output]
        self._wake(root)
        self._after_token()

    def _new_runtime(self) -> Runtime:
        return Runtime()

    def _new_transducer(self, index: int) -> Transducer:
        return make_transducer(self, self.network.transducers[index])

    def call(self, function: str, text: str, *others: str) -> Annotation:
        result = FUNCTIONS[function](text, *others)
        if function in READS_NUMBER and not self._has_met_lookalike and misleads(text, result):
            if function == ROUGH_NUMBER and isinstance(fine_key(text), str):
                return result
            self._has_met_lookalike = True
            self.warn(lookalike_warning(text))
        return result

    # The side of the caller: see spex.engine.Pass.

    def feed(self, chunk: bytes | bytearray | memoryview, /, more_is_ready: bool = False) -> None:
        if not self.stopped:
            with deep_recursion():
                self.tokenizer.feed(bytes(chunk))

    def close(self) -> None:
        with deep_recursion():
            if not self.stopped:
                self.tokenizer.close()
            if not self.stopped:
                self._end()
                self._after_token()
                if not self.output.is_decided():
                    raise RuntimeError("the input has ended, but a result is undecided")
            self.stopped = True

    def take_matches(self) -> list[Match]:
        return self.output.take_matches()

    def take_lines(self) -> bytes:
        return self.output.take_lines()

    def take_rows(self, at_least_bytes: int = 0) -> list[Converted] | Unconverted:
        return cast("Rows", self.output).take_rows(at_least_bytes)

    def take_fields(self, at_least_bytes: int = 0) -> Fields | None:
        return cast("Rows", self.output).take_fields(at_least_bytes)

    def shed(self, table: int, share: float) -> None:
        cast("Rows", self.output).shed(table, share)

    def waiting_records(self) -> list[int | None]:
        tables = cast("Rows", self.output).tables
        return [next((row.offset for row in table.waiting), None) for table in tables]

    def take_outlets(self) -> list[bytes]:
        return cast("Creeks", self.output).take_outlets()

    def take_total(self) -> Total:
        if totals := cast("Out", self.output).totals:
            return totals.take()
        raise ValueError('the format of this pass is not "total"')

    def lanes(self) -> Lanes:
        return cast("Outputs", self.output)

    def outline(self) -> tuple[list[tuple[str, str]], list[CountedPath]]:
        return cast("Outline", self.output).outline()

    def value(self) -> float | str | bool | None:
        return self.output.value()

    def results(self) -> int:
        return self.output.results()

    def statistics(self) -> dict[str, int]:
        return {
            "bytes": self.tokenizer.bytes,
            "tokens": self.tokenizer.tokens,
            "transducer_steps": self.steps,
            "assumption_checks": self.assumption_checks,
            "unconfirmed_assumptions": self.unconfirmed_assumptions,
            "peak_held_bytes": self.peak_held_bytes,
            "spilled_bytes": self.output.spilled_bytes,
            **self.output.figures(),
        }

    def names(self) -> list[str]:
        return list(self.seen_names)

    def place(self) -> tuple[int, int, int]:
        return self.tokenizer.place()

    def open_elements(self) -> list[int]:
        return [level.node.offset for level in self.levels if level.node.kind == kind.ELEMENT]

    def is_after_markup(self) -> bool:
        return self.tokenizer.is_after_markup()

    def is_at_rest(self) -> bool:
        """Always False: only the native engine knows whether it holds nothing."""
        return False

    def resume(self, offset: int, line: int, column: int, expanded: int) -> None:
        self.tokenizer.resume(offset, line, column, expanded)

    def expansion(self) -> tuple[int, int]:
        return self.tokenizer.expansion()

    # The side of the transducers: see spex.network.base.NodeStream.

    def line_of(self, node: Node) -> int:
        return 1 if node.kind == kind.DOCUMENT else self.tokenizer.line_at(node.offset)

    def notify_at_end(self, transducer: Transducer, depth: int) -> None:
        self.levels[depth].to_notify.append(transducer)

    def notify_after_attributes(self, transducer: Transducer) -> None:
        self.after_attributes.append(transducer)

    def want_text(self, transducer: Transducer, wanted: bool) -> None:
        if wanted:
            self.text_readers[transducer] = None
        else:
            self.text_readers.pop(transducer, None)

    # The side of the tokenizer.

    def start_element(self, tag: Tag) -> None:
        self._end_text()
        if len(self.seen_names) < MOST_NAMES:
            self.seen_names.update((tag.name, *(each.name for each in tag.attributes)))
        inherited = self.levels[-1].namespaces
        node = self._push(kind.ELEMENT, tag.name, tag.uri, None, tag.offset)
        node.ids = tuple(attribute.value for attribute in tag.attributes if attribute.is_id)
        if tag.declarations:
            own = dict(tag.declarations)
            inherited = {p: uri for p, uri in inherited.items() if p not in own or p == "xml"}
            self.levels[-1].namespaces = inherited | {p: uri for p, uri in own.items() if uri}
        node.tag = tag
        self._wake(node)
        if self.recorders:
            rest = [_declaration(*pair) for pair in tag.declarations]
            rest += (f" {attribute_xml(each.name, each.value)}" for each in tag.attributes)
            outer = "".join(_declaration(*pair) for pair in inherited.items() if pair[0] != "xml")
            for recorder in self.recorders:
                recorder.record_start_tag(node, outer, "".join(rest))
        if self.automaton.watches_namespaces:
            for prefix, uri in self.levels[-1].namespaces.items():
                self._leaf(kind.NAMESPACE, prefix, "", uri, tag.offset)
        if self.automaton.watches_attributes:
            for each in tag.attributes:
                self._leaf(kind.ATTRIBUTE, each.name, each.uri, each.value, each.offset)
        while self.after_attributes:
            self.steps += 1
            self.after_attributes.pop().end(node.depth)
        self._after_token()
        node.tag = None

    def end_element(self) -> None:
        self._end_text()
        for recorder in self.recorders:
            recorder.record_end_tag(self.levels[-1].node.name)
        self._end()
        self._after_token()
        if self.output.separates_documents and len(self.levels) == 1:
            self._end()
            self._after_token()
            self.output.end_document()
            self._start_document()

    def text(self, piece: str, offset: int) -> None:
        if self.levels[-1].node.kind != kind.TEXT:
            self._wake(self._push(kind.TEXT, "", "", None, offset))
        for recorder in self.recorders:
            recorder.record(escape_text(piece), piece)
        for reader in list(self.text_readers):
            self.steps += 1
            reader.text(piece)
        self._after_token()

    def comment(self, text: str, offset: int) -> None:
        self._markup(kind.COMMENT, "", text, offset)

    def instruction(self, target: str, data: str, offset: int) -> None:
        self._markup(kind.INSTRUCTION, target, data, offset)

    def _markup(self, node_kind: int, name: str, value: str, offset: int) -> None:
        self._end_text()
        for recorder in self.recorders:
            recorder.record(leaf_xml(kind.KIND_NAMES[node_kind], name, value))
        self._leaf(node_kind, name, "", value, offset)
        self._after_token()

    def _push(self, node_kind: int, name: str, uri: str, value: str | None, offset: int) -> Node:
        parent = self.levels[-1]
        self.ordinal += 1
        state = self.automaton.step(parent.node.patterns, node_kind, name, uri)
        node = Node(node_kind, len(self.levels), self.ordinal, state, name, uri, value, offset)
        self.levels.append(Level(node, parent.namespaces))
        return node

    def _leaf(self, node_kind: int, name: str, uri: str, value: str, offset: int) -> None:
        self._wake(self._push(node_kind, name, uri, value, offset))
        self._end()

    def _wake(self, node: Node) -> None:
        for index in self.automaton.watchers(node.patterns):
            self.steps += 1
            self.transducers[index].start(node)
        self.annotations.clear()
        self.runtime.spread_news()

    def _end_text(self) -> None:
        if self.levels[-1].node.kind == kind.TEXT:
            self._end()
            self.output.advance()  # What the text decides comes before what the next token does.

    def _end(self) -> None:
        to_notify, depth = self.levels[-1].to_notify, len(self.levels) - 1
        while to_notify:
            self.steps += 1
            to_notify.pop().end(depth)
            self.runtime.spread_news()
        self.levels.pop()

    def _after_token(self) -> None:
        self.runtime.spread_news()
        self.output.advance()
        has_enough = self.delivery.max_count is not None and self.output.has_enough()
        if has_enough and not self.unconfirmed_assumptions:
            self.stopped = True
            self.tokenizer.stop()
        held = self.runtime.held_bytes + self.output.held_bytes
        self.peak_held_bytes = max(self.peak_held_bytes, held)
        if self.output.held_bytes + self.output.spilled_bytes > _WARNING_BYTES:
            self._warn_once()
        if self.runtime.held_bytes > self.delivery.max_memory:
            raise LimitError(self.compiled.memory.limit_message(self.delivery.max_memory))
        if held > self.delivery.max_memory:
            self.output.spill()

    def _warn_once(self) -> None:
        if not self.has_warned_of_holding and (node := self.output.blocker()):
            self.has_warned_of_holding = True
            name = kind.KIND_NAMES[node.kind]
            self.warn(self.compiled.memory.held_warning(name, node.name, node.offset))


def _declaration(prefix: str, uri: str) -> str:
    return " " + leaf_xml("namespace", prefix, uri)
