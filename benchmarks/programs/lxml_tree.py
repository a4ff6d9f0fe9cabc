"""Usage: XPATH FILE [--xml]. Loads the file into lxml and prints what `spex -t` or `spex` does."""

import os
import sys
from typing import Any

from lxml import etree


def string_value(node: Any) -> str:
    if isinstance(node, str):
        return node
    return "".join(node.itertext()) if len(node) else node.text or ""


def markup(element: Any) -> str:
    return etree.tostring(element, encoding="unicode", with_tail=False)


def main(query: str, path: str, *flags: str) -> None:
    tree = etree.parse(path, etree.XMLParser(huge_tree=True))
    answer = tree.xpath(query, smart_strings=False)
    if isinstance(answer, list):
        show = markup if "--xml" in flags else string_value
        sys.stdout.writelines(f"{show(node)}\n" for node in answer)
    else:
        print(str(answer).removesuffix(".0"))
    sys.stdout.flush()
    os._exit(0)  # freeing the tree is no part of the answer


if __name__ == "__main__":
    main(*sys.argv[1:])
