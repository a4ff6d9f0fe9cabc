"""An auction site with the element structure of the XMark benchmark, and text of our own.

Sections refer forward to each other, so the size fixes all counts beforehand. Rare coincidences
that the XPathMark queries look for are planted, and say so.
"""

from collections.abc import Iterator
from math import inf
from random import Random

from corpora.sizes import up_to
from corpora.vocabulary import DECLARATION, Vocabulary, clock_times, days, drawer, money, pooled

_DOCTYPE = b"""<!DOCTYPE site [
<!ATTLIST item id ID #REQUIRED>
<!ATTLIST category id ID #REQUIRED>
<!ATTLIST person id ID #REQUIRED>
<!ATTLIST open_auction id ID #REQUIRED>
]>
"""
_BYTES_PER_ITEM = 4400  # with its share of all other sections
_REGION_SHARES = {
    "africa": 0.03,
    "asia": 0.09,
    "australia": 0.10,
    "europe": 0.28,
    "namerica": 0.45,
    "samerica": 0.05,
}
_COUNTRIES = ["United States"] * 8 + ["Brazil", "Germany", "India", "Japan", "Kenya", "Norway"]
_CITIES = ["Dallas", "Boston", "Denver", "Lyon", "Osaka", "Porto", "Nairobi", "Bergen", "Pune"]
_PAYMENTS = ["Cash", "Creditcard", "Money order", "Creditcard, Cash", "Personal Check"]
_SHIPPING = ["Ships worldwide", "Ships within the country", "Buyer pays shipping", "Pick-up only"]
_EDUCATION = ["High School", "College", "Graduate School", "Other"]


def document(size: int, rng: Random) -> Iterator[bytes]:
    yield DECLARATION + _DOCTYPE
    yield from up_to(inf, _Site(size, rng).parts())


class _Prose:
    """Mixed content: text with nested emphasis, and lists within lists."""

    def __init__(self, rng: Random, words: Vocabulary) -> None:
        self._rng, self._words = rng, words
        self._fragments = [self._fragment() for _ in range(6000)]

    def text(self) -> str:
        length = 1 + int(self._rng.expovariate(1 / 10))
        return f"<text>{' '.join(self._rng.choices(self._fragments, k=length))}</text>\n"

    def description(self) -> str:
        return f"<description>\n{self._block(3)}</description>\n"

    def item_description(self, name: str) -> str:
        chance = self._rng.random()
        if chance < 0.01:  # planted: over 10,000 characters
            text = " ".join(self._rng.choices(self._fragments, k=400))
        elif chance < 0.03:  # planted: three words in this order
            text = "passion {} eros {} dangerous".format(*self._rng.choices(self._fragments, k=2))
        elif chance < 0.08:  # planted: the item's own name
            text = f"{self._rng.choice(self._fragments)} {name}"
        else:
            return self.description()
        return f"<description>\n<text>{text}</text>\n</description>\n"

    def _block(self, depth_left: int) -> str:
        if not depth_left or self._rng.random() < 0.72:
            return self.text()
        blocks = [self._block(depth_left - 1) for _ in range(self._rng.randint(1, 4))]
        items = "".join(f"<listitem>\n{block}</listitem>\n" for block in blocks)
        return f"<parlist>\n{items}</parlist>\n"

    def _fragment(self) -> str:
        phrase = self._words.phrase(3, 10)
        if self._rng.random() < 0.85:
            return phrase
        name = self._rng.choice(["bold", "emph", "keyword"])
        return f"<{name}>{phrase} {self._fragment()}</{name}>"


