"""Streaming XPath: one pass over XML files and pipes.

>>> import spex
>>> [match.value for match in spex.select("//b[@k > 1]", b'<a><b k="1">x</b><b k="2">y</b></a>')]
['y']
"""

from spex.api.functions import compile, documents, evaluate, select
from spex.api.query import Matches, Query
from spex.api.run import Run
from spex.errors import (
    LimitError,
    QueryError,
    SourceError,
    SpexError,
    SpexWarning,
    UnsupportedQueryError,
    XMLError,
)
from spex.match import Match
from spex.source.document import Document

__all__ = [
    "Document",
    "LimitError",
    "Match",
    "Matches",
    "Query",
    "QueryError",
    "Run",
    "SourceError",
    "SpexError",
    "SpexWarning",
    "UnsupportedQueryError",
    "XMLError",
    "compile",
    "documents",
    "evaluate",
    "select",
]
