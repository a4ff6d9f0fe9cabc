"""What a suite hands back."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from benchmarks import tables, targets, tools
from benchmarks.bench import Bench, Row
from benchmarks.process import Command
from benchmarks.targets import Target

_ONE_CORE = "spex, one core"


class Report(NamedTuple):
    rows: list[Row]
    markdown: str
    targets: Sequence[Target] = ()


def side_by_side(rows: list[Row], *reached: Target) -> Report:
    return Report(rows, tables.comparison(rows), reached)


def two_cores_beside_one(
    bench: Bench, subject: str, cases: Iterable[tuple[str, tools.Job, Command]]
) -> Report:
    rows = [
        bench.compare(label, job, {"spex": command._replace(cores=2), _ONE_CORE: command})
        for label, job, command in cases
    ]
    gains = (
        targets.speedup(f"Two cores beside one: {row.label}", [row], _ONE_CORE, 1.7) for row in rows
    )
    return side_by_side(rows, *gains, targets.memory(f"{subject}, two cores", rows, threads=2))
