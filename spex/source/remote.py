"""URLs that the user names, through fsspec."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from spex.errors import SourceError, SpexError
from spex.source.chunks import Stream, read_file

_WEB = ("http://", "https://")
_INSTALL = 'pip install "fsspec[http]"'


def expand_url(url: str) -> list[str]:
    """The URLs that a pattern or a folder stands for. In a web address, `?` is no wildcard."""
    if url.lower().startswith(_WEB):
        return [url]
    with _explained():
        import fsspec

        system, path = fsspec.url_to_fs(url)
        if any(wildcard in path for wildcard in "*?["):
            paths = [name for name in system.glob(path) if not system.isdir(name)]
        elif system.isdir(path):
            paths = system.find(path)
        else:
            return [url]
        return [system.unstrip_protocol(name) for name in sorted(paths)]


def read_url(url: str) -> Stream:
    with _explained():
        import fsspec

        system, path = fsspec.url_to_fs(url)
        # With no block size, one request streams the body. The default timeout would cut it off.
        streaming = {"block_size": 0, "timeout": None} if url.lower().startswith(_WEB) else {}
        with system.open(path, "rb", **streaming) as file:
            yield from read_file(file)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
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
