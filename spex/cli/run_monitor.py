"""`spex run --monitor`."""

from __future__ import annotations

import os
from contextlib import ExitStack
from typing import Any

from spex.api.diagram import Diagrams
from spex.cli import console
from spex.cli.addresses import Address
from spex.cli.compiling import language_keywords
from spex.cli.parser import Arguments, parse
from spex.cli.session import Session
from spex.driver.keywords import Options
from spex.flow.program import Program
from spex_viewer.live_access import lasting_key
from spex_viewer.monitor import Monitor

# The other options of a run change no result, or name files that a second run must not write.
_FLOW_KEYWORDS = {*Options.__annotations__, "on_error", "max_partial_matches", "replay"} - {
    "rejects"
}


def open_monitor(program: Program, script: str, session: Session, stack: ExitStack) -> None:
    """The stack must outlast the session, so that the page learns how the run has ended."""
    arguments = session.arguments
    monitor = Monitor(
        program,
        arguments.script,
        Diagrams(program, script, _flow_options(arguments)),
        port=arguments.port or 0,
        key=lasting_key(arguments.port, os.path.abspath(arguments.script), console.report),
        failure=lambda: session.last_failure,
    )
    stack.enter_context(monitor)
    address = Address(monitor.url, stack).printed_on(console.STDERR)
    console.write_diagnostic(f"spex: live view: {address}\n")  # `report` would hide the token.


def _flow_options(arguments: Arguments) -> dict[str, Any]:
    """The options of this run that differ from the defaults, as keywords of `Flow`."""
    given, usual = (
        vars(each) | language_keywords(each) for each in (arguments, parse(["run", "-"])[1])
    )
    return {k: value for k, value in given.items() if k in _FLOW_KEYWORDS and value != usual.get(k)}