class _Site:
    def __init__(self, size: int, rng: Random) -> None:
        items = size / _BYTES_PER_ITEM
        self._regions = {name: max(1, round(items * part)) for name, part in _REGION_SHARES.items()}
        self._items = sum(self._regions.values())
        self._categories = 1 + self._items // 22
        self._people = self._items * 7 // 6
        self._open_auctions = self._items * 5 // 9

        self._rng, self._random = rng, rng.random
        words = Vocabulary(rng)
        self._prose = _Prose(rng, words)
        self._name = pooled(rng, 3000, words.name)
        self._word = pooled(rng, 3000, words.rare_word)
        self._day, self._clock = days(rng, "%m/%d/%Y"), clock_times(rng)
        self._country, self._quantity = drawer(rng, _COUNTRIES), drawer(rng, "1111111123")
        self._few = drawer(rng, [0, 0, 1, 1, 1, 2, 3])
        self._type = drawer(rng, ["Regular", "Regular", "Featured", "Dutch"])

    def parts(self) -> Iterator[str]:
        yield "<site>\n<regions>\n"
        first = 0
        for region, items in self._regions.items():
            yield f"<{region}>\n"
            yield from map(self._item, range(first, first + items))
            yield f"</{region}>\n"
            first += items
        yield "</regions>\n"
        for section, record, numbers in (
            ("categories", self._category, range(self._categories)),
            ("catgraph", self._edge, range(self._categories)),
            ("people", self._person, range(self._people)),
            ("open_auctions", self._open_auction, range(self._open_auctions)),
            ("closed_auctions", self._closed_auction, range(self._open_auctions, self._items)),
        ):
            yield f"<{section}>\n"
            yield from map(record, numbers)
            yield f"</{section}>\n"
        yield "</site>\n"

    def _item(self, number: int) -> str:
        name = f"{self._word()} {self._word()}"
        featured = self._maybe(0.1, ' featured="yes"')
        categories = self._category_references("incategory", 1 + self._few())
        mails = "".join([self._mail() for _ in range(self._few())])
        return (
            f'<item id="item{number}"{featured}>\n<location>{self._country()}</location>\n'
            f"<quantity>{self._quantity()}</quantity>\n<name>{name}</name>\n"
            f"<payment>{self._rng.choice(_PAYMENTS)}</payment>\n"
            f"{self._prose.item_description(name)}"
            f"<shipping>{self._rng.choice(_SHIPPING)}</shipping>\n"
            f"{categories}<mailbox>\n{mails}</mailbox>\n</item>\n"
        )

    def _mail(self) -> str:
        return (
            f"<mail>\n<from>{self._name()} {self._name()}</from>\n"
            f"<to>{self._name()} {self._name()}</to>\n"
            f"<date>{self._day()}</date>\n{self._prose.text()}</mail>\n"
        )

    def _category(self, number: int) -> str:
        return (
            f'<category id="category{number}">\n<name>{self._word()}</name>\n'
            f"{self._prose.description()}</category>\n"
        )

    def _edge(self, number: int) -> str:
        return f'<edge from="category{number}" to="category{self._below(self._categories)}"/>\n'

    def _person(self, number: int) -> str:
        login, below = self._word(), self._below
        optional = [
            f"<phone>+0 555 {below(10**7):07}</phone>\n",
            self._address(),
            f"<homepage>https://example.org/~{login}</homepage>\n",
            f"<creditcard>0000 {below(10**4):04} {below(10**4):04} 0000</creditcard>\n",
            self._profile(),
            self._watches(number),
        ]
        return (
            f'<person id="person{number}">\n<name>{self._name()} {self._name()}</name>\n'
            f"<emailaddress>mailto:{login}{number}@example.org</emailaddress>\n"
            f"{''.join([part for part in optional if self._random() < 0.55])}</person>\n"
        )

    def _address(self) -> str:
        return (
            f"<address>\n<street>{1 + self._below(99)} {self._name()} St</street>\n"
            f"<city>{self._rng.choice(_CITIES)}</city>\n<country>{self._country()}</country>\n"
            f"<zipcode>{self._below(10**5):05}</zipcode>\n</address>\n"
        )

    def _profile(self) -> str:
        # Planted: some incomes are so small that they equal the price of an auction.
        dollars = self._below(100 if self._random() < 0.15 else 100_000)
        income = self._maybe(0.9, f' income="{dollars}.00"')
        choice = self._rng.choice
        return (
            f"<profile{income}>\n{self._category_references('interest', self._few())}"
            + self._maybe(0.5, f"<education>{choice(_EDUCATION)}</education>\n")
            + self._maybe(0.5, f"<gender>{choice(['female', 'male'])}</gender>\n")
            + f"<business>{choice(['Yes', 'No'])}</business>\n"
            + self._maybe(0.5, f"<age>{16 + self._below(60)}</age>\n")
            + "</profile>\n"
        )

    def _watches(self, person: int) -> str:
        auctions = [self._below(self._open_auctions) for _ in range(2 * self._few())]
        if person % 2 == 0 and person // 2 < self._open_auctions and self._random() < 0.2:
            auctions.append(person // 2)  # planted: the auction in which this person sells
        watches = "".join([f'<watch open_auction="open_auction{n}"/>\n' for n in auctions])
        return f"<watches>\n{watches}</watches>\n"

    def _open_auction(self, number: int) -> str:
        # Planted: one bid on an auction that starts at zero is its whole price.
        from_zero = self._random() < 0.03
        initial = 0 if from_zero else 10 * int(self._rng.expovariate(1 / 900))
        bids = 1 if from_zero else int(self._rng.expovariate(1 / 5.5))
        increases = [150 * (1 + self._below(20)) for _ in range(bids)]
        reserve = self._maybe(0.5, f"<reserve>{money(initial * 2)}</reserve>\n")
        privacy = self._maybe(0.4, "<privacy>Yes</privacy>\n")
        return (
            f'<open_auction id="open_auction{number}">\n<initial>{money(initial)}</initial>\n'
            f"{reserve}{''.join(map(self._bidder, increases))}"
            f"<current>{money(initial + sum(increases))}</current>\n{privacy}"
            f'{self._item_reference(number)}<seller person="person{2 * number}"/>\n'
            f"{self._annotation()}<quantity>{self._quantity()}</quantity>\n"
            f"<type>{self._type()}</type>\n<interval>\n<start>{self._day()}</start>\n"
            f"<end>{self._day()}</end>\n</interval>\n</open_auction>\n"
        )

    def _bidder(self, increase: int) -> str:
        return (
            f"<bidder>\n<date>{self._day()}</date>\n<time>{self._clock()}</time>\n"
            f'<personref person="person{self._below(self._people)}"/>\n'
            f"<increase>{money(increase)}</increase>\n</bidder>\n"
        )

    def _closed_auction(self, number: int) -> str:
        return (
            f'<closed_auction>\n<seller person="person{self._below(self._people)}"/>\n'
            f'<buyer person="person{self._below(self._people)}"/>\n{self._item_reference(number)}'
            f"<price>{money(self._below(40000))}</price>\n<date>{self._day()}</date>\n"
            f"<quantity>{self._quantity()}</quantity>\n<type>{self._type()}</type>\n"
            f"{self._annotation()}</closed_auction>\n"
        )

    def _annotation(self) -> str:
        return (
            f'<annotation>\n<author person="person{self._below(self._people)}"/>\n'
            f"{self._prose.description()}<happiness>{1 + self._below(10)}</happiness>\n"
            "</annotation>\n"
        )

    def _item_reference(self, auction: int) -> str:
        # Stepping by a large prime spreads the auctions over all regions, one item each.
        return f'<itemref item="item{auction * 2_147_483_647 % self._items}"/>\n'

    def _category_references(self, name: str, count: int) -> str:
        numbers = [self._below(self._categories) for _ in range(count)]
        return "".join([f'<{name} category="category{number}"/>\n' for number in numbers])

    def _below(self, limit: int) -> int:
        return int(self._random() * limit)

    def _maybe(self, chance: float, markup: str) -> str:
        return markup if self._random() < chance else ""
