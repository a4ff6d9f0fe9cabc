"""`spex edit`."""

from __future__ import annotations

import os
from contextlib import closing

from spex.cli import console
from spex.cli.compiling import language_keywords, report_missing_names
from spex.cli.parser import Arguments, UsageError
from spex.cli.reading import refuse_together, settings_of
from spex.cli.session import Session
from spex.driver.job import Job, load_engine
from spex.driver.loop import Driver
from spex.editing.editor import Listed
from spex.editing.operations import OPERATIONS, compile_edit
from spex.editing.sinks import Editing, Piece, check_one_document


def run(arguments: Arguments) -> int:
    refuse_together(arguments, "in_place", "output")
    refuse_together(arguments, "dry_run", "output")
    requests = [
        (verb, *map(console.as_utf8, [words] if isinstance(words, str) else words))
        for verb in OPERATIONS
        for words in getattr(arguments, verb.replace("-", "_"))
    ]
    if not requests:
        raise UsageError("an operation is missing, as in: spex edit --delete //note FILE")
    if arguments.in_place and "-" in (arguments.files or "-"):
        raise UsageError("--in-place needs files, and cannot edit standard input")
    edit = compile_edit(requests, language_keywords(arguments))
    for warning in edit.plan.warnings:
        console.report(f"warning: {warning}")
    engine = load_engine(edit.plan, arguments.engine, console.report)
    sink = Editing(edit, engine.name, is_dry=arguments.dry_run)
    settings = settings_of(arguments)._replace(collects_names=console.is_watched())
    replaces = arguments.in_place and not arguments.dry_run
    paths = () if replaces else None
    session = Session(arguments, settings, paths=paths, holds_results=replaces, may_grow=False)
    with session:
        job = Job(edit.plan, engine, sink, session.settings)
        if replaces:
            from spex.editing.in_place import InPlace

            driver = session.watch((in_place := InPlace(job, session)).driver)
            in_place.run(session.sources)
        else:
            driver = session.watch(Driver(job, session))
            with closing(driver.run(*session.sources)) as items:
                for item in items:
                    if isinstance(item, Piece):
                        check_one_document(driver.documents, session.paths[0])
                        session.outputs.write(session.paths[0], item.data)
                    elif isinstance(item, Listed):
                        change = f":{item.line}: {item.verb} {item.node}\n".encode()
                        session.write(os.fsencode(driver.name or "-") + change)
    if driver.names and not driver.results:
        report_missing_names([request[1] for request in requests], driver.names, arguments)
    return session.finish()
