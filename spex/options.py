"""How one run reads its input and delivers its results."""

from __future__ import annotations

from typing import Any, Literal

from spex.tuples import NamedTuple

CLEANUP_INTERVAL = 30  # seconds
CHECKPOINT_INTERVAL = 10  # seconds, at least
MAX_PARTIAL_MATCHES = 2000
MAX_QUERY_DEPTH = 200
PLAN_FORMATS = ("text", "json", "dot", "svg", "png", "pdf")
SPLIT_BYTES = 64 << 20
STAGES = ("syntax", "rewrite", "logical", "network")
TABLE_FORMATS = ("csv", "tsv", "jsonl", "parquet", "table")
TRACED_TOKENS = 2000


class Reading(NamedTuple):
    """What the tokenizers of both engines accept."""

    strict: bool = False
    recover: bool = False
    dtd: str | None = None  # a DTD that replaces the one that the document names
    folder: str | None = None  # where the document lies; None allows no external DTD but `dtd`
    max_depth: int = 100_000
    max_name_bytes: int = 64 << 10
    max_attributes: int = 100_000
    max_token_bytes: int = 256 << 20
    max_expansion: int = 100
    is_own_xml: bool = False  # results, which may refer to the control characters of XML 1.1
    external_entities: bool = False
    xinclude: bool = False
    outputs: frozenset[tuple[int, int]] = frozenset()  # as in a `Choice`; no document may name them
    known_dtds: dict[Any, Any] | None = None  # The passes of one run share what they have parsed.


# What one network reads from another has passed the limits once, and may have grown since.
OUR_OWN_XML = Reading(
    max_depth=1 << 62,
    max_name_bytes=1 << 62,
    max_attributes=1 << 62,
    max_token_bytes=1 << 62,
    is_own_xml=True,
)


class Delivery(NamedTuple):
    """What becomes of the results."""

    # "matches" gives objects; "plain", "text" and "json" give lines; "count" keeps no content.
    # "total" keeps none either, and folds the numbers of all nodes, whatever `max_count` is.
    # "record" gives a line of JSON for each node, with the value of `Match.to_dict`.
    format: Literal["matches", "plain", "text", "json", "count", "total", "record"] = "matches"
    terminator: bytes = b"\n"
    # It goes before each line with a colon, under "file" in JSON, and in a table into `_file`.
    label: str | None = None
    # Of a table, its rows. Of a set, the results of all queries, or the documents that satisfy one.
    max_count: int | None = None
    unordered: bool = False
    max_memory: int = 1 << 30
    on_error: str = "error"  # a value of a table that does not convert: or "null", or "skip"
    trim: bool = False  # whether the text of a table loses the space around it
    line_numbers: bool = False  # after the label, or in `_line`; matches and JSON always have them
    force_list: tuple[str, ...] = ()  # the children that are always lists in a record
