"""What the spelling of a URL tells, without opening it."""

from __future__ import annotations

import re

from spex.source.formats import ARCHIVE_SUFFIX

FILE_SCHEMES = ("file://", "local://")

_WEB = ("http://", "https://")
# It may hold an @, or else slashes and spaces, unless it starts like a port.
_PASSWORD = r"(://(?!\[)[^/\s:]*:)(?:[^/\s]*|(?!\d+(?:[/\s]|: )|[:\s])[^\n@]*)(?=@)"
_LONE_TOKEN = r"(?i)(https?://)[^/\s:?@]+(?=@)"
_SECRET_PARAMETER = (
    r"(?i)([?&;](?:[\w.-]*(?:sig|signature|token|secret|password|credential|hmac|jwt)_*"
    r"|(?:[\w.-]*(?:[-_]|api|access))?(?:key(?:_?id)?|auth|pass|pwd|passwd))=)"
    r"(?!\*\*\*)[^&#\s]*"
)


def is_web_address(url: str) -> bool:
    return url.lower().startswith(_WEB)


def is_read_whole(url: str) -> bool:
    """The web need not serve ranges, and FTP starts a new transfer for each."""
    return url.lower().startswith((*_WEB, "ftp://"))


def without_secrets(text: str) -> str:
    """A text that may hold URLs, with `***` for their passwords, tokens and signatures.

    >>> without_secrets("https://me:pw@host/a.xml?author=b&X-Amz-Signature=0f")
    'https://me:***@host/a.xml?author=b&X-Amz-Signature=***'
    """
    if "://" in text:
        for secret in (_PASSWORD, _LONE_TOKEN, _SECRET_PARAMETER):
            text = re.sub(secret, r"\1***", text)
    return text


def archive_and_member(url: str) -> tuple[str, str] | None:
    """
    >>> archive_and_member("s3://bucket/t.tar.gz/d/a.xml")
    ('s3://bucket/t.tar.gz', 'd/a.xml')
    >>> archive_and_member("https://host/t.zip/a.xml?sig=0f")
    ('https://host/t.zip?sig=0f', 'a.xml')
    """
    url, mark, query = url.partition("?") if is_web_address(url) else (url, "", "")
    found = re.compile(ARCHIVE_SUFFIX + "/(?=.)").search(url, url.find("/", url.find("://") + 3))
    return (url[: found.end() - 1] + mark + query, url[found.end() :]) if found else None
