"""Joins that exceed memory."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from random import Random

from benchmarks import targets, tools
from benchmarks.bench import Bench, Row
from benchmarks.process import Command, Measurement
from benchmarks.suites.report import Report, side_by_side

SIZE_FOR_A_RECORD = 300  # so that the default size gives a million in each stream
_LIMIT_MB = 100
_IN_MEMORY = "spex, in memory"
_STREAM = """CREATE STREAM {} FROM '/feed/record' COLUMNS (
  key INTEGER PATH '@key', ts INTEGER PATH '@ts', body TEXT PATH '.'
) ORDER BY ts;
"""
_ENDS = "a.key, SUBSTR(a.body, -16), SUBSTR(b.body, -16)"
_WHOLE = "a.key, a.body, b.body"


def joins(bench: Bench) -> Report:
    """Two streams under `--max-memory 100MB`, from XML to CSV. Records have 500 bytes, or 10,000
    where they are wide. Unless they are given whole, a result has only the ends of their texts."""
    count = bench.size // SIZE_FOR_A_RECORD
    uniform = _case(bench, "uniform", count)
    rows = [
        uniform,
        _case(bench, "whole records", count // 5, items=_WHOLE),
        _case(bench, "wide records", count // 50, items=_WHOLE, size=10_000),
        _case(bench, "skewed", count // 5, is_skewed=True),
        _case(bench, "windows", count // 10, window=max(count // 20, 1)),
    ]
    unlimited = uniform.part({"spex": _IN_MEMORY, "sqlite": "sqlite"})
    peaks = [run.peak_bytes for row in rows if isinstance(run := row.outcomes["spex"], Measurement)]
    excess = max(peaks) / 1e6 - _LIMIT_MB if len(peaks) == len(rows) else None
    return side_by_side(
        rows,
        targets.speedup("A join in memory, beside SQLite", [unlimited], "sqlite", 1.5),
        targets.speedup("A join that spills, beside SQLite", [uniform], "sqlite", 1),
        targets.Target("A join's memory above its limit", 100, excess, " MB", is_upper_bound=True),
    )


def _case(
    bench: Bench,
    label: str,
    count: int,
    *,
    items: str = _ENDS,
    size: int = 500,
    is_skewed: bool = False,
    window: int = 0,
) -> Row:
    paths = feeds(bench, label, count, size, is_skewed)
    held = f" [RANGE {window} SECONDS]" * bool(window)
    script = bench.datasets.folder / "join.sql"
    script.write_text(join_script(items, held), encoding="utf-8")
    inputs = [f"--input={name}={path}" for name, path in zip("ab", paths, strict=True)]
    words: list[str | Path] = [bench.spex, "run", script, *inputs, "--format=csv", "--raw-cells"]
    near = f" AND ABS(a.ts - b.ts) < {window}" * bool(window)
    peer = f"SELECT {items} FROM a, b WHERE a.key = b.key{near}"
    commands = {
        "spex": Command([*words, f"--max-memory={_LIMIT_MB}MB"], to_answer=_without_times),
        _IN_MEMORY: Command([*words, "--max-memory=8GB"], to_answer=_without_times),
        "sqlite": tools.python_program("sqlite_join", peer, *paths)._replace(to_answer=_sorted),
    }
    return bench.compare(label, tools.Job(f"2 x {count:,} records{held}", paths[0]), commands)


def join_script(items: str = _ENDS, window: str = "") -> str:
    query = f"SELECT ISTREAM({items}) FROM a{window}, b{window} WHERE a.key = b.key"
    return "".join(map(_STREAM.format, "ab")) + query


def feeds(
    bench: Bench, label: str, count: int, size: int = 500, is_skewed: bool = False
) -> list[Path]:
    """Each key is once in each stream, in random order. If skewed, `a` has one key throughout."""
    paths = []
    for seed, name in enumerate("ab"):
        keys = Random(seed).sample(range(count), count)
        keys = [0] * count if is_skewed and name == "a" else keys
        chunks = partial(_feed, keys, size, Random(seed))
        paths.append(bench.datasets.cached(f"join-{label}-{name}-{count}.xml", chunks))
    return paths


def _feed(keys: Sequence[int], size: int, random: Random) -> Iterator[bytes]:
    yield b"<feed>\n"
    for second, key in enumerate(keys):
        start, end = f'<record key="{key}" ts="{second}">', "</record>\n"
        body = random.randbytes(size // 2).hex()[len(start) + len(end) :]
        yield (start + body + end).encode()
    yield b"</feed>\n"


def _sorted(csv: bytes) -> bytes:
    return b"\n".join(sorted(csv.splitlines()))


def _without_times(csv: bytes) -> bytes:
    return b"\n".join(sorted(line.rpartition(b",")[0] for line in csv.splitlines()[1:]))


SUITES = {"joins": joins}
