"""Streams of 20 GB through a pipe: flat memory, and right offsets and counts past 2^32."""

import hashlib
import json
import sys
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks import tables
from benchmarks.bench import Bench
from benchmarks.process import Command, Failure, Measurement, measure
from benchmarks.suites.report import Report

_SCRIPT = Path(__file__).parents[2] / "examples/hourly.sql"
_HEAD, _SYMBOLS, _SECONDS = b"<feed>\n", ("AAA", "BBB", "CCC"), 3600
_ANY_HOUR = b"YYYY-MM-DDThh"
_HOUR = b"".join(
    b'<trade sym="%s" ts="%s:%02d:%02dZ"><price>%d</price><side>buy</side></trade>\n'
    % (symbol.encode(), _ANY_HOUR, *divmod(second, 60), second)
    for second in range(_SECONDS)
    for symbol in _SYMBOLS
)
_LAST_PRICE = b"<price>%d</price>" % (_SECONDS - 1)
_LAST_PRICE_OF_AAA = f"/feed/trade[@sym = 'AAA']/price[. = {_SECONDS - 1}]"
_EMPTY_ELEMENTS = b"<a/>" * (len(_HOUR) // 4)


class _Case(NamedTuple):
    """The stream and the right answer are functions of the number of blocks."""

    label: str
    words: list[str | Path]
    stream: Callable[[int], Iterator[bytes]]
    expected: Callable[[int], list[object]]
    answer: Callable[[bytes], object]  # of one line of output


def endurance(bench: Bench) -> Report:
    """Generated records through a pipe, 67 times the size, beside a hundredth of that."""
    blocks = max(bench.size * 200 // 3 // len(_HOUR), 1)
    counts = (max(blocks // 100, 1), blocks)
    lines = []
    for case in _cases(bench.datasets.folder):
        outcomes = [_checked(bench, case, count) for count in counts]
        seconds = f"{outcomes[-1].seconds:.0f} s" if isinstance(outcomes[-1], Measurement) else "-"
        last = f"`{case.expected(blocks)[-1]}`"
        lines.append([case.label, *map(tables.peak, outcomes), seconds, last])
    sizes = [tables.megabytes(count * len(_HOUR)) for count in counts]
    return Report([], tables.markdown(["Case", *sizes, "Time", "Last answer"], lines))


def _checked(bench: Bench, case: _Case, blocks: int) -> Measurement | Failure:
    print(f"endurance: {case.label}, {blocks:,} blocks", file=sys.stderr)
    command = Command(
        [bench.spex, *case.words],
        stdin=partial(case.stream, blocks),
        to_answer=lambda output: _canonical([case.answer(line) for line in output.splitlines()]),
    )
    outcome = measure(command, 20 * bench.timeout)
    if isinstance(outcome, Failure):
        bench.problems.append(f"endurance: {case.label}: {outcome.reason}")
    elif outcome.answer != hashlib.sha256(_canonical(case.expected(blocks))).hexdigest():
        bench.problems.append(f"endurance: {case.label}: a wrong answer")
    return outcome


def _cases(folder: Path) -> list[_Case]:
    prices, counts = folder / "endurance-prices.tsv", folder / "endurance-counts.tsv"
    prices.write_text(f"last\t{_LAST_PRICE_OF_AAA}\nnone\t/feed/trade[@sym = 'ZZZ']\n")
    counts.write_text("all\t/feed/a\n")
    offset = partial(_members, "offset")
    return [
        _Case("a query, offsets", ["--json", _LAST_PRICE_OF_AAA], _trades, _offsets, offset),
        _Case("a query, a count", ["count(/feed/a)"], _empty_elements, _count, int),
        _Case("a query set, offsets", ["match", prices], _trades, _offsets, offset),
        _Case(
            "a query set, a count",
            ["match", "--count", counts],
            _empty_elements,
            _count,
            lambda line: int(line.split()[1]),
        ),
        _Case(
            "`hourly.sql`", ["run", _SCRIPT], _trades, _means, partial(_members, "_time sym mean")
        ),
    ]


def _trades(blocks: int) -> Iterator[bytes]:
    yield _HEAD
    parts = _HOUR.split(_ANY_HOUR)
    for hour in range(blocks):
        yield _hour_text(hour).encode().join(parts)
    yield b"</feed>"


def _empty_elements(blocks: int) -> Iterator[bytes]:
    yield from (_HEAD, *[_EMPTY_ELEMENTS] * blocks, b"</feed>")


def _offsets(blocks: int) -> list[object]:
    first = len(_HEAD) + _HOUR.index(_LAST_PRICE)
    return [str(first + hour * len(_HOUR)) for hour in range(blocks)]


def _count(blocks: int) -> list[object]:
    return [blocks * len(_EMPTY_ELEMENTS) // 4]


def _means(blocks: int) -> list[object]:
    ends = (f"{_hour_text(hour + 1)}:00:00Z" for hour in range(blocks))
    return [f"{end} {symbol} {(_SECONDS - 1) / 2}" for end in ends for symbol in _SYMBOLS]


def _hour_text(hour: int) -> str:
    return (datetime(2025, 1, 1) + timedelta(hours=hour)).isoformat(timespec="hours")


def _members(keys: str, line: bytes) -> str:
    result = json.loads(line)
    return " ".join(str(result[key]) for key in keys.split())


def _canonical(answers: list[object]) -> bytes:
    return "\n".join(sorted(map(str, answers))).encode()


SUITES = {"endurance": endurance}
