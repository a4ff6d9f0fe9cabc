"""Streaming XPath: one pass over XML files and pipes.

>>> import spex
>>> [match.value for match in spex.select("//b[@k > 1]", b'<a><b k="1">x</b><b k="2">y</b></a>')]
['y']
"""

from spex.errors import (
    ConversionError,
    EditError,
    EvaluationError,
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

TYPE_CHECKING = False  # A command imports `typing` later, with the garbage collector switched off.
if TYPE_CHECKING:
    from spex.api.creek import creek
    from spex.api.edit import edit
    from spex.api.flow import Flow, Order, Stream
    from spex.api.functions import compile, documents, evaluate, select
    from spex.api.paths import Outline, paths
    from spex.api.query import Matches, Query
    from spex.api.query_set import QuerySet
    from spex.api.records import records
    from spex.api.rows import Rows, rows
    from spex.api.run import Run
    from spex.api.viewing import explain, trace, view
    from spex.match import Match
    from spex.reject import Reject
    from spex.source.document import Document

__all__ = [
    "ConversionError",
    "Document",
    "EditError",
    "EvaluationError",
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
    "Reject",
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
    "edit",
    "evaluate",
    "explain",
    "paths",
    "records",
    "rows",
    "select",
    "trace",
    "view",
]

# These are imported on first use, so that a plain query starts quickly.
_HOMES = {
    "Document": "spex.source.document",
    "Flow": "spex.api.flow",
    "Match": "spex.match",
    "Matches": "spex.api.query",
    "Order": "spex.api.flow",
    "Outline": "spex.api.paths",
    "Query": "spex.api.query",
    "QuerySet": "spex.api.query_set",
    "Reject": "spex.reject",
    "Rows": "spex.api.rows",
    "Run": "spex.api.run",
    "Stream": "spex.api.flow",
    "compile": "spex.api.functions",
    "creek": "spex.api.creek",
    "documents": "spex.api.functions",
    "edit": "spex.api.edit",
    "evaluate": "spex.api.functions",
    "explain": "spex.api.viewing",
    "paths": "spex.api.paths",
    "records": "spex.api.records",
    "rows": "spex.api.rows",
    "select": "spex.api.functions",
    "trace": "spex.api.viewing",
    "view": "spex.api.viewing",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'spex' has no attribute {name!r}")
    from importlib import import_module

    found = globals()[name] = getattr(import_module(_HOMES[name]), name)
    return found


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
