"""A file of queries: on each line a name, a tab and an XPath, or the XPath alone."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from spex.errors import QueryError, SourceError
from spex.source.text import MisplacedXMLError, read_text

# A name before spaces or a comma. As XPath, it would start a path or a sequence that nobody means.
_NAME_WITHOUT_TAB = re.compile(r'[\w.-]+ +/\S|(?:[\w.-]+|"[^"]*") *,')


class QueryLine(NamedTuple):
    name: str
    xpath: str
    place: str


def read_queries(path: str) -> list[QueryLine]:
    lines: list[QueryLine] = []
    by_name: dict[str, QueryLine] = {}
    # Not splitlines, which would also cut a literal at U+2028.
    for number, line in enumerate(_text_of(path).split("\n"), 1):
        if not line.strip() or line.lstrip().startswith(("#", '"#')):
            continue
        name, xpath = _split(line.strip())
        query = QueryLine(name, xpath, f"{path}, line {number}")
        if name == xpath and _NAME_WITHOUT_TAB.match(xpath):
            raise QueryError(
                f"{query.place}: a tab must follow a query's name, not spaces or a comma;"
                " if this is one query, put it in parentheses"
            )
        earlier = by_name.setdefault(name, query)
        if earlier is query:
            lines.append(query)
        elif earlier.xpath != xpath:
            line_number = earlier.place.rpartition(", ")[2]
            raise QueryError(f"{query.place}: the name {name!r} is already used on {line_number}")
    if not lines:
        raise QueryError(f"{path}: there is no query in this file")
    return lines


def _split(line: str) -> tuple[str, str]:
    name, tab, xpath = line.partition("\t")
    if not tab or name.count("[") > name.count("]"):  # a tab inside a predicate
        return _unquoted(line).replace("\t", " "), _unquoted(line)
    return _unquoted(name), _unquoted(xpath)


def _unquoted(cell: str) -> str:
    """The cell without a spreadsheet's quotes. Nobody means a query that is one literal."""
    cell = cell.strip()
    inner = cell[1:-1]
    is_quoted = len(cell) > 1 and cell[0] == cell[-1] == '"' and '"' not in inner.replace('""', "")
    return inner.replace('""', '"') if is_quoted else cell


def _text_of(path: str) -> str:
    try:
        return read_text(path)
    except MisplacedXMLError as error:
        raise QueryError(
            f"{error}, but the queries come first: spex match QUERIES {path}"
        ) from None
    except SourceError as error:
        if any(mark in path for mark in ("//", "[")) and not os.path.exists(path):
            raise SourceError(f"{error}; spex match takes a file of queries") from None
        raise
