"""`spex paths`."""

from __future__ import annotations

import json

from spex.api.paths import Outline, outline_text
from spex.cli import console
from spex.cli.parser import Arguments
from spex.cli.reading import settings_of
from spex.cli.session import Session
from spex.tables.outline import OutlinePlan, Outlines, Survey


def run(arguments: Arguments) -> int:
    survey, settings = Survey(), settings_of(arguments)
    with Session(arguments, settings, holds_results=True) as session:
        driver = session.driver(OutlinePlan(), Outlines(survey))
        try:
            driver.run_through(*session.sources)
        finally:  # An endless stream ends with Ctrl-C.
            outline = Outline(survey, list(map(console.as_utf8, arguments.files)), settings)
            # The name of a file need not be UTF-8.
            if arguments.json and (outline or not session.outputs.has_failed):
                text = json.dumps(outline.to_dict(), ensure_ascii=False)
                session.write(f"{text}\n".encode(errors="backslashreplace"))
            elif outline:
                text = outline_text(outline, console.width() if session.paths == ["-"] else None)
                session.write(f"{text}\n".encode(errors="surrogateescape"))
    return session.finish(len(outline))
