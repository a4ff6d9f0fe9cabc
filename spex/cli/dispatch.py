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
    arguments.owns_process = words is None
    status: int = module.run(arguments)
    if words is None and command.name == "query" and arguments.scheduler is None:
        os._exit(status)  # Nothing is buffered or open, and taking Python down takes 3 ms.
    return status
