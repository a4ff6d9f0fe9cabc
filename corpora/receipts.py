"""A shop's till receipts, on regular levels: shop, day, receipt, item."""

from collections.abc import Iterator
from datetime import date, timedelta
from itertools import count
from random import Random

from corpora.sizes import up_to
from corpora.vocabulary import DECLARATION, Vocabulary, drawer, money

_GROUPS = ("bakery", "dairy", "drinks", "frozen", "fruit", "household", "meat", "sweets")
_FIRST_DAY = date(2025, 1, 6)
_OPENS, _CLOSES = 8 * 3600, 20 * 3600


def document(size: int, rng: Random) -> Iterator[bytes]:
    yield DECLARATION + f'<shop>\n<day date="{_FIRST_DAY}">\n'.encode()
    yield from up_to(size, _receipts(rng))
    yield b"</day>\n</shop>\n"


def _receipts(rng: Random) -> Iterator[str]:
    words = Vocabulary(rng)
    lines = []
    for sku in range(10000, 10800):
        product = f'sku="{sku}" name="{words.name()}" group="{rng.choice(_GROUPS)}"'
        unit_cents = rng.randint(3, 150) * 10 - 1
        for quantity in (1, 1, 1, 2, rng.randint(3, 6)):
            cents = quantity * unit_cents
            line = f'  <item {product} quantity="{quantity}" price="{money(cents)}"/>\n'
            lines.append((line, cents))
    item, item_count = drawer(rng, lines), drawer(rng, [1, 1, 2, 2, 3, 3, 4, 5, 6, 8, 12, 20])
    till, pause = drawer(rng, range(1, 7)), drawer(rng, range(1, 240))
    payment = drawer(rng, ["card", "card", "cash", "voucher"])

    day, second = _FIRST_DAY, _OPENS
    for number in count(1):
        second += pause()
        new_day = ""
        if second >= _CLOSES:
            day, second = day + timedelta(1), _OPENS
            new_day = f'</day>\n<day date="{day}">\n'
        items, total = "", 0
        for _ in range(item_count()):
            line, cents = item()
            items += line
            total += cents
        time = f"{day}T{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}Z"
        yield (
            f'{new_day} <receipt id="r{number}" till="{till()}" time="{time}">\n{items}'
            f'  <payment method="{payment()}" total="{money(total)}"/>\n </receipt>\n'
        )
