"""The shape of a graph: boxes made from plans, shared where they can be, and their queues."""

from __future__ import annotations

from collections.abc import Hashable
from itertools import count

from spex.flow.box import Box, upstream
from spex.flow.columns import Columns
from spex.flow.operator import Context, Operator
from spex.flow.plan import Plan
from spex.flow.queues import Load, Queue


class Wiring:
    """Lists of boxes and queues are replaced, never changed, so any thread may look at them."""

    def __init__(self, context: Context, capacity: int) -> None:
        self.boxes: list[Box] = []
        self.guests: list[Box] = []
        self.load = Load()
        self._context = context
        self._capacity = capacity
        self._numbers = count()
        self._shared: dict[Hashable, Box] = {}

    def build(self, root: Plan) -> Box:
        """The box of a plan, and those that it reads. New ones are not open yet."""
        built: dict[Plan, Box] = {}
        for plan in root.walk():
            inputs = tuple((built[each], each.output) for each in plan.inputs)
            key = (plan.kind, plan.arguments, inputs)
            box = self._shared.get(key)
            if box is None or (box.is_open and not self._admits_latecomers(box)):
                box = self._shared[key] = self._add(
                    plan.kind(*plan.arguments), plan.columns, len(inputs)
                )
                box.inputs = [self._connect(*each, box) for each in inputs]
            built[plan] = box
        self._divide_memory()
        self._mark_guests()
        return built[root]

    def make_guest(self, end: Box) -> None:
        """The query that ends here gives way to all that are no guests."""
        end.is_guest = True
        self._mark_guests()

    def prune(self, box: Box) -> list[Box]:
        """Take out a box that nothing reads, and all that only it has read."""
        removed, candidates = [], [box]
        while candidates:
            box = candidates.pop()
            if box.outputs or box in removed or (box.is_open and box.operator.permanent):
                continue
            removed.append(box)
            for queue in box.inputs:
                self._disconnect(queue)
                candidates.append(queue.producer)
        self.boxes = [box for box in self.boxes if box not in removed]
        self._shared = {key: box for key, box in self._shared.items() if box not in removed}
        self._divide_memory()
        self._mark_guests()
        return removed

    def insert(self, queue: Queue, operator: Operator) -> Box:
        """Put an operator at the end of a queue, so that it also sees what waits there."""
        consumer = queue.consumer
        box = self._add(operator, queue.producer.columns, 1)
        onward = self._connect(box, 0, consumer)
        consumer.inputs = [onward if each is queue else each for each in consumer.inputs]
        queue.consumer, box.inputs = box, [queue]
        self._mark_guests()
        return box

    def bypass(self, box: Box) -> None:
        """Undo `insert`."""
        while box.is_paused:
            box.run()
        (queue,), (onward,) = box.inputs, box.outputs
        waiting = [each.take() for each in (onward, queue) for _ in range(len(each.messages))]
        for message in waiting:
            queue.put(message)
        queue.consumer = consumer = onward.consumer
        consumer.inputs = [queue if each is onward else each for each in consumer.inputs]
        self.boxes = [each for each in self.boxes if each is not box]
        self._mark_guests()

    def _mark_guests(self) -> None:
        """Marks the boxes that only ad-hoc queries need. They pause sources only if alone."""
        if not self.guests and not any(box.is_guest for box in self.boxes):
            return
        ends = [b for b in self.boxes if b.operator.permanent or not (b.outputs or b.is_guest)]
        needed, has_hosts = upstream(ends), not all(box.operator.permanent for box in ends)
        for box in self.boxes:
            box.is_guest = box not in needed
            box.holds_back = not (box.is_guest and has_hosts)
        self.guests = [box for box in self.boxes if box.is_guest]

    def _admits_latecomers(self, box: Box) -> bool:
        """Whether a late query may share the box: it has no state, and hides no backlog."""
        if box.operator.permanent:
            return True
        return (
            box.operator.stateless
            and not (box.has_failed or box.is_guest)
            and all(
                self._admits_latecomers(queue.producer)
                and queue.producer.operator.backlog() is None
                for queue in box.inputs
            )
        )

    def _divide_memory(self) -> None:
        operators = [box.operator for box in self.boxes if box.operator.memory_share]
        total = sum(operator.memory_share for operator in operators)
        for operator in operators:
            operator.allowance = self._context.max_memory * operator.memory_share // total

    def _add(self, operator: Operator, columns: Columns, ports: int) -> Box:
        operator.context = self._context
        box = Box(next(self._numbers), operator, columns, ports)
        self.boxes = [*self.boxes, box]
        return box

    def _connect(self, producer: Box, output: int, consumer: Box) -> Queue:
        queue = Queue(producer, output, consumer, self._capacity, self.load)
        producer.outputs = [*producer.outputs, queue]
        return queue

    def _disconnect(self, queue: Queue) -> None:
        while queue.messages:
            queue.take()
        queue.producer.outputs = [each for each in queue.producer.outputs if each is not queue]
