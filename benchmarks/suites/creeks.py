"""XML in, XML out: creeks and routes on the shop's receipts."""

import json
import re
import subprocess
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks import tables, tools
from benchmarks.bench import Bench
from benchmarks.datasets import repeated
from benchmarks.plots import plot
from benchmarks.process import Command
from benchmarks.suites.report import Report

EXPRESSIONS = {
    "till": "| * | * | receipt.till = 2 | + |",
    "items": "| * | * | * | item.price > 20 |",
    "total": "| * | * | - | sum(item.price) |",
}
ROUTES = {
    "payments": "return shop/day/receipt/payment >> t from shop/day/receipt/payment << s",
    "all items": "return shop/day/receipt/item >> t from shop/day/receipt << s",
    "receipts of a till": "return shop/day/receipt >> t from shop/day/receipt << s where @till = 2",
}
_SYNC_SETTINGS = (1, 2, 4, 16, 64, 256, 1024, 4096)


def creeks(bench: Bench) -> Report:
    """Two selections and an aggregation beside an lxml `iterparse` loop, and their peak memory."""
    path = bench.datasets.generated("receipts", bench.size)
    rows = []
    for name, expression in EXPRESSIONS.items():
        commands = {
            "spex": Command([bench.spex, "creek", "-e", expression, path]),
            "iterparse": tools.python_program("lxml_shop", name, path),
        }
        commands = {key: each._replace(to_answer=_unindented) for key, each in commands.items()}
        rows.append(bench.compare(name, tools.Job(expression.replace("|", r"\|"), path), commands))
    memory = _memory_table(bench, [bench.spex, "creek", "-e", EXPRESSIONS["till"]], path)
    return Report(rows, f"{tables.comparison(rows)}\n{memory}")


def routes(bench: Bench) -> Report:
    """Routes of one statement beside an lxml `iterparse` loop, and their peak memory."""
    path = bench.datasets.generated("receipts", bench.size)
    script = bench.datasets.folder / "route.sql"
    rows = []
    for name, statement in ROUTES.items():
        script.write_text(statement)
        commands = {
            "spex": Command([bench.spex, "run", script, "--input", f"s={path}", "--output", "t=-"]),
            "iterparse": tools.python_program("lxml_shop", name, path),
        }
        rows.append(bench.compare(name, tools.Job(statement, path), commands))
    memory = _memory_table(bench, [bench.spex, "run", script], path)
    return Report(rows, f"{tables.comparison(rows)}\n{memory}")


def _memory_table(bench: Bench, words: list[str | Path], path: Path) -> str:
    """Peak memory of a command that reads a pipe: the file once, and its records ten times."""
    commands = {
        f"spex, {tables.megabytes(times * bench.size)} piped": Command(
            words, stdin=partial(repeated, path.read_bytes(), times), to_answer=None
        )
        for times in (1, 10)
    }
    once = replace(bench, repeat=1, timeout=10 * bench.timeout)
    outcomes = once.compare("memory", tools.Job("peak", path), commands).outcomes
    return tables.markdown(["", *outcomes], [["Peak memory", *map(tables.peak, outcomes.values())]])


def creek_sync(bench: Bench) -> Report:
    """Messages against delay for each `--sync-every`, on a tenth of the size. It draws a chart."""
    path = bench.datasets.generated("receipts", bench.size // 10)
    command: list[str | Path] = [bench.spex, "creek", "--stats", "-e", EXPRESSIONS["till"], path]
    runs = {
        setting: subprocess.run(
            [*command, "--sync-every", str(setting)], capture_output=True, check=True
        )
        for setting in _SYNC_SETTINGS
    }
    if len({run.stdout for run in runs.values()}) > 1:
        bench.problems.append("creek-sync: the output depends on --sync-every")
    figures = {setting: json.loads(run.stderr) for setting, run in runs.items()}
    tags = figures[1]["messages"]
    points = {
        setting: (1000 * each["messages"] / tags, each["mean_delay"])
        for setting, each in figures.items()
    }
    _plot(points)
    header = ["`--sync-every`", "Messages for 1,000 tags", "Mean delay in tags"]
    lines = [[str(setting), f"{x:,.2f}", f"{y:,.1f}"] for setting, (x, y) in points.items()]
    return Report([], tables.markdown(header, lines))


def _plot(points: dict[int, tuple[float, float]]) -> None:
    with plot("creek-sync.svg") as axes:
        axes.plot(*zip(*points.values(), strict=True), marker="o", clip_on=False)
        for setting, point in points.items():
            axes.annotate(str(setting), point, xytext=(5, 5), textcoords="offset points")
        axes.set_yscale("symlog", linthresh=1)
        axes.set(xscale="log", xlabel="messages for 1,000 tags", ylabel="mean delay in tags")
        axes.set(title="Messages against delay, by --sync-every", ylim=(0, 10_000))


def _unindented(xml: bytes) -> bytes:
    """lxml drops the white space after an element with it, and so can also empty its parent."""
    compact = re.sub(rb">\s+", b">", xml)
    return re.sub(rb'"></(?:receipt|day)>', b'"/>', compact)


SUITES = {"creeks": creeks, "creek-sync": creek_sync, "routes": routes}
