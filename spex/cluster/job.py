"""What every worker is told, and how it runs one split."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from contextlib import closing
from functools import cached_property, partial
from typing import Any, NamedTuple, cast

from spex import native
from spex.cluster.files import InputFile
from spex.cluster.summaries import FILE_END, Cut
from spex.driver.parts import Part
from spex.driver.passes import Feeder, Warn, load_engine, taker_of
from spex.driver.settings import Settings
from spex.engine import Engine, Plan, Results
from spex.errors import SpexError
from spex.plan import Compiled
from spex.plan.splitting import obstacle_to_splitting
from spex.source.boundaries import PlainFile
from spex.source.document import Document


class Split(NamedTuple):
    """The bytes of a file between two cuts. With neither, it may also be compressed."""

    file: InputFile
    start: Cut | None = None
    end: Cut | None = None

    @property
    def is_whole(self) -> bool:
        return self.start is None and self.end is None


Task = tuple[Split, ...]


class UnsoundCutError(SpexError):
    """A split has ended with something that the next would have to know."""


class Reading(NamedTuple):
    """One document of a split. Results may be waiting after each step."""

    name: str
    steps: Generator[None, None, None]
    results: Results
    part: Part | None = None


class Job:
    """A plan with its settings. It is picklable, and running a split changes nothing in it."""

    def __init__(
        self, plan: Plan, engine: str, settings: Settings, has_labels: bool = False
    ) -> None:
        """With `has_labels`, each line of output names its document."""
        self.plan, self.engine_name, self.has_labels = plan, engine, has_labels
        self.settings = settings._replace(threads=1)
        if not isinstance(plan, Compiled):
            self.settings = self._with_delivery(self.settings, format="plain")

    def __reduce__(self) -> tuple[Any, ...]:
        return Job, (self.plan, self.engine_name, self.settings, self.has_labels)

    @cached_property
    def total(self) -> str | None:
        """The function, "count" or "sum", if the answer is such a total over nodes."""
        if isinstance(plan := self.plan, Compiled):
            return next((name for name in ("count", "sum") if plan.argument_of(name)), None)
        return None

    @cached_property
    def plan_of_parts(self) -> Plan:
        """It has no schema, whose checks would miss the children before a cut."""
        make, arguments = cast("tuple[Any, Any]", self.plan.__reduce__())
        plan = make(*arguments, schema=None)
        of_parts: Plan = plan.argument_of(self.total) if self.total else plan
        return of_parts

    @property
    def obstacle(self) -> str | None:
        """Why no file can be cut."""
        if self.engine_name != "native" or native.unavailable_reason():
            return "only the native engine can start in the middle"
        if self.settings.reading.recover:
            return "a repair can change where markup ends"
        if self.settings.delivery.max_count is not None:
            return "only its first results are wanted"
        if self.total:
            return obstacle_to_splitting(self.plan_of_parts.network)
        return self.plan_of_parts.obstacle_to_splitting

    def settings_for(self, split: Split, name: str) -> Settings:
        settings = self.settings
        if self.total == "count" and not split.is_whole:
            return self._with_delivery(settings, format="count")
        if self.total and not split.is_whole:
            return self._with_delivery(settings, format="total")
        label = name.encode(errors="replace").decode() if self.has_labels else None
        return self._with_delivery(settings, label=label)

    def read(self, split: Split, warn: Warn) -> Generator[Reading, None, None]:
        """The same results each time. Finish each reading before asking for the next."""
        if not split.is_whole:
            with split.file.opened() as file:
                part = self.enter(split, file)
                with closing(_steps(part, split, warn)) as steps:
                    yield Reading(split.file.name, steps, part.engine_pass, part)
            return
        engine = self._engine_for_whole_files
        with closing(split.file.documents(warn)) as documents:
            for document in documents:
                name = document.name or ""
                feeder = Feeder(engine, self.settings_for(split, name), warn, document)
                with closing(feeder.read(document)) as steps:
                    yield Reading(name, steps, feeder.engine_pass)

    def enter(self, split: Split, file: PlainFile) -> Part:
        """A run that stands at the split's start."""
        settings = self.settings_for(split, split.file.name)
        document = Document(split.file.origin, iter(()))
        make_feeder = partial(Feeder, self._engine_for_parts, settings, document=document)
        if (cut := split.start) is None:
            return Part(make_feeder, file, 0)
        part = Part(make_feeder, file, cut.position)
        run = part.engine_pass
        take = getattr(run, taker_of(self.plan, settings))
        part.read_preamble(b"".join(cut.preamble(file)), take)
        if settings.delivery.format == "total":
            run.take_total()
        run.resume(*cut.place, 0)
        return part

    @cached_property
    def _engine_for_whole_files(self) -> Engine:
        return load_engine(self.plan, self.engine_name, lambda message: None)[1]

    @cached_property
    def _engine_for_parts(self) -> Engine:
        return native.NativeEngine(self.plan_of_parts)

    @staticmethod
    def _with_delivery(settings: Settings, **fields: Any) -> Settings:
        return settings._replace(delivery=settings.delivery._replace(**fields))


def rests_at(part: Part, cut: Cut) -> bool:
    """Whether a run stands at the cut, and holds nothing but what the cut itself tells."""
    run = part.engine_pass
    return (
        part.place().offset == cut.place.offset
        and len(run.open_elements()) == len(cut.ancestors)
        and run.is_after_markup()
        and run.is_at_rest()
    )


def _steps(part: Part, split: Split, warn: Warn) -> Generator[None, None, None]:
    def steps() -> Iterator[None]:
        yield from part.read_to(split.end.position if split.end else FILE_END)
        if split.end is None:
            yield from part.feeder.close()

    for _ in steps():
        while part.warnings:
            warn(part.warnings.popleft())
        yield
    if split.end and not rests_at(part, split.end):
        raise UnsoundCutError(
            f"{split.file.name}: results after byte {split.end.position} depend on what is before"
            " it, so the file cannot be cut there; make split_bytes larger than the file"
        )
