"""Standing queries from Python."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable, Mapping
from contextlib import closing
from typing import Any, Literal, Self, TypeAlias, Unpack

from spex.api.functions import split_options
from spex.api.stream import Ordered, Stream
from spex.driver.keywords import Options
from spex.driver.loop import warn_in_python
from spex.flow import builder
from spex.flow.batch import BATCH_ROWS
from spex.flow.builder import Length, Order
from spex.flow.clock import Clock
from spex.flow.columns import TIMES
from spex.flow.graph import Graph
from spex.flow.inlet import Inlet
from spex.flow.operator import Context
from spex.flow.operators.timeline import Timing
from spex.flow.program import Program
from spex.flow.reading.feed import Feed
from spex.flow.reading.layout import ReadOptions
from spex.flow.reading.replay import Replay
from spex.flow.reading.values import ValueReader
from spex.flow.schedulers import MAX_WAIT, scheduler_named
from spex.flow.times import SECOND
from spex.options import CLEANUP_INTERVAL, MAX_PARTIAL_MATCHES
from spex.source.listing import Source
from spex.system import LONGEST_WAIT_SECONDS
from spex.tables.reading import checked_on_error
from spex_viewer.flow_explanation import FlowExplanation

__all__ = ["Flow", "Order", "Stream"]

Record: TypeAlias = Mapping[str, Any] | tuple[Any, ...]


class Flow:
    """A graph of standing queries, which may be added and removed while it runs.

    >>> flow = Flow()
    >>> numbers = flow.stream("numbers", [(1,), (5,), (9,)], columns=["n:int"])
    >>> large, _ = numbers.filter("n > 3")
    >>> results = large.map(square="n * n").collect()
    >>> flow.run()
    >>> [result["square"] for result in results]
    [25, 81]

    Args:
        scheduling: "fifo", or "chain" to keep queues short in a burst.
        max_wait: The seconds that "chain" lets an operator wait.
        history: The directory for what streams keep. By default that ends with the flow.
        checkpoint: The directory in which the flow is committed, so that the next one goes on.
        checkpoint_every: The seconds between two commits; by default 10, or more for a large state.
        on_error: What a value that does not convert leads to: "error", "null" or "skip".
        cleanup_interval: The seconds that a busy join that has spilled may put off results.
        max_partial_matches: How many a pattern may have in one partition.
        replay: Play the sources by their timestamps, at so many times real time.
        shedding: If false, the quality that outputs declare is measured, but nothing is dropped.

    The other keywords are those of `spex.compile`.
    """

    def __init__(
        self,
        *,
        scheduling: Literal["fifo", "chain"] = "fifo",
        max_wait: Length = MAX_WAIT,
        history: str | os.PathLike[str] | None = None,
        checkpoint: str | os.PathLike[str] | None = None,
        checkpoint_every: Length | None = None,
        on_error: Literal["error", "null", "skip"] = "error",
        cleanup_interval: Length = CLEANUP_INTERVAL,
        max_partial_matches: int = MAX_PARTIAL_MATCHES,
        replay: float | None = None,
        shedding: bool = True,
        **options: Unpack[Options],
    ) -> None:
        if max_partial_matches < 1:
            raise ValueError(f"max_partial_matches must be at least 1, not {max_partial_matches}")
        if checkpoint is not None and history is not None:
            raise ValueError("checkpoint and history exclude each other")
        if checkpoint is None and checkpoint_every is not None:
            raise ValueError("checkpoint_every needs a checkpoint")
        language, engine, settings = split_options(options)
        seconds = _seconds("max_wait", max_wait)
        interval = _seconds("cleanup_interval", cleanup_interval)
        context = Context(
            Clock(), warn_in_python, settings.delivery.max_memory, max_partial_matches, interval
        )
        self._program = Program(
            # Results and `stop` wait while a user's function, however slow, works on a batch.
            Graph(context, scheduler_named(scheduling, seconds), batch_size=BATCH_ROWS),
            ReadOptions(warn_in_python, settings, language, engine, checked_on_error(on_error)),
            None if history is None else os.fspath(history),
        )
        if checkpoint is not None:
            from spex.flow.checkpoints.committing import Checkpoints

            graph, every = self._program.graph, None
            if checkpoint_every is not None:
                every = _seconds("checkpoint_every", checkpoint_every)
            graph.keeper = Checkpoints(graph, os.fspath(checkpoint), every)
        self._program.shedder.may_drop = shedding
        if replay is not None:
            self._program.replay = Replay(replay, context.clock)
        self._orders: dict[str, Order | None] = {}
        self._readers: dict[Inlet, ValueReader] = {}
        self._thread: threading.Thread | None = None
        self._failure: BaseException | None = None

    def stream(
        self,
        name: str,
        source: Source | Iterable[Record] | None = None,
        *,
        columns: Mapping[str, str] | Iterable[str],
        record: str | None = None,
        order: Ordered = None,
        heartbeat: Length | None = None,
        keep: Length | None = None,
    ) -> Stream:
        """Declare a stream. With no source, it takes what `push` gives it.

        Args:
            source: XML, CSV or JSON Lines as for `spex.select`, or an iterable of dicts or tuples.
            columns: As for `spex.rows`, or only the keys if they are also the paths.
            record: The XPath of the records, if the source is XML.
            order: `(attribute, slack, group_by)`. The attribute is the time of the stream, unless
                there are groups. Then, and by default, time is the time of arrival.
            heartbeat: For each such length of silence, time moves on by as much.
            keep: How much history a query that comes later replays first.
        """
        layout = builder.layout_of(record, columns, self._program.options.language)
        declared = None if order is None else Order.of(order)
        attribute, slack, groups = builder.ordering_of(layout.columns, declared)
        timing = Timing(keep=None if keep is None else builder.length_of("keep", keep))
        if attribute and not groups:
            unit = 1 if attribute.type in TIMES else SECOND
            beat = None if heartbeat is None else builder.length_of("heartbeat", heartbeat)
            timing = timing._replace(column=attribute.index, unit=unit, slack=slack, heartbeat=beat)
        elif heartbeat is not None:
            raise ValueError("a heartbeat needs an order without groups")
        with self._program.graph.changing():
            self._program.catalog.declare(name, layout, timing)
            self._orders[name.casefold()] = declared if groups else None
            self._program.bind(name, source)
        return self[name]

    def table(
        self,
        name: str,
        source: Source | Iterable[Record],
        *,
        columns: Mapping[str, str] | Iterable[str],
        record: str | None = None,
    ) -> None:
        """Load a stored relation, for CQL to join with streams."""
        layout = builder.layout_of(record, columns, self._program.options.language)
        with self._program.graph.changing():
            self._program.catalog.declare(name, layout, None)
            self._program.bind(name, source)

    def view(self, name: str, stream: Stream) -> Stream:
        """Name a sub-graph, for CQL and for `flow[name]`."""
        with self._program.graph.changing():
            self._program.catalog.define(name, stream._relation)
            self._orders[name.casefold()] = stream._order
        return stream

    def execute(
        self, script: str, inputs: Mapping[str, Source | Iterable[Record]] | None = None
    ) -> list[Stream]:
        """Run CQL, with sources for what it declares. Gives a stream for each bare SELECT."""
        with self._program.graph.changing():
            queries = self._program.execute(script)
            for name, source in (inputs or {}).items():
                self._program.bind(name, source)
        return [Stream(self._program, query) for query in queries]

    def __getitem__(self, name: str) -> Stream:
        try:
            relation = self._program.find(name)
        except ValueError as error:
            raise KeyError(str(error)) from None
        return Stream(self._program, relation, self._orders.get(name.casefold()))

    def push(self, name: str, records: Iterable[Record]) -> None:
        """Give dicts or tuples to a stream that has no source.

        After `start`, this waits while the graph is full. Otherwise it answers the queries at once.
        """
        if isinstance(records, (Mapping, str, bytes)):
            raise TypeError("push takes a list of dicts or tuples")
        inlet, graph = self._pushed(name), self._program.graph
        for batch in self._readers[inlet].read_objects(list(records)):
            if not inlet.offer(batch, wait=graph.is_running and not graph.is_calling_back):
                raise self._failure or ValueError(f"{name} has ended")
        self._answer()

    def end(self, name: str) -> None:
        """Say that nothing more will be pushed to a stream."""
        inlet = self._pushed(name)
        self._readers[inlet].finish()
        inlet.close()
        self._answer()

    def run(self) -> None:
        """Run in this thread until all sources have ended. Pushed streams end at once."""
        if self._thread is None and not self._program.graph.is_stopped:
            self._end_pushed()
            self._program.graph.run()
        self.wait()

    def start(self) -> Self:
        """Run in the background, until `wait` or `stop` is called.

        `with flow.start():` ends the pushed streams and waits when the block is left.
        """
        if self._thread or self._program.graph.is_stopped:
            raise ValueError("a flow runs only once")
        self._program.graph.is_running = self._program.graph.lingers = True
        self._thread = threading.Thread(target=self._run, name="spex-flow", daemon=True)
        self._thread.start()
        return self

    def wait(self) -> None:
        """Wait until all sources have ended. Raises the error that ended the flow, if any."""
        if self._thread:
            self._program.graph.lingers = False
            while self._thread.is_alive():
                self._thread.join(LONGEST_WAIT_SECONDS)
        failure, self._failure = self._failure, None
        if failure:
            raise failure

    def stop(self) -> None:
        """End now, without closing windows. A callback may call it too."""
        graph = self._program.graph
        graph.stop()
        if not graph.is_calling_back:
            self.wait()
            with closing(graph), graph.changing():
                graph.keeper.stop()

    def explain(self) -> FlowExplanation:
        """The operators, queues and synopses as they are now, with their measures."""
        return FlowExplanation(self._program.graph.describe())

    def shedding(self) -> dict[str, Any]:
        """The load, the drops by place, and how the outputs that declare a quality have fared."""
        return self._program.shedder.figures()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None:
            self._end_pushed()
            self.run()
        else:
            self.stop()

    def _run(self) -> None:
        try:
            self._program.graph.run()
        except BaseException as error:
            self._failure = error

    def _pushed(self, name: str) -> Inlet:
        inlet, layout, *_ = self._program.input_named(name)
        if isinstance(inlet.origin, Feed):
            raise ValueError(f"{name} reads a source, so nothing can be pushed to it")
        if inlet not in self._readers:
            self._readers[inlet] = ValueReader(name, layout, self._program.options)
            self._program.bind(name, None)
        return inlet

    def _end_pushed(self) -> None:
        for declared in self._program.unbound():
            if declared.inlet.is_closed:
                continue
            if declared.inlet in self._readers:
                self._readers[declared.inlet].finish()
            else:
                warn_in_python(f"{declared.inlet.name} has no source, and nothing was pushed to it")
            declared.inlet.close()

    def _answer(self) -> None:
        graph = self._program.graph
        if not graph.is_running and not graph.is_calling_back:
            graph.drain()


def _seconds(name: str, length: Length) -> float:
    return float(builder.length_of(name, length, may_be_zero=True) / SECOND)
