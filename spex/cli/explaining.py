"""`--format` and `-o` wherever a plan is printed or drawn."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from spex import system
from spex.cli import console
from spex.cli.parser import Arguments, UsageError
from spex.cli.reading import refuse_to_overwrite
from spex.options import PLAN_FORMATS
from spex.output.files import STANDARD_OUTPUT, write_whole
from spex.source.formats import without_compression
from spex.tuples import NamedTuple

if TYPE_CHECKING:
    from spex_viewer.rendering import Renderable


class PlanOutput(NamedTuple):
    format: str
    path: str

    def write(self, explanation: Renderable) -> None:
        write_whole(self.path, explanation.render(self.format))


def plan_output(
    arguments: Arguments, files: Iterable[str], others: Iterable[str] = ()
) -> PlanOutput:
    """The format that was asked for, else the one that the file's name ends in, else text."""
    path = arguments.output
    if isinstance(path, list):  # An output with a name is for results.
        path = dict(path).get("")
    path = STANDARD_OUTPUT if path is None else path
    refuse_to_overwrite(path, arguments, files, others)
    format = arguments.format if arguments.format in PLAN_FORMATS else None
    ending = os.path.splitext(without_compression(path))[1][1:].lower()
    if format is None and ending not in ("", "txt", *PLAN_FORMATS):
        raise UsageError(f"{path} ends in none of {', '.join(PLAN_FORMATS)}; choose with --format")
    format = format or (ending if ending in PLAN_FORMATS else "text")
    if format in ("png", "pdf") and path == STANDARD_OUTPUT and system.is_terminal(console.STDOUT):
        raise UsageError(f"a terminal cannot show a {format}; add -o plan.{format}")
    return PlanOutput(format, path)


def refuse_plan_format(arguments: Arguments, results: str) -> None:
    if arguments.format in PLAN_FORMATS and not arguments.explain:
        raise UsageError(f"--format {arguments.format} goes with --explain; results are {results}")
