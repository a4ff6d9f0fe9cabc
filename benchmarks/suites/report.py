"""What a suite hands back."""

from typing import NamedTuple

from benchmarks import tables
from benchmarks.bench import Row


class Report(NamedTuple):
    rows: list[Row]
    markdown: str


def side_by_side(rows: list[Row]) -> Report:
    return Report(rows, tables.comparison(rows))
