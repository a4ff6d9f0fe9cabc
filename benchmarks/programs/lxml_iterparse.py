"""Usage: XPATH FILE. The loop that people write by hand, for each query of the core suite."""

import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from lxml import etree

_BIBLIOGRAPHY = ("article", "inproceedings", "book")
_ENCYCLOPEDIA = ("page",)
_MAP = ("node", "way", "relation")


def _title(record: Any) -> str:
    title = record.find("title")
    return "".join(title.itertext()) if len(title) else str(title.text)


# For each query: the names of the records, and what one record adds to the answer.
LOOPS: dict[str, tuple[tuple[str, ...], Callable[[Any], Iterable[object]]]] = {
    "/bib/article/title": (_BIBLIOGRAPHY, lambda r: [_title(r)] if r.tag == "article" else []),
    "/bib/article[year > 2020]/title": (
        _BIBLIOGRAPHY,
        lambda r: [_title(r)] if r.tag == "article" and int(r.findtext("year")) > 2020 else [],
    ),
    "//year[. = 2015]/preceding-sibling::author": (
        _BIBLIOGRAPHY,
        lambda r: (
            [a.text for a in r.iterchildren("author")] if r.findtext("year") == "2015" else []
        ),
    ),
    "//publisher/parent::book/@key": (
        _BIBLIOGRAPHY,
        lambda r: [r.get("key")] if r.tag == "book" and r.find("publisher") is not None else [],
    ),
    "count(//author)": (_BIBLIOGRAPHY, lambda r: r.iter("author")),
    "/encyclopedia/page/title": (_ENCYCLOPEDIA, lambda r: [_title(r)]),
    "//page[ns = 10]/revision/timestamp": (
        _ENCYCLOPEDIA,
        lambda r: [r.findtext("revision/timestamp")] if r.findtext("ns") == "10" else [],
    ),
    "//redirect/preceding-sibling::title": (
        _ENCYCLOPEDIA,
        lambda r: [_title(r)] if r.find("redirect") is not None else [],
    ),
    "count(//revision[comment])": (_ENCYCLOPEDIA, lambda r: r.iterfind("revision[comment]")),
    "//page[contains(revision/text, 'the harbour')]/title": (
        _ENCYCLOPEDIA,
        lambda r: [_title(r)] if "the harbour" in r.findtext("revision/text") else [],
    ),
    "/map/node/@id": (_MAP, lambda r: [r.get("id")] if r.tag == "node" else []),
    "/map/node[@lat > 48.9]/@user": (
        _MAP,
        lambda r: [r.get("user")] if r.tag == "node" and float(r.get("lat")) > 48.9 else [],
    ),
    "//tag[@v = 'cafe']/../@id": (
        _MAP,
        lambda r: [r.get("id")] if any(t.get("v") == "cafe" for t in r.iterchildren("tag")) else [],
    ),
    "count(//nd)": (_MAP, lambda r: r.iter("nd")),
}


def _results(query: str, path: str) -> Iterator[object]:
    names, results_in = LOOPS[query]
    for _, record in etree.iterparse(path, tag=names):
        yield from results_in(record)
        record.clear()
        while record.getprevious() is not None:
            del record.getparent()[0]


def main(query: str, path: str) -> None:
    if query.startswith("count("):
        print(sum(1 for _ in _results(query, path)))
    else:
        sys.stdout.writelines(f"{value}\n" for value in _results(query, path))


if __name__ == "__main__":
    main(*sys.argv[1:])
