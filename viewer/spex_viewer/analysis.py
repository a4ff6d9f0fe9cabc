"""What each transducer had to do and to hold in a run."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from spex.driver.job import Job
from spex.driver.loop import Driver, Listener
from spex.driver.query_sinks import Nodes
from spex.driver.sink import Outcome, Warn
from spex.network.observed import ObservedEngine, Observer, Token
from spex_viewer.registers import stack_depth

if TYPE_CHECKING:
    from spex.driver.settings import Settings
    from spex.engine import Pass, Plan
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


class Analysis(NamedTuple):
    loads: tuple[Load, ...]  # by transducer
    results: int
    peak_held_bytes: int

    def __str__(self) -> str:
        return (
            f"{self.loads[0].tokens:,} tokens, {self.results:,} result{'s' * (self.results != 1)}, "
            f"at most {self.peak_held_bytes:,} bytes held at once on the Python engine"
        )


class Meter(Observer):
    def __init__(self, transducers: int) -> None:
        self._tokens, self._depths, self._bytes = ([0] * transducers for _ in range(3))
        self._number = 0
        self.active: set[int] = set()  # on the current token
        self._fresh: set[int] = set()  # on its current piece

    def called(self, index: int, method: str) -> None:
        self._fresh.add(index)
        depth = stack_depth(self.stream.transducers[index])
        self._depths[index] = max(self._depths[index], depth)

    def token_done(self, token: Token) -> None:
        if token.number != self._number or token.kind == "document":
            self._number, self.active = token.number, set()
        self._fresh.add(0)
        if not token.kind.endswith("document"):
            for index in self._fresh - self.active:
                self._tokens[index] += 1
        self.active |= self._fresh
        self._fresh.clear()
        for index in (*self.stream.runtime.held_by, len(self._bytes) - 1):
            self._bytes[index] = max(self._bytes[index], self.stream.held_bytes(index))

    def loads(self) -> tuple[Load, ...]:
        return tuple(map(Load, self._tokens, self._depths, self._bytes))


class _Everything(Nodes):
    """An answer counts as a result too."""

    def summary(self, engine_pass: Pass) -> bool:
        return engine_pass.value() is not None

    def results(self, outcome: Outcome) -> int:
        return outcome.results + bool(outcome.summary)


def analyze(compiled: Plan, source: Source, settings: Settings, warn: Warn) -> Analysis:
    """Over several documents, tokens add up and peaks do not."""
    meter = Meter(len(compiled.network.transducers))
    engine: Any
    if sequence := getattr(compiled, "sequence", None):
        from spex.driver.items import ItemEngine

        engine = ItemEngine(sequence, lambda tables: ObservedEngine(tables, meter))
    else:
        engine = ObservedEngine(compiled, meter)
    job = Job(compiled, engine, _Everything(), settings)
    driver = Driver(job, Listener(warn))
    driver.run_through(source)
    return Analysis(meter.loads(), driver.results, driver.statistics["peak_held_bytes"])
