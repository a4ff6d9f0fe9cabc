"""`spex view`."""

from __future__ import annotations

import os
import sys
import time
import webbrowser
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from spex import system
from spex.cli import console
from spex.cli.addresses import Address, write_private_page
from spex.cli.compiling import compile_arguments, language_keywords
from spex.cli.parser import Arguments, UsageError
from spex.cli.progress import progress_shown
from spex.cli.reading import documents_of, refuse_to_overwrite, settings_of
from spex.driver.settings import Settings
from spex.output.files import write_whole
from spex.plan import Compiled, compile_query
from spex.source.listing import Documents
from spex_viewer.page import SAMPLE_NOTICE, SAMPLE_QUERY, page_of, sample_document
from spex_viewer.tracing import record_first
from spex_viewer.window import Window


def run(arguments: Arguments) -> int:
    _check_usage(arguments)
    xpath, *arguments.files = arguments.files or [SAMPLE_QUERY]
    arguments.xpath = console.as_utf8(xpath)
    compiled, settings = compile_arguments(arguments), settings_of(arguments)
    first, result = getattr(arguments, "from"), arguments.at_result
    window = Window(first, arguments.tokens, result, bool(arguments.at_peak))
    refuse_to_overwrite(arguments.output, arguments, arguments.files or ["-"])
    has_input = bool(arguments.files) or (not arguments.serve and _is_anything_piped_in())
    if has_input:
        documents = documents_of(arguments.files, settings)
    else:
        documents = (document for document in [sample_document()])
    if arguments.serve:
        return _serve(arguments, compiled, documents, settings, window)

    with progress_shown() as (warn, watch):
        trace = record_first(compiled, documents, settings, warn, window, watch)
    page = page_of(trace, "" if has_input else SAMPLE_NOTICE)
    path = arguments.output
    if path is None:
        path = write_private_page(page.html)
    else:
        write_whole(path, page.html.encode())
    if path != "-":
        console.write(os.fsencode(path) + b"\n")
        if _wants_browser(arguments):
            _open(path)
    if trace.error:
        raise trace.error  # The page has the run up to there.
    return 0


def _check_usage(arguments: Arguments) -> None:
    if not arguments.files and not arguments.serve:
        raise UsageError("a query is missing, as in: spex view //book/title books.xml")
    if len(arguments.files) > 2:
        raise UsageError("spex view takes one query and one file; is the query in quotes?")
    if arguments.serve and arguments.output is not None:
        raise UsageError("--serve and -o exclude each other")
    if arguments.port is not None and not arguments.serve:
        raise UsageError("--port is for --serve")
    if (getattr(arguments, "from") > 1) + bool(arguments.at_result) + bool(arguments.at_peak) > 1:
        raise UsageError("--from, --at-result and --at-peak exclude each other")


def _is_anything_piped_in() -> bool:
    """Waits for the first byte or the end of standard input, and takes nothing from it."""
    try:
        return not system.is_terminal(0) and system.has_input(0)
    except OSError:
        return False


def _serve(
    arguments: Arguments,
    compiled: Compiled,
    documents: Documents,
    settings: Settings,
    window: Window,
) -> int:
    from spex_viewer.playground import Playground
    from spex_viewer.server import LoopbackServer

    compile_typed = partial(compile_query, **language_keywords(arguments))
    with closing(documents), ExitStack() as stack:
        with progress_shown() as (_, watch):
            document = next(documents)
            playground = Playground(
                compiled.xpath, compile_typed, document, settings, window, watch
            )
        server = stack.enter_context(LoopbackServer(playground.routes(), arguments.port or 0))
        address = Address(server.url, stack)
        console.write(f"{address.printed_on(console.STDOUT)}\n".encode())
        console.report("serving the page; stop with Ctrl-C")
        if _wants_browser(arguments):
            _open(address.file)
        while True:
            time.sleep(60)  # On Windows, Ctrl-C does not end the wait for a lock.


def _wants_browser(arguments: Arguments) -> bool:
    has_desktop = sys.platform in ("darwin", "win32") and "SSH_CONNECTION" not in os.environ
    has_display = has_desktop or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return bool(has_display) and not arguments.no_open


def _open(path: str) -> None:
    webbrowser.open(Path(path).resolve().as_uri())
