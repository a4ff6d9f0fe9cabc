"""Streaming XPath: one pass over XML files and pipes.

>>> import spex
>>> [match.value for match in spex.select("//b[@k > 1]", b'<a><b k="1">x</b><b k="2">y</b></a>')]
['y']
"""

from typing import TYPE_CHECKING

from spex.api.functions import compile, documents, evaluate, select
from spex.api.query import Matches, Query
from spex.api.run import Run
from spex.errors import (
    ConversionError,
    LimitError,
    MissingExtraError,
    QueryError,
    SchemaError,
    ScriptError,
    SourceError,
    SpexError,
    SpexWarning,
    UnsupportedQueryError,
    XMLError,
)
from spex.match import Match
from spex.source.document import Document

if TYPE_CHECKING:
    from spex.api.creek import creek
    from spex.api.flow import Flow, Order, Stream
    from spex.api.paths import Outline, paths
    from spex.api.query_set import QuerySet
    from spex.api.rows import Rows, rows
    from spex.api.viewing import explain, trace, view

__all__ = [
    "ConversionError",
    "Document",
    "Flow",
    "LimitError",
    "Match",
    "Matches",
    "MissingExtraError",
    "Order",
    "Outline",
    "Query",
    "QueryError",
    "QuerySet",
    "Rows",
    "Run",
    "SchemaError",
    "ScriptError",
    "SourceError",
    "SpexError",
    "SpexWarning",
    "Stream",
    "UnsupportedQueryError",
    "XMLError",
    "compile",
    "creek",
    "documents",
    "evaluate",
    "explain",
    "paths",
    "rows",
    "select",
    "trace",
    "view",
]

# These are imported on first use, so that a plain query starts quickly.
_HOMES = {
    "Flow": "spex.api.flow",
    "Order": "spex.api.flow",
    "Outline": "spex.api.paths",
    "QuerySet": "spex.api.query_set",
    "Rows": "spex.api.rows",
    "Stream": "spex.api.flow",
    "creek": "spex.api.creek",
    "explain": "spex.api.viewing",
    "paths": "spex.api.paths",
    "rows": "spex.api.rows",
    "trace": "spex.api.viewing",
    "view": "spex.api.viewing",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'spex' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(_HOMES[name]), name)
