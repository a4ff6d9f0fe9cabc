"""A compiled query, and the ways to run it."""

from __future__ import annotations

from collections.abc import AsyncGenerator, AsyncIterable, Generator
from itertools import chain
from typing import TYPE_CHECKING, Any, Self, Unpack, cast

from spex.driver.events import Pause
from spex.driver.job import Job, load_engine
from spex.driver.keywords import RunOptions
from spex.driver.loop import Driver, Listener, Workers, warn_in_python
from spex.driver.query_sinks import Answers, Nodes
from spex.driver.settings import Settings
from spex.errors import QueryError, SourceError, XMLError
from spex.match import Match
from spex.source.chunks import CHUNK_BYTES, Chunk
from spex.source.listing import Source

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from spex.api.run import Run
    from spex.driver.pushing import Intake
    from spex.plan import Compiled

Scalar = float | str | bool
Batches = Generator[list[Match], None, None]


class Matches(chain):  # type: ignore[type-arg]  # generic only in the stubs
    """A lazy iterator of matches. Closing it, or leaving its `with` block, releases the input."""

    # Being a chain, it steps through each batch without running any Python code.
    __slots__ = ("_batches",)
    _batches: Batches

    if TYPE_CHECKING:

        def __next__(self) -> Match: ...

    def close(self) -> None:
        self._batches.close()
        for _ in self:  # the rest of the current batch
            pass

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class Query:
    """A query that `spex.compile` made: immutable, picklable and safe to share between threads."""

    __slots__ = ("_compiled", "_job", "_selects_nodes")

    def __init__(self, compiled: Compiled, engine: str, settings: Settings) -> None:
        self._compiled = compiled
        self._selects_nodes = compiled.result_type not in ("string", "number", "boolean")
        sink: Any = Nodes() if self._selects_nodes else Answers()
        self._job: Job[Any] = Job(
            compiled, load_engine(compiled, engine, warn_in_python), sink, settings
        )

    @property
    def xpath(self) -> str:
        return self._compiled.xpath

    @property
    def result_type(self) -> str:
        """One of "node-set", "string", "number", "boolean", "sequence" and "atomic"."""
        return self._compiled.result_type

    @property
    def engine(self) -> str:
        """The engine that really runs it: "native" or "python"."""
        return self._job.engine.name

    def select(
        self,
        source: Source,
        *,
        executor: Executor | None = None,
        split_bytes: int | str | None = None,
        **options: Unpack[RunOptions],
    ) -> Matches:
        """The nodes or items, each as soon as it is decided, from one document after the other."""
        if not self._selects_nodes:
            raise self._no_nodes()
        job = self._job.updated(options) if options else self._job
        if job.is_message(source):
            batches = job.items_of_message(cast(bytes, source), warn_in_python)
        else:
            batches = Driver(job, None, workers_on(executor, job, split_bytes)).run(source)
        matches = cast(Matches, Matches.from_iterable(batches))
        matches._batches = batches
        return matches

    def evaluate(
        self,
        source: Source,
        *,
        executor: Executor | None = None,
        split_bytes: int | str | None = None,
        **options: Unpack[RunOptions],
    ) -> Any:
        """The whole answer: a list for nodes or a sequence, and else one value or None."""
        job = self._job.updated(options) if options else self._job
        if job.is_message(source):
            run = job.read_message(source, warn_in_python)  # type: ignore[arg-type]
            if not self._selects_nodes:
                return run.value()
            matches = []
            while batch := run.take_matches():
                matches += batch
            return matches if self.result_type != "atomic" else next(iter(matches), None)
        workers = workers_on(executor, job, split_bytes)
        if self.result_type == "atomic":
            batches = list(Driver(job, _OneDocument("value"), workers).run(source))
            return batches[0][0] if batches else None
        if self._selects_nodes:
            return list(chain.from_iterable(Driver(job, None, workers).run(source)))
        if (
            executor is not None
            and (total := self._compiled.total)
            and total[0] in ("count", "sum")
        ):
            return sum(Driver(job, None, workers).run(source), 0.0)
        answers = list(Driver(job, _OneDocument(self.result_type), workers).run(source))
        if not answers and job.settings.skip_broken:
            raise XMLError("nothing is left of the input without its broken records")
        (answer,) = answers
        return cast(Scalar, answer)

    def start(self, **options: Unpack[RunOptions]) -> Run[Match]:
        """A run that is given its input with `feed` and `close`."""
        from spex.api.run import Run

        return Run(self._intake(options))

    def aselect(
        self, source: AsyncIterable[Chunk], **options: Unpack[RunOptions]
    ) -> AsyncGenerator[Match, None]:
        """`select` for an async iterable of bytes, or a stream reader of asyncio or aiohttp."""
        if not self._selects_nodes:
            raise self._no_nodes()
        if not hasattr(source, "__aiter__"):
            raise TypeError(f"aselect needs an async iterable; use select for {type(source)}")
        return _matches_as_they_come(source, self._intake(options))

    def _intake(self, options: RunOptions) -> Intake[list[Match]]:
        from spex.driver.pushing import Intake

        job = self._job.updated(options)
        return Intake(Driver(Job(job.plan, job.engine, Nodes(), job.settings)))

    def _no_nodes(self, function: str = "select") -> QueryError:
        return QueryError(
            f"{self.xpath} gives a {self.result_type}, not nodes;"
            f" use evaluate instead of {function}"
        )

    def __reduce__(self) -> tuple[type[Query], tuple[Compiled, str, Settings]]:
        return Query, (self._compiled, self.engine, self._job.settings)

    def __repr__(self) -> str:
        return f"spex.compile({self.xpath!r})"

    def _repr_svg_(self) -> str | None:
        from spex_viewer.network_drawing import draw_network

        return draw_network(self._compiled.network)._repr_svg_()


class _OneDocument(Listener):
    """Refuses a second document, once that has proved to be readable."""

    def __init__(self, result_type: str) -> None:
        super().__init__()
        self._result_type = result_type
        self._names: list[str | None] = []

    def open(self, name: str | None) -> None:
        self._names.append(name)

    def pause(self, pause: Pause) -> None:
        if len(self._names) == 1:
            return
        raise SourceError(
            f"evaluate gives one {self._result_type}, but the source has several documents "
            f"({self._names[0]}, {self._names[1]}); evaluate each of spex.documents(source)"
        )


def workers_on(
    executor: Executor | None, job: Job[Any], split_bytes: int | str | None
) -> Workers | None:
    if executor is None:
        return None
    from spex.cluster.executing import OnExecutor

    return OnExecutor(executor, job.settings, split_bytes)


async def _matches_as_they_come(
    source: Any, intake: Intake[list[Match]]
) -> AsyncGenerator[Match, None]:
    async for chunk in chunks_of(source):
        for batch in intake.feed(chunk):
            for match in batch:
                yield match
    for batch in intake.close():
        for match in batch:
            yield match


def chunks_of(source: Any) -> AsyncIterable[Chunk]:
    """Stream readers iterate by lines, and so would wait for a line end that may never come."""
    return _reads(source) if hasattr(source, "at_eof") else source


async def _reads(reader: Any) -> AsyncGenerator[bytes, None]:
    while chunk := await reader.read(CHUNK_BYTES):
        yield chunk
