"""From the words of a command line to a command and its arguments.

argparse would take a query such as `-count(//a)` for an option.
"""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from types import SimpleNamespace
from typing import Any

from spex.cli.commands import DEFAULT, NAMES, all_commands, command_named
from spex.cli.console import as_utf8
from spex.cli.options import Command, Option
from spex.driver.settings import suggestion

_GUESSES = {
    "--field": "--column",
    "--limit": "--max-count",
    "--var": "--arg",
    "--ns": "--namespace",
}


class UsageError(Exception):
    """The command line is wrong."""


class Arguments(SimpleNamespace):
    """The operand (such as `xpath`), `files`, and each option of the command, by their keys."""


def parse(words: Sequence[str]) -> tuple[Command, Arguments]:
    name = _subcommand(words)
    command = command_named(name or DEFAULT)

    values: dict[str, Any] = {option.key: _default(option) for option in command.options}
    positionals = []
    for option, value in _Reader(words, command.options):
        if option is None:
            positionals.append(value)
        elif option.repeats:
            values[option.key].append(value)
        else:
            values[option.key] = value
    if name:
        del positionals[0]
    if values["help"] or values["version"]:
        return command, Arguments(**values)
    if command.operand:
        operand = "query" if command.operand == "XPATH" else f"{command.operand} argument"
        if not positionals:
            raise UsageError(f"a {operand} is missing, as in: {command.examples[0][0]}")
        first = positionals.pop(0)
        values[command.operand.lower()] = as_utf8(first) if command.operand == "XPATH" else first
        if positionals and "input" in values:
            raise UsageError(f"say which stream reads it: --input NAME={positionals[0]}")
        if positionals and not command.takes_files:
            raise UsageError(
                f"spex {command.name} takes one {operand} and no files; is it in quotes?"
            )
    return command, Arguments(**values, files=positionals)


def _subcommand(words: Sequence[str]) -> str | None:
    """The first positional word, if it names one. Options may stand before it."""
    for index, word in enumerate(words):
        if word in NAMES:
            commands = (*all_commands(), command_named(word)) if index else ()
            reader = _Reader(words, (option for each in commands for option in each.options))
            first = next((each for option, each in reader if option is None), None)
            return first if first in NAMES else None
    return None


def _default(option: Option) -> object:
    if option.repeats:
        return []
    return option.default if option.values else False


class _Reader:
    """Pairs of an option and its value, with None as the option of a positional word."""

    def __init__(self, words: Sequence[str], options: Iterable[Option]) -> None:
        self._words = deque(words)
        self._long = {f"--{option.name}": option for option in options}
        self._short = {option.short: option for option in self._long.values() if option.short}

    def __iter__(self) -> Iterator[tuple[Option | None, Any]]:
        while self._words:
            word = self._words.popleft()
            if word == "--":
                yield from ((None, positional) for positional in self._words)
                return
            if word.startswith("--") and word[2].isalpha():
                yield self._long_option(word)
            elif word.startswith("-") and (options := self._short_options(word)):
                yield from options
            else:
                yield None, word

    def _long_option(self, word: str) -> tuple[Option, object]:
        flag, equals, attached = word.partition("=")
        if flag not in self._long:
            raise self._unknown(flag)
        option = self._long[flag]
        if equals and not option.values:
            raise UsageError(f"{flag} takes no value")
        return option, self._value(option, attached if equals else None)

    def _short_options(self, word: str) -> list[tuple[Option, object]]:
        """The options in a word like `-tm5`, or none if it is a query like `-1` or `-sum(//a)`."""
        if "-" + word in self._long:
            raise UsageError(f"write -{word} with two dashes")
        found: list[tuple[Option, object]] = []
        for index, letter in enumerate(word[1:], 2):
            option = self._short.get(letter)
            # `-count(//a)` must not be read as `-c -o 'unt(//a)'`.
            if option is None or (option.name == "output" and found and word[index:]):
                if re.fullmatch("-[A-Za-z]+", word):
                    raise self._unknown(word if option else "-" + letter)
                return []
            if option.values:
                try:
                    return [*found, (option, self._value(option, word[index:] or None))]
                except UsageError:
                    if word[1:].isalnum():
                        raise
                    return []
            found.append((option, True))
        return found

    def _value(self, option: Option, attached: str | None) -> object:
        if not option.values:
            return True
        if attached is not None:
            self._words.appendleft(attached)
        elif option.implied and not (self._words and self._words[0] in option.choices):
            return option.implied
        if len(self._words) < len(option.values):
            raise UsageError(f"--{option.name} needs {' and '.join(option.values)} after it")
        texts = [self._words.popleft() for _ in option.values]
        if option.choices and texts[0] not in option.choices:
            choices = ", ".join(option.choices)
            raise UsageError(f"--{option.name} takes one of {choices}, not {texts[0]!r}")
        try:
            converted = tuple(map(option.convert, texts))
        except ValueError as error:
            raise UsageError(f"--{option.name}: {error}") from None
        return converted if len(converted) > 1 else converted[0]

    def _unknown(self, flag: str) -> UsageError:
        owners = [
            f"'spex {command.name}'"
            for command in all_commands()
            if any(flag in (f"--{each.name}", f"-{each.short}") for each in command.options)
        ]
        meant = _GUESSES.get(flag, flag)
        near = suggestion(meant, self._long) if flag.startswith("--") else ""
        if owners:
            return UsageError(f"{flag} is an option of {', '.join(owners)} only{near}")
        if flag.startswith("--"):
            return UsageError(f"unknown option {flag}{near}")
        return UsageError(f"unknown option {flag}; put -- before a query that looks like an option")
