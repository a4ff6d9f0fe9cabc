"""`spex paths`."""

from __future__ import annotations

import json
import time
from contextlib import closing

from spex.api.paths import Outline, outline_text
from spex.cli import console
from spex.cli.output_files import is_standard_output, refuse_to_overwrite, write_output
from spex.cli.parser import Arguments
from spex.cli.progress import Progress
from spex.cli.scan import documents_of, report_statistics, settings_of
from spex.errors import PlacedError, SourceError
from spex.tables.outline import Survey


def run(arguments: Arguments) -> int:
    started, settings, progress = time.perf_counter(), settings_of(arguments), Progress()
    refuse_to_overwrite(path := arguments.output, arguments.files or ["-"])
    survey = Survey(arguments.engine, settings, progress.warn)
    survey.on_step = lambda document, results: progress.update(
        document, results, survey.statistics["bytes"]
    )
    has_failed = False
    try:
        with closing(documents_of(arguments.files, settings, progress.warn)) as documents:
            for document in documents:
                try:
                    survey.read(document)
                except (PlacedError, SourceError) as error:
                    progress.hide()
                    console.report(str(error))
                    has_failed = True
    finally:  # An endless stream ends with Ctrl-C.
        progress.hide()
        outline = Outline(survey, list(map(console.as_utf8, arguments.files)), settings)
        if arguments.json and (outline or not has_failed):
            _write(path, json.dumps(outline.to_dict(), ensure_ascii=False), "backslashreplace")
        elif outline:
            width = console.width() if is_standard_output(path) else None
            _write(path, outline_text(outline, width), "surrogateescape")
    if arguments.stats:
        figures = {"engine": survey.engine_name, "results": len(outline), **survey.statistics}
        report_statistics(figures, started)
    if has_failed:
        return console.ERROR
    return console.FOUND if outline else console.NOTHING_FOUND


def _write(path: str | None, text: str, errors: str) -> None:
    """`errors` is for the name of a file, which need not be UTF-8."""
    write_output(path, f"{text}\n".encode(errors=errors))
