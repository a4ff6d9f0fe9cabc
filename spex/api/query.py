"""A compiled query, and the ways to run it."""

from __future__ import annotations

from collections.abc import AsyncGenerator, AsyncIterable, Generator
from contextlib import closing
from itertools import chain
from typing import TYPE_CHECKING, Any, Self, Unpack, cast

from spex.api.run import Intake, Run
from spex.driver.passes import feeder_for, load_engine, warn_in_python
from spex.driver.settings import RunOptions, Settings
from spex.errors import QueryError, SourceError, SpexError
from spex.match import Match
from spex.source.chunks import CHUNK_BYTES, Chunk, as_chunk
from spex.source.encoding import is_plain_utf8
from spex.source.opener import Documents, Opener, Source

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from spex.plan import Compiled
    from spex.source.document import Document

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

    __slots__ = ("_compiled", "_engine", "_engine_name", "_selects_nodes", "_settings")

    def __init__(self, compiled: Compiled, engine: str, settings: Settings) -> None:
        self._compiled = compiled
        self._settings = settings
        self._selects_nodes = compiled.result_type == "node-set"
        self._engine_name, self._engine = load_engine(compiled, engine, warn_in_python)

    @property
    def xpath(self) -> str:
        return self._compiled.xpath

    @property
    def result_type(self) -> str:
        """One of "node-set", "string", "number" and "boolean"."""
        return self._compiled.result_type

    @property
    def engine(self) -> str:
        """The engine that really runs it: "native" or "python"."""
        return self._engine_name

    def select(
        self,
        source: Source,
        *,
        executor: Executor | None = None,
        split_bytes: int | str | None = None,
        **options: Unpack[RunOptions],
    ) -> Matches:
        """The selected nodes, each as soon as it is decided, from one document after the other."""
        if not self._selects_nodes:
            raise self._no_nodes()
        settings = self._settings.updated(options) if options else self._settings
        if type(source) is bytes and _is_message(source, settings):
            batches = self._message_batches(source, settings)
        else:
            documents = self._documents(source, settings, executor, split_bytes)
            batches = self._batches(documents, settings)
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
    ) -> Scalar | list[Match]:
        """The whole answer: a float, a str, a bool or a list of matches."""
        settings = self._settings.updated(options) if options else self._settings
        if type(source) is bytes and _is_message(source, settings):
            run = self._engine.start(settings.reading, settings.delivery, warn_in_python)
            run.feed(source)
            run.close()
            if not self._selects_nodes:
                return cast(Scalar, run.value())
            matches = []
            while batch := run.take_matches():
                matches += batch
            return matches
        documents = self._documents(source, settings, executor, split_bytes)
        if self._selects_nodes:
            return list(chain.from_iterable(self._batches(documents, settings)))
        if executor is not None and (self._compiled.counted or self._compiled.argument_of("sum")):
            with closing(documents):
                return sum((cast(float, self._value(each, settings)) for each in documents), 0.0)
        return self._scalar(documents, settings)

    def start(self, **options: Unpack[RunOptions]) -> Run[Match]:
        """A run that is given its input with `feed` and `close`."""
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

    def _intake(self, options: RunOptions) -> Intake[Match]:
        settings = self._settings.updated(options) if options else self._settings
        return Intake(self._engine, settings, lambda engine_pass: engine_pass.take_matches())

    def _documents(
        self,
        source: Source,
        settings: Settings,
        executor: Executor | None,
        split_bytes: int | str | None,
    ) -> Documents:
        if executor is None:
            return documents_of(source, settings)
        from spex.cluster.executing import Workers

        workers = Workers(executor, self._compiled, self._engine_name, settings, split_bytes)
        return workers.documents(source)

    def _message_batches(self, message: bytes, settings: Settings) -> Batches:
        run = self._engine.start(settings.reading, settings.delivery, warn_in_python)
        failure = None
        try:
            run.feed(message)
            run.close()
        except SpexError as error:
            failure = error
        while batch := run.take_matches():
            yield batch
        if failure:
            raise failure

    def _batches(self, documents: Documents, settings: Settings) -> Batches:
        with closing(documents):
            for document in documents:
                feeder = feeder_for(
                    self._compiled, self._engine, settings, warn_in_python, document
                )
                for _ in feeder.read(document):
                    while batch := feeder.engine_pass.take_matches():
                        yield batch

    def _scalar(self, documents: Documents, settings: Settings) -> Scalar:
        with closing(documents):
            document = next(documents)
            value = self._value(document, settings)
            if another := next(documents, None):
                next(another.take_chunks(), None)  # raises if it only stands for an error
                raise SourceError(
                    f"evaluate gives one {self.result_type}, but the source has several documents "
                    f"({document.name}, {another.name}); evaluate each of spex.documents(source)"
                )
        return value

    def _value(self, document: Document, settings: Settings) -> Scalar:
        feeder = feeder_for(self._compiled, self._engine, settings, warn_in_python, document)
        for _ in feeder.read(document):
            pass
        return cast(Scalar, feeder.engine_pass.value())

    def _no_nodes(self) -> QueryError:
        return QueryError(
            f"{self.xpath} gives a {self.result_type}, not nodes; use evaluate instead of select"
        )

    def __reduce__(self) -> tuple[type[Query], tuple[Compiled, str, Settings]]:
        return Query, (self._compiled, self._engine_name, self._settings)

    def __repr__(self) -> str:
        return f"spex.compile({self.xpath!r})"

    def _repr_svg_(self) -> str | None:
        from spex_viewer.network_drawing import draw_network

        return draw_network(self._compiled.network)._repr_svg_()


def _is_message(data: bytes, settings: Settings) -> bool:
    """Whether the engine can take these bytes as they are, which saves most of a small call."""
    return len(data) <= CHUNK_BYTES and settings.encoding is None and is_plain_utf8(data)


def documents_of(source: Source, settings: Settings) -> Documents:
    opener = Opener(follow=settings.follow, threads=settings.threads, warn=warn_in_python)
    return opener.documents(source)


async def _matches_as_they_come(source: Any, intake: Intake[Match]) -> AsyncGenerator[Match, None]:
    # Stream readers iterate by lines, and so would wait for a line end that may never come.
    async for chunk in _reads(source) if hasattr(source, "at_eof") else source:
        for batch in intake.feed(as_chunk(chunk)):
            for match in batch:
                yield match
    for batch in intake.close():
        for match in batch:
            yield match


async def _reads(reader: Any) -> AsyncGenerator[bytes, None]:
    while chunk := await reader.read(CHUNK_BYTES):
        yield chunk
