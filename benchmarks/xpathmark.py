"""XPathMark's queries, read from the shared data, with those in XPath 2.0 restated in 1.0."""

from pathlib import Path

_MIDDLE_BID = "number(bidder[floor((last() + 1) div 2)]/increase)"

# The originals use a function call as a step. C7 also names a region that no document has.
RESTATED = {
    "C4": "/site/people/person[id(watches/watch/@open_auction)/seller/@person = @id]/name",
    "C6": "id(/site/people/person/watches/watch/@open_auction)/interval",
    "C7": "/site/people/person"
    "[id(id(watches/watch/@open_auction)/itemref/@item)/parent::australia]/name",
    "E1": f"site/open_auctions/open_auction[number(bidder[1]/increase) < {_MIDDLE_BID}"
    f" and {_MIDDLE_BID} < number(bidder[last()]/increase)]/interval",
    "E4": "site/open_auctions/open_auction/bidder"
    "[number(preceding-sibling::bidder[1]/increase) <= number(increase)"
    " and number(increase) <= number(following-sibling::bidder[1]/increase)]",
}


def performance_queries(shared: Path) -> dict[str, str]:
    """The queries A1 to E8 for auction documents, all in XPath 1.0."""
    return _read(shared / "data/xpath/xpathmark-pt.tsv") | RESTATED


def functional_queries(shared: Path) -> dict[str, str]:
    """The queries for `xpathmark-ft-alphabet.xml`, one for each feature of the language."""
    return _read(shared / "data/xpath/xpathmark-ft.tsv")


def _read(path: Path) -> dict[str, str]:
    return dict(line.split("\t") for line in path.read_text(encoding="utf-8").splitlines())
