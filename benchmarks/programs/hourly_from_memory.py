"""Usage: LIBRARY FILE. The hourly average price of each symbol, from trades that are in memory.

FILE is a pickle of three lists: symbols, prices, and times in microseconds. The last line on
standard error has the seconds that the library took, without its import and without loading.
"""

import json
import pickle
import sys
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from importlib import import_module
from typing import Any

EPOCH, HOUR = datetime(1970, 1, 1, tzinfo=UTC), timedelta(hours=1)
Results = list[tuple[str, float, datetime]]  # with the end of the hour
Job = Callable[[], Results]


def with_spex(symbols: list[str], prices: list[float], times: list[int]) -> Job:
    import spex

    moments = (EPOCH + timedelta(microseconds=each) for each in times)
    flow = spex.Flow()
    (query,) = flow.execute(
        """CREATE STREAM trades (sym TEXT, price DOUBLE, ts TIMESTAMP) ORDER BY ts SLACK 5;
        SELECT RSTREAM(sym, AVG(price)) FROM trades [RANGE 1 HOUR SLIDE 1 HOUR] GROUP BY sym""",
        {"trades": list(zip(symbols, prices, moments, strict=True))},
    )
    results = query.collect()

    def job() -> Results:
        flow.run()
        return [(each["sym"], each["AVG(price)"], each["_time"]) for each in results]

    return job


def with_bytewax(symbols: list[str], prices: list[float], times: list[int]) -> Job:
    operators, windowing, testing, dataflow = (
        import_module(f"bytewax.{name}")
        for name in ("operators", "operators.windowing", "testing", "dataflow")
    )
    moments = (EPOCH + timedelta(microseconds=each) for each in times)
    flow = dataflow.Dataflow("hourly")
    source = testing.TestingSource(list(zip(symbols, prices, moments, strict=True)), 4096)
    keyed = operators.key_on("symbol", operators.input("trades", flow, source), lambda t: t[0])
    windows = windowing.fold_window(
        "totals",
        keyed,
        # By default it would let event time run on with the system's clock.
        windowing.EventClock(lambda trade: trade[2], timedelta(0), now_getter=lambda: EPOCH),
        windowing.TumblingWindower(HOUR, EPOCH),
        lambda: (0.0, 0),
        lambda total, trade: (total[0] + trade[1], total[1] + 1),
        lambda one, other: (one[0] + other[0], one[1] + other[1]),
        ordered=False,
    )
    totals: list[Any] = []
    operators.output("results", windows.down, testing.TestingSink(totals))

    def job() -> Results:
        testing.run_main(flow)
        return [
            (symbol, total / n, EPOCH + (hour + 1) * HOUR) for symbol, (hour, (total, n)) in totals
        ]

    return job


def with_csp(symbols: list[str], prices: list[float], times: list[int]) -> Job:
    """One curve for each symbol. Splitting the trades into them is not timed."""
    csp, numpy = import_module("csp"), import_module("numpy")
    # A window of csp holds (T - 1 hour, T]. A nanosecond later, the trades fall as in CQL.
    moments = (numpy.array(times) * 1000 + 1).astype("datetime64[ns]")
    names, values = numpy.array(symbols), numpy.array(prices)
    curves = {name: (moments[names == name], values[names == name]) for name in set(symbols)}
    start, last = (EPOCH + timedelta(microseconds=t) // HOUR * HOUR for t in (times[0], times[-1]))

    def graph() -> None:
        hours = csp.timer(HOUR)
        for name, curve in curves.items():
            mean = csp.stats.mean(csp.curve(float, curve), HOUR, trigger=hours)
            csp.add_graph_output(name, mean)

    def job() -> Results:
        means = csp.run(graph, starttime=start, endtime=last + HOUR)
        return [
            (name, mean, end.replace(tzinfo=UTC))
            for name, ticks in means.items()
            for end, mean in ticks
            if mean == mean
        ]

    return job


def main(library: str, path: str) -> None:
    with open(path, "rb") as file:
        job = globals()[f"with_{library}"](*pickle.load(file))
    started = time.perf_counter()
    results = job()
    seconds = time.perf_counter() - started
    for symbol, mean, end in results:
        print(json.dumps({"sym": symbol, "mean": mean, "_time": f"{end:%Y-%m-%dT%H:%M:%SZ}"}))
    print(seconds, file=sys.stderr)


if __name__ == "__main__":
    main(*sys.argv[1:])
