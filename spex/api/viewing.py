"""Looking into a query: its stages, a trace of its run, and the step-through page."""

from __future__ import annotations

from typing import Unpack

from spex.api.functions import compile
from spex.api.query import Query
from spex.api.query_set import QuerySet
from spex.driver.keywords import Options
from spex.driver.loop import Listener, warn_in_python
from spex.driver.settings import Settings, positive
from spex.matching.plan import SetPlan
from spex.options import STAGES, TRACED_TOKENS
from spex.plan import Compiled
from spex.source.listing import Source
from spex_viewer import analysis
from spex_viewer.explanation import Explanation
from spex_viewer.page import SAMPLE_NOTICE, Page, page_of, sample_document
from spex_viewer.trace import Trace
from spex_viewer.tracing import record_first
from spex_viewer.window import Window


def explain(
    xpath: str | Query | QuerySet,
    *,
    stage: str | None = None,
    analyze: Source | None = None,
    **options: Unpack[Options],
) -> Explanation:
    """The stages of a query, to print, render or save. The keywords are those of `compile`.

    Args:
        stage: Only "syntax", "rewrite", "logical" or "network".
        analyze: A source to run the query on, to learn what each transducer sees and holds.
    """
    if stage not in (None, *STAGES):
        raise ValueError(f"stage must be one of {', '.join(STAGES)}, not {stage!r}")
    compiled: Compiled | SetPlan
    if isinstance(xpath, QuerySet):
        if stage not in (None, "network"):
            raise ValueError("a set of queries has only the stage network")
        compiled = xpath._plan(list(xpath._subscriptions.values()))
        engine, settings = xpath._engine_name, xpath._settings.updated(options)
    else:
        compiled, engine, settings = _prepared(xpath, options)
    if analyze is None:
        return Explanation(compiled, stage)
    if stage not in (None, "network") or settings.follow:
        raise ValueError("analyze goes with neither follow nor a stage other than network")
    measured = analysis.analyze(compiled, analyze, settings, engine, Listener())
    return Explanation(compiled, stage, measured)


def trace(
    xpath: str | Query,
    source: Source,
    *,
    from_: int = 1,
    tokens: int = TRACED_TOKENS,
    at_result: int | None = None,
    at_peak: bool = False,
    **options: Unpack[Options],
) -> Trace:
    """A run on the Python engine, as one frame for each token.

    Args:
        from_: The first token to record. The state there is that of a whole run.
        tokens: How many tokens to record. Reading stops after them.
        at_result: Record the tokens around the one that releases this result, counted from 1.
        at_peak: Record those around the peak of held memory. Both read the whole document.
    """
    result = None if at_result is None else positive("at_result", at_result)
    window = Window(positive("from_", from_), positive("tokens", tokens), result, bool(at_peak))
    if (from_ > 1) + bool(result) + window.is_at_peak > 1:
        raise ValueError("from_, at_result and at_peak exclude each other")
    compiled, _, settings = _prepared(xpath, options)
    documents = settings.lister(warn_in_python).documents(source)
    found = record_first(compiled, documents, settings, warn_in_python, window)
    if found.error:
        raise found.error
    return found


def view(
    xpath: str | Query,
    source: Source | None = None,
    *,
    from_: int = 1,
    tokens: int = TRACED_TOKENS,
    at_result: int | None = None,
    at_peak: bool = False,
    **options: Unpack[Options],
) -> Page:
    """The step-through page for a `trace`. Without a source, it runs on a small sample."""
    document = sample_document() if source is None else source
    found = trace(
        xpath, document, from_=from_, tokens=tokens, at_result=at_result, at_peak=at_peak, **options
    )
    return page_of(found, SAMPLE_NOTICE if source is None else "")


def _prepared(xpath: str | Query, options: Options) -> tuple[Compiled, str, Settings]:
    if isinstance(xpath, Query):
        return xpath._compiled, xpath.engine, xpath._job.settings.updated(options)
    query = compile(xpath, **Options(engine="python") | options)  # which loads nothing
    return query._compiled, options.get("engine", "native"), query._job.settings
