"""URLs that the user names. All but those of the web go through fsspec."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from spex.errors import SourceError, SpexError
from spex.source.chunks import CHUNK_BYTES, Stream, read_file
from spex.source.urls import is_web_address, without_secrets

_INSTALL = 'pip install "fsspec[http]"'
_WILDCARD = re.compile(r"[*?\[]")
_WEB_SCHEMES = ("http", "https")
_IN_CHAINS = {"encoded": True, "client_kwargs": {"trust_env": True}}  # as `web` behaves


def expand_url(url: str) -> list[tuple[str, str | None]]:
    """The files that a pattern or a folder stands for, each with its path below the folder.

    A file of exactly that name wins, and has no such path. In a web address, `?` is no wildcard.
    """
    if url.partition("://")[0].lower().rpartition("::")[2] in _WEB_SCHEMES:  # also behind a cache
        return [(url, None)]
    with opened_system(url) as (system, path):
        wildcard = _WILDCARD.search(path)
        if system.isdir(path):
            folder, names = path, system.find(path)
        elif not wildcard or system.isfile(path):
            return [(url, None)]
        else:
            folder, names = path[: wildcard.start()].rpartition("/")[0], _matching(system, path)
        # An object store marks a folder by an empty object.
        files = sorted(name for name in names if not name.endswith("/"))
        return [
            (_respelt(url, path, name), name.removeprefix(folder).lstrip("/")) for name in files
        ]


def _matching(system: Any, pattern: str) -> Iterator[str]:
    for name, details in system.glob(pattern, detail=True).items():
        if details["type"] != "directory":
            yield name
        elif "**" not in pattern:  # which matches the files below each folder as well
            yield from system.find(name)


def _respelt(url: str, path: str, name: str) -> str:
    """The URL of `name`, with the host and the further links of the URL of `path`.

    >>> _respelt("ftp://me@host:21/d/*.xml", "/d/*.xml", "/d/a.xml")
    'ftp://me@host:21/d/a.xml'
    >>> _respelt("zip://*::s3://bucket/a.zip", "*", "a.xml")
    'zip://a.xml::s3://bucket/a.zip'
    """
    scheme, _, rest = url.partition("://")
    own, link, outer = rest.partition("::")
    own, path = own.rstrip("/") or own[:1], path.rstrip("/")
    while path and own.endswith(path[-1]):
        own, path = own[:-1], path[:-1]
    return f"{scheme}://{own}{name.removeprefix(path)}{link}{outer}"


def open_url(url: str) -> tuple[Stream, str | None]:
    """The bytes of a URL, and their charset if the server names one."""
    if is_web_address(url):
        from spex.source.web import Download

        download = Download(url)
        return download.chunks(), download.charset
    return (_read_ftp if url.startswith("ftp://") and "::" not in url else _read)(url), None


def _read(url: str) -> Stream:
    with opened_system(url) as (system, path), system.open(path, "rb") as file:
        yield from read_file(file)


def _read_ftp(url: str) -> Stream:
    """Reads in one transfer, on a connection of its own, since an early end spoils that."""
    with opened_system(url, skip_instance_cache=True) as (system, path), closing(system.ftp) as ftp:
        ftp.voidcmd("TYPE I")
        with ftp.transfercmd(f"RETR {path}") as connection:
            while chunk := connection.recv(CHUNK_BYTES):
                yield chunk
        ftp.voidresp()  # which tells whether that was all


@contextmanager
def opened_system(url: str, **options: Any) -> Iterator[tuple[Any, str]]:
    """The file system of a URL, and its path there. Failures inside the block become ours."""
    options |= {scheme: _IN_CHAINS for scheme in _WEB_SCHEMES if f"::{scheme}://" in url}
    try:
        import fsspec

        system, path = fsspec.url_to_fs(url, **options)
        system.invalidate_cache()  # A listing from before would hide new and changed files.
        if url.startswith(("ftp://", "sftp://")):  # fsspec cuts their paths off at a question mark
            path = path.partition("#")[0] + re.sub("^[^?#]*", "", url.partition("::")[0])
        yield system, path
    except SpexError:
        raise
    except ImportError as error:
        if error.name == "fsspec" or "aiohttp" in str(error):
            raise SourceError(f"reading this URL needs fsspec: {_INSTALL}") from error
        raise SourceError(f"this kind of URL needs a package from pip: {error}") from error
    except Exception as error:  # each file system has exceptions of its own
        reason = str(error) or type(error).__name__
        if isinstance(error, FileNotFoundError):
            # fsspec reports every failed request in this way, with the reason as the cause.
            cause = None if isinstance(error.__cause__, FileNotFoundError) else error.__cause__
            reason = str(cause or "No such file or directory")
        raise SourceError(without_secrets(reason)) from None  # A traceback would show the URL.
