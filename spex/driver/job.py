"""A plan on an engine, with its sink and its settings."""

from __future__ import annotations

from collections.abc import Callable, Generator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, cast

from spex.driver.sink import Item, Sink, Warn
from spex.errors import SpexError
from spex.plan.values import WARN
from spex.source.chunks import CHUNK_BYTES
from spex.source.encoding import is_plain_utf8

if TYPE_CHECKING:
    from spex.driver.settings import Settings
    from spex.engine import Engine, Pass, Plan
    from spex.options import Delivery


def load_engine(plan: Plan, wanted: str, warn: Warn = lambda message: None) -> Engine:
    """The wanted engine, or the Python engine if the native one was not built."""
    if wanted not in ("native", "python"):
        raise ValueError(f'engine must be "native" or "python", not {wanted!r}')
    if wanted == "native":
        from spex import native

        reason = native.unavailable_reason()
        if reason is None:
            return engine_for(plan, native.NativeEngine)
        warn(f"running on the slow Python engine: {reason}")
    from spex.network import PythonEngine

    return engine_for(plan, PythonEngine)


def engine_for(plan: Plan, load: Callable[[Plan], Engine]) -> Engine:
    """What `load` makes of the plan's network. For a sequence, its rows are turned into items."""
    if sequence := getattr(plan, "sequence", None):
        from spex.driver.items import ItemEngine

        return cast("Engine", ItemEngine(sequence, load))
    return load(plan)


class Job(Generic[Item]):
    """A job is picklable, and running it changes nothing in it."""

    def __init__(self, plan: Plan, engine: Engine | str, sink: Sink[Item], settings: Settings):
        self.plan, self.sink, self.settings = plan, sink, settings
        self.engine = load_engine(plan, engine) if isinstance(engine, str) else engine
        self.delivery = sink.delivery(settings.delivery)

    def __reduce__(self) -> tuple[Any, ...]:
        return Job, (self.plan, self.engine.name, self.sink, self.settings._replace(rejects=None))

    def updated(self, options: Mapping[str, Any]) -> Job[Item]:
        return Job(self.plan, self.engine, self.sink, self.settings.updated(options))

    def with_settings(self, **fields: Any) -> Job[Item]:
        return Job(self.plan, self.engine, self.sink, self.settings._replace(**fields))

    def delivery_for(self, name: str | None) -> Delivery:
        if not self.settings.with_filename:
            return self.delivery
        raw = (name or "").encode(errors="surrogateescape")  # A file's name need not be UTF-8.
        return self.delivery._replace(label=raw.decode(errors="replace"))

    @cached_property
    def of_parts(self) -> Job[Item]:
        plan, sink = self.sink.for_parts(self.plan)
        engine = self.engine if plan is self.plan else self.engine.name
        return Job(plan, engine, sink, self.settings._replace(threads=1))

    @cached_property
    def without_schema(self) -> Job[Item]:
        """The job for parts that cannot see each other: a schema's checks would miss children."""
        if all(each.kind != "check" for each in self.plan.network.transducers):
            return self
        make, arguments = cast("tuple[Any, Any]", self.plan.__reduce__())
        return Job(make(*arguments, schema=None), self.engine.name, self.sink, self.settings)

    @property
    def needs_places(self) -> bool:
        """Whether results show their lines or offsets, so that a part must know its own."""
        delivery = self.delivery
        return (
            delivery.line_numbers
            or delivery.format in ("matches", "json")
            or self.sink.needs_places
        )

    @property
    def obstacle_to_splitting(self) -> str | None:
        """Why no document can be cut. With None, each cut is still checked."""
        if not self.engine.can_resume:
            return "only the native engine can start in the middle"
        if self.settings.reading.recover:
            return "a repair can change where markup ends"
        if self.settings.skip_broken:
            return "a broken record can change where markup ends"
        if self.settings.reading.xinclude:
            return "an include changes the places after it"
        if self.delivery.max_count is not None:
            return "only its first results are wanted"
        return self.sink.obstacle_to_merging or self.of_parts.plan.obstacle_to_splitting

    def is_message(self, source: object) -> bool:
        """Whether the engine can take the source as it is, which saves most of a small call."""
        return (
            type(source) is bytes
            and len(source) <= CHUNK_BYTES
            and self.settings.encoding is None
            and not (self.settings.skip_broken or self.settings.reading.xinclude)
            and not (self.settings.reading.recover and b"\n#" in source)  # as chunk framing has
            and is_plain_utf8(source)
        )

    def _start(self, warn: Warn) -> Pass:
        WARN.set(warn)
        return self.engine.start(self.settings.reading, self.delivery, warn)

    def read_message(self, message: bytes, warn: Warn) -> Pass:
        engine_pass = self._start(warn)
        engine_pass.feed(message)
        engine_pass.close()
        return engine_pass

    def items_of_message(self, message: bytes, warn: Warn) -> Generator[Item, None, None]:
        """The sink must keep no state. What was decided before an error comes first."""
        engine_pass = self._start(warn)
        try:
            engine_pass.feed(message)
            engine_pass.close()
        except SpexError:
            yield from self.sink.take(engine_pass, False)
            raise
        yield from self.sink.take(engine_pass, False)
