"""`spex match`."""

from __future__ import annotations

from contextlib import closing
from operator import add
from typing import Any

from spex.cli import console
from spex.cli.compiling import language_keywords, report_missing_names
from spex.cli.explaining import plan_output, refuse_plan_format
from spex.cli.parser import Arguments, UsageError
from spex.cli.query import FirstMatch
from spex.cli.reading import refuse_together, settings_of
from spex.cli.session import Session
from spex.driver.loop import Driver
from spex.driver.query_sinks import Lines
from spex.driver.sink import Outcome
from spex.matching.plan import SetPlan
from spex.matching.query_file import read_queries
from spex.matching.sinks import Counts, Filter
from spex.options import Delivery
from spex.output.lines import format_records

_MOST_HINTED_QUERIES = 100


def run(arguments: Arguments) -> int:
    refuse_plan_format(arguments, "JSON Lines")
    if arguments.explain:
        return _explain(arguments)
    if arguments.queries == "-" and "-" in (arguments.files or ["-"]):
        raise UsageError("the queries and the input cannot both come from standard input")
    refuse_together(arguments, "files_with_matches", "count", "json")
    plan = compile_file(arguments.queries, arguments)
    wants_hints = console.is_watched() and len(plan.xpaths) <= _MOST_HINTED_QUERIES
    format = "plain" if (arguments.count or arguments.filter) and not arguments.json else "json"
    settings = settings_of(arguments).delivering(format=format)._replace(collects_names=wants_hints)
    with Session(arguments, settings, other_inputs=[arguments.queries]) as session:
        if arguments.files_with_matches:
            driver: Driver[Any] = session.print(plan, FirstMatch(prints_names=True))
        elif arguments.count or arguments.filter:
            driver = session.driver(plan, Filter() if arguments.filter else Counts())
            _print_tallies(session, driver, plan)
        else:
            driver = session.print(plan, Lines())
    if driver.names:
        report_missing_names(plan.xpaths, driver.names, arguments)
    return session.finish()


def _explain(arguments: Arguments) -> int:
    from spex_viewer.explanation import Explanation

    output = plan_output(arguments, arguments.files, [arguments.queries])
    output.write(Explanation(compile_file(arguments.queries, arguments)))
    return 0


def compile_file(path: str, arguments: Arguments) -> SetPlan:
    names, xpaths, places = zip(*read_queries(path), strict=True)
    plan = SetPlan(
        names,
        xpaths,
        language_keywords(arguments),
        places=places,
        share=not arguments.no_share,
        documents=getattr(arguments, "filter", False),
    )
    for warning in plan.warnings:
        console.report(f"warning: {warning}")
    return plan


def _print_tallies(session: Session, driver: Driver[Any], plan: SetPlan) -> None:
    """A line for each top-level element, or counts: over all documents, or with -H of each."""
    arguments, names = session.arguments, plan.names
    totals, document = [0] * len(names), 0

    def lines() -> Delivery:
        return driver.job.delivery_for(driver.name)._replace(
            format=session.settings.delivery.format
        )

    def print_counts() -> None:
        pairs = zip(names, totals, strict=True)
        records = (({"query": name, "count": n}, f"{name}\t{n}") for name, n in pairs)
        session.write(format_records(records, lines()._replace(line_numbers=False)))

    with closing(driver.run(*session.sources)) as items:
        for item in items:
            if arguments.with_filename and document != driver.documents:
                totals, document = [0] * len(names), driver.documents
            if isinstance(item, Outcome):
                totals = list(map(add, totals, item.summary)) if item.summary else totals
                if arguments.count and arguments.with_filename:
                    print_counts()
            elif arguments.count:
                for _, _, queries in item:
                    for query in queries:
                        totals[query] += 1
            else:
                named = ((at, line, [names[n] for n in queries]) for at, line, queries in item)
                records = (
                    ({"offset": at, "line": line, "queries": some}, "\t".join(some))
                    for at, line, some in named
                )
                session.write(format_records(records, lines()))
    if arguments.count and not (arguments.with_filename or session.outputs.has_failed):
        print_counts()
