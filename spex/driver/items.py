"""An engine for a query that gives a sequence: its passes turn the rows of another into items."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from spex.errors import SpexError
from spex.figures import PEAK
from spex.match import Match
from spex.options import Delivery
from spex.output.column_types import STRING, ColumnType
from spex.output.lines import format_matches, format_scalar, format_texts
from spex.plan import atomic
from spex.plan.atomic import Item
from spex.plan.nodes import KIND_NAMES
from spex.plan.sequences.query import Evaluator, SequencePlan
from spex.plan.sequences.shapes import Node
from spex_rewriter import deep_recursion

if TYPE_CHECKING:
    from spex.engine import Batch, Engine, Pass, Plan
    from spex.options import Reading
    from spex.plan.memory import MemoryClass

_SCALARS: dict[str, Callable[[Item], Any]] = {"string": str, "number": float, "boolean": bool}
_KINDS = {"untypedAtomic": "string", **dict.fromkeys(("integer", "decimal", "double"), "number")}


class _Answers(NamedTuple):
    name: str = "answers"
    xpath: str = ""
    type: ColumnType = STRING


class _Table(NamedTuple):
    columns: tuple[_Answers] = (_Answers(),)


class AsTables:
    """The query as the plan of tables that its network is."""

    def __init__(self, plan: SequencePlan) -> None:
        self._plan, self.network = plan, plan.network
        self.obstacle_to_splitting = plan.obstacle_to_splitting
        self.tables = [_Table()] * len(plan.logical.feeds)

    @property
    def memory(self) -> MemoryClass:
        return self._plan.memory


class ItemEngine:
    def __init__(self, plan: SequencePlan, load: Callable[[Plan], Engine]) -> None:
        self._plan, self._engine = plan, load(AsTables(plan))
        self.name, self.can_resume = self._engine.name, self._engine.can_resume

    def start(self, reading: Reading, delivery: Delivery, warn: Callable[[str], None]) -> ItemPass:
        rows = self._engine.start(reading, Delivery(max_memory=delivery.max_memory), warn)
        return ItemPass(self._plan, rows, delivery)


class ItemPass:
    """As `spex.engine.Pass`. `take_matches` gives atomic values too, as Python has them."""

    def __init__(self, plan: SequencePlan, rows: Pass, delivery: Delivery) -> None:
        self._rows, self._delivery, self._has_nodes = rows, delivery, plan.has_nodes
        self._type = plan.result_type
        self._evaluator = Evaluator(plan, delivery.max_memory)
        self._first = self._evaluator.start()
        self._ready: list[Item] = []
        self._value: Any = None
        self._decided, self._is_over = 0, False
        self._lines: list[bytes] = []  # They come before the items that are ready.
        self._copies_cells = (
            delivery.format in ("plain", "text")
            and (delivery.terminator, delivery.label, delivery.max_count) == (b"\n", None, None)
            and plan.gives_its_cells
        )

    def __getattr__(self, name: str) -> Any:
        return getattr(self._rows, name)

    def feed(self, chunk: bytes | bytearray | memoryview, /, more_is_ready: bool = False) -> None:
        self._advance(lambda: self._rows.feed(chunk, more_is_ready), ())

    def close(self) -> None:
        self._advance(self._rows.close, self._evaluator.finish())
        self._is_over = True

    def catch_up(self, has_ended: bool) -> None:
        """Turns the waiting rows into items, for a caller that feeds the inner pass itself."""
        self._advance(lambda: None, self._evaluator.finish() if has_ended else ())

    def _advance(self, read: Callable[[], None], last: Iterable[Sequence[Item]]) -> None:
        if self._is_over:
            return
        self._is_over = True  # unless all goes well
        try:
            read()
        except SpexError:
            with suppress(SpexError):
                self._keep(self._items(()))
            raise
        self._is_over = self._keep(self._items(last))

    def _items(self, last: Iterable[Sequence[Item]]) -> Iterator[Sequence[Item]]:
        yield from self._first
        while tables := self._rows.take_rows():
            assert isinstance(tables, list)  # Only timestamps can leave rows unconverted.
            for batch in (each.batch for each in tables if len(each.batch)):
                if self._copies_cells and not self._ready and self._copy(batch):
                    continue
                yield from self._evaluator.feed(batch.table, batch.columns()[0], batch.offsets)
        yield from last

    def _copy(self, batch: Batch) -> bool:
        """A table of one column is written as lines, unless a cell needs quotes."""
        lines, _ = batch.text("tsv", False)
        if is_plain := b'"' not in lines:
            self._lines.append(lines)
            self._decided += len(batch)
        return is_plain

    def _keep(self, batches: Iterator[Sequence[Item]]) -> bool:
        """Keeps the items for delivery. Returns whether there are enough."""
        limit = self._delivery.max_count
        with deep_recursion():
            for items in batches:
                if self._type in _SCALARS:
                    self._value = _SCALARS[self._type](items[0]) if items else self._value
                    continue
                items = items if limit is None else items[: limit - self._decided]
                self._decided += len(items)
                if self._delivery.format != "count":
                    self._ready += items
                elif self._type == "atomic" and items and items[0] is False:
                    self._value = False  # `-q` fails on it, as on any other false answer.
                if self._decided == limit:
                    return True
        return False

    def take_matches(self) -> list[Any]:
        items, self._ready = self._ready, []
        if {*map(type, items)} <= {str, int, float, bool}:
            return items
        return [_match(item) if type(item) is Node else atomic.to_python(item) for item in items]

    def take_lines(self) -> bytes:
        if self._lines:
            return self._lines.pop(0)
        items, self._ready = self._ready, []
        if self._has_nodes or self._delivery.format == "json":
            return b"".join(map(self._line, items))
        is_text = {*map(type, items)} <= {str, atomic.Untyped}
        return format_texts(items if is_text else [*map(atomic.text, items)], self._delivery)

    def _line(self, item: Item) -> bytes:
        if type(item) is Node:
            return format_matches([_match(item)], self._delivery)
        kind = atomic.items.TYPE_NAMES[type(item)]
        return format_scalar(_KINDS.get(kind, kind), atomic.text(item), self._delivery)

    def value(self) -> Any:
        return self._value

    def results(self) -> int:
        return self._decided - len(self._ready)

    @property
    def peak_item_bytes(self) -> int:
        """The most that the pass has held besides the network."""
        return self._evaluator.peak_held_bytes

    def statistics(self) -> dict[str, int]:
        figures = self._rows.statistics()
        return figures | {PEAK: figures[PEAK] + self.peak_item_bytes}


def _match(node: Node) -> Match:
    _, kind, offset, line, inherited = node.identity
    value, xml = node.string_value, node["markup"]
    return Match(KIND_NAMES[kind], node["name()"], value, offset, xml, line, inherited)
