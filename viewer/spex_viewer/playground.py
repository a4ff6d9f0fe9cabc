"""The routes of `spex view --serve`: the step-through page with its query and document editable.

No request can name a file. A document that comes with one has no folder, and so no external DTD.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from threading import Lock
from typing import TYPE_CHECKING, Any

from spex.errors import SpexError
from spex.source.document import Document, Origin
from spex.source.encoding import Transcoder
from spex_viewer.page import Page, view_data
from spex_viewer.server import Refusal, Request, Route
from spex_viewer.tracing import record

if TYPE_CHECKING:
    from spex.driver.settings import Settings
    from spex.plan import Compiled

_EDITABLE_BYTES = 256 << 10
_MOST_TOKENS = 100_000


class Playground:
    def __init__(
        self,
        xpath: str,
        compile_query: Callable[[str], Compiled],
        document: Document,
        settings: Settings,
        window: range,
    ) -> None:
        self._compile, self._settings = compile_query, settings
        self._origin = Origin(document.name, document.folder)
        self._unread, self._read = document.take_chunks(), list[bytes]()
        self._lock = Lock()  # The engine raises the recursion limit, which all threads share.
        editor = {"xpath": xpath, "from": window.start, "tokens": len(window)}
        view = self._view(xpath, None, window)
        self._page = Page({"view": view, "editor": editor | {"document": self._text()}}, xpath)

    def routes(self) -> dict[str, Route]:
        return {"GET /": lambda _: self._page.html, "POST /view": self._answer}

    def _chunks(self) -> Iterator[bytes]:
        """The document of the command line. It is read once, and only as far as it is needed."""
        yield from self._read
        for chunk in self._unread:
            self._read.append(bytes(chunk))
            yield self._read[-1]

    def _text(self) -> str | None:
        """None for a document that is too large to edit, or that cannot be read to its end."""
        transcoder = Transcoder(self._settings.encoding, strict=False, recover=False, warn=_ignore)
        text = bytearray()
        try:
            for chunk in self._chunks():
                for piece in transcoder.feed(chunk):
                    text += piece
                if len(text) > _EDITABLE_BYTES or self._settings.follow:
                    return None
            return b"".join([text, *transcoder.close()]).decode("utf-8-sig", errors="replace")
        except SpexError:
            return None

    def _view(self, xpath: str, text: str | None, window: range) -> dict[str, Any]:
        compiled, settings = self._compile(xpath), self._settings
        warnings = list(compiled.warnings)
        if text is None:
            document = Document(self._origin, self._chunks())
        else:
            document = Document(Origin(None), iter([text.encode(errors="replace")]))
            settings = settings._replace(encoding="utf-8")
        trace = record(compiled, document, settings, warnings.append, window)
        return view_data(trace, " ".join(warnings))

    def _answer(self, request: Request) -> dict[str, Any]:
        xpath, text, first, tokens = map(request.body.get, ("xpath", "document", "from", "tokens"))
        if not isinstance(xpath, str) or not isinstance(text, str | None):
            raise Refusal(400, "xpath and document must be strings")
        # A mistake in what was typed is an answer like any other, not a failed request.
        if type(first) is not int or type(tokens) is not int or min(first, tokens) < 1:
            return {"error": "The first token and the number of tokens must be at least 1."}
        if tokens > _MOST_TOKENS:
            return {"error": f"A window can have at most {_MOST_TOKENS:,} tokens."}
        try:
            with self._lock:
                return {"view": self._view(xpath, text, range(first, first + tokens))}
        except SpexError as error:
            return {"error": str(error)}


def _ignore(message: str) -> None:
    """The run reports the same."""
