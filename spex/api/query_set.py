"""Many queries that run in one pass."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from operator import add
from threading import Lock
from typing import Any, Unpack, cast

from spex.api.functions import split_options
from spex.api.query import Scalar
from spex.api.run import Run
from spex.driver.job import Job, load_engine
from spex.driver.keywords import Options, RunOptions
from spex.driver.loop import Driver, warn_in_python
from spex.driver.pushing import Intake
from spex.driver.settings import positive
from spex.driver.sink import Item, Sink
from spex.engine import Engine
from spex.match import Match
from spex.matching.live import (
    LiveEngine,
    Loaded,
    NamedBatches,
    NamedResults,
    Revision,
    Subscription,
)
from spex.matching.plan import SetPlan
from spex.matching.sinks import Counts, Filter
from spex.source.listing import Source

Named = tuple[str, Match | Scalar]
_MOST_DRAWN_UNASKED = 50


class QuerySet(Mapping[str, str]):
    """Named queries, compiled into one network. It maps each name to its XPath.

    Args:
        queries: XPaths by name, or just XPaths, each of which is its own name.
        record_depth: How deep the records lie at which `add` and `remove` take effect; 1 is the
            top level. By default these are the children of the first top-level element, and every
            later top-level element.
        share: False gives each query transducers of its own, to measure what sharing gains.

    The other keywords are those of `spex.compile`.

    >>> queries = QuerySet({"cheap": "//b[@k < 2]", "all": "count(//b)"})
    >>> list(queries.select(b'<a><b k="1"/><b k="2"/></a>'))
    [('cheap', <Match element at byte 3: '<b k="1"/>'>), ('all', 2.0)]
    """

    def __init__(
        self,
        queries: Mapping[str, str] | Iterable[str] = (),
        *,
        record_depth: int | None = None,
        share: bool = True,
        **options: Unpack[Options],
    ) -> None:
        if isinstance(queries, str):
            raise TypeError("QuerySet takes several queries, such as {name: xpath}, not one str")
        pairs = queries.items() if isinstance(queries, Mapping) else ((q, q) for q in queries)
        self._subscriptions = {name: _subscription(name, xpath) for name, xpath in pairs}
        self._options: dict[str, Any] = {"record_depth": record_depth, "share": share, **options}
        self._language, self._engine_name, self._settings = split_options(options)
        self._record_depth = 0 if record_depth is None else positive("record_depth", record_depth)
        self._share = share
        self._lock = Lock()
        self._changes = Revision()
        self._loaded: dict[bool, Loaded] = {}
        self._warned: set[str] = set()
        self._current(documents=False)  # A mistake shows at once.

    def add(self, name: str, xpath: str) -> None:
        """Add a query, or replace the one of that name. Runs take it up at their next record."""
        subscription = _subscription(name, xpath)
        self._plan([subscription])
        self._change(name, subscription)

    def remove(self, name: str) -> None:
        """Remove a query. Runs still deliver its results from before their next record."""
        if name not in self._subscriptions:
            raise KeyError(f"the set has no query named {name!r}")
        self._change(name, None)

    def select(self, source: Source, **options: Unpack[RunOptions]) -> Generator[Named, None, None]:
        """Pairs of a query's name and a match, or its answer if it gives no nodes.

        Each query's matches come in document order, as soon as they are decided.
        """
        return self._live_driver(NamedResults(), options).run(source)

    def start(self, **options: Unpack[RunOptions]) -> Run[Named]:
        """A run that is given its input with `feed` and `close`, which return such pairs."""
        return Run(Intake(self._live_driver(NamedBatches(), options)))

    def count(self, source: Source, **options: Unpack[RunOptions]) -> dict[str, int]:
        """The number of results of every query. This keeps no content."""
        loaded, _ = self._current(documents=False)
        totals = [0] * len(loaded.subscriptions)
        for outcome in self._driver(loaded, Counts(), options).run(source):
            totals = list(map(add, totals, outcome.summary))
        return {each.name: n for each, n in zip(loaded.subscriptions, totals, strict=True)}

    def filter(self, source: Source, **options: Unpack[RunOptions]) -> Iterator[list[str]]:
        """For each top-level element, as a document of its own, the queries that it satisfies.

        It uses the queries that the set has now.
        """
        loaded, _ = self._current(documents=True)
        names = [each.name for each in loaded.subscriptions]
        return (
            [names[query] for query in queries]
            for verdicts in self._driver(loaded, Filter(), options).run(source)
            if isinstance(verdicts, list)
            for _, _, queries in verdicts
        )

    def _driver(self, loaded: Loaded, sink: Sink[Item], options: RunOptions) -> Driver[Item]:
        return Driver(Job(loaded.plan, loaded.engine, sink, self._settings.updated(options)))

    def _live_driver(self, sink: Sink[Item], options: RunOptions) -> Driver[Item]:
        engine = LiveEngine(lambda: self._current(documents=False), self._load_midway)
        loaded, _ = self._current(documents=False)
        return self._driver(loaded._replace(engine=cast(Engine, engine)), sink, options)

    def _change(self, name: str, subscription: Subscription | None) -> None:
        with self._lock:
            change, self._changes = self._changes, Revision()
            change.removed, change.added = self._subscriptions.pop(name, None), subscription
            if subscription:
                self._subscriptions[name] = subscription
            self._loaded.clear()
            change.next = self._changes  # last, since runs read the chain without the lock

    def _current(self, documents: bool) -> tuple[Loaded, Revision]:
        """The queries as they are now, and the first change that will come after."""
        with self._lock:
            if documents not in self._loaded:
                subscriptions = list(self._subscriptions.values())
                self._loaded[documents] = self._load(subscriptions, documents, self._record_depth)
            return self._loaded[documents], self._changes

    def _plan(
        self,
        subscriptions: Sequence[Subscription],
        documents: bool = False,
        record_depth: int | None = None,
        with_schema: bool = True,
    ) -> SetPlan:
        plan = SetPlan(
            [each.name for each in subscriptions],
            [each.xpath for each in subscriptions],
            self._language if with_schema else {**self._language, "schema": None},
            share=self._share,
            documents=documents,
            record_depth=record_depth,
        )
        for warning in plan.warnings:
            if warning not in self._warned:
                self._warned.add(warning)
                warn_in_python(warning)
        return plan

    def _load_midway(self, subscriptions: Sequence[Subscription]) -> Loaded:
        """Loads queries that join a run. A schema promises nothing of a part of a document."""
        return self._load(subscriptions, with_schema=False)

    def _load(
        self,
        subscriptions: Sequence[Subscription],
        documents: bool = False,
        record_depth: int | None = None,
        with_schema: bool = True,
    ) -> Loaded:
        plan = self._plan(subscriptions, documents, record_depth, with_schema)
        return Loaded(subscriptions, plan, load_engine(plan, self._engine_name, warn_in_python))

    def __getitem__(self, name: str) -> str:
        return self._subscriptions[name].xpath

    def __iter__(self) -> Iterator[str]:
        return iter(self._subscriptions)

    def __len__(self) -> int:
        return len(self._subscriptions)

    def __reduce__(self) -> tuple[Any, ...]:
        from functools import partial

        return partial(QuerySet, **self._options), (dict(self),)

    def _repr_svg_(self) -> str | None:
        from spex_viewer.explanation import Explanation

        if len(self) > _MOST_DRAWN_UNASKED:
            return None
        return Explanation(self._plan(list(self._subscriptions.values())))._repr_svg_()

    def __repr__(self) -> str:
        return f"<QuerySet of {len(self):,} {'query' if len(self) == 1 else 'queries'}>"


def _subscription(name: str, xpath: str) -> Subscription:
    if not isinstance(name, str) or not isinstance(xpath, str):
        raise TypeError(f"a query's name and its XPath are both str, not {name!r} and {xpath!r}")
    return Subscription(name, xpath)
