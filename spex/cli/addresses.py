"""How the address of a served page reaches the browser.

A link that is opened or clicked lands on the browser's command line, which every account can read.
So no such link has the server's token.
"""

from __future__ import annotations

import tempfile
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from spex import system
from spex.errors import SourceError
from spex_viewer.pages import forwarding_page


class Address:
    def __init__(self, url: str, serving: ExitStack) -> None:
        self._url, self._serving = url, serving

    @cached_property
    def file(self) -> str:
        """A private page that leads to the address, for as long as that is served."""
        path = write_private_page(forwarding_page(self._url))
        self._serving.callback(Path(path).unlink, missing_ok=True)
        return path

    def printed_on(self, descriptor: int) -> str:
        """A program gets the whole address, and a terminal two links without the token."""
        if not system.is_terminal(descriptor):
            return self._url
        bare, _, token = self._url.partition("?token=")
        return f"{Path(self.file).resolve().as_uri()}\n  or {bare} with the token {token}"


def write_private_page(html: str) -> str:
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
