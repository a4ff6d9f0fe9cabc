"""The running graph. One thread at a time drives it; any thread may change it or look at it."""

from __future__ import annotations

import heapq
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import repeat

from spex.errors import PlacedError, SourceError, SpexError
from spex.flow.batch import EMPTY
from spex.flow.box import Box, downstream
from spex.flow.description import Description, describe
from spex.flow.inlet import Inlet
from spex.flow.intake import TICK_SECONDS, Intake
from spex.flow.keeper import Keeper
from spex.flow.operator import Context, Operator
from spex.flow.operators.sources import Sink, Source, inlets_of
from spex.flow.plan import Plan
from spex.flow.queues import CAPACITY, Message, Queue, capacity_for
from spex.flow.schedulers import Fifo, GuestsLast, Scheduler
from spex.flow.times import BEGINNING, END
from spex.flow.wiring import Wiring

_GUEST_SECONDS = 0.25  # the longest that anything waits for guests to catch up


class Graph:
    def __init__(
        self,
        context: Context,
        scheduler: Scheduler | None = None,
        *,
        capacity: int | None = None,
        batch_size: int = CAPACITY,
    ) -> None:
        capacity = capacity or capacity_for(context.max_memory)
        self.context = context
        self.watchers: list[Callable[[], None]] = []  # called between steps, by the driving thread
        # `rescue` is told of an operator that has failed. If it says True, the run goes on.
        self.rescue: Callable[[Box, Exception], bool] = lambda box, error: False
        self.check_guests: Callable[[], None] = lambda: None  # removes those too far behind
        # `on_failure` is told of a source that has failed. With it, other queries go on.
        self.on_failure: Callable[[SpexError], None] | None = None
        self.keeper = Keeper()
        self.wiring = Wiring(context, capacity)
        self.intake = Intake(context.clock, capacity, min(batch_size, capacity))
        self._scheduler = GuestsLast(scheduler or Fifo())
        self._wake = threading.Event()
        self._turnstile = threading.Lock()  # makes the driving thread queue up for `_lock` too
        self._lock = threading.Lock()
        self._holder: int | None = None
        self._in_operator = self._is_prepared = False
        self._deferred: deque[Callable[[], object]] = deque()
        self._has_new_boxes = self._has_begun = False
        self._stranded: set[Box] = set()  # the boxes that failed sources leave with no more input
        self._failures: list[BaseException] = []
        self.is_running = self.is_stopped = False
        self.lingers = False  # whether `run` waits for new sources when all have ended

    def add(self, plan: Plan) -> Box:
        """Make the boxes of a plan. They see all that enters the graph from now on."""
        with self.changing():
            if self.is_stopped:
                raise ValueError("the flow has ended")
            self._prepare_change()
            self._has_new_boxes = True
            for inlet in inlets_of(plan):
                inlet.connect(self.context.clock, self._wake)
            return self.wiring.build(plan)

    def remove(self, box: Box) -> None:
        """Take out the end of a query, and all that no other query needs."""
        with self.changing():
            if self._in_operator:
                self._deferred.append(lambda: self.remove(box))
                return
            if not box.is_guest:
                self._prepare_change()
            _close(self.wiring.prune(box))

    def insert(self, queue: Queue, operator: Operator) -> Box:
        """Put an operator on an edge. Not for an operator to call; a watcher may."""
        with self.changing():
            box = self.wiring.insert(queue, operator)
            operator.open()
            box.is_open = True
            return box

    def bypass(self, box: Box) -> None:
        """Take out what `insert` put in. No tuple is lost."""
        with self.changing():
            self.wiring.bypass(box)
            _close([box])

    def inlets(self) -> set[Inlet]:
        """Those that it reads."""
        return {box.operator.inlet for box in self.wiring.boxes if isinstance(box.operator, Source)}

    def describe(self) -> Description:
        """A snapshot, which never waits for the driving thread."""
        return describe(self.wiring.boxes, self.wiring.load, self.context.clock.now())

    @contextmanager
    def changing(self) -> Iterator[None]:
        """No step is taken meanwhile, so queries that are added together share everything."""
        if self._holder == threading.get_ident():
            yield
            return
        with self._turnstile:
            self._lock.acquire()
        self._holder = threading.get_ident()
        try:
            yield
        finally:
            self._holder, self._is_prepared = None, False
            self._lock.release()

    @property
    def is_calling_back(self) -> bool:
        """Whether this thread is inside a step, where it must not wait for the graph."""
        return self._holder == threading.get_ident()

    def run(self) -> None:
        """Take steps until all sources have ended, or `stop` is called."""
        self.is_running = True
        try:
            while not self.is_stopped:
                self._wake.clear()
                with self.changing():
                    if self.step():
                        continue
                    if not self.intake.sources and not self.lingers:
                        self.stop()
                self.context.clock.wait(self._wake, TICK_SECONDS)
            with self.changing():
                self.keeper.stop()
        finally:
            self.close()

    def drain(self) -> None:
        """Do all that can be done without more input."""
        try:
            while not self.is_stopped and self.step():
                pass
        except BaseException:
            self.close()
            raise

    def step(self) -> bool:
        """Take in what has arrived, and run one operator. False if there was nothing to do."""
        with self.changing():
            while self._deferred:
                self._deferred.popleft()()
            if self._has_new_boxes:
                self._open_new_boxes()
            for watcher in self.watchers:
                watcher()
            self.check_guests()
            if failure := self.intake.failure():
                self._lose_source(failure)
            if self._stranded:
                self._abandon_stranded()
            admitted = self.intake.admit(self.wiring.boxes)
            return self._run_one(self.wiring.boxes) or admitted or self._use_idle_time()

    def abandon(self) -> None:
        """Answer what the tuples so far decide, without closing a window."""
        with self.changing():
            for box in self.wiring.boxes:
                self.flush()
                if not box.is_guest:
                    box.perform(box.operator.abandon())
            self.flush()
            self._run_briefly(self.wiring.guests)

    def stop(self) -> None:
        self.is_stopped = True
        self._wake.set()

    def close(self) -> None:
        with self.changing():
            self.stop()
            with closing(self.keeper):
                _close(self.wiring.boxes)

    def _lose_source(self, failure: BaseException) -> None:
        self.settle()
        may_go_on = self.keeper.survives_failure()
        if not (may_go_on and self.on_failure and isinstance(failure, (PlacedError, SourceError))):
            self.abandon()
            raise failure
        self._stranded.update(self.intake.take_failed(failure))
        if failure not in self._failures:
            self._failures.append(failure)
            self._abandon_stranded()
            self.on_failure(failure)

    def _abandon_stranded(self) -> None:
        """Takes out the queries that have answered all they can, and stops with the last."""
        self.flush()
        for box in self.wiring.boxes:
            if not (box.is_guest or box in self._stranded) and box.is_stranded(self._stranded):
                self._stranded.add(box)
                box.perform(box.operator.abandon())
                self.flush()
        sinks = [b for b in self.wiring.boxes if isinstance(b.operator, Sink) and not b.is_guest]
        if sinks and all(box.has_ended or box in self._stranded for box in sinks):
            self._run_briefly(self.wiring.guests)
            self.stop()
        else:
            for box in self._stranded.intersection(sinks):
                _close(self.wiring.prune(box))

    def _run_one(self, boxes: Sequence[Box]) -> bool:
        ready = [box for box in boxes if box.is_open and box.can_run()]
        if ready:
            now = self.context.clock.now()
            box = self._scheduler.choose(ready, now)
            self._in_operator = True
            try:
                box.run()
            except Exception as error:
                box.has_failed = True
                if not self.rescue(box, error):
                    if isinstance(error, SpexError):
                        self.flush()  # what it gave before that still reaches the outputs
                    raise
            finally:
                self._in_operator = False
        return bool(ready)

    def flush(self) -> None:
        """Run until no operator but a guest has anything waiting. Call it from a watcher."""
        hosts = [box for box in self.wiring.boxes if not box.is_guest]
        while self._run_one(hosts):
            pass

    def _run_briefly(self, guests: Sequence[Box]) -> bool:
        """Runs guests for a bounded time. Returns whether they have caught up."""
        deadline = self.context.clock.now() + _GUEST_SECONDS
        while self._run_one(guests):
            if self.context.clock.now() > deadline:
                return False
        return True

    def _prepare_change(self) -> None:
        """Queries that are added before the run, or in one `changing` block, begin together."""
        if not (self._in_operator or self._is_prepared or self.is_stopped):
            if self._has_new_boxes and self.is_running:
                self._open_new_boxes()
            if not self._has_new_boxes:
                self.settle()
            self._is_prepared = True

    def settle(self) -> None:
        """Answer what has arrived so far, so that it is the past for a query that comes now."""
        for box, inlet in list(self.intake.sources.items()):
            goal = box.measures.tuples_in + inlet.length
            while box.measures.tuples_in < goal and self.intake.admit(self.wiring.boxes):
                self.flush()
        self.flush()

    def _use_idle_time(self) -> bool:
        worked = False
        for box in self.wiring.boxes:
            try:
                if box.is_open and (results := box.operator.idle()) is not None:
                    worked = True
                    box.perform(results)
            except Exception as error:
                box.has_failed = True
                if not self.rescue(box, error):
                    raise
        return worked

    def _open_new_boxes(self) -> None:
        self._has_new_boxes = False
        new = [box for box in self.wiring.boxes if not box.is_open]
        live = downstream(
            box
            for box in self.wiring.boxes
            if isinstance(box.operator, Source) and box.operator.inlet.origin.is_live
        )
        for box in new:
            box.operator.is_order_needed = box.is_order_needed
            box.operator.is_saved = self.keeper.saves and not box.is_guest
            box.operator.is_live = box in live
            box.operator.is_cut_at_horizon = box.is_cut_at_horizon
            if box.operator.permanent:
                slides = (each.operator.slide for each in downstream([box]) if not each.is_guest)
                box.operator.shortest_slide = min(slides, default=END)
            box.operator.open()
            box.is_open = True
        is_first, self._has_begun = not self._has_begun, True
        if not (is_first and self.keeper.begin(new)):
            self._catch_up([queue for box in new for queue in box.inputs])
        for box in new:
            if isinstance(source := box.operator, Source) and not box.has_ended:
                self.intake.sources[box] = source.inlet
                source.inlet.origin.start()

    def _catch_up(self, queues: list[Queue]) -> None:
        """Replay backlogs into new queues. Nothing is taken in meanwhile: no gap, no duplicate."""
        now = self.context.clock.now()
        backlogs = [
            zip(queue.producer.operator.backlog() or (), repeat(queue))
            for queue in queues
            if queue.output == 0
        ]
        promises = [queue.producer.promised[queue.output] for queue in queues]
        guests = [queue.consumer for queue in queues if queue.consumer.is_guest]
        keeps_up = True
        for batch, queue in heapq.merge(*backlogs, key=lambda pair: pair[0].times[0]):
            if queue.consumer.is_open:
                queue.put(Message(batch, batch.times[-1], END, now, now))
                self.flush()
                keeps_up = keeps_up and self._run_briefly(guests)
                self.check_guests()
        for queue, frontier in zip(queues, promises, strict=True):
            if frontier > BEGINNING:
                queue.put(Message(EMPTY, frontier, queue.producer.operator.horizon, now, now))


def _close(boxes: list[Box]) -> None:
    with ExitStack() as closings:  # one that fails does not keep the others open
        for box in reversed(boxes):
            if box.is_open:
                box.is_open = False
                closings.callback(box.operator.close)
