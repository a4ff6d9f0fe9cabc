"""`--format` and `-o` wherever a plan is printed or drawn."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from spex.cli import console
from spex.cli.output_files import is_standard_output, refuse_to_overwrite, write_output
from spex.cli.parser import Arguments, UsageError
from spex.options import PLAN_FORMATS

if TYPE_CHECKING:
    from spex_viewer.rendering import Renderable


class PlanOutput(NamedTuple):
    format: str
    path: str | None

    def write(self, explanation: Renderable) -> None:
        write_output(self.path, explanation.render(self.format))


def plan_output(arguments: Arguments, inputs: Iterable[str | None]) -> PlanOutput:
    """The format that was asked for, else the one that the file's name ends in, else text."""
    path = arguments.output
    if isinstance(path, list):  # An output with a name is for results.
        path = dict(path).get("")
    refuse_to_overwrite(path, inputs)
    format = arguments.format if arguments.format in PLAN_FORMATS else None
    ending = os.path.splitext(path or "")[1][1:].lower()
    if format is None and ending not in ("", "txt", *PLAN_FORMATS):
        raise UsageError(f"{path} ends in none of {', '.join(PLAN_FORMATS)}; choose with --format")
    format = format or (ending if ending in PLAN_FORMATS else "text")
    if format in ("png", "pdf") and is_standard_output(path) and os.isatty(console.STDOUT):
        raise UsageError(f"a terminal cannot show a {format}; add -o plan.{format}")
    return PlanOutput(format, path)


def refuse_plan_format(arguments: Arguments, results: str) -> None:
    if arguments.format in PLAN_FORMATS and not arguments.explain:
        raise UsageError(f"--format {arguments.format} goes with --explain; results are {results}")
