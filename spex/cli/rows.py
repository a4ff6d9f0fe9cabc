"""`spex rows`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from contextlib import closing

from spex.cli import console
from spex.cli.compiling import language_keywords
from spex.cli.parser import Arguments, UsageError
from spex.cli.reading import settings_of
from spex.cli.session import Session
from spex.options import TABLE_FORMATS
from spex.output.column_types import KINDS
from spex.output.writers import format_of
from spex.source.formats import without_compression
from spex.tables.columns import TYPE_WITH_ARGUMENT, Column, nested, nesting_prefix
from spex.tables.fields import ALL_FIELDS, column_names
from spex.tables.hints import NameHints
from spex.tables.plan import Table, compile_tables
from spex.tables.reading import TableReader, table_job

_PARQUET_BATCH_BYTES = 1 << 20


def run(arguments: Arguments) -> int:
    record = arguments.xpath
    if os.path.splitext(record)[1] and os.path.isfile(record):
        raise UsageError(
            f"{record} is a file, but the record comes first: spex rows XPATH {record}"
            f" (spex paths {record} suggests one)"
        )
    format = _chosen_format(arguments.format, arguments.output)
    table = Table(record, _columns(arguments.column) or ALL_FIELDS)
    plan = compile_tables([table], **language_keywords(arguments))
    settings = settings_of(arguments).delivering(trim=arguments.trim)._replace(collects_names=True)
    with Session(arguments, settings, holds_results=True) as session:
        for warning in plan.warnings:
            session.warn(warning)
        job = table_job(plan, arguments.engine, session.settings, arguments.on_error, session.warn)
        reader = TableReader(job, session, session.workers)
        reader.sink.gather = _PARQUET_BATCH_BYTES if format == "parquet" else 0
        hints = NameHints(session.watch(reader.driver))
        with closing(reader.read(*session.sources)) as scan:
            names, types = (
                [each.name for each in scan.columns],
                [each.type for each in scan.columns],
            )
            writer = session.outputs.table(
                session.paths[0], format, names, types, arguments.raw_cells
            )
            for batch in scan.batches():
                writer.write_batch(batch)
        writer.flush()
        hints.finish(only_typos=not console.is_watched())
    figures = {"unconverted": reader.unconverted[0], "guarded_cells": writer.guarded}
    return session.finish(writer.rows, figures)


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
        if not os.isatty(console.STDOUT):
            return named or "csv"
        if named == "parquet":
            raise UsageError("Parquet is not for a terminal; write it with -o FILE.parquet")
        return named or "table"
    format = named or format_of(path)
    if format is None and (extension := os.path.splitext(without_compression(path))[1]):
        raise UsageError(
            f"the extension {extension} of {path} names no format;"
            f" choose among {', '.join(TABLE_FORMATS)} with --format"
        )
    return format or "csv"
