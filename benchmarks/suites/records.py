"""Records as JSON and as dicts."""

import json
import sys
from importlib.util import find_spec

from benchmarks import targets, tools
from benchmarks.bench import Bench
from benchmarks.process import Command
from benchmarks.suites.real import FILES
from benchmarks.suites.report import Report, side_by_side

_RECORD = "PubmedArticle"


def records(bench: Bench) -> Report:
    """PubMed's articles as JSON Lines beside pygixml's `stream_jsonl`, and as dicts beside
    xmltodict's streaming mode."""
    job = tools.Job(f"/*/{_RECORD}", bench.datasets.real(FILES["PubMed"], bench.size))

    def program(tool: str) -> Command:
        return tools.python_program("to_json", tool, _RECORD, job.path)

    lines = {"spex": Command([bench.spex, "--to-json", job.query, job.path], to_answer=_pmids)}
    if find_spec("pygixml"):
        lines["pygixml"] = program("pygixml")._replace(to_answer=_pmids)
    else:
        print("left out pygixml: pip install pygixml", file=sys.stderr)
    as_lines = bench.compare("--to-json", job, lines)
    as_dicts = bench.compare("spex.records", job, {n: program(n) for n in ("spex", "xmltodict")})
    return side_by_side(
        [as_lines, as_dicts],
        targets.speedup("`--to-json`, beside pygixml", [as_lines], "pygixml", 5),
        targets.memory("`--to-json`", [as_lines], threads=1),
        targets.speedup("`spex.records`, beside xmltodict", [as_dicts], "xmltodict", 5),
    )


def _pmids(lines: bytes) -> bytes:
    """pygixml has rules of its own for mixed content, so only the records' keys are compared."""
    keys = (json.loads(line)["MedlineCitation"]["PMID"] for line in lines.splitlines())
    return json.dumps(list(keys)).encode()


SUITES = {"records": records}
NEEDS_SHARED_DATA = True
