"""`spex rows`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from contextlib import ExitStack, closing

from spex import system
from spex.cli import console
from spex.cli.compiling import language_keywords, names_a_file
from spex.cli.parser import Arguments, UsageError
from spex.cli.reading import refuse_together, settings_of
from spex.cli.related import RelatedTarget, names_database
from spex.cli.session import Session
from spex.options import TABLE_FORMATS
from spex.output.column_types import KINDS
from spex.output.signals import Interrupted
from spex.output.writers import format_of
from spex.source.formats import without_compression
from spex.tables.columns import TYPE_WITH_ARGUMENT, Column, nested, nesting_prefix
from spex.tables.fields import Layout, column_names
from spex.tables.growing import Growth
from spex.tables.plan import Table, compile_tables
from spex.tables.reading import table_job
from spex.tables.scan import TableScan, replay_of
from spex.tables.survey import SURVEYED

_PARQUET_BATCH_BYTES = 1 << 20


def run(arguments: Arguments) -> int:
    record = arguments.xpath
    if names_a_file(record):
        raise UsageError(
            f"{record} is a file, but the record comes first: spex rows XPATH {record}"
            f" (spex paths {record} suggests one)"
        )
    layout = _layout(arguments)
    table = Table(record, _columns(arguments.column) or SURVEYED)
    target = RelatedTarget(arguments) if arguments.related else None
    format = target.format if target else _chosen_format(arguments.format, arguments.output)
    plan = compile_tables([table], **language_keywords(arguments))
    settings = settings_of(arguments).delivering(trim=arguments.trim)._replace(collects_names=True)
    with ExitStack() as stack:
        session = Session(arguments, settings, paths=[] if target else None, holds_results=True)
        stack.enter_context(session)
        for warning in plan.warnings:
            session.warn(warning)
        job = table_job(plan, arguments.engine, session.settings, arguments.on_error, session.warn)
        replay = replay_of(job, session.sources, session, keeps_urls=not session.workers)
        stack.enter_context(closing(replay))
        growth = _growth(session, format, layout)
        scan = TableScan(job, replay, session, session.workers, layout, growth=growth)
        stack.enter_context(closing(scan))
        scan.gather = _PARQUET_BATCH_BYTES if format == "parquet" else 0
        try:
            scan.survey()
        except Interrupted as interruption:
            if target or not session.may_never_end:
                raise
            session.outputs.forget_signal()  # What a pipe has given cannot be had again.
            replay.interrupt(interruption)
        columns = scan.columns
        session.watch(scan.reader.driver)
        if target:
            rows = target.write(columns, scan.batches(), session)
        else:
            names, types = [each.name for each in columns], [each.type for each in columns]
            raw = arguments.raw_cells
            writer = session.outputs.table(session.paths[0], format, names, types, raw)
            for batch in scan.batches():
                writer.write_batch(batch)
            writer.flush()
            rows = writer.rows
        scan.hint(only_typos=not console.is_watched())
    figures = {
        "unconverted": scan.reader.unconverted[0],
        "guarded_cells": session.outputs.guarded_cells,
    }
    return session.finish(rows, figures)


def _layout(arguments: Arguments) -> Layout:
    refuse_together(arguments, "column", "nested", "infer_types")
    refuse_together(arguments, "related", "nested", "follow")
    refuse_together(arguments, "follow", "infer_types")
    form = "related" if arguments.related else "nested" if arguments.nested else "flat"
    return Layout(form, arguments.infer_types)


def _growth(session: Session, format: str, layout: Layout) -> Growth | None:
    """How automatic columns grow, or None if the rows can wait for the end of the input."""
    arguments = session.arguments
    is_to_file = arguments.output not in (None, "-") or format == "parquet"
    can_wait = is_to_file or layout.infers_types or arguments.max_count is not None
    if session.settings.follow or (session.may_never_end and not can_wait):
        return Growth(holds=format != "jsonl", is_fixed=format != "jsonl")
    return None


def _columns(words: Iterable[str]) -> tuple[Column, ...]:
    columns: list[Column] = []
    for word in map(console.as_utf8, words):
        prefix = nesting_prefix(word.partition("=")[0], columns)
        column = _column(word.removeprefix(prefix))
        columns.append(column._replace(name=prefix + column.name))
    return nested(columns)


def _column(word: str) -> Column:
    if typed := re.fullmatch(rf"(?s)([^=]*?:{TYPE_WITH_ARGUMENT})\s*=(.+)", word):
        return Column.declared(typed[1].strip(), typed[2])
    type = f"(?::({'|'.join(KINDS)}|{TYPE_WITH_ARGUMENT}))?"
    if plain := re.fullmatch(rf"((?:@?\w[\w.:-]*/)*@?\w[\w.:-]*?){type}", word):
        name = column_names([plain[1]])[0]  # A plain path names itself.
        return Column.declared(f"{name}:{plain[2] or 'string'}", plain[1])
    heading, _, xpath = word.partition("=")
    is_cut = any(heading.count(left) != heading.count(right) for left, right in ("[]", "()"))
    if not heading.strip() or not xpath or is_cut:
        raise UsageError(f"--column: write it as NAME=XPATH or NAME:TYPE=XPATH, not {word!r}")
    return Column.declared(heading.strip(), xpath)


def _chosen_format(named: str | None, path: str | None) -> str:
    if path is None or path == "-":
        if not system.is_terminal(console.STDOUT):
            return named or "csv"
        if named == "parquet":
            raise UsageError("Parquet is not for a terminal; write it with -o FILE.parquet")
        return named or "table"
    format = named or format_of(path)
    if format is None and names_database(path):
        raise UsageError(f"{path} is a database; add --related to write one")
    if format is None and (extension := os.path.splitext(without_compression(path))[1]):
        raise UsageError(
            f"the extension {extension} of {path} names no format;"
            f" choose among {', '.join(TABLE_FORMATS)} with --format"
        )
    return format or "csv"
