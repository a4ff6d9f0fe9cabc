"""What a command line says about its input."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from spex.cli.console import report
from spex.cli.parser import Arguments, UsageError
from spex.driver.settings import RUN_KEYS, Settings
from spex.options import Delivery, Reading
from spex.source.listing import STANDARD_INPUT

if TYPE_CHECKING:
    from spex.source.listing import Documents, Path


def refuse_together(arguments: Arguments, one: str, *others: str) -> None:
    for other in others:
        if getattr(arguments, one, None) and getattr(arguments, other, None):
            raise UsageError(f"--{one} and --{other} exclude each other".replace("_", "-"))


def settings_of(arguments: Arguments) -> Settings:
    """The settings of a run, from whichever of the shared options the subcommand has."""
    refuse_together(arguments, "strict", "recover")
    refuse_together(arguments, "xinclude", "skip_broken", "rejects")
    given = vars(arguments)
    if given.get("follow") and len(arguments.files) > 1:
        raise UsageError("--follow takes one file, not several")
    delivery = Delivery(
        line_numbers=given.get("line_number", False),
        max_count=given.get("max_count"),
        terminator=b"\0" if given.get("null") else b"\n",
    )
    settings = Settings(
        Reading(strict=arguments.strict), delivery, with_filename=given.get("with_filename", False)
    )
    keys = [key for key in RUN_KEYS if key in given and key != "rejects"]  # The session opens that.
    return settings.updated({key: given[key] for key in keys})


def source_of(file: str) -> Path:
    return STANDARD_INPUT if file == "-" else file


def documents_of(files: Sequence[str], settings: Settings) -> Documents:
    return settings.lister(report).documents([source_of(file) for file in files or ["-"]])


def refuse_to_overwrite(
    path: str | None,
    arguments: Arguments,
    files: Iterable[str],
    others: Iterable[str] = (),
    option: str = "--output",
) -> None:
    """`files` have the documents, and `others` whatever else is read."""
    if path in (None, "-") and not _appends_to_a_file():
        return
    from spex.output.guard import endangered_input

    given = vars(arguments)
    grammars = filter(None, (given.get("dtd"), given.get("schema")))
    choice = Settings().updated({key: given.get(key) for key in ("glob", "hidden")}).choice
    if name := endangered_input(path or "-", files, others, grammars, choice):
        output = "standard output" if path in (None, "-") else f"{option} {path}"
        raise UsageError(f"{output} would overwrite the input {name}")


def _appends_to_a_file() -> bool:
    try:
        return os.fstat(1).st_size > 0
    except OSError:
        return False
