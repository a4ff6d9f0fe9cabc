"""One file in Spark."""

import json
import math
from dataclasses import replace

from benchmarks import tables, tools
from benchmarks.bench import Bench
from benchmarks.process import Command, Measurement
from benchmarks.suites.report import Report
from spex.options import SPLIT_BYTES

_CORES = 2
_READERS = {"spex": "spex", "spex, indexed": "indexed", 'format("xml")': "xml"}
_ESTIMATED_BYTES = 10**13
_ESTIMATED_CORES = (100, 1000)


def spark(bench: Bench) -> Report:
    """Five columns of one bibliography of 3.3 times the size, in Spark on two cores, beside Spark's
    own reader. Each has a new session. A job lasts from `load` to the digest of its rows, and
    includes planning. Each is run again, since spex's first also starts PySpark's workers."""
    job = tools.Job("/bib/article", bench.datasets.generated("bibliography", bench.size * 10 // 3))
    seconds: dict[str, dict[str, float]] = {}

    def command(name: str) -> Command:
        def to_answer(output: bytes) -> bytes:
            answer, phases = output.splitlines()[-2:]
            seconds[name] = json.loads(phases)
            return answer

        program = tools.python_program("spark_table", _READERS[name], job.path)
        return program._replace(cores=_CORES, to_answer=to_answer)

    once = replace(bench, repeat=1, timeout=10 * bench.timeout)
    row = once.compare("Spark", job, {name: command(name) for name in _READERS})
    lines = []
    for name, outcome in row.outcomes.items():
        if not isinstance(outcome, Measurement) or "spex" not in seconds:
            lines.append([name, "failed", "", ""])
            continue
        cells = []
        for phase in ("job", "again"):
            own = seconds[name][phase]
            ratio = (
                "" if row.verdict == "DIFFERENT" else f", **{own / seconds['spex'][phase]:.2f}x**"
            )
            cells.append(f"{own:.1f} s{ratio}")
        lines.append([name, *cells, row.verdict])
    header = ["Reader", "First job", "Again", "Answers"]
    text = tables.markdown(header, lines)
    if indexed := seconds.get("spex, indexed"):
        text += "\n" + _estimate(indexed, row.size)
    return Report([row], text)


def _estimate(seconds: dict[str, float], size: int) -> str:
    index, read = (seconds[phase] * _CORES * SPLIT_BYTES / size for phase in ("index", "again"))
    splits = math.ceil(_ESTIMATED_BYTES / SPLIT_BYTES)
    lines = [
        [
            f"{cores:,}",
            *(f"{splits * cost / cores / 60:,.1f} min" for cost in (index, read)),
            f"{cores * SPLIT_BYTES / read / 1e9:,.1f} GB/s",
        ]
        for cores in _ESTIMATED_CORES
    ]
    return (
        f"A split of {SPLIT_BYTES >> 20} MiB costs i = {index:.2f} core seconds to index and"
        f" r = {read:.2f} to read. An estimate for 10 TB, which are {splits:,} splits:\n\n"
    ) + tables.markdown(["Cores", "Index, once", "Each job", "Storage must deliver"], lines)


SUITES = {"spark": spark}
