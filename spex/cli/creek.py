"""`spex creek`."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing

from spex.cli import console
from spex.cli.compiling import language_keywords
from spex.cli.explaining import plan_output, refuse_plan_format
from spex.cli.output_files import open_output, refuse_missing, refuse_to_overwrite
from spex.cli.parser import Arguments, UsageError
from spex.cli.scan import documents_of, interruptible, report_statistics, settings_of
from spex.creeks.program import Program, compile_creeks
from spex.creeks.running import CreekRun
from spex.driver.settings import suggestion


def run(arguments: Arguments) -> int:
    started = time.perf_counter()
    program = compile_creeks(
        _queries(arguments.expression),
        sync_every=arguments.sync_every,
        **language_keywords(arguments),
    )
    files = arguments.files or ["-"]
    if arguments.explain:
        from spex_viewer.creek_explanation import CreekExplanation

        plan_output(arguments, [*files, arguments.join]).write(CreekExplanation(program))
        return 0
    refuse_plan_format(arguments, "XML")
    _check_inputs(arguments, program, files)
    paths = _output_paths(arguments.output, list(program.queries), [*files, arguments.join])
    refuse_missing(files)
    settings = settings_of(arguments)
    other = documents_of([arguments.join], settings, console.report) if arguments.join else None
    creeks = CreekRun(program, arguments.engine, settings, console.report, other)
    pieces = creeks.pieces(documents_of(files, settings, console.report))
    with interruptible(), closing(pieces), ExitStack() as stack:
        writers = {name: open_output(path, stack) for name, path in paths.items()}
        for name, xml in pieces:
            if xml:
                writers[name](xml)
            elif "-" in paths.values():
                console.check_reader()
    if arguments.stats:
        report_statistics({"engine": creeks.engine_name, **creeks.statistics()}, started)
    return 0


def _queries(words: Sequence[str]) -> dict[str, list[str]]:
    """An expression without a name belongs to every query."""
    if not words:
        raise UsageError(
            "an expression is missing after -e, as in: spex creek -e '| * | B.y = 5 |' FILE"
        )
    labelled = []
    for text in map(console.as_utf8, words):
        label = re.match(r"\s*([\w-]+)\s*:\s*(?=\|)", text)
        labelled.append((label[1], text[label.end() :]) if label else ("", text))
    names = dict.fromkeys(name for name, _ in labelled if name) or {"": None}
    return {name: [text for each, text in labelled if each in ("", name)] for name in names}


def _check_inputs(arguments: Arguments, program: Program, files: Sequence[str]) -> None:
    if program.partners and not arguments.join:
        raise UsageError("a join needs its second stream; give it with --join FILE")
    if arguments.join and not program.partners:
        raise UsageError("--join is given, but no expression has a join")
    if arguments.join == "-" and "-" in files:
        raise UsageError("only one of the two streams can be standard input")


def _output_paths(
    outputs: Sequence[tuple[str, str]], names: list[str], inputs: Sequence[str | None]
) -> dict[str, str]:
    paths: dict[str, str] = {}
    for word, path in outputs:
        if not word and names[1:]:
            raise UsageError(f"there are several queries; write --output {names[0]}={path}")
        name = console.as_utf8(word) or names[0]
        if name not in names:
            hint = suggestion(name, names) or f"; name one with -e '{name}: | ... |'"
            raise UsageError(f"--output: no query is called {name}{hint}")
        if name in paths or os.path.realpath(path) in map(os.path.realpath, paths.values()):
            raise UsageError(f"--output {path}: each query needs one place of its own")
        refuse_to_overwrite(path, inputs)
        paths[name] = path
    if len(names) == 1:
        paths.setdefault(names[0], "-")
    for name in names:
        if name not in paths:
            raise UsageError(f"the query {name} has nowhere to go; add --output {name}=PATH")
    return paths
