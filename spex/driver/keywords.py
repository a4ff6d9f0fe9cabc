"""The keywords of the Python interface, for type checkers and for messages."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, TypedDict

from spex.reject import Reject


class RunOptions(TypedDict, total=False):
    """Keywords that may differ from one run of a query to the next."""

    encoding: str | None
    dtd: str | os.PathLike[str] | None
    external_entities: bool
    xinclude: bool
    recover: bool
    skip_broken: bool
    rejects: Callable[[Reject], object] | None
    follow: bool
    glob: str | Sequence[str] | None
    hidden: bool
    threads: int | None
    unordered: bool
    max_memory: int | str
    max_depth: int
    max_name_bytes: int | str
    max_attributes: int
    max_token_bytes: int | str
    max_expansion: int


class Options(RunOptions, total=False):
    """All keywords. These further ones are fixed when the query is compiled."""

    namespaces: Mapping[str, str] | None
    variables: Mapping[str, str | float | bool] | None
    schema: str | os.PathLike[str] | None
    strict: bool
    engine: Literal["native", "python"]
    max_query_depth: int
