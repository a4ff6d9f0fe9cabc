"""The options of a run, checked and sorted by who needs them."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from spex.errors import SourceError
from spex.options import Delivery, Reading
from spex.source.charsets import find_codec
from spex.source.choice import Choice, matcher
from spex.source.listing import Lister
from spex.tuples import NamedTuple

if TYPE_CHECKING:
    from spex.reject import Reject

_LIMITS = ("max_depth", "max_name_bytes", "max_attributes", "max_token_bytes", "max_expansion")
RUN_KEYS = (
    *_LIMITS,
    "max_memory",
    "encoding",
    "dtd",
    "external_entities",
    "xinclude",
    "recover",
    "skip_broken",
    "rejects",
    "follow",
    "glob",
    "hidden",
    "threads",
    "unordered",
)
_SIZES = ("max_memory", "max_name_bytes", "max_token_bytes")


class Settings(NamedTuple):
    reading: Reading = Reading()
    delivery: Delivery = Delivery()
    encoding: str | None = None  # as Python's codecs name it
    follow: bool = False
    threads: int | None = None
    choice: Choice = Choice()
    with_filename: bool = False  # The name of each document is the label of its results.
    may_fork: bool = False  # The process is a command's own, and has no other thread.
    collects_names: bool = False  # of elements and attributes, for a hint
    skip_broken: bool = False
    rejects: Callable[[Reject], object] | None = None  # It stays with the driver.

    def lister(self, warn: Callable[[str], None]) -> Lister:
        return Lister(self.choice, follow=self.follow, threads=self.threads, warn=warn)

    def delivering(self, **fields: Any) -> Settings:
        return self._replace(delivery=self.delivery._replace(**fields))

    def updated(self, options: Mapping[str, Any]) -> Settings:
        reading: dict[str, Any] = {}
        delivery: dict[str, Any] = {}
        choice: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for name, value in options.items():
            if name in _LIMITS:
                reading[name] = positive(name, value)
            elif name in ("recover", "external_entities", "xinclude"):
                reading[name] = bool(value)
            elif name == "dtd":
                reading[name] = None if value is None else _existing_dtd(value)
            elif name == "max_memory":
                delivery[name] = positive(name, value)
            elif name == "unordered":
                delivery[name] = bool(value)
            elif name == "encoding":
                own[name] = None if value is None else parse_encoding(value)
            elif name in ("follow", "skip_broken"):
                own[name] = bool(value)
            elif name == "rejects":
                if not (value is None or callable(value)):
                    raise TypeError(
                        f"rejects is a function, such as a list's append, not {value!r}"
                    )
                own[name] = value
            elif name == "glob":
                choice["globs"] = _globs(value)
            elif name == "hidden":
                choice[name] = bool(value)
            elif name == "threads":
                own[name] = None if value is None else positive(name, value)
            else:
                raise _wrong_keyword(name)
        if own.get("rejects") is not None:
            own["skip_broken"] = True
        if self.reading.strict and reading.get("recover"):
            raise ValueError("strict and recover exclude each other")
        includes = reading.get("xinclude", self.reading.xinclude)
        if includes and own.get("skip_broken", self.skip_broken):
            raise ValueError("xinclude and skip_broken exclude each other")
        return self._replace(
            reading=self.reading._replace(**reading),
            delivery=self.delivery._replace(**delivery),
            choice=self.choice._replace(**choice),
            **own,
        )


def _wrong_keyword(name: str) -> TypeError:
    from spex.driver.keywords import Options

    if name in Options.__annotations__:
        return TypeError(f"{name!r} is fixed by spex.compile() and cannot be changed here")
    return TypeError(f"unknown keyword {name!r}{suggestion(name, Options.__annotations__)}")


def parse_size(text: str) -> int:
    """Bytes. K, M, G and T are powers of 1024, however they are spelled.

    >>> parse_size("64MB"), parse_size("1.5 KiB"), parse_size("100")
    (67108864, 1536, 100)
    """
    found = re.fullmatch(r"(\d{1,18}(?:\.\d+)?) *(?:([kmgt])i?)?b?", text.strip().lower())
    size = int(float(found[1]) * 1024 ** " kmgt".index(found[2] or " ")) if found else 0
    if size < 1:
        raise ValueError(f"{text!r} is no size; write it like 500000, 64MB or 2GB")
    return size


def parse_encoding(name: str) -> str:
    if codec := find_codec(name):
        return codec
    raise ValueError(f"the encoding {name!r} is unknown; try utf-8, utf-16, latin-1 or cp1252")


def positive(name: str, value: object) -> int:
    if isinstance(value, str) and name in _SIZES:
        value = parse_size(value)
    if not isinstance(value, int) or isinstance(value, bool):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if value < 1:
        raise ValueError(f"{name} must be at least 1, not {value}")
    return min(value, 1 << 62)  # as good as no limit, and it fits the native engine


def suggestion(word: str, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    near = get_close_matches(word, list(known), n=1, cutoff=0.7)
    return f"; did you mean {near[0]}?" if near else ""


def parse_glob(text: str) -> str:
    try:
        is_valid = matcher((text,)).patterns[0].include is not None
    except (ValueError, IndexError):
        is_valid = False
    if not is_valid:
        raise ValueError(f"{text!r} is no glob; write it like '*.xml' or '!old/'")
    return text


def _globs(value: str | Iterable[str] | None) -> tuple[str, ...]:
    return tuple(map(parse_glob, [value] if isinstance(value, str) else value or ()))


def _existing_dtd(path: str | os.PathLike[str]) -> str:
    if not os.path.exists(path) or os.path.isdir(path):
        raise SourceError(f"{os.fspath(path)}: there is no such DTD file")
    return os.path.abspath(path)
