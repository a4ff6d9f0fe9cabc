"""`spex view`."""

from __future__ import annotations

import os
import sys
import tempfile
import time
import webbrowser
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from spex import system
from spex.cli import console
from spex.cli.compiling import compile_arguments, language_keywords
from spex.cli.parser import Arguments, UsageError
from spex.cli.reading import documents_of, refuse_to_overwrite, settings_of
from spex.driver.settings import Settings
from spex.errors import SourceError
from spex.output.files import write_whole
from spex.plan import Compiled, compile_query
from spex.source.listing import Documents
from spex_viewer.page import SAMPLE_NOTICE, SAMPLE_QUERY, page_of, sample_document
from spex_viewer.pages import forwarding_page
from spex_viewer.tracing import record_first


def run(arguments: Arguments) -> int:
    _check_usage(arguments)
    xpath, *arguments.files = arguments.files or [SAMPLE_QUERY]
    arguments.xpath = console.as_utf8(xpath)
    compiled, settings = compile_arguments(arguments), settings_of(arguments)
    first = getattr(arguments, "from")
    window = range(first, first + arguments.tokens)
    refuse_to_overwrite(arguments.output, arguments, arguments.files or ["-"])
    has_input = bool(arguments.files) or (not arguments.serve and _is_anything_piped_in())
    if has_input:
        documents = documents_of(arguments.files, settings)
    else:
        documents = (document for document in [sample_document()])
    if arguments.serve:
        return _serve(arguments, compiled, documents, settings, window)

    trace = record_first(compiled, documents, settings, console.report, window)
    page = page_of(trace, "" if has_input else SAMPLE_NOTICE)
    path = arguments.output
    if path is None:
        path = _write_private_page(page.html)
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
    window: range,
) -> int:
    from spex_viewer.playground import Playground
    from spex_viewer.server import LoopbackServer

    compile_typed = partial(compile_query, **language_keywords(arguments))
    with closing(documents), ExitStack() as stack:
        playground = Playground(compiled.xpath, compile_typed, next(documents), settings, window)
        server = stack.enter_context(LoopbackServer(playground.routes(), arguments.port or 0))
        console.write(f"{server.url}\n".encode())
        console.report("serving the page; stop with Ctrl-C")
        if _wants_browser(arguments):
            # Every account can read the browser's command line, so the token goes by a file.
            path = _write_private_page(forwarding_page(server.url))
            stack.callback(Path(path).unlink, missing_ok=True)
            _open(path)
        while True:
            time.sleep(60)  # On Windows, Ctrl-C does not end the wait for a lock.


def _write_private_page(html: str) -> str:
    """The path of a new temporary file that only its owner can read."""
    try:
        descriptor, path = tempfile.mkstemp(prefix="spex-", suffix=".html")
        with open(descriptor, "wb") as file:
            file.write(html.encode())
    except OSError as error:
        raise SourceError(
            f"cannot write a temporary page: {error.strerror} (TMPDIR names another folder)"
        ) from None
    return path


def _wants_browser(arguments: Arguments) -> bool:
    has_desktop = sys.platform in ("darwin", "win32") and "SSH_CONNECTION" not in os.environ
    has_display = has_desktop or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return bool(has_display) and not arguments.no_open


def _open(path: str) -> None:
    webbrowser.open(Path(path).resolve().as_uri())
