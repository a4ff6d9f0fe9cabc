"""What a second core gains on many files."""

import gzip
import re
from collections.abc import Iterator
from pathlib import Path

from benchmarks import tools
from benchmarks.bench import Bench
from benchmarks.suites.report import Report, two_cores_beside_one

_QUERY = "/bib/article[year > 2020]/title"
_RECORD_END = re.compile(rb"\n</\w+>\n")
# The number of files, their ending, and their share of the size.
_FOLDERS = {"5,000 small files": (5000, ".xml", 1 / 3), "20 gzip files": (20, ".xml.gz", 1)}


def folders(bench: Bench) -> Report:
    """Two cores beside one on many files. The small ones add up to a third of the size."""
    cases = []
    for label, query in bench.chosen({label: [_QUERY] for label in _FOLDERS}):
        count, ending, share = _FOLDERS[label]
        job = tools.Job(query, _folder(bench, count, ending, round(bench.size * share)))
        cases.append((label, job, bench.query(job)))
    return two_cores_beside_one(bench, "A folder", cases)


def _folder(bench: Bench, count: int, ending: str, size: int) -> Path:
    """No two files have the same records, so that an answer in another order is noticed."""

    def files() -> Iterator[tuple[str, bytes]]:
        xml = bench.datasets.generated("bibliography", size).read_bytes()
        start = xml.index(b"<bib>\n") + len(b"<bib>\n")
        for number in range(count):
            cut = _RECORD_END.search(xml, max(start, len(xml) * (number + 1) // count))
            end = min(cut.end() if cut else len(xml), xml.rindex(b"</bib>"))
            content = b"<bib>\n%s</bib>\n" % xml[start:end]
            yield f"{number:04}{ending}", gzip.compress(content, 6) if "gz" in ending else content
            start = end

    return bench.datasets.cached_folder(f"{count}-files-{size}", files)


SUITES = {"folders": folders}
