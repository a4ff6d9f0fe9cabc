"""The input of the subcommands that watch a run."""

from __future__ import annotations

from spex.cli import console
from spex.cli.parser import Arguments, UsageError
from spex.driver.settings import RunOptions, Settings
from spex.options import Reading
from spex.source.opener import Documents, Opener


def settings_of(arguments: Arguments) -> Settings:
    if arguments.strict and arguments.recover:
        raise UsageError("--strict and --recover exclude each other")
    given = {
        key: value for key, value in vars(arguments).items() if key in RunOptions.__annotations__
    }
    return Settings(Reading(strict=arguments.strict)).updated(given)


def documents_of(file: str, settings: Settings) -> Documents:
    opener = Opener(follow=settings.follow, threads=settings.threads, warn=console.report)
    return opener.standard_input() if file == "-" else opener.documents(file)
