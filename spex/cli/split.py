"""`spex split`."""

from __future__ import annotations

import os
from contextlib import ExitStack, closing

from spex.cli import console
from spex.cli.compiling import language_keywords, report_missing_names
from spex.cli.parser import Arguments, UsageError
from spex.cli.reading import refuse_to_overwrite, refuse_together, settings_of
from spex.cli.session import Session
from spex.driver.job import Job, load_engine
from spex.driver.loop import Driver
from spex.editing.part_names import as_name, pattern_fault
from spex.editing.sinks import Splitting
from spex.editing.splitter import PartPiece, Tally, compile_split
from spex.output.drafts import Drafts
from spex.output.files import OutputError
from spex.source.formats import PLAIN, compression_of


def run(arguments: Arguments) -> int:
    refuse_together(arguments, "by", "records", "bytes")
    if not (arguments.by or arguments.records or arguments.bytes):
        raise UsageError("say where to split, with --records N, --bytes SIZE or --by EXPR")
    if arguments.output is None:
        raise UsageError(f"name the parts, as in: -o part-{'%s' if arguments.by else '%02d'}.xml")
    if fault := pattern_fault(arguments.output, bool(arguments.by)):
        raise UsageError(f"--output {arguments.output}: {fault}")
    headers = list(map(console.as_utf8, arguments.keep))
    split = compile_split(
        arguments.xpath,
        headers,
        language_keywords(arguments),
        most_records=arguments.records,
        most_bytes=arguments.bytes,
        by=console.as_utf8(arguments.by) if arguments.by else None,
    )
    for warning in split.plan.warnings:
        console.report(f"warning: {warning}")
    engine = load_engine(split.plan, arguments.engine, console.report)
    settings = settings_of(arguments)._replace(collects_names=console.is_watched())
    with Session(arguments, settings, paths=[], holds_results=True) as session, Drafts() as drafts:
        job = Job(split.plan, engine, Splitting(split, engine.name), session.settings)
        driver, parts = session.watch(Driver(job, session)), _Parts(arguments, drafts)
        with ExitStack() as stack:
            stack.callback(session.outputs.hold_signals)
            for item in stack.enter_context(closing(driver.run(*session.sources))):
                if isinstance(item, PartPiece):
                    parts.write(item)
                else:
                    parts.end_document(item)
    console.report(parts.summary())
    if not (arguments.by or session.outputs.has_failed) and (stale := parts.stale_successor()):
        reason = "is left from an earlier run, and would pass for the next part; remove such files"
        session.report_failure(OutputError(f"{stale} {reason}"))
    if driver.names:
        unseen = headers if driver.results else [arguments.xpath, *headers]
        report_missing_names(unseen, driver.names, arguments)
    return session.finish(figures={"files": parts.finished, "left_out": parts.tally.left_out})


class _Parts:
    def __init__(self, arguments: Arguments, drafts: Drafts) -> None:
        self._arguments, self._drafts = arguments, drafts
        self._paths: dict[str | None, str] = {}  # of the parts that have begun and not ended
        self.finished = 0
        self.tally = Tally()

    def write(self, piece: PartPiece) -> None:
        if piece.value not in self._paths:
            self._paths[piece.value] = self._new_path(piece.value)
        self._drafts.write(path := self._paths[piece.value], piece.data)
        if piece.is_last:
            self._drafts.finish(path)
            del self._paths[piece.value]
            self.finished += 1
            self.tally.records += piece.records

    def end_document(self, tally: Tally) -> None:
        while self._paths:  # which a failure has cut short
            self._drafts.drop(self._paths.popitem()[1])
        self.tally.left_out += tally.left_out
        self.tally.texts += tally.texts

    def summary(self) -> str:
        tally = self.tally
        text = f"wrote {_some(tally.records, 'record')} in {_some(self.finished, 'part')}"
        if tally.left_out:
            nouns = "was neither a record" if tally.left_out == 1 else "were neither records"
            text += f"; {_some(tally.left_out, 'element')} {nouns} nor kept"
        if tally.texts:
            text += f"; left out {_some(tally.texts, 'text')} between records"
        return text

    def stale_successor(self) -> str | None:
        """A file with the number after that of the last part."""
        path: str = self._arguments.output % (self.finished + 1)
        return path if os.path.exists(path) else None

    def _new_path(self, value: str | None) -> str:
        arguments, pattern = self._arguments, self._arguments.output
        path: str = pattern % (self.finished + 1 if value is None else as_name(value))
        if path in self._drafts:
            raise OutputError(f"{path} would take the records of two documents; split them apart")
        refuse_to_overwrite(path, arguments, arguments.files or ["-"])
        self._drafts.open(path, compression_of(pattern) or PLAIN)
        return path


def _some(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
