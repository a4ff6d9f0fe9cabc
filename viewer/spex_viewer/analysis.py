"""What each transducer had to do and to hold in a run."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, cast

from spex import native
from spex.driver.job import Job, engine_for
from spex.driver.loop import Driver, Listener
from spex.driver.sink import Outcome, Sink
from spex.figures import PEAK
from spex.network.observed import ObservedEngine, Observer, Token
from spex_viewer.registers import stack_depth

if TYPE_CHECKING:
    from spex.driver.settings import Settings
    from spex.engine import Engine, Pass, Plan
    from spex.source.listing import Source


class Load(NamedTuple):
    tokens: int  # that it was given, or asked about
    peak_stack_depth: int
    peak_held_bytes: int

    def phrases(self) -> tuple[str, str, str]:
        return (
            f"{self.tokens:,} token{'s' * (self.tokens != 1)}",
            f"peak stack {self.peak_stack_depth:,}",
            f"peak held {self.peak_held_bytes:,} B",
        )

    def then(self, later: Load) -> Load:
        """Over two documents, tokens add up and peaks do not."""
        return Load(self.tokens + later.tokens, *map(max, self[1:], later[1:]))


class Analysis(NamedTuple):
    loads: tuple[Load, ...]  # by transducer
    results: int
    peak_held_bytes: int
    engine: str

    def __str__(self) -> str:
        return (
            f"{self.loads[0].tokens:,} tokens, {self.results:,} result{'s' * (self.results != 1)}, "
            f"at most {self.peak_held_bytes:,} bytes held at once on the {self.engine} engine"
        )


class _Meter(Observer):
    """Measures the Python engine. The native one has spex/native/futures/meter.hpp."""

    def __init__(self, transducers: int) -> None:
        self._transducers = transducers
        self._clear()
        self._number = 0
        self._active: set[int] = set()  # on the current token
        self._fresh: set[int] = set()  # on its current piece

    def _clear(self) -> None:
        self._tokens, self._depths, self._bytes = ([0] * self._transducers for _ in range(3))

    def called(self, index: int, method: str) -> None:
        self._fresh.add(index)
        depth = stack_depth(self.stream.transducers[index])
        self._depths[index] = max(self._depths[index], depth)

    def token_done(self, token: Token) -> None:
        if token.number != self._number or token.kind == "document":
            self._number, self._active = token.number, set()
        if not token.kind.endswith("document"):
            for index in self._fresh - self._active:
                self._tokens[index] += 1
        self._active |= self._fresh
        self._fresh.clear()
        for index in (*self.stream.runtime.held_by, len(self._bytes) - 1):
            self._bytes[index] = max(self._bytes[index], self.stream.held_bytes(index))

    def take_loads(self) -> list[tuple[int, int, int]]:
        loads = list(zip(self._tokens, self._depths, self._bytes, strict=True))
        self._clear()
        return loads


class _Loads(Sink[list[Load]]):
    """The transducers' loads in each document. Results are formatted as usual, and dropped."""

    delivers: ClassVar = {"format": "plain"}
    obstacle_to_merging = obstacle_to_moving = "an analysis is of one pass"

    def __init__(self, meter: _Meter | None) -> None:
        self._meter = meter

    def take(self, engine_pass: Pass, may_wait: bool) -> Iterable[list[Load]]:
        while engine_pass.take_lines():
            pass
        return ()

    def summary(self, engine_pass: Pass) -> tuple[list[Load], bool]:
        figures = self._meter.take_loads() if self._meter else cast(Any, engine_pass).loads()
        first, *others, last = map(Load._make, figures)
        items = getattr(engine_pass, "peak_item_bytes", 0)  # Held items count for the output.
        last = last._replace(peak_held_bytes=last.peak_held_bytes + items)
        tokens = engine_pass.statistics()["tokens"]  # `in` hands them all on.
        return [first._replace(tokens=tokens), *others, last], engine_pass.value() is not None

    def conclude(self, outcome: Outcome) -> Iterable[list[Load]]:
        return outcome.summary[:1] if outcome.summary else ()

    def results(self, outcome: Outcome) -> int:
        """An answer counts as a result too."""
        return outcome.results + bool(outcome.summary and outcome.summary[1])


def metered_engine(plan: Plan) -> Engine | None:
    """A native engine that gives every token to the network, if there is a native engine."""
    if native.unavailable_reason():
        return None
    return engine_for(plan, partial(native.NativeEngine, is_metered=True))


def analyze(
    plan: Plan, source: Source, settings: Settings, engine_name: str, listener: Listener
) -> Analysis:
    loads, meter = [Load(0, 0, 0)] * len(plan.network.transducers), None
    if engine_name != "native" or not (engine := metered_engine(plan)):
        meter = _Meter(len(loads))
        engine = engine_for(plan, partial(ObservedEngine, observer=meter))
    driver = Driver(Job(plan, engine, _Loads(meter), settings), listener)
    for of_document in driver.run(source):
        loads = list(map(Load.then, loads, of_document))
    return Analysis(tuple(loads), driver.results, driver.statistics[PEAK], engine.name)
