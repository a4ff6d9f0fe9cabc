"""`spex generate`: the man page and shell completion, from the declarations that `--help` reads."""

from __future__ import annotations

import shlex
from collections.abc import Iterator

from spex.cli import console, manual
from spex.cli.commands import DEFAULT, NAMES, all_commands
from spex.cli.options import Command
from spex.cli.parser import Arguments, UsageError


def run(arguments: Arguments) -> int:
    writers = {"man": _man, "bash": _bash, "zsh": _zsh, "fish": _fish}
    if arguments.what not in writers:
        raise UsageError(f"spex generate takes one of {', '.join(writers)}, not {arguments.what!r}")
    console.write("".join(f"{line}\n" for line in writers[arguments.what]()).encode())
    return 0


def _man() -> Iterator[str]:
    yield from (".TH SPEX 1", ".SH NAME", r"spex \- streaming XPath", ".SH SYNOPSIS", ".nf")
    commands = all_commands()
    yield from (_roff(manual.usage(command)) for command in commands)
    yield ".fi"
    described = set()
    for command in commands:
        yield from (f'.SH "SPEX {command.name.upper()}"', _roff(command.summary))
        if command.notes:
            yield from (".PP", *map(_roff, command.notes.splitlines()))
        for line, meaning in command.examples:
            yield from (".TP", rf"\fB{_roff(line)}\fR", _roff(meaning))
        if shared := [group.title for group in command.groups if group in described]:
            yield from (".PP", f"It takes these options from above: {', '.join(shared)}.")
        for group in command.groups:
            if group not in described:
                described.add(group)
                yield f".SS {group.title}"
                for option in group.options:
                    yield from (".TP", rf"\fB{_roff(manual.signature(option))}\fR")
                    yield _roff(manual.description(option))


def _roff(text: str) -> str:
    return r"\&" + text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")


def _bash() -> Iterator[str]:
    yield "_spex() {"
    yield "  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD-1]} words= flags="
    yield f"  ((COMP_CWORD == 1)) && words='{' '.join(NAMES)}'"
    yield "  case ${COMP_WORDS[1]} in"
    for command in sorted(all_commands(), key=lambda each: each.name == DEFAULT):
        yield f"    {'*' if command.name == DEFAULT else command.name})"
        yield f"      flags='{' '.join(f'--{option.name}' for option in command.options)}'"
        for option in command.options:
            if choices := " ".join(option.choices):
                yield f"      [[ $before == --{option.name} ]] && words='{choices}'"
        yield "      ;;"
    yield "  esac"
    yield "  [[ $word == -* ]] && words=$flags"
    yield '  COMPREPLY=($(compgen -W "$words" -- "$word"))'
    yield "}"
    yield "complete -o default -F _spex spex"


def _zsh() -> Iterator[str]:
    yield "autoload -U +X bashcompinit && bashcompinit"
    yield from _bash()


def _fish() -> Iterator[str]:
    for command in all_commands():
        summary = shlex.quote(command.summary)
        yield f"complete -c spex -n __fish_use_subcommand -a {command.name} -d {summary}"
        for option in command.options:
            words = ["complete", "-c", "spex", "-n", _fish_condition(command), "-l", option.name]
            words += ["-s", option.short] if option.short else []
            if option.values and not option.implied:
                words += ["-x", "-a", " ".join(option.choices)] if option.choices else ["-r"]
            yield shlex.join([*words, "-d", option.help])


def _fish_condition(command: Command) -> str:
    if command.name == DEFAULT:
        return f"not __fish_seen_subcommand_from {' '.join(NAMES[1:])}"
    return f"__fish_seen_subcommand_from {command.name}"
