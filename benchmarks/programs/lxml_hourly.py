"""Usage: FILE. The hourly average price of each symbol, by a loop over lxml's `iterparse`."""

import json
import sys
from datetime import UTC, datetime

from lxml import etree


def main(path: str) -> None:
    hour, totals = 0, dict[str | None, list[float]]()

    def report() -> None:
        end = datetime.fromtimestamp((hour + 1) * 3600, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        for symbol, (total, count) in totals.items():
            print(json.dumps({"sym": symbol, "mean": total / count, "_time": end}))
        totals.clear()

    for _, trade in etree.iterparse(path, tag="trade"):
        now = int(datetime.fromisoformat(trade.get("ts")).timestamp()) // 3600
        if now != hour:
            report()
            hour = now
        entry = totals.setdefault(trade.get("sym"), [0.0, 0])
        entry[0] += float(trade.findtext("price"))
        entry[1] += 1
        trade.clear()
        while trade.getprevious() is not None:
            del trade.getparent()[0]
    report()


if __name__ == "__main__":
    main(*sys.argv[1:])
