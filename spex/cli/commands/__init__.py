"""Each module here declares one subcommand, as `COMMAND`.

The parser, `--help` and the manual all read these. Only the one that is asked for is imported.
"""

from __future__ import annotations

import os
from importlib import import_module

from spex.cli.options import Command

DEFAULT = "query"
NAMES = sorted(
    (
        file.removesuffix(".py")
        for file in os.listdir(os.path.dirname(__file__))
        if file.endswith(".py") and file[0].isalpha()
    ),
    key=lambda name: (name != DEFAULT, name),
)


def command_named(name: str) -> Command:
    command: Command = import_module(f"{__name__}.{name}").COMMAND
    return command


def all_commands() -> list[Command]:
    return [command_named(name) for name in NAMES]
