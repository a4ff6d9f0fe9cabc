"""Joins that exceed memory."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from random import Random

from benchmarks import tools
from benchmarks.bench import Bench, Row
from benchmarks.process import Command
from benchmarks.suites.report import Report, side_by_side

_RECORD_BYTES = 500
_SIZE_FOR_A_RECORD = 600  # so that the default size gives 500,000
_STREAM = """CREATE STREAM {} FROM '/feed/record' COLUMNS (
  key INTEGER PATH '@key', ts INTEGER PATH '@ts', body TEXT PATH '.'
) ORDER BY ts;
"""
_ITEMS = "a.key, SUBSTR(a.body, -16), SUBSTR(b.body, -16)"


def joins(bench: Bench) -> Report:
    """Two streams of 500-byte records under `--max-memory 64MB`, from XML to CSV."""
    count = bench.size // _SIZE_FOR_A_RECORD
    rows = [
        _case(bench, "uniform", count),
        _case(bench, "skewed", count // 5, is_skewed=True),
        _case(bench, "windows", count // 5, window=max(count // 10, 1)),
    ]
    return side_by_side(rows)


def _case(bench: Bench, label: str, count: int, *, is_skewed: bool = False, window: int = 0) -> Row:
    """Each key is once in each stream, in random order. If skewed, `a` has one key throughout."""
    paths = []
    for seed, name in enumerate("ab"):
        keys = Random(seed).sample(range(count), count)
        chunks = partial(_feed, [0] * count if is_skewed and name == "a" else keys, Random(seed))
        paths.append(bench.datasets.cached(f"join-{label}-{name}-{count}.xml", chunks))
    held = f" [RANGE {window} SECONDS]" * bool(window)
    query = f"SELECT ISTREAM({_ITEMS}) FROM a{held}, b{held} WHERE a.key = b.key"
    script = bench.datasets.folder / "join.sql"
    script.write_text("".join(map(_STREAM.format, "ab")) + query, encoding="utf-8")
    inputs = [f"--input={name}={path}" for name, path in zip("ab", paths, strict=True)]
    words: list[str | Path] = [bench.spex, "run", script, *inputs, "--format=csv", "--raw-cells"]
    near = f" AND ABS(a.ts - b.ts) < {window}" * bool(window)
    peer = f"SELECT {_ITEMS} FROM a, b WHERE a.key = b.key{near}"
    commands = {
        "spex": Command([*words, "--max-memory=64MB"], to_answer=_without_times),
        "spex, in memory": Command([*words, "--max-memory=8GB"], to_answer=_without_times),
        "sqlite": tools.python_program("sqlite_join", peer, *paths)._replace(to_answer=_sorted),
    }
    return bench.compare(label, tools.Job(f"2 x {count:,} records{held}", paths[0]), commands)


def _feed(keys: Sequence[int], random: Random) -> Iterator[bytes]:
    yield b"<feed>\n"
    for second, key in enumerate(keys):
        start, end = f'<record key="{key}" ts="{second}">', "</record>\n"
        body = random.randbytes(_RECORD_BYTES // 2).hex()[len(start) + len(end) :]
        yield (start + body + end).encode()
    yield b"</feed>\n"


def _sorted(csv: bytes) -> bytes:
    return b"\n".join(sorted(csv.splitlines()))


def _without_times(csv: bytes) -> bytes:
    return b"\n".join(sorted(line.rpartition(b",")[0] for line in csv.splitlines()[1:]))


SUITES = {"joins": joins}
