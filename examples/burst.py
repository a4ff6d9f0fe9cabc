"""Writes burst.xml and bands.csv, the inputs of overload.sql, into the current directory."""

from collections.abc import Iterable
from pathlib import Path
from random import Random

START = 1_736_154_000  # 2025-01-06T09:00:00Z
BANDS = 200


def write_trades(path: Path, phases: Iterable[tuple[float, float]]) -> list[tuple[float, float]]:
    """Each phase has its seconds and its trades a second. Gives each trade's second and price."""
    random, start = Random(1), 0.0
    trades: list[tuple[float, float]] = []
    for seconds, rate in phases:
        count = round(seconds * rate)
        trades += [(start + n / rate, random.randrange(10_000) / 100) for n in range(count)]
        start += seconds
    with path.open("w") as file:
        file.write("<feed>\n")
        for number, (second, price) in enumerate(trades):
            ts = f"{START + second:.6f}"
            file.write(f'<trade id="{number}" ts="{ts}"><price>{price}</price></trade>\n')
        file.write("</feed>\n")
    return trades


def write_bands(path: Path) -> None:
    lines = (f"{n},{100 * n / BANDS},{100 * (n + 1) / BANDS}\n" for n in range(BANDS))
    path.write_text("band,low,high\n" + "".join(lines))


if __name__ == "__main__":
    write_trades(Path("burst.xml"), [(10, 300), (5, 15_000), (15, 300)])
    write_bands(Path("bands.csv"))
