"""`spex split`."""

from __future__ import annotations

import os
from contextlib import ExitStack, closing, suppress
from glob import escape, glob
from warnings import catch_warnings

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
from spex.errors import SpexError
from spex.output.drafts import Drafts
from spex.output.files import OutputError
from spex.output.guard import endangered_input
from spex.source.choice import Choice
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
    if not session.outputs.has_failed and (stale := parts.stale(session.settings.choice)):
        reason = "would pass for a part, but is not of this run"
        session.report_failure(OutputError(f"{stale} {reason}; move it, or use an empty folder"))
    if driver.names:
        unseen = headers if driver.results else [arguments.xpath, *headers]
        report_missing_names(unseen, driver.names, arguments)
    return session.finish(figures={"files": parts.finished, "left_out": parts.tally.left_out})


class _Parts:
    def __init__(self, arguments: Arguments, drafts: Drafts) -> None:
        self._arguments, self._drafts = arguments, drafts
        self._paths: dict[str | None, str] = {}  # of the parts that have begun and not ended
        self._finished: list[str] = []
        self.tally = Tally()

    @property
    def finished(self) -> int:
        return len(self._finished)

    def write(self, piece: PartPiece) -> None:
        if piece.value not in self._paths:
            self._paths[piece.value] = self._new_path(piece.value)
        self._drafts.write(path := self._paths[piece.value], piece.data)
        if piece.is_last:
            self._drafts.finish(path)
            del self._paths[piece.value]
            self._finished.append(path)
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

    def stale(self, choice: Choice) -> str | None:
        """A file with the next number, or with a name and a root like those of the parts."""
        pattern: str = self._arguments.output
        if not self._arguments.by:
            return path if os.path.exists(path := pattern % (self.finished + 1)) else None
        written = {os.stat(path).st_ino for path in self._finished}  # A name may differ in case.
        files = filter(os.path.isfile, sorted(glob(escape(pattern) % "*")))
        others = [path for path in files if os.stat(path).st_ino not in written]
        roots = set(map(_root_of, self._finished)) - {None} if others else ()
        inputs = self._arguments.files or ["-"]
        for path in others:
            if _root_of(path) in roots and not endangered_input(path, inputs, (), (), choice):
                return path
        return None

    def _new_path(self, value: str | None) -> str:
        arguments, pattern = self._arguments, self._arguments.output
        path: str = pattern % (self.finished + 1 if value is None else as_name(value))
        if path in self._drafts:
            raise OutputError(f"{path} would take the records of two documents; split them apart")
        refuse_to_overwrite(path, arguments, arguments.files or ["-"])
        self._drafts.open(path, compression_of(pattern) or PLAIN)
        return path


def _root_of(path: str) -> str | None:
    """The name of a file's first element, if it is XML."""
    from spex.api.functions import select

    with suppress(OSError, SpexError), catch_warnings(action="ignore"), open(path, "rb") as file:
        return next(map(str, select("/*/name()", file)), None)
    return None


def _some(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
