"""examples/nexmark.sql, beside each answer worked out in plain Python from lxml's tree."""

import json
from collections import Counter, defaultdict
from datetime import datetime
from itertools import groupby
from statistics import fmean
from types import SimpleNamespace

import pytest
from lxml import etree

from corpora import generate
from tests.cli.helpers import ROOT, spex

CATEGORIES = {10: "Books", 11: "Cameras", 12: "Furniture", 13: "Instruments", 14: "Toys"}
PERIOD = 600


def _seconds(text):
    return int(datetime.fromisoformat(text).timestamp())


def _record(element):
    fields = {name: int(value) for name, value in element.items() if name != "ts"}
    fields |= {each.tag: float(each.text) if each.tag == "price" else each.text for each in element}
    return SimpleNamespace(ts=_seconds(element.get("ts")), **fields)


def _periods(records, step=PERIOD):
    """The end of each window, and what it holds."""
    for end in range(records[0].ts // step * step + step, records[-1].ts + PERIOD + 1, step):
        yield end, [each for each in records if end - PERIOD <= each.ts < end]


def _sales(site):
    last = max(site.bids[-1].ts, site.auctions[-1].ts)
    for auction in site.auctions:
        prices = [bid.price for bid in site.bids if bid.auction == auction.id]
        if prices and auction.ts + PERIOD <= last:
            yield auction.ts + PERIOD, auction, max(prices)


def _changing_means(site, key, last):
    prices, shown = defaultdict(list), {}
    for time, sales in groupby(_sales(site), lambda sale: sale[0]):
        for _, auction, price in sales:
            prices[key(auction)].append(price)
        means = {name: fmean(each[-last:]) for name, each in prices.items()}
        yield from ((*pair, time) for pair in means.items() - shown.items())
        shown = means


def q1(site):
    return [(bid.auction, bid.bidder, bid.price * 0.908, bid.ts) for bid in site.bids]


def q2(site):
    return [(b.auction, b.price, b.ts) for b in site.bids if b.auction in (7, 20, 87, 101, 123)]


def q3(site):
    for auction in site.auctions:
        seller = site.persons[auction.seller - 1]
        if auction.category == 10 and seller.state in ("OR", "ID", "CA"):
            yield seller.name, seller.city, seller.state, auction.id, auction.ts


def q4(site):
    return _changing_means(site, lambda auction: CATEGORIES[auction.category], 0)


def q5(site):
    for end, bids in _periods(site.bids, 60):
        counts = Counter(bid.auction for bid in bids)
        yield from ((auction, n, end) for auction, n in counts.items() if n == max(counts.values()))


def q6(site):
    return _changing_means(site, lambda auction: auction.seller, 10)


def q7(site):
    for end, bids in _periods(site.bids):
        highest = max(bid.price for bid in bids)
        yield from ((b.auction, b.bidder, b.price, end) for b in bids if b.price == highest)


def q8(site):
    for end, persons in _periods(site.persons):
        sellers = {each.seller for each in site.auctions if end - PERIOD <= each.ts < end}
        yield from ((person.id, person.name, end) for person in persons if person.id in sellers)


QUESTIONS = [q1, q2, q3, q4, q5, q6, q7, q8]


@pytest.fixture(scope="module", params=["fifo", "chain"])
def folder(request, tmp_path_factory):
    """With the events, and the results of all eight from one pass."""
    folder = tmp_path_factory.mktemp("nexmark")
    (folder / "site.xml").write_bytes(b"".join(generate("nexmark", 300_000)))
    words = [f"--input={name}={folder}/site.xml" for name in ("person", "auction", "bid")]
    words += [f"--output={q.__name__}={folder}/{q.__name__}" for q in QUESTIONS]
    words += [f"--input=category={ROOT}/examples/categories.csv", "--scheduling", request.param]
    assert spex("run", ROOT / "examples/nexmark.sql", *words) == (0, "", "")
    return folder


def _rounded(rows):
    return sorted(tuple(round(v, 7) if isinstance(v, float) else v for v in row) for row in rows)


@pytest.mark.parametrize("question", QUESTIONS)
def test_question(folder, question):
    root = etree.parse(folder / "site.xml").getroot()
    kinds = {f"{tag}s": list(map(_record, root.iter(tag))) for tag in ("person", "auction", "bid")}
    results = map(json.loads, (folder / question.__name__).read_text().splitlines())
    found = [(*list(each.values())[:-1], _seconds(each["_time"])) for each in results]
    assert len(found) >= 5
    assert _rounded(found) == _rounded(question(SimpleNamespace(**kinds)))
