"""Usage: JOB FILE. Rewrites the shop's receipts with an lxml `iterparse` loop."""

import math
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from lxml import etree


def _of_till(receipt: Any) -> bool:
    return bool(float(receipt.get("till")) == 2)


def _without_cheap_items(receipt: Any) -> bool:
    for child in list(receipt):
        if child.tag != "item" or not float(child.get("price")) > 20:
            receipt.remove(child)
    return True


def _with_total(receipt: Any) -> bool:
    total = math.fsum(float(item.get("price")) for item in receipt.iterchildren("item"))
    etree.SubElement(receipt, "sum", of="item.price").text = repr(total).removesuffix(".0")
    return True


# Each changes a receipt, and says whether it stays.
_CREEKS = {"till": _of_till, "items": _without_cheap_items, "total": _with_total}
_ROUTES: dict[str, Callable[[Any], Iterable[Any]]] = {
    "payments": lambda receipt: receipt.iterchildren("payment"),
    "all items": lambda receipt: receipt.iterchildren("item"),
    "receipts of a till": lambda receipt: [receipt] if _of_till(receipt) else [],
}


def _release(receipt: Any) -> None:
    receipt.clear()
    while receipt.getprevious() is not None:
        del receipt.getparent()[0]


def _creek(job: str, path: str) -> Iterator[bytes]:
    stays, day = _CREEKS[job], None
    yield b"<shop>"
    for _, receipt in etree.iterparse(path, tag="receipt"):
        if (parent := receipt.getparent()) is not day:
            yield b"</day>" * (day is not None) + f'<day date="{parent.get("date")}">'.encode()
            day = parent
            _release_days_before(day)
        if stays(receipt):
            yield etree.tostring(receipt, encoding="utf-8", with_tail=False)
        _release(receipt)
    yield b"</day></shop>"


def _release_days_before(day: Any) -> None:
    while day.getprevious() is not None:
        del day.getparent()[0]


def _route(job: str, path: str) -> Iterator[bytes]:
    for _, receipt in etree.iterparse(path, tag="receipt"):
        for element in _ROUTES[job](receipt):
            xml = etree.tostring(element, encoding="utf-8", with_tail=False)
            yield xml.replace(b"\n", b"&#10;") + b"\n"
        _release_days_before(receipt.getparent())
        _release(receipt)


def main(job: str, path: str) -> None:
    sys.stdout.buffer.writelines((_creek if job in _CREEKS else _route)(job, path))


if __name__ == "__main__":
    main(*sys.argv[1:])
