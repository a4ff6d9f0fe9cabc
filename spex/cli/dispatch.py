"""From the words of a command line to its exit status."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from spex.cli.console import ERROR, report, reserve_standard_streams, say_last_words, write
from spex.cli.parser import UsageError, parse
from spex.errors import SpexError
from spex.output.outputs import NoReader

_SIGINT = 2


def run(words: Sequence[str] | None) -> int:
    """With no `words`, the process is the command's own."""
    try:
        reserve_standard_streams()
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
    module = import_module(f"spex.cli.{command.name}")
    if words is None:
        gc.freeze()
        gc.enable()
        if command.name == "run":  # Its state is millions of rows, which are never in a cycle.
            gc.set_threshold(500_000, 100, 100)
    arguments.owns_process = words is None
    status: int = module.run(arguments)
    is_local_query = command.name == "query" and arguments.scheduler is None
    if words is None and (is_local_query or command.name == "run"):
        # Nothing is buffered or open. Taking Python down takes 3 ms, and frees a flow row by row.
        os._exit(status)
    return status
