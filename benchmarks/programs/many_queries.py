"""Counts the matches of each query in a file, and notes the seconds for compiling and for running.

Arguments: spex or lxml, the file of queries, the document, and the file for the two times.
"""

import sys
import time
from collections import Counter
from pathlib import Path


def main(library: str, queries: str, document: str, times: str) -> None:
    xpaths = Path(queries).read_text(encoding="utf-8").splitlines()
    started = time.perf_counter()
    if library == "spex":
        import spex

        query_set = spex.QuerySet(xpaths)
        compiled = time.perf_counter()
        counts = Counter(name for name, _ in query_set.select(document))
    else:
        from lxml import etree

        evaluators = {xpath: etree.XPath(xpath) for xpath in xpaths}
        compiled = time.perf_counter()
        tree = etree.parse(document)
        counts = Counter({xpath: len(each(tree)) for xpath, each in evaluators.items()})  # type: ignore[arg-type]
    with open(times, "a") as file:
        print(compiled - started, time.perf_counter() - compiled, file=file)
    print(*(counts[xpath] for xpath in xpaths), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
