"""HTTP: one GET, of the URL exactly as it was spelt. Only a broken download is asked for again."""

from __future__ import annotations

import os
import re
import time
from base64 import b64encode
from contextlib import suppress
from email.utils import parsedate_to_datetime
from http.client import HTTPException, HTTPResponse, InvalidURL
from typing import cast
from urllib import request
from urllib.error import URLError
from urllib.parse import quote, unquote_to_bytes, urljoin

from spex.errors import CorruptError, SourceError
from spex.source.chunks import CHUNK_BYTES, Stream
from spex.source.urls import is_web_address, without_secrets

_TIMEOUT_SECONDS = 60  # for a connection, and for each read
_LONGEST_WAIT_SECONDS = 300
_MOST_REDIRECTS = 20
_MOST_TRIES = 5
_REDIRECTS = (301, 302, 303, 307, 308)
_BUSY = (429, 503)
# The others are known by their first bytes, so `compression` expands them and checks their end.
_UNREADABLE_ENCODINGS = ("br", "deflate", "compress")
_FAILURES = (OSError, HTTPException, ValueError)


class Download:
    """The reply to a GET. Making one sends the request, and reads the reply's head."""

    def __init__(self, url: str) -> None:
        scheme, login, host, target = _parts(url)
        self._url, self._timeout = f"{scheme}://{host}{target}", _timeout()
        self._logins = {(scheme, host.lower()): login}  # A redirect takes none to another origin.
        self._reply = self._get({})
        headers = self._reply.headers
        if (encoding := headers.get("Content-Encoding", "").lower()) in _UNREADABLE_ENCODINGS:
            self._reply.close()
            raise SourceError(f"the server sends the Content-Encoding {encoding}, not gzip")
        kind, charset = headers.get_content_type(), headers.get_content_charset()
        # Some servers call every file UTF-8 text, which must not overrule its declaration.
        is_text = kind.startswith("text/") and charset != "utf-8"
        self.charset = charset if is_text or kind.endswith(("/xml", "+xml")) else None

    def chunks(self) -> Stream:
        received = tries = 0
        try:
            while True:
                try:
                    while chunk := self._reply.read1(CHUNK_BYTES):
                        received, tries = received + len(chunk), 0
                        yield chunk
                    if not self._reply.length:  # which counts down to 0
                        return
                    cause = "the connection was closed"
                except _FAILURES as error:
                    cause = self._cause(error)
                tries += 1
                if tries > _MOST_TRIES or not self._resume(received):
                    raise CorruptError(
                        f"the download broke off after {received:,} bytes ({cause}),"
                        " and the server cannot resume it"
                    )
        finally:
            self._reply.close()

    def _resume(self, position: int) -> bool:
        """Whether the download could go on. Only a strong ETag promises the same bytes."""
        self._reply.close()
        tag = self._reply.headers.get("ETag")
        if not tag or tag.startswith("W/"):
            return False
        try:
            self._reply = reply = self._get({"Range": f"bytes={position}-", "If-Range": tag})
        except SourceError:
            return False
        span = re.fullmatch(r"bytes (\d+)-(\d+)/(\d+)", reply.headers.get("Content-Range", ""))
        is_rest = span is not None and (int(span[1]), int(span[2]) + 1) == (position, int(span[3]))
        return reply.status == 206 and is_rest and reply.headers.get("ETag") == tag

    def _get(self, headers: dict[str, str]) -> HTTPResponse:
        url, redirects, tries = self._url, 0, 1
        while True:
            try:
                reply = self._send(url, headers)
                if reply.status < 300:
                    return reply
                reply.close()
                if reply.status in _REDIRECTS and (location := reply.headers.get("Location")):
                    url, redirects = _redirected(url, location), redirects + 1
                    if redirects > _MOST_REDIRECTS:
                        raise SourceError(f"there are more than {_MOST_REDIRECTS} redirects")
                    continue
            except _FAILURES as error:
                raise SourceError(self._cause(error)) from None
            answer = f"the server answers {reply.status} {reply.reason}"
            wait = _seconds(reply.headers.get("Retry-After", "")) if reply.status in _BUSY else None
            if wait is None:
                raise SourceError(answer)
            if wait > _LONGEST_WAIT_SECONDS or tries == _MOST_TRIES:
                raise SourceError(f"{answer}, and asks to wait {wait:,.0f} seconds")
            time.sleep(wait)
            tries += 1

    def _send(self, url: str, headers: dict[str, str]) -> HTTPResponse:
        scheme, login, host, target = _parts(url)
        headers = {"User-Agent": "spex", "Accept": "*/*", "Accept-Encoding": "gzip", **headers}
        if user := login or self._logins.get((scheme, host.lower())):
            secret = unquote_to_bytes(user if ":" in user else f"{user}:")
            headers["Authorization"] = f"Basic {b64encode(secret).decode()}"
        host = host if host.isascii() else host.encode("idna").decode()
        target = _sendable(target.encode(errors="surrogateescape"))
        target = target if target.startswith("/") else f"/{target}"
        get = request.Request(f"{scheme}://{host}{target}", headers=headers)
        return cast(HTTPResponse, _opener().open(get, timeout=self._timeout))

    def _cause(self, error: Exception) -> str:
        reason = error.reason if isinstance(error, URLError) else error
        if isinstance(reason, InvalidURL):  # whose message may quote a part of a password
            return "the host or the port is not valid; in a password, write / as %2F"
        if isinstance(reason, TimeoutError):
            return f"nothing came for {self._timeout:g} seconds; SPEX_HTTP_TIMEOUT sets the limit"
        return without_secrets(getattr(reason, "strerror", None) or str(reason))


def _opener() -> request.OpenerDirector:
    """An opener that follows no redirect, and knows no scheme of local files."""
    proxies = request.getproxies()
    if every := proxies.get("all"):
        proxies = {"http": every, "https": every} | proxies
    opener = request.OpenerDirector()
    opener.add_handler(request.ProxyHandler(proxies))
    for handler in (request.HTTPHandler, request.HTTPSHandler, request.UnknownHandler):
        opener.add_handler(handler())
    return opener


def _parts(url: str) -> tuple[str, str, str, str]:
    """The scheme, the login, the host and the rest. `urlsplit` refuses and quotes some logins."""
    scheme, _, rest = url.partition("://")
    authority = re.split("[/?#]", rest)[0]
    login, _, host = authority.rpartition("@")
    return scheme.lower(), login, host, rest[len(authority) :]


def _redirected(url: str, location: str) -> str:
    location = _sendable(location.encode("latin-1"))  # as http.client has decoded it
    target = location if is_web_address(location) else urljoin(url, location)
    if not is_web_address(target):
        raise SourceError(f"the server redirects to {without_secrets(target)}, not to HTTP")
    return target


def _sendable(text: bytes) -> str:
    """Only what no request can hold is quoted."""
    return quote(text, safe=bytes(range(0x21, 0x7F)))


def _seconds(retry_after: str) -> float | None:
    if retry_after.strip().isdecimal():
        return float(retry_after)
    with suppress(ValueError, OverflowError):
        return max(parsedate_to_datetime(retry_after).timestamp() - time.time(), 0)
    return None


def _timeout() -> float:
    text = os.environ.get("SPEX_HTTP_TIMEOUT") or str(_TIMEOUT_SECONDS)
    if not (re.fullmatch(r"\d{1,7}(\.\d+)?", text) and float(text)):
        raise SourceError(f"SPEX_HTTP_TIMEOUT is a positive number of seconds, not {text!r}")
    return float(text)
