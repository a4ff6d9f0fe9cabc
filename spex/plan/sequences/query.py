"""A whole query that no network answers alone. Each of its streams is a table with one column."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import spex_rewriter as rewriter
from spex.errors import LimitError
from spex.plan.builder import Builder
from spex.plan.logical import DOCUMENT_NODE, Nodes, Operator, Value, Where, path_text
from spex.plan.lowering import Lowering
from spex.plan.paths import Focus
from spex.plan.sequences.code import MAX_MEMORY, ROOT, Code, NodeFeed
from spex.plan.sequences.compiler import Compiler
from spex.plan.sequences.shapes import IDENTITY, MARKUP, NAME, STRING, Node, key_of, size_of
from spex.plan.sequences.streams import Distinct, FeedPass, bulk_of
from spex.plan.splitting import obstacle_between_parts
from spex.plan.tape import TapePlanner
from spex.plan.transducers.tables import RecordColumn, Records, Rows
from spex_rewriter import syntax
from spex_rewriter.sugar.results import result_type

if TYPE_CHECKING:
    from spex.plan.memory import MemoryClass
    from spex.plan.network import Network
    from spex.plan.schema.planner import SchemaPlanner

_KEPT = "kept for the end"


class Feed(Operator):
    """One table: `answers` at each of `nodes`."""

    words: str
    nodes: Nodes
    answers: Value

    def caption(self) -> str:
        return self.words

    def operands(self) -> tuple[Operator, ...]:
        return self.nodes, self.answers


class Evaluation(Operator):
    text: str
    feeds: tuple[Feed, ...]

    def caption(self) -> str:
        return f"items of {self.text}"

    def operands(self) -> tuple[Operator, ...]:
        return self.feeds


class SequencePlan:
    """Its sequence has parts `before` the stream that is given out as it comes, and parts `after`
    it, which wait for the end of the input."""

    def __init__(
        self, query: rewriter.Expr, lowering: Lowering, planner: SchemaPlanner | None
    ) -> None:
        compiler = Compiler(has_streams=True)
        self.before: list[Code] = []
        self.direct: NodeFeed | None = None
        self.after: list[Code] = []
        self.has_nodes = self.has_values = False
        for part in query.items if isinstance(query, syntax.Sequence) else (query,):
            code = compiler.whole(part).ask(IDENTITY, NAME, STRING, MARKUP)
            self.has_nodes |= bool(code.shapes)
            self.has_values |= code.has_values
            if not compiler.outer_reads:
                self.before.append(code)
            elif code.stream and not (self.direct or self.after):
                self.direct = code.stream
            else:
                self.after.append(code)
        self.streams, self.root = compiler.streams or [], compiler.root
        self.slot_count, self.result_type = compiler.slot_count, result_type(query)

        feeds = [self._feed(stream, lowering) for stream in self.streams]
        assumed: list[Any] = []
        if self.root.scalars or self.root.paths:
            feeds.append(Feed(_KEPT, DOCUMENT_NODE, self.root.lowered(lowering, Focus.DOCUMENT)))
        for number, feed in enumerate(feeds if planner else ()):
            nodes, its_own = planner.simplify(feed.nodes)  # type: ignore[union-attr]
            feeds[number], assumed = feed.replace(nodes=nodes), assumed + its_own
        self.logical = Evaluation(key_of(query), tuple(feeds))
        self.network = planner.finish(_network(feeds), assumed) if planner else _network(feeds)

    def _feed(self, stream: NodeFeed, lowering: Lowering) -> Feed:
        nodes = lowering.nodes(rewriter.rewrite(stream.path).forward, Focus.DOCUMENT)
        end = "given out at once" if stream is self.direct else _KEPT
        words = "; ".join([*(stage.words for stage in stream.stages), end])
        return Feed(words, nodes, stream.shape.lowered(lowering, Focus.SINGLE))

    @property
    def gives_its_cells(self) -> bool:
        """Whether its items are the strings of its one table, as they are."""
        if not self.direct or self.before or self.after or len(self.direct.stages) != 1:
            return False
        bulk = bulk_of(self.direct)
        return self.result_type == "sequence" and bulk is not None and bulk.convert is list

    @cached_property
    def memory(self) -> MemoryClass:
        from spex.plan.memory import Cost, Growth, class_of, classify, text_cost

        costs = []
        for stream, feed in zip(self.streams, self.logical.feeds, strict=False):
            cause = path_text(feed.nodes)
            if stream is not self.direct and not any(stage.is_bounded for stage in stream.stages):
                words = "holds what it needs of every node until the input ends"
                costs.append(Cost(Growth.VALUES, words, cause))
            if any(isinstance(stage, Distinct) for stage in stream.stages):
                costs.append(Cost(Growth.VALUES, "grows with the distinct values", cause))
            costs.append(Cost(Growth.ONE_NODE, "what it needs of one node at a time", cause))
        with rewriter.deep_recursion():
            for feed in self.logical.feeds:
                # A node waits for its answers as a candidate does for its predicate.
                waiting = Where(feed.nodes, feed.answers)
                part = feed.answers if feed.nodes is DOCUMENT_NODE else waiting
                costs += classify(part, syntax.Root(), are_results=False).costs
                if feed.nodes is DOCUMENT_NODE:
                    costs += filter(None, [text_cost(feed.nodes, feed.answers)])
        return class_of(costs)

    @property
    def obstacle_to_splitting(self) -> str | None:
        if self.result_type != "sequence" or not self.direct or self.before or self.after:
            return "its items are not those of one node after the other"
        if stateful := [stage for stage in self.direct.stages if not stage.is_stateless]:
            return f"a stage remembers earlier nodes ({stateful[0].words})"
        return obstacle_between_parts(self.network)


def _network(feeds: list[Feed]) -> Network:
    builder, tables = Builder(), []
    tape = TapePlanner(builder)
    for number, feed in enumerate(feeds):
        selection, reach, _ = builder.select(feed.nodes)
        column = RecordColumn("answers", "text", builder.value(feed.answers, reach))
        records = Records(number, path_text(feed.nodes), selection, (column,), (), reach)
        tables.append(builder.add(records))
        tape.add(tables[-1], feed.nodes, feed.answers)
    return builder.finish(Rows(tuple(tables)), 0, tape.finish())


class Evaluator:
    """One pass of a query: the cells of its tables in, items out."""

    def __init__(self, plan: SequencePlan, max_memory: int) -> None:
        self._plan = plan
        self._slots: list[Any] = [None] * plan.slot_count
        self._slots[MAX_MEMORY], self._slots[ROOT] = max_memory, Node()
        self._passes = [FeedPass(stream, self._slots) for stream in plan.streams]
        self._held: list[list[Any]] = [[] for _ in self._passes]
        self._held_bytes = self.peak_held_bytes = 0

    def start(self) -> Iterator[Sequence[Any]]:
        return (code.run(self._slots) for code in self._plan.before)

    def feed(
        self, table: int, cells: list[str], offsets: Callable[[], list[int]]
    ) -> Iterator[Sequence[Any]]:
        if table == len(self._passes):
            self._slots[ROOT] = self._plan.root.reader()(cells[0])
        else:
            yield from self._left(table, self._passes[table].feed(cells, offsets))

    def finish(self) -> Iterator[Sequence[Any]]:
        for table, (stream, its_pass) in enumerate(
            zip(self._plan.streams, self._passes, strict=True)
        ):
            yield from self._left(table, its_pass.finish())
            self._slots[stream.slot] = its_pass.failure or tuple(self._held[table])
            self._held[table].clear()
        yield from (code.run(self._slots) for code in self._plan.after)

    def _left(self, table: int, items: list[Any]) -> Iterator[Sequence[Any]]:
        if self._plan.streams[table] is self._plan.direct:
            yield items
            if failure := self._passes[table].failure:
                raise failure
        else:
            self._held[table] += items
            self._held_bytes += sum(map(size_of, items))
        held = self._held_bytes + sum(its_pass.held_bytes for its_pass in self._passes)
        self.peak_held_bytes = max(self.peak_held_bytes, held)
        if held > (max_memory := self._slots[MAX_MEMORY]):
            raise LimitError(self._plan.memory.limit_message(max_memory))
