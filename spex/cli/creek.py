"""`spex creek`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import closing

from spex.cli import console
from spex.cli.compiling import language_keywords
from spex.cli.explaining import plan_output, refuse_plan_format
from spex.cli.parser import Arguments, UsageError
from spex.cli.reading import refuse_together, settings_of
from spex.cli.session import Session
from spex.creeks.program import Program, compile_creeks
from spex.creeks.sink import Creeks
from spex.driver.settings import suggestion
from spex.output.outputs import place_of


def run(arguments: Arguments) -> int:
    program = compile_creeks(
        _queries(arguments.expression),
        sync_every=arguments.sync_every,
        **language_keywords(arguments),
    )
    files = arguments.files or ["-"]
    all_files = [*files, arguments.join] if arguments.join else files
    if arguments.explain:
        from spex_viewer.creek_explanation import CreekExplanation

        plan_output(arguments, all_files).write(CreekExplanation(program))
        return 0
    refuse_plan_format(arguments, "XML")
    refuse_together(arguments, "scheduler", "join")
    _check_inputs(arguments, program, files)
    paths = _output_paths(arguments.output, list(program.queries))
    sink = Creeks(program.first, arguments.engine)
    settings = settings_of(arguments)._replace(collects_names=True)
    session = Session(arguments, settings, paths=paths.values(), files=all_files)
    with session:
        sources, driver = session.sources, session.driver(program.first, sink)
        other = sources.pop() if arguments.join else None
        with closing(sink.run(program, driver, *sources, other=other)) as pieces:
            for name, xml in pieces:
                session.write(xml, paths[name])
    return session.finish(figures=sink.figures(driver.statistics), is_search=False)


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


def _output_paths(outputs: Sequence[tuple[str, str]], names: list[str]) -> dict[str, str]:
    paths: dict[str, str] = {}
    for word, path in outputs:
        if not word and names[1:]:
            raise UsageError(f"there are several queries; write --output {names[0]}={path}")
        name = console.as_utf8(word) or names[0]
        if name not in names:
            hint = suggestion(name, names) or f"; name one with -e '{name}: | ... |'"
            raise UsageError(f"--output: no query is called {name}{hint}")
        if name in paths or place_of(path) in map(place_of, paths.values()):
            raise UsageError(f"--output {path}: each query needs one place of its own")
        paths[name] = path
    if len(names) == 1:
        paths.setdefault(names[0], "-")
    for name in names:
        if name not in paths:
            raise UsageError(f"the query {name} has nowhere to go; add --output {name}=PATH")
    return paths
