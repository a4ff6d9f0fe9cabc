"""A feed of trades: tiny records in time order, each symbol's price on a random walk."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import count
from random import Random

from corpora.sizes import up_to
from corpora.vocabulary import DECLARATION, drawer

_OPENING = datetime(2025, 1, 6, 9)


def document(size: int, rng: Random) -> Iterator[bytes]:
    yield DECLARATION + b"<feed>\n"
    yield f"<header><date>{_OPENING.date()}</date><venue>EXAMPLE</venue></header>\n".encode()
    yield from up_to(size, _trades(rng))
    yield b"</feed>\n"


def _trades(rng: Random) -> Iterator[str]:
    symbols = [first + second * 2 for first in "ABCDEFGHIJ" for second in "ABXYZ"]
    cents = {symbol: rng.randint(500, 50000) for symbol in symbols}
    busiest_first = [s for rank, s in enumerate(symbols, 1) for _ in range(len(symbols) // rank)]
    symbol_of, move = drawer(rng, busiest_first), drawer(rng, [-9, -3, -1, -1, 0, 0, 1, 1, 3, 9])
    volume = drawer(rng, [100] * 60 + [200, 500, 1000] * 10 + list(range(1, 100)))
    side, pause = drawer(rng, ["buy", "sell"]), drawer(rng, range(1, 500))
    within_minute = [f"{ms // 1000:02}.{ms % 1000:03}" for ms in range(60_000)]

    number = milliseconds = 0
    for minutes in count():
        minute = (_OPENING + timedelta(minutes=minutes)).isoformat(timespec="minutes")
        while milliseconds < 60_000:
            number += 1
            symbol = symbol_of()
            cents[symbol] = price = max(cents[symbol] + move(), 1)
            yield (
                f'<trade id="{number}" sym="{symbol}" ts="{minute}:{within_minute[milliseconds]}Z">'
                f"<price>{price / 100:.2f}</price><volume>{volume()}</volume>"
                f"<side>{side()}</side></trade>\n"
            )
            milliseconds += pause()
        milliseconds -= 60_000
