"""The table of functions, with the signatures that XPath 3.1 gives them."""

from __future__ import annotations

import sys
from collections import namedtuple

# `returns` and `parameters` are sequence types such as "string?". `result` is the type of XPath
# 1.0, or "sequence". `takes_nodes`: in XPath 1.0, the first argument must be a node-set.
Signature = namedtuple("Signature", "result fewest most takes_nodes returns parameters")
ANY_NUMBER = sys.maxsize

_OF_XPATH_1 = {
    "string": "string",
    "boolean": "boolean",
    "integer": "number",
    "double": "number",
    "node*": "node-set",
}


def _row(
    returns: str, parameters: str = "", result: str = "", most: int = 0, takes_nodes: bool = False
) -> Signature:
    """The parameters after a semicolon are optional."""
    needed, _, optional = parameters.partition(";")
    types = tuple((needed + optional).split())
    result = result or _OF_XPATH_1.get(returns, "sequence")
    return Signature(result, len(needed.split()), most or len(types), takes_nodes, returns, types)


CORE_FUNCTIONS = {
    "last": _row("integer"),
    "position": _row("integer"),
    "count": _row("integer", "item*", takes_nodes=True),
    "id": _row("node*", "string*"),
    "local-name": _row("string", "; node?", takes_nodes=True),
    "namespace-uri": _row("string", "; node?", takes_nodes=True),
    "name": _row("string", "; node?", takes_nodes=True),
    "string": _row("string", "; item?"),
    "concat": _row("string", "atomic? atomic?", most=ANY_NUMBER),
    "starts-with": _row("boolean", "string? string?"),
    "contains": _row("boolean", "string? string?"),
    "substring-before": _row("string", "string? string?"),
    "substring-after": _row("string", "string? string?"),
    "substring": _row("string", "string? double; double"),
    "string-length": _row("integer", "; string?"),
    "normalize-space": _row("string", "; string?"),
    "translate": _row("string", "string? string string"),
    "boolean": _row("boolean", "item*"),
    "not": _row("boolean", "item*"),
    "true": _row("boolean"),
    "false": _row("boolean"),
    "lang": _row("boolean", "string?"),
    "number": _row("double", "; atomic?"),
    "sum": _row("atomic?", "atomic*; atomic?", "number", most=1, takes_nodes=True),
    "floor": _row("numeric?", "numeric?", "number"),
    "ceiling": _row("numeric?", "numeric?", "number"),
    "round": _row("numeric?", "numeric?; integer", "number", most=1),
}
LENIENT_FUNCTIONS = {
    "ends-with": _row("boolean", "string? string?"),
    "lower-case": _row("string", "string?"),
    "upper-case": _row("string", "string?"),
    "matches": _row("boolean", "string? string; string"),
    "replace": _row("string", "string? string string; string"),
    "string-join": _row("string", "atomic*; string", takes_nodes=True),
    "min": _row("atomic?", "atomic*", "number", takes_nodes=True),
    "max": _row("atomic?", "atomic*", "number", takes_nodes=True),
    "avg": _row("atomic?", "atomic*", "number", takes_nodes=True),
    "abs": _row("numeric?", "numeric?", "number"),
    "exists": _row("boolean", "item*", takes_nodes=True),
    "empty": _row("boolean", "item*", takes_nodes=True),
}

ATOMIC_TYPES = (
    *("string", "boolean", "integer", "decimal", "double"),
    *("date", "dateTime", "dayTimeDuration", "untypedAtomic"),
)
LATER_FUNCTIONS = {
    **{f"xs:{name}": _row(f"{name}?", "atomic?") for name in ATOMIC_TYPES},
    "tokenize": _row("string*", "string?; string string"),
    "compare": _row("integer?", "string? string?"),
    "contains-token": _row("boolean", "string* string"),
    "normalize-unicode": _row("string", "string?; string"),
    "encode-for-uri": _row("string", "string?"),
    "codepoints-to-string": _row("string", "integer*"),
    "string-to-codepoints": _row("integer*", "string?"),
    "round-half-to-even": _row("numeric?", "numeric?; integer"),
    "distinct-values": _row("atomic*", "atomic*"),
    "subsequence": _row("item*", "item* double; double"),
    "reverse": _row("item*", "item*"),
    "index-of": _row("integer*", "atomic* atomic"),
    "insert-before": _row("item*", "item* integer item*"),
    "remove": _row("item*", "item* integer"),
    "head": _row("item?", "item*"),
    "tail": _row("item*", "item*"),
    "deep-equal": _row("boolean", "item* item*"),
    "exactly-one": _row("item", "item*"),
    "zero-or-one": _row("item?", "item*"),
    "one-or-more": _row("item+", "item*"),
    "sort": _row("item*", "item*"),
    "data": _row("atomic*", "; item*"),
    "root": _row("node?", "; node?"),
    "path": _row("string?", "; node?"),
    "has-children": _row("boolean", "; node?"),
    "year-from-date": _row("integer?", "date?"),
    "month-from-date": _row("integer?", "date?"),
    "day-from-date": _row("integer?", "date?"),
    "timezone-from-date": _row("dayTimeDuration?", "date?"),
    "year-from-dateTime": _row("integer?", "dateTime?"),
    "month-from-dateTime": _row("integer?", "dateTime?"),
    "day-from-dateTime": _row("integer?", "dateTime?"),
    "hours-from-dateTime": _row("integer?", "dateTime?"),
    "minutes-from-dateTime": _row("integer?", "dateTime?"),
    "seconds-from-dateTime": _row("decimal?", "dateTime?"),
    "timezone-from-dateTime": _row("dayTimeDuration?", "dateTime?"),
    "days-from-duration": _row("integer?", "dayTimeDuration?"),
    "hours-from-duration": _row("integer?", "dayTimeDuration?"),
    "minutes-from-duration": _row("integer?", "dayTimeDuration?"),
    "seconds-from-duration": _row("decimal?", "dayTimeDuration?"),
}
FUNCTIONS = CORE_FUNCTIONS | LENIENT_FUNCTIONS
