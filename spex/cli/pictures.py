"""`--format` and `-o` of the subcommands that print or draw a plan."""

from __future__ import annotations

import os

from spex.cli import console
from spex.cli.parser import UsageError


def chosen_format(format: str | None, path: str | None, formats: tuple[str, ...]) -> str:
    """The format that was asked for, else the one that the file's name ends in, else text."""
    ending = os.path.splitext(path or "")[1][1:].lower()
    if format is None and ending not in ("", "txt", *formats):
        raise UsageError(f"{path} ends in none of {', '.join(formats)}; choose with --format")
    format = format or (ending if ending in formats else "text")
    if format in ("png", "pdf") and path is None and os.isatty(console.STDOUT):
        raise UsageError(f"a terminal cannot show a {format}; add -o plan.{format}")
    return format


def deliver(content: bytes, path: str | None) -> None:
    """To the file, or to standard output for none or `-`."""
    if path is None or path == "-":
        console.write(content)
        return
    try:
        with open(path, "wb") as file:
            file.write(content)
    except OSError as error:
        raise console.OutputError(f"cannot write {path}: {error.strerror}") from None


def refuse_to_overwrite(source: str, path: str | None) -> None:
    if path and os.path.isfile(path) and os.path.isfile(source) and os.path.samefile(source, path):
        raise UsageError(f"-o {path} would overwrite the input")
