"""Seeded XML documents of any size, in the shapes that large files really have.

>>> document = b"".join(generate("ticks", parse_size("2KB")))
>>> document.endswith(b"</feed>\\n")
True
"""

from collections.abc import Callable, Iterator
from random import Random

from corpora import (
    auctions,
    bibliography,
    encyclopedia,
    nexmark,
    receipts,
    streetmap,
    ticks,
    treebank,
)
from corpora.sizes import parse_size

__all__ = ["SHAPES", "generate", "parse_size"]

SHAPES: dict[str, Callable[[int, Random], Iterator[bytes]]] = {
    "bibliography": bibliography.plain,
    "bibliography-latin1": bibliography.latin1,
    "bibliography-namespaces": bibliography.namespaced,
    "encyclopedia": encyclopedia.document,
    "map": streetmap.document,
    "treebank": treebank.document,
    "auctions": auctions.document,
    "nexmark": nexmark.document,
    "ticks": ticks.document,
    "receipts": receipts.document,
}


def generate(shape: str, size: int, seed: int = 0) -> Iterator[bytes]:
    """The chunks of one well-formed document of about `size` bytes."""
    return SHAPES[shape](size, Random(seed))
