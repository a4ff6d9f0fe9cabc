"""Late steps of a large file in the step-through page, and the analysis of a whole run."""

import json
import re
import subprocess

from benchmarks import tables, targets, tools
from benchmarks.bench import Bench, Row
from benchmarks.process import Command, Measurement
from benchmarks.suites.report import Report

_QUERY = "//article[year > 2000]/title"
_JOIN = "//article[author = preceding::article/author]/title"
_MOST_SECONDS = 10


def viewing(bench: Bench) -> Report:
    """`spex view` at the last token and at the last result, and `explain --analyze` of a join. Each
    is beside a plain run of its query, with which it must agree on the number of results."""
    path = bench.datasets.generated("bibliography", bench.size)
    counting = [str(bench.spex), "-c", "--stats", _QUERY, str(path)]
    sizes = json.loads(subprocess.run(counting, capture_output=True, check=True).stderr)

    def beside_plain_run(label: str, query: str, command: Command) -> Row:
        plain = Command([bench.spex, "-c", query, path], to_answer=bytes.strip)
        return bench.compare(label, tools.Job(query, path), {"spex": command, "count": plain})

    def view(option: str, number: int) -> Row:
        words = ["view", _QUERY, str(path), option, str(number), "-o", "-"]
        command = Command([bench.spex, *words], to_answer=_results_on_page)
        return beside_plain_run(f"view {option} {number:,}", _QUERY, command)

    views = [view("--from", sizes["tokens"]), view("--at-result", sizes["results"])]
    words = ["explain", _JOIN, "--analyze", str(path), "--format", "json"]
    analysis = Command([bench.spex, *words], to_answer=_analysed_results)
    rows = [*views, beside_plain_run("explain --analyze", _JOIN, analysis)]
    return Report(rows, tables.comparison(rows, with_queries=False), list(map(_target, views)))


def _target(row: Row) -> targets.Target:
    run = row.outcomes["spex"]
    seconds = run.seconds if isinstance(run, Measurement) and row.verdict == "equal" else None
    return targets.Target(f"`{row.label}`", _MOST_SECONDS, seconds, " s", is_upper_bound=True)


def _results_on_page(page: bytes) -> bytes:
    """As the Python engine has counted them, at the window's last step."""
    data = re.findall(rb'id="data">(.*?)</script>', page)[0]
    last = json.loads(data)["view"]["run"]["frames"][-1]
    return b"%d" % (last["earlierResults"] + last["counts"][2])


def _analysed_results(explanation: bytes) -> bytes:
    return b"%d" % json.loads(explanation)["analysis"]["results"]


SUITES = {"viewing": viewing}
