"""Usage: spex|lxml XPATH FILE. Runs one compiled query on each NUL-separated message of a file."""

import sys
from collections.abc import Iterator
from typing import Any


def with_spex(xpath: str, messages: list[bytes]) -> Iterator[str]:
    import spex

    evaluate: Any = spex.compile(xpath).evaluate
    return (match.value for message in messages for match in evaluate(message))


def with_lxml(xpath: str, messages: list[bytes]) -> Iterator[str]:
    from lxml import etree

    evaluate: Any = etree.XPath(xpath, smart_strings=False)
    return (value for message in messages for value in evaluate(etree.fromstring(message)))


def main(library: str, xpath: str, path: str) -> None:
    with open(path, "rb") as file:
        messages = file.read().split(b"\0")
    values = {"spex": with_spex, "lxml": with_lxml}[library](xpath, messages)
    sys.stdout.writelines(f"{value}\n" for value in values)


if __name__ == "__main__":
    main(*sys.argv[1:])
