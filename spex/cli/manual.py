"""Help and reference text, made from the declarations."""

from __future__ import annotations

import textwrap

from spex.cli.declarations import COMMANDS, QUERY, Command, Group, Option

_WIDTH = 100
_HELP_COLUMN = 30
_UNITS = (("GB", 1 << 30), ("MB", 1 << 20), ("KB", 1 << 10))
_QUERY_NOTES = (
    "A FILE is a file, a directory, a glob, an archive or a URL, and may be compressed.\n"
    "With none, or with -, standard input is read.\n"
    "The exit status is 0 with a result, 1 with none, and 2 after an error."
)


def help_text(command: Command) -> str:
    sections = [f"Usage: {_usage(command)}", command.summary]
    if command is QUERY:
        sections.append(_QUERY_NOTES)
    column = max(len(line) for line, _ in command.examples) + 4
    sections.append(_section("Examples", [(a, f"# {b}") for a, b in command.examples], column))
    if command is QUERY:
        commands = [(f"spex {each.name}", each.summary) for each in COMMANDS.values()]
        sections.append(_section("Commands (each has its own --help)", commands, 17))
    for group in command.groups:
        indent = {option: "" if option.short else "    " for option in group.options}
        rows = [(indent[each] + _signature(each), _description(each)) for each in group.options]
        sections.append(_section(group.title, rows, _HELP_COLUMN))
    return "\n\n".join(sections) + "\n"


def markdown_reference() -> str:
    """The table of options in docs/command-line.md."""
    groups: dict[Group, list[str]] = {}
    for command in COMMANDS.values():
        for group in command.groups:
            groups.setdefault(group, []).append(f"`{command.name}`")
    lines = []
    for group, commands in groups.items():
        lines += [f"| {group.title} (for {', '.join(commands)}) | |", "|---|---|"]
        lines += [f"| `{_signature(each)}` | {_description(each)} |" for each in group.options]
        lines.append("")
    return "\n".join(lines)


def version_text() -> str:
    from importlib.metadata import version

    from spex import native

    reason = native.unavailable_reason()
    engine = f"Python engine: {reason}" if reason else f"native engine, {native.kernel_name()}"
    return f"spex {version('spex-xpath')} ({engine})\n"


def _usage(command: Command) -> str:
    name = "[query]" if command is QUERY else command.name
    return f"spex {name} [OPTIONS] XPATH" + " [FILE...]" * command.takes_files


def _section(title: str, rows: list[tuple[str, str]], column: int) -> str:
    lines = [
        textwrap.fill(
            text, _WIDTH, initial_indent=f"  {term}  ".ljust(column), subsequent_indent=" " * column
        )
        for term, text in rows
    ]
    return "\n".join([f"{title}:", *lines])


def _signature(option: Option) -> str:
    flags = f"-{option.short}, --{option.name}" if option.short else f"--{option.name}"
    return f"{flags}[={option.values[0]}]" if option.implied else " ".join((flags, *option.values))


def _description(option: Option) -> str:
    choices = f": {', '.join(option.choices)}" if option.choices else ""
    default = option.default
    if isinstance(default, int) and option.values == ("SIZE",):
        default = next(f"{default // size}{unit}" for unit, size in _UNITS if default % size == 0)
    return option.help + choices + ("" if default is None else f" (default {default})")
