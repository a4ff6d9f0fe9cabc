"""URLs that the user names, through fsspec."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from spex.errors import SourceError, SpexError
from spex.source.chunks import Stream, read_file
from spex.source.formats import ARCHIVE_SUFFIX

_WEB = ("http://", "https://")
_INSTALL = 'pip install "fsspec[http]"'


def is_web_address(url: str) -> bool:
    return url.lower().startswith(_WEB)


def expand_url(url: str) -> list[str]:
    """The URLs that a pattern or a folder stands for. In a web address, `?` is no wildcard."""
    if is_web_address(url):
        return [url]
    with opened_system(url) as (system, path):
        if any(wildcard in path for wildcard in "*?["):
            paths = [name for name in system.glob(path) if not system.isdir(name)]
        elif system.isdir(path):
            paths = system.find(path)
        else:
            return [url]
        # In a chain like zip://*::s3://bucket/a.zip, each match needs the links behind it.
        _, link, outer = url.partition("://")[2].partition("::")
        return [system.unstrip_protocol(name) + link + outer for name in sorted(paths)]


def archive_and_member(url: str) -> tuple[str, str] | None:
    """
    >>> archive_and_member("s3://bucket/t.tar.gz/d/a.xml")
    ('s3://bucket/t.tar.gz', 'd/a.xml')
    """
    found = re.compile(ARCHIVE_SUFFIX + "/(?=.)").search(url, url.find("/", url.find("://") + 3))
    return (url[: found.end() - 1], url[found.end() :]) if found else None


def read_url(url: str) -> Stream:
    with opened_system(url) as (system, path):
        # With no block size, one request streams the body. The default timeout would cut it off.
        streaming = {"block_size": 0, "timeout": None} if is_web_address(url) else {}
        with system.open(path, "rb", **streaming) as file:
            yield from read_file(file)


@contextmanager
def opened_system(url: str) -> Iterator[tuple[Any, str]]:
    """Its file system and its path there. Failures inside the block become ours."""
    try:
        import fsspec

        yield fsspec.url_to_fs(url)
    except SpexError:
        raise
    except ImportError as error:
        if error.name == "fsspec" or "aiohttp" in str(error):
            raise SourceError(f"reading a URL needs fsspec: {_INSTALL}") from error
        raise SourceError(f"this kind of URL needs a package from pip: {error}") from error
    except FileNotFoundError as error:
        # fsspec reports every failed request in this way, with the reason as the cause.
        raise SourceError(str(error.__cause__ or "No such file or directory")) from error
    except Exception as error:  # each file system has exceptions of its own
        raise SourceError(str(error) or type(error).__name__) from error
