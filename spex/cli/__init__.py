"""The command line: one module for each subcommand, imported only when it runs."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType

from spex.cli.console import ERROR, report, say_last_words, write
from spex.cli.parser import UsageError, parse
from spex.errors import SpexError
from spex.output.outputs import NoReader

_SIGINT = 2


def main(words: Sequence[str] | None = None) -> int:
    """Run a command line, and return its exit status."""
    try:
        return _dispatch(words)
    except NoReader as ending:
        return ERROR if ending.has_failed else 0
    except KeyboardInterrupt as signal:
        return 128 + getattr(signal, "number", _SIGINT)
    except UsageError as error:
        report(f"{error}\nTry 'spex --help'.")
    except SpexError as error:
        report(str(error))
    except MemoryError:
        report("out of memory; a lower --max-memory makes waiting results spill to disk sooner")
    except Exception as error:
        if os.environ.get("SPEX_DEBUG"):
            raise
        report(f"internal error: {error!r}; please report it, with what SPEX_DEBUG=1 prints")
    finally:
        say_last_words()
    return ERROR


def _dispatch(words: Sequence[str] | None) -> int:
    command, arguments = parse(sys.argv[1:] if words is None else words)
    if arguments.help or arguments.version:
        from spex.cli import manual

        write((manual.help_text(command) if arguments.help else manual.version_text()).encode())
        return 0
    load = _import_for_good if words is None else import_module
    status: int = load(f"spex.cli.{command.name}").run(arguments)
    return status


def _import_for_good(name: str) -> ModuleType:
    """Searching modules for garbage, now and at the exit, would be a sixth of start-up."""
    gc.disable()
    try:
        return import_module(name)
    finally:
        gc.freeze()
        gc.enable()
