"""Running commands side by side, and checking that their answers agree."""

import statistics
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from benchmarks import tools
from benchmarks.datasets import Datasets
from benchmarks.process import Command, Failure, Measurement, measure


class Row(NamedTuple):
    """The outcomes of one task. The first is spex's, to which the others are compared."""

    label: str
    query: str
    size: int
    outcomes: dict[str, Measurement | Failure]
    verdict: str  # "equal", "DIFFERENT", or "unchecked" when only one answer came

    def speedup(self, peer: str) -> float | None:
        """How many times as fast as `peer` spex was, if both finished and agreed."""
        ours, theirs = self.outcomes["spex"], self.outcomes.get(peer)
        if isinstance(ours, Measurement) and isinstance(theirs, Measurement):
            return None if self.verdict == "DIFFERENT" else theirs.seconds / ours.seconds
        return None


@dataclass
class Bench:
    datasets: Datasets
    size: int
    repeat: int
    timeout: float
    peers: list[str]
    problems: list[str] = field(default_factory=list)

    def beside_peers(self, label: str, job: tools.Job, able: Iterable[str] = tools.PEERS) -> Row:
        """spex, and each chosen peer that is `able` to do the job."""
        peers = {p: tools.peer(p, job, self.datasets.folder) for p in able if p in self.peers}
        return self.compare(label, job, {"spex": tools.spex(job)} | peers)

    def compare(self, label: str, job: tools.Job, commands: dict[str, Command]) -> Row:
        print(f"{label}: {job.query}", file=sys.stderr)
        runs: dict[str, list[Measurement]] = {name: [] for name in commands}
        failures: dict[str, Failure] = {}
        with job.path.open("rb") as file:  # so that the first to run finds it in the page cache
            while file.read(1 << 20):
                pass
        for _ in range(self.repeat):  # in turns, so that a slow minute hits all alike
            for name in [name for name in commands if name not in failures]:
                outcome = measure(commands[name], self.timeout)
                if isinstance(outcome, Measurement):
                    runs[name].append(outcome)
                    continue
                failures[name] = outcome
                print(f"  {name}: {outcome.reason}", file=sys.stderr)
                if name.startswith("spex"):
                    self.problems.append(f"{label}: {job.query}: {name}: {outcome.reason}")

        outcomes = {name: failures.get(name) or _summary(runs[name]) for name in commands}
        answers = {name: {run.answer for run in runs[name] if run.answer} for name in commands}
        verdict = "equal" if sum(map(bool, answers.values())) > 1 else "unchecked"
        if len(set().union(*answers.values())) > 1:
            verdict = "DIFFERENT"
            others = [name for name in commands if answers[name] - answers["spex"]]
            self.problems.append(f"{label}: {job.query}: spex and {', '.join(others)} disagree")
        return Row(label, job.query, job.path.stat().st_size, outcomes, verdict)


def _summary(runs: list[Measurement]) -> Measurement:
    seconds = statistics.median(run.seconds for run in runs)
    return Measurement(seconds, max(run.peak_bytes for run in runs), runs[0].answer)
