"""The events of an auction site, in time order: persons join, open auctions, and bid.

An auction takes bids for ten minutes. Times are whole seconds, so events often share one.
"""

from collections import deque
from collections.abc import Iterator
from datetime import datetime, timedelta
from random import Random

from corpora.sizes import up_to
from corpora.vocabulary import DECLARATION, money

_OPENING = datetime(2025, 1, 6, 9)
_AUCTION_SECONDS = 600
_CATEGORIES = range(10, 15)
_PLACES = (
    ("Portland", "OR"),
    ("Boise", "ID"),
    ("Fresno", "CA"),
    ("Tucson", "AZ"),
    ("Casper", "WY"),
    ("Tacoma", "WA"),
)
_SYLLABLES = ("ba", "do", "ki", "lu", "mer", "na", "ros", "ti", "van", "zo")


def document(size: int, rng: Random) -> Iterator[bytes]:
    yield DECLARATION + b"<site>\n"
    yield from up_to(size, _events(rng))
    yield b"</site>\n"


def _events(rng: Random) -> Iterator[str]:
    second = persons = auctions = 0
    opened: deque[tuple[int, int]] = deque()
    cents: dict[int, int] = {}
    while True:
        second += rng.choice((0, 1, 1, 2, 4))
        ts = f'ts="{(_OPENING + timedelta(seconds=second)).isoformat()}Z"'
        while opened and opened[0][0] + _AUCTION_SECONDS <= second:
            del cents[opened.popleft()[1]]
        draw = rng.random()
        if draw < 0.05 or not persons:
            persons += 1
            name, (city, state) = "".join(rng.sample(_SYLLABLES, 3)).title(), rng.choice(_PLACES)
            yield (
                f'<person id="{persons}" {ts}><name>{name}</name>'
                f"<city>{city}</city><state>{state}</state></person>\n"
            )
        elif draw < 0.15 or not opened:
            auctions += 1
            opened.append((second, auctions))
            cents[auctions] = rng.randint(100, 20_000)
            is_regular = rng.random() < 0.5
            seller = rng.randint(1, min(persons, 3)) if is_regular else _recent(rng, persons)
            category = rng.choice(_CATEGORIES)
            yield f'<auction id="{auctions}" {ts} seller="{seller}" category="{category}"/>\n'
        else:
            auction = opened[-1 - int(len(opened) * rng.random() ** 2)][1]
            cents[auction] += rng.randint(1, 500)
            yield (
                f'<bid {ts} auction="{auction}" bidder="{_recent(rng, persons)}">'
                f"<price>{money(cents[auction])}</price></bid>\n"
            )


def _recent(rng: Random, persons: int) -> int:
    return rng.randint(max(persons - 30, 1), persons)
