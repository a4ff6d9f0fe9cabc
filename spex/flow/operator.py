"""What an operator is. It sees batches and gives batches; queues and scheduling are not its job.

Time moves apart from tuples. An input's *frontier* is the promise that no later tuple is older,
so all instants before it are complete. It is `END` once the input has ended.

A window cannot know whether time stops when its own stream ends: a join may have a longer stream
on its other side. So it lets all its tuples expire, and the *horizon* says which instant was
really the last. The operator that turns the relation back into a stream cuts there.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import ClassVar, TypeAlias

from spex.flow.batch import BATCH_ROWS, Batch
from spex.flow.clock import Clock
from spex.flow.state import Stateful
from spex.flow.times import BEGINNING, END
from spex.options import CLEANUP_INTERVAL, MAX_PARTIAL_MATCHES
from spex.tuples import NamedTuple

Results: TypeAlias = Iterable[Batch | tuple[int, Batch]]  # a pair names an output other than 0


class Context(NamedTuple):
    """What all the operators of a graph share."""

    clock: Clock
    warn: Callable[[str], None]
    max_memory: int  # in bytes, for those that can spill
    max_partial_matches: int = MAX_PARTIAL_MATCHES  # in one partition of a pattern
    cleanup_interval: float = CLEANUP_INTERVAL  # in seconds, for a join that has spilled


class Synopsis(NamedTuple):
    """The state of an operator, as it is shown."""

    name: str
    size: int  # in entries


class Operator(Stateful):
    """A step of a query. Its constructor opens nothing, since `--explain` calls it too.

    The hooks that give results may be generators: they are paused while a queue is full.
    `save` is called while no hook is paused, and `restore` right after `open`.
    """

    stateless: ClassVar[bool] = False  # a query that comes late may share it
    permanent: ClassVar[bool] = False  # a late query shares it, and it outlives its queries
    needs_order = True  # if not, a join before it need not sort what it gives late
    memory_share: ClassVar[int] = 0  # its claim on `max_memory`, if it can spill
    looks_back = True  # whether its results may depend on tuples of any age
    most_tuples: ClassVar[int] = BATCH_ROWS  # in one step, since a formula may widen each
    outputs = 1
    awaits_all_inputs: ClassVar[bool] = True  # it answers nothing beyond its slowest input
    slide = END  # the step between its instants, if it makes any of its own

    # The graph keeps these up to date.
    context: Context
    frontiers: Sequence[int] = (BEGINNING,)  # of each input, after the batch in hand
    read_outputs: Collection[int] = ()  # those that have a queue
    allowance = 0  # its part of `max_memory`
    is_order_needed = True  # whether any operator after it needs results in order
    is_live = True  # whether any source before it is
    is_saved = False  # whether `save` may be called
    is_cut_at_horizon = False  # whether all operators after it ignore what it gives beyond that
    shortest_slide = END  # of the operators after it; known to a permanent one
    horizon = END  # known when all inputs have ended
    arrival = 0.0  # when the batch in hand, or what caused it, came in, by the clock

    @classmethod
    def can_be_saved(cls) -> bool:
        """Whether the class has said what its state is, if only that it has none."""
        bases = cls.__mro__[: cls.__mro__.index(Operator)]
        return cls.stateless or any({"saved", "save"} & vars(each).keys() for each in bases)

    def label(self) -> str:
        """The kind in one word, then the parameters."""
        raise NotImplementedError

    def open(self) -> None:
        """Called once, before any batch."""

    def process(self, port: int, batch: Batch) -> Results:
        """Take a batch from an input. It is empty if only the frontier has moved."""
        raise NotImplementedError

    def idle(self) -> Results | None:
        """Do a short piece of work while all inputs stall. None if there is none."""
        return None

    def is_overdue(self) -> bool:
        """Whether `idle` must be called now, although the graph is busy."""
        return False

    def finish(self) -> Results:
        """Called after the last batch of the last input."""
        return ()

    def abandon(self) -> Results:
        """An input has failed. Give up the tuples in hand, but close no window."""
        return ()

    def close(self) -> None:
        """Free what `open` took. Also called after an error, and when its last query is removed."""

    def frontier(self) -> int:
        """No later result is older than this. Less than the inputs' frontier holds time back."""
        return min(self.frontiers)

    def last_instant(self, horizon: int) -> int:
        """The operator's own horizon, given that of its inputs."""
        return horizon

    def cuts_at_horizon(self) -> bool:
        """Whether it ignores all that input 0 gives beyond the horizon of that input."""
        return False

    def right_from(self, start: int) -> int:
        """From when its results are right, if its inputs lack what came before `start`.

        A stream is right if it has all its tuples, and a relation if it holds the right rows.
        `END` is for never.
        """
        return END if self.looks_back and not self.stateless else start

    def backlog(self) -> Iterable[Batch] | None:
        """What a new reader of output 0 gets first."""
        return None

    def waiting(self, port: int) -> int:
        """How many tuples of this input wait for another input to catch up."""
        return 0

    # Another thread may call the rest at any moment, so they must not iterate over state.

    def synopses(self) -> Sequence[Synopsis]:
        return ()

    def counters(self) -> dict[str, int]:
        return {}

    def caveat(self) -> str | None:
        """How its state can grow without bound."""
        return None

    def error(self) -> str | None:
        """How far its answers may be off."""
        return None


class Holding(Operator):
    """Gives what it still holds at the horizon, which can lie just before the last frontier."""

    def frontier(self) -> int:
        frontier = min(self.frontiers)
        return frontier if abs(frontier) == END else frontier - 1
