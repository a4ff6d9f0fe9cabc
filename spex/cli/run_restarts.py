"""What --history and --checkpoint mean for the files of `spex run`."""

from __future__ import annotations

import os
from functools import partial
from glob import escape, glob
from typing import TYPE_CHECKING

from spex.cli.compiling import language_keywords
from spex.cli.parser import Arguments, UsageError
from spex.cli.reading import refuse_together
from spex.flow.times import BEGINNING, END
from spex.output.files import GrowingFile, is_replaced
from spex.output.outputs import Outputs, place_of
from spex.output.values import timestamp_text

if TYPE_CHECKING:
    from spex.cli.run_outputs import Destination
    from spex.flow.checkpoints.committing import Checkpoints
    from spex.flow.program import Program

_DECISIVE = ("engine", "raw_cells", "max_count", "encoding", "recover", "glob", "hidden")
_OF_ENTITIES = ("dtd", "external_entities", "xinclude")
_SECONDS = len("2000-01-01T00:00:00")


def check_options(arguments: Arguments) -> None:
    refuse_together(arguments, "checkpoint", "history", "scheduler")
    if arguments.checkpoint_every is not None and not arguments.checkpoint:
        raise UsageError("--checkpoint-every is for --checkpoint")


def stored_files(arguments: Arguments) -> list[str]:
    """The files of the history or the checkpoint that earlier runs have left."""
    for folder, pattern in ((arguments.history, "*.sqlite*"), (arguments.checkpoint, "checkpoint")):
        if folder:
            return glob(os.path.join(escape(folder), pattern))
    return []


def refuse_stored(path: str, arguments: Arguments) -> None:
    """Refuses an output with a name that the history or the checkpoint may create or remove."""
    folder, name = os.path.split(os.path.realpath(path))
    for kind, is_own in (
        ("history", ".sqlite" in name.lower()),
        ("checkpoint", name.lower().partition(".")[0] == "checkpoint"),
    ):
        own = getattr(arguments, kind)
        if own and is_own and folder == os.path.realpath(own):
            raise UsageError(f"--output {path} would overwrite the {kind} in {own}")


def choose_files(arguments: Arguments, destinations: list[Destination], outputs: Outputs) -> None:
    """Says how each output file goes on from an earlier run. Call it before they are opened."""
    from spex.output.committed import CommittedFile
    from spex.output.continued import ContinuedFile

    is_restart = bool(stored_files(arguments))
    files = [each for each in destinations if is_replaced(each.path) and not each.is_in_parts]
    for each in files:
        if arguments.checkpoint:
            _refuse_unrepeatable(each, files)
            outputs.growing[each.path] = CommittedFile
        elif each.format not in ("parquet", "table"):
            continued = partial(ContinuedFile, has_cells=each.format in ("csv", "tsv"))
            outputs.growing[each.path] = continued if is_restart else GrowingFile
        elif is_restart and os.path.exists(each.path):
            raise UsageError(
                f"a run with --history cannot continue {each.path} in the format {each.format}; "
                "name a new file, or write CSV or JSON Lines"
            )


def continue_files(destinations: list[Destination], outputs: Outputs) -> None:
    from spex.flow.restarting import earliest_repeat
    from spex.output.continued import ContinuedFile

    def since(path: str) -> str | None:
        sharing = (each for each in destinations if place_of(each.path) == place_of(path))
        time = min(earliest_repeat(each.sink) for each in sharing)
        return None if time == END else "" if time == BEGINNING else timestamp_text(time)[:_SECONDS]

    for each in destinations:
        if isinstance(file := outputs.file(each.path), ContinuedFile):
            file.since = partial(since, each.path)


def keep_checkpoints(program: Program, arguments: Arguments) -> Checkpoints:
    from spex.flow.checkpoints.committing import Checkpoints

    checkpoints = Checkpoints(program.graph, arguments.checkpoint, arguments.checkpoint_every)
    program.graph.keeper = checkpoints
    return checkpoints


def identity(arguments: Arguments, script: str, destinations: list[Destination]) -> dict[str, str]:
    """All that decides the results, and so must not change under a checkpoint."""
    options = {name: getattr(arguments, name) for name in (*_DECISIVE, *_OF_ENTITIES)}
    options |= language_keywords(arguments)
    options.pop("max_query_depth", None)
    return {
        "the script": script.strip(),
        **{f"the source of {name.casefold()}": source for name, source in arguments.input},
        **{
            f"output {number}": f"{each.name} {each.format} {each.path}"
            for number, each in enumerate(destinations, 1)
        },
        **{
            f"the option {n.replace('_', '-')}": str(value) for n, value in options.items() if value
        },
    }


def _refuse_unrepeatable(file: Destination, files: list[Destination]) -> None:
    """Refuses a table or a shared file, whose bytes would depend on when results come."""
    if file.format == "table":
        raise UsageError(f"--checkpoint cannot continue {file.path} in the format table")
    sharing = [each.name for each in files if place_of(each.path) == place_of(file.path)]
    if sharing[1:]:
        raise UsageError(
            f"with --checkpoint, {' and '.join(sharing)} each need a file of their own"
        )
