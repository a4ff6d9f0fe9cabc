"""Running commands side by side, and checking that their answers agree."""

import re
import statistics
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from benchmarks import builds, tools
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

    def part(self, names: Mapping[str, str]) -> "Row":
        """The outcomes that the values name, each under its key."""
        return self._replace(outcomes={new: self.outcomes[old] for new, old in names.items()})


@dataclass
class Bench:
    datasets: Datasets
    size: int
    repeat: int
    timeout: float
    peers: list[str]
    problems: list[str] = field(default_factory=list)
    spex_name: str = str(tools.INSTALLED_SPEX)  # a program or a revision
    release_name: str = builds.RELEASE
    only: str = ""  # a regular expression

    @cached_property
    def spex(self) -> Path:
        return builds.program(self.spex_name, self.datasets.cache)

    @cached_property
    def release(self) -> Path:
        return builds.program(self.release_name, self.datasets.cache)

    def chosen(self, queries: Mapping[str, Iterable[str]]) -> list[tuple[str, str]]:
        """Each label with each of its queries, as far as `only` is found in "LABEL: QUERY"."""
        cases = ((label, query) for label, each in queries.items() for query in each)
        return [case for case in cases if re.search(self.only, ": ".join(case))]

    def query(self, job: tools.Job) -> Command:
        return tools.spex(job, self.spex)

    def peer_commands(self, job: tools.Job, able: Iterable[str]) -> dict[str, Command]:
        return {p: tools.peer(p, job, self.datasets.folder) for p in able if p in self.peers}

    def beside_peers(self, label: str, job: tools.Job, able: Iterable[str] = tools.PEERS) -> Row:
        """spex, and each chosen peer that is `able` to do the job."""
        return self.compare(label, job, {"spex": self.query(job)} | self.peer_commands(job, able))

    def compare(self, label: str, job: tools.Job, commands: dict[str, Command]) -> Row:
        print(f"{label}: {job.query}", file=sys.stderr)
        runs: dict[str, list[Measurement]] = {name: [] for name in commands}
        failures: dict[str, Failure] = {}
        size = _into_page_cache(job.path)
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
            others = [name for name in commands if answers[name] - answers["spex"]] or ["itself"]
            self.problems.append(f"{label}: {job.query}: spex and {', '.join(others)} disagree")
        return Row(label, job.query, size, outcomes, verdict)


def _into_page_cache(path: Path) -> int:
    """Reads a file or a folder, so that the first to run is not the slowest. Gives its size."""
    if path.is_dir():
        return sum(map(_into_page_cache, path.iterdir()))
    with path.open("rb") as file:
        while file.read(1 << 20):
            pass
        return file.tell()


def _summary(runs: list[Measurement]) -> Measurement:
    seconds = statistics.median(run.seconds for run in runs)
    return Measurement(seconds, max(run.peak_bytes for run in runs), runs[0].answer)
