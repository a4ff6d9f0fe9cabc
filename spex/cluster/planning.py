"""From files to tasks: large ones are cut, compressed ones stay whole, small ones are grouped."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from typing import Any

from spex.cluster.soundness import obstacle_at
from spex.cluster.summaries import plain_codec
from spex.cluster.tasks import Split, Task
from spex.driver.job import Job
from spex.driver.settings import parse_size, positive
from spex.driver.sink import Warn
from spex.driver.skimming import can_be_cut
from spex.errors import SourceError
from spex.options import SPLIT_BYTES
from spex.source.census import Note
from spex.source.charsets import to_the_letter
from spex.source.cut import Cut, Excerpt
from spex.source.files import InputFile

FindCuts = Callable[[InputFile, str], Generator[Cut, None, None]]  # given the file's codec

_PACKED = (".gz", ".bz2", ".xz", ".zst", ".zip", ".7z", ".tgz")
_MOST_GROUPED = 1000


def checked_split_bytes(value: int | str | None) -> int:
    if value is None:
        return SPLIT_BYTES
    return positive("split_bytes", parse_size(value) if isinstance(value, str) else value)


class Planner:
    def __init__(
        self,
        job: Job[Any],
        split_bytes: int,
        find_cuts: FindCuts,
        warn: Warn,
        *,
        must_be_certain: bool,
    ) -> None:
        """Unless the cuts `must_be_certain`, a split may end in an UnsoundCutError."""
        self._job, self._split_bytes, self._find_cuts = job, split_bytes, find_cuts
        self._warn, self._must_be_certain = warn, must_be_certain
        self._explained: set[str] = set()
        self.uncut: InputFile | None = None  # set it to be given no more splits of that file

    def tasks(self, files: Iterable[InputFile | Note]) -> Generator[Task, None, None]:
        """The tasks that read these files, in the order of the files and of their bytes."""
        group: list[Split | Note] = []
        grouped_bytes = 0
        for file in files:
            if isinstance(file, Note):
                group.append(file)
                continue
            size = file.size
            is_large = size is not None and size > self._split_bytes
            stays_alone = is_large or size is None or file.name.lower().endswith(_PACKED)
            is_full = grouped_bytes + (size or 0) > self._split_bytes or len(group) >= _MOST_GROUPED
            if group and (stays_alone or is_full):
                yield tuple(group)
                group, grouped_bytes = [], 0
            if is_large:
                yield from ((split,) for split in self._splits(file))
            elif stays_alone:
                yield (Split(file),)
            else:
                group.append(Split(file))
                grouped_bytes += size or 0
        if group:
            yield tuple(group)

    def explain(self, file: InputFile, reason: str) -> None:
        if reason not in self._explained:
            self._explained.add(reason)
            self._warn(f"{file.name} is read by one task, because {reason}")

    def _splits(self, file: InputFile) -> Iterator[Split]:
        start = None
        try:
            with closing(self._sound_cuts(file)) as cuts:
                for cut in cuts:
                    yield Split(file, start, cut)
                    if file is self.uncut:
                        return
                    start = cut
        except SourceError as error:  # If it lasts, the task for the rest reports it in its turn.
            self._warn(f"one task reads the rest of {file.name}, since cutting failed: {error}")
        yield Split(file, start)

    def _sound_cuts(self, file: InputFile) -> Generator[Cut, None, None]:
        codec = plain_codec(file, self._job.settings.encoding)
        if (
            codec is None
            or file.origin.member
            or not self._job.settings.choice.verdict(file.origin)
        ):
            return
        job = self._job.without_schema
        codec = to_the_letter(codec) if job.settings.reading.strict else codec
        obstacle = job.obstacle_to_splitting
        if obstacle or not can_be_cut(codec):
            self.explain(file, obstacle or f"reading cannot start in the middle of {codec}")
            return
        verdicts: dict[tuple[Excerpt, ...], str | None] = {}
        last, size = 0, self._split_bytes
        with closing(self._find_cuts(file, codec)) as cuts:
            for cut in cuts:
                if cut.position // size == last // size:
                    continue
                if (tags := cut.prolog + cut.ancestors) not in verdicts:
                    verdicts[tags] = obstacle_at(
                        job.of_parts, file, cut, must_be_certain=self._must_be_certain
                    )
                if verdicts[tags] is None:
                    last = cut.position
                    yield cut
        if verdicts and not last:
            self.explain(file, next(filter(None, verdicts.values())))
