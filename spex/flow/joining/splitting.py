"""How to go through an archive that exceeds memory."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import islice
from math import inf
from typing import TypeAlias

from spex.flow.columns import Row
from spex.flow.joining.archive import Archive, Block, Record
from spex.flow.joining.tables import Shape

_MOST_PARTS = 16
_FEW_RECORDS = 4  # an archive of so few is not split, however little memory there is
_SAMPLED_SPANS = 1000
_Placing: TypeAlias = Callable[[Record], Iterable[int]]  # gives the parts that get a record


def pieces(
    blocks: Iterable[Block], weights: Sequence[int], shape: Shape, allowance: int
) -> Iterator[Iterable[Block]]:
    """Parts that each fit in memory, such that any records that can pair meet in exactly one.

    They are split by key while that helps. After that the heaviest input is split, by span and at
    last by row, and each part gets a copy of its partners. A deletion stays with its row.
    """

    def split(
        blocks: Iterable[Block], weights: Sequence[int], ways: Sequence[str], salt: int
    ) -> Iterator[Iterable[Block]]:
        total, heaviest, way = sum(weights), weights.index(max(weights)), ways[0]
        if total <= allowance or (isinstance(blocks, Archive) and blocks.size <= _FEW_RECORDS):
            yield blocks
            return
        count = min(2 * total // max(allowance, 1) + 1, _MOST_PARTS)

        def by_hash(record: Record) -> Iterable[int]:
            stamp, _, port, key, row, _, _ = record
            if way == "key":
                return (hash((salt, key)) % count,)
            if port != heaviest:
                return range(count)
            return (hash((salt, key, row) if shape.deletes[port] else (salt, stamp)) % count,)

        with ExitStack() as stack:
            parts = [stack.enter_context(closing(Archive(len(weights)))) for _ in range(count)]
            placing = _by_span(blocks, heaviest, count) if way == "span" else by_hash
            _distribute(blocks, parts, placing)
            for part in (part for part in parts if part.size):
                left = [min(each) for each in zip(part.weights, weights, strict=True)]
                if way == "row" and left[heaviest] == weights[heaviest]:
                    left[heaviest] = 0  # copies of one row, which a table only counts
                if way == "key" or part.insertions[heaviest] or part.deletions[heaviest]:
                    stays = way == "row" or 4 * sum(left) < 3 * total
                    yield from split(part, left, ways if stays else ways[1:], salt + 1)
                part.close()

    return split(blocks, weights, ("key", "span", "row") if shape.has_spans else ("key", "row"), 0)


def _by_span(archive: Iterable[Block], port: int, count: int) -> _Placing:
    """Cuts one input by the low ends of its spans. The other goes wherever it may overlap them."""
    assert isinstance(archive, Archive)  # A split by key has made it.

    def rows() -> Iterator[Row]:
        return (each[4] for _, _, records in archive for each in records if each[2] == port)

    step = archive.insertions[port] // _SAMPLED_SPANS + 1
    lows = sorted(row[-2] for row in islice(rows(), 0, None, step))
    cuts = [lows[len(lows) * number // count] for number in range(1, count)]
    highs = [-inf] * count
    for *_, low, high in rows():
        at = bisect_right(cuts, low)
        highs[at] = max(highs[at], high)

    def placing(record: Record) -> Iterable[int]:
        low, high = record[4][-2:]
        if record[2] == port:
            return (bisect_right(cuts, low),)
        return [at for at in range(bisect_right(cuts, high) + 1) if highs[at] >= low]

    return placing


def _distribute(blocks: Iterable[Block], parts: Sequence[Archive], placing: _Placing) -> None:
    for departed, probed, records in blocks:
        shares: list[list[Record]] = [[] for _ in parts]
        for record in records:
            for at in placing(record):
                shares[at].append(record)
        for part, share in zip(parts, shares, strict=True):
            part.write(departed, probed, share)
