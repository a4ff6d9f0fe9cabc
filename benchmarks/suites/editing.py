"""`spex edit` and `spex split` beside the tools that people use for those jobs."""

import re
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks import tables, targets, tools
from benchmarks.bench import Bench, Row
from benchmarks.process import Command
from benchmarks.suites.report import Report

NEEDS_SHARED_DATA = True
_DELETED = "/PubmedArticleSet/PubmedArticle/PubmedData/History"
_RECORDS, _RECORDS_IN_PART = "/PubmedArticleSet/*", "1000"


def editing(bench: Bench) -> Report:
    """Deleting an element of each PubMed record, and splitting the file, on one core."""
    path = bench.datasets.real("pubmed.xml.gz", bench.size)
    deleting, splitting = _deleting(bench, path), _splitting(bench, path)
    reached = [
        targets.speedup("Deleting, beside xmlstarlet ed", [deleting], "xmlstarlet", 10),
        targets.speedup("Splitting, beside xml_split", [splitting], "xml_split", 40),
        targets.memory("Editing and splitting", [deleting, splitting], threads=1),
    ]
    shown = (tables.comparison([row], with_queries=False) for row in (deleting, splitting))
    return Report([deleting, splitting], "\n".join(shown), reached)


def _deleting(bench: Bench, path: Path) -> Row:
    commands = {
        "spex": Command([bench.spex, "edit", "--delete", _DELETED, path], to_answer=_tag_names),
        "xmlstarlet": Command(
            ["xmlstarlet", "ed", "-P", "-d", _DELETED, path], to_answer=_tag_names
        ),
    }
    return bench.compare("delete", tools.Job(_DELETED, path), _installed(commands))


def _splitting(bench: Bench, path: Path) -> Row:
    with tempfile.TemporaryDirectory() as folder:

        def records_written(stem: str) -> Callable[[bytes], bytes]:
            def count(output: bytes) -> bytes:
                records = 0
                for part in Path(folder).glob(f"{stem}-*"):
                    records += part.read_bytes().count(b"<PubmedArticle>")
                    part.unlink()
                return b"%d" % records

            return count

        ours = ["split", _RECORDS, "--records", _RECORDS_IN_PART, "-o", f"{folder}/ours-%d.xml"]
        theirs = ["-g", _RECORDS_IN_PART, "-b", f"{folder}/theirs"]
        commands = {
            "spex": Command([bench.spex, *ours, path], to_answer=records_written("ours")),
            "xml_split": Command(["xml_split", *theirs, path], to_answer=records_written("theirs")),
        }
        return bench.compare("split", tools.Job(_RECORDS, path), _installed(commands))


def _installed(commands: dict[str, Command]) -> dict[str, Command]:
    """Debian has the peers as xmlstarlet and xml-twig-tools. A missing one is not measured."""
    return {name: each for name, each in commands.items() if name == "spex" or shutil.which(name)}


def _tag_names(xml: bytes) -> bytes:
    """xmlstarlet spells the rest in its own way."""
    return b"".join(re.findall(rb"<[\w:]+", xml))


SUITES = {"editing": editing}
