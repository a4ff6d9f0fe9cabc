"""The routes of `spex view --serve`: the step-through page with its query and document editable.

No request can name a file. A document that comes with one has no folder, and so no external DTD.
One request runs at a time. A newer one stops it, so nothing ever waits for a long run.
"""

from __future__ import annotations

from collections.abc import Callable
from threading import Lock
from typing import TYPE_CHECKING, Any

from spex.errors import SpexError
from spex.source.document import Document, Origin
from spex.source.encoding import Transcoder
from spex.source.plain_file import FILE_END
from spex_viewer.page import Page, view_data
from spex_viewer.rereading import Rereadable
from spex_viewer.server import Refusal, Request, Route
from spex_viewer.tracing import record, unwatched
from spex_viewer.window import Window

if TYPE_CHECKING:
    from spex.driver.settings import Settings
    from spex.plan import Compiled
    from spex_viewer.seeking import Watch

_EDITABLE_BYTES = 256 << 10
_MOST_TOKENS = 100_000


class _Stopped(Exception):
    pass


class _Task:
    """One request for a view. The page names it, to ask how far it is or to cancel it."""

    def __init__(self, name: object) -> None:
        self.name = name
        self.progress: dict[str, Any] = {}
        self.reason_to_stop = ""

    def watch(self, activity: str, size: int, share: float | None) -> None:
        if self.reason_to_stop:
            raise _Stopped
        before = self.progress["bytes"] if self.progress.get("activity") == activity else 0
        self.progress = {"activity": activity, "bytes": before + size, "share": share}


class Playground:
    def __init__(
        self,
        xpath: str,
        compile_query: Callable[[str], Compiled],
        document: Document,
        settings: Settings,
        window: Window,
        watch: Watch = unwatched,
    ) -> None:
        self._compile, self._settings = compile_query, settings
        self._source = Rereadable(document, may_grow=settings.follow)
        self._running = Lock()  # The engine raises the recursion limit, which all threads share.
        self._replacing, self._task = Lock(), _Task(None)
        view = self._view(xpath, None, window, watch)
        editor = {"xpath": xpath, "tokens": window.tokens, "document": self._text()}
        self._page = Page({"view": view, "editor": editor}, xpath)

    def routes(self) -> dict[str, Route]:
        return {
            "GET /": lambda _: self._page.html,
            "POST /view": self._answer,
            "GET /progress": self._progress,
            "POST /cancel": self._cancel,
        }

    def _text(self) -> str | None:
        """The document's text. None if it is too large to edit, or cannot be read to its end."""
        transcoder = Transcoder(self._settings.encoding, strict=False, recover=False, warn=_ignore)
        text = bytearray()
        try:
            for chunk in self._source.file.chunks(0, FILE_END):
                for piece in transcoder.feed(chunk):
                    text += piece
                if len(text) > _EDITABLE_BYTES or self._settings.follow:
                    return None
            return b"".join([text, *transcoder.close()]).decode("utf-8-sig", errors="replace")
        except SpexError:
            return None

    def _view(self, xpath: str, text: str | None, window: Window, watch: Watch) -> dict[str, Any]:
        compiled, source, settings = self._compile(xpath), self._source, self._settings
        warnings = list(compiled.warnings)
        if text is not None:
            source = Rereadable(Document(Origin(None), iter([text.encode(errors="replace")])))
            settings = settings._replace(encoding="utf-8", follow=False)
        trace = record(compiled, source, settings, warnings.append, window, watch)
        return view_data(trace, " ".join(warnings))

    def _answer(self, request: Request) -> dict[str, Any]:
        body = request.body
        xpath, text = body.get("xpath"), body.get("document")
        if not isinstance(xpath, str) or not isinstance(text, str | None):
            raise Refusal(400, "xpath and document must be strings")
        # A mistake in what was typed is an answer like any other, not a failed request.
        first, tokens, result = body.get("from", 1), body.get("tokens"), body.get("result", 1)
        if any(type(each) is not int or each < 1 for each in (first, tokens, result)):
            return {"error": "Tokens and results are counted in whole numbers, from 1."}
        window = Window(1, body["tokens"], body.get("result"), body.get("peak") is True)
        if not window.has_goal:  # A goal may lie before the window that the page shows.
            window = window._replace(first=first)
        if window.tokens > _MOST_TOKENS:
            return {"error": f"A window can have at most {_MOST_TOKENS:,} tokens."}
        with self._replacing:
            self._task.reason_to_stop = "Stopped for a newer request, perhaps of another tab."
            task = self._task = _Task(body.get("task"))
        try:
            with self._running:
                task.watch("Starting", 0, None)
                return {"view": self._view(xpath, text, window, task.watch)}
        except SpexError as error:
            return {"error": str(error)}
        except _Stopped:
            return {"error": task.reason_to_stop}

    def _progress(self, request: Request) -> dict[str, Any]:
        task = self._task
        return task.progress if task.name == request.parameters.get("task") else {}

    def _cancel(self, request: Request) -> dict[str, Any]:
        if (task := self._task).name == request.body.get("task"):
            task.reason_to_stop = "Cancelled."
        return {}


def _ignore(message: str) -> None:
    """The run reports the same."""
