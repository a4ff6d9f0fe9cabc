"""Help, made from the declarations."""

from __future__ import annotations

import textwrap

from spex.cli.commands import DEFAULT, all_commands
from spex.cli.options import Command, Option

_WIDTH = 100
_HELP_COLUMN = 30
_UNITS = (("GB", 1 << 30), ("MB", 1 << 20), ("KB", 1 << 10))


def help_text(command: Command) -> str:
    sections = [f"Usage: {usage(command)}", command.summary]
    if command.notes:
        sections.append(command.notes)
    column = max(len(line) for line, _ in command.examples) + 4
    sections.append(_section("Examples", [(a, f"# {b}") for a, b in command.examples], column))
    if command.name == DEFAULT:
        commands = [(f"spex {each.name}", each.summary) for each in all_commands()]
        sections.append(_section("Commands (each has its own --help)", commands, 17))
    for group in command.groups:
        indent = {option: "" if option.short else "    " for option in group.options}
        rows = [(indent[each] + signature(each), description(each)) for each in group.options]
        sections.append(_section(group.title, rows, _HELP_COLUMN))
    return "\n\n".join(sections) + "\n"


def version_text() -> str:
    from importlib.metadata import version

    from spex import native

    reason = native.unavailable_reason()
    engine = f"Python engine: {reason}" if reason else f"native engine, {native.kernel_name()}"
    return f"spex {version('spex-xpath')} ({engine})\n"


def usage(command: Command) -> str:
    name = f"[{DEFAULT}]" if command.name == DEFAULT else command.name
    if command.positionals:
        return f"spex {name} [OPTIONS] {command.positionals}"
    operand = f" {command.operand}" if command.operand else ""
    return f"spex {name} [OPTIONS]{operand}" + " [FILE...]" * command.takes_files


def _section(title: str, rows: list[tuple[str, str]], column: int) -> str:
    lines = [
        textwrap.fill(
            text, _WIDTH, initial_indent=f"  {term}  ".ljust(column), subsequent_indent=" " * column
        )
        for term, text in rows
    ]
    return "\n".join([f"{title}:", *lines])


def signature(option: Option) -> str:
    flags = f"-{option.short}, --{option.name}" if option.short else f"--{option.name}"
    return f"{flags}[={option.values[0]}]" if option.implied else " ".join((flags, *option.values))


def description(option: Option) -> str:
    choices = f": {', '.join(option.choices)}" if option.choices else ""
    default = option.default
    if isinstance(default, int) and option.values == ("SIZE",):
        default = next(f"{default // size}{unit}" for unit, size in _UNITS if default % size == 0)
    return option.help + choices + ("" if default is None else f" (default {default})")
