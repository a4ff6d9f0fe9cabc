"""A figure that spex should reach, beside the one that was measured."""

from collections.abc import Callable, Sequence
from statistics import geometric_mean
from typing import NamedTuple

from benchmarks import tables
from benchmarks.bench import Row
from benchmarks.process import Measurement

_FIRST_THREAD_BYTES, _FURTHER_THREAD_BYTES = 64e6, 32e6


class Target(NamedTuple):
    """`measured` is None unless every case gave it, with answers that were equal."""

    case: str
    wanted: float
    measured: float | None
    unit: str = "x"
    is_upper_bound: bool = False

    @property
    def verdict(self) -> str:
        if self.measured is None:
            return "not measured"
        is_met = (
            self.measured <= self.wanted if self.is_upper_bound else self.measured >= self.wanted
        )
        return "met" if is_met else "MISSED"


def speedup(
    case: str,
    rows: Sequence[Row],
    peer: str,
    wanted: float,
    summary: Callable[[list[float]], float] = geometric_mean,
) -> Target:
    found = [each for row in rows if row.verdict == "equal" and (each := row.speedup(peer))]
    return Target(case, wanted, summary(found) if rows and len(found) == len(rows) else None)


def memory(case: str, rows: Sequence[Row], threads: int) -> Target:
    peaks = [run.peak_bytes for row in rows if isinstance(run := row.outcomes["spex"], Measurement)]
    wanted = _FIRST_THREAD_BYTES + _FURTHER_THREAD_BYTES * (threads - 1)
    measured = max(peaks) / 1e6 if rows and len(peaks) == len(rows) else None
    return Target(f"{case}, peak memory", wanted / 1e6, measured, " MB", is_upper_bound=True)


def markdown(targets: Sequence[Target]) -> str:
    lines = [
        [
            each.case,
            f"at {'most' if each.is_upper_bound else 'least'} {each.wanted:g}{each.unit}",
            "-" if each.measured is None else f"{each.measured:.2f}{each.unit}",
            each.verdict,
        ]
        for each in targets
    ]
    return tables.markdown(["Case", "Target", "Measured", "Verdict"], lines)
