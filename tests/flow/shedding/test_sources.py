"""Replays, and drops at the source. Where the clock is real, no test depends on being quick."""

import json
import re
import time
import warnings
from collections import Counter

import pytest

import spex
from spex.flow.batch import Batch
from spex.flow.reading.replay import Replay
from spex.flow.shedding.drops import RandomDrop
from spex.flow.times import SECOND
from tests.cli import helpers
from tests.flow.running import STREAM, SimulatedClock, Simulation

COUNT = 3000  # in a third of a second; each costs a millisecond
TIGHT = {0.1: 1, 1: 0}
FORMATS = {
    "xml": ("<r>", '<t n="{}" ts="{}"/>', "</r>"),
    "csv": ("n,ts\n", "{},{}\n", ""),
    "jsonl": ("", '{{"n": {}, "ts": {}}}\n', ""),
}


def test_a_replay_offers_each_tuple_when_it_is_due():
    run = Simulation(STREAM.format("s", "SLACK 9"))
    clock, offered = SimulatedClock(100), []
    run.program.replay = Replay(10, clock)
    run.program.bind("s", [])
    (feed,) = run.program.feeds
    (inlet,) = feed.inlets
    inlet.offer = lambda batch, arrival: offered.append((batch.column(0), arrival, clock.now()))
    seconds = {"a": 50, "b": 50, "c": 70, "early": 60, "none": None, "d": 250}
    rows = [(k, 0, second and second * SECOND) for k, second in seconds.items()]
    feed.deliver(inlet, Batch(range(6), rows))
    expected = [(["a", "b"], 100), (["c", "early", "none"], 102), (["d"], 120)]
    assert [(keys, arrival) for keys, arrival, _ in offered] == expected
    assert [now for *_, now in offered] == pytest.approx([100, 102, 120], abs=0.005)
    assert run.warnings == ["s: at a speed of 10, the next tuple is due in 18 seconds"]
    assert feed.lag(123) == 3


def slow_stream(tmp_path, format="xml", times=None, keep=None, **options):
    head, record, tail = FORMATS[format]
    times = times or [n / 9000 for n in range(COUNT)]
    records = (record.format(n, f"{second:.6f}") for n, second in enumerate(times))
    (path := tmp_path / f"in.{format}").write_text(head + "".join(records) + tail)
    flow, columns = spex.Flow(**options), {"n:int": "@n", "ts:timestamp": "@ts"}
    stream = flow.stream("s", path, record="/r/t", columns=columns, order="ts", keep=keep)
    return flow, stream.filter(lambda row: time.sleep(0.001) or True)[0]


def messages_of(flow):
    with warnings.catch_warnings(record=True, action="always") as caught:
        flow.run()
    return [str(each.message) for each in caught]


@pytest.mark.parametrize(
    ("format", "engine"), [*((f, "native") for f in FORMATS), ("xml", "python")]
)
def test_the_reader_skips_records_and_all_are_counted(tmp_path, format, engine):
    times = [n / 9000 for n in range(4 * COUNT)]
    flow, stream = slow_stream(tmp_path, format, times, replay=1, engine=engine)
    results = stream.quality(latency=TIGHT).collect()
    messages = messages_of(flow)
    (drop,) = flow.shedding()["drops"]
    assert (drop["place"], drop["kind"]) == ("at source s", "random")
    assert drop["skipped"] == len(times) - flow.explain().operators[0].tuples_in > 0
    assert drop["dropped"] == len(times) - len(results)
    assert messages[0] == "overload: starting a random drop at source s"
    assert messages[-1].endswith("by the random drop at source s")


def test_windows_in_which_the_reader_skipped_are_marked(tmp_path, monkeypatch):
    monkeypatch.setattr(RandomDrop, "process", lambda self, port, batch: (batch,))
    times = [n / 3000 for n in range(COUNT)] + [1 + n / 50 for n in range(20)]
    flow, stream = slow_stream(tmp_path, times=times, replay=1)
    results = stream.aggregate(size=0.05, n="COUNT(*)").quality(latency=TIGHT).collect()
    messages_of(flow)
    truth = Counter(round(second * SECOND) // 50_000 for second in times)
    wrong = [each for each in results if each["n"] != truth[round(each["start"].timestamp() * 20)]]
    assert wrong
    assert all(each["_approximate"] for each in wrong)


def test_the_edges_of_one_source_are_counted_apart(tmp_path):
    flow, stream = slow_stream(tmp_path, replay=1)
    other, _ = flow["s"].filter(lambda row: time.sleep(0.001) is None)
    results = [each.quality(latency=TIGHT).collect() for each in (stream, other)]
    messages_of(flow)
    dropped = Counter({drop["place"]: drop["dropped"] for drop in flow.shedding()["drops"]})
    for number, own in zip((2, 5), results, strict=True):
        assert (
            dropped["at source s"] + dropped[f"before operator {number} (filter)"]
            == COUNT - len(own)
            > 0
        )


def test_a_history_has_no_gaps(tmp_path):
    flow, stream = slow_stream(tmp_path, replay=1, keep=60)
    results = stream.quality(latency=TIGHT).collect()
    messages_of(flow)
    assert len(results) < flow.explain().operators[1].tuples_out == COUNT


def test_nothing_is_dropped_from_a_file_that_can_wait(tmp_path):
    flow, stream = slow_stream(tmp_path, times=list(range(300)))
    results = stream.quality(latency={0.01: 1, 1: 0}).collect()
    (message,) = messages_of(flow)
    assert message.startswith("a file can wait, so nothing is dropped")
    assert len(results) == 300


HOURLY = helpers.ROOT / "examples" / "hourly.sql", "--input"
TRADES = f"trades={helpers.ROOT / 'examples' / 'trades.xml'}"


def test_a_replay_takes_its_time_and_changes_no_answer():
    started = time.perf_counter()
    replayed = helpers.spex("run", *HOURLY, TRADES, "--replay", "18000")
    assert time.perf_counter() - started > 0.3  # for 90 minutes
    assert replayed == helpers.spex("run", *HOURLY, TRADES)


@pytest.mark.parametrize("speed", ["0", "fast", "-1", "nan", "1e3"])
def test_a_speed_is_a_positive_number(speed):
    status, _, message = helpers.spex("run", *HOURLY, TRADES, f"--replay={speed}")
    assert status == 2
    assert "is no speed" in message


def test_a_replay_needs_timestamps(tmp_path):
    (script := tmp_path / "s.sql").write_text("CREATE STREAM s (n INT); SELECT * FROM s")
    status, _, message = helpers.spex("run", script, "--replay", "1", stdin=b"n\n1\n")
    assert status == 2
    assert "a replay of s needs an order, or a timestamp column" in message


def test_the_command_counts_its_drops(tmp_path):
    (script := tmp_path / "s.sql").write_text(
        "CREATE STREAM s (n INT); CREATE TABLE t (m INT);"
        "SELECT n FROM s, t WHERE n + m < n + 1 QUALITY LATENCY (20 MILLISECONDS: 1, 1: 0)"
    )
    (table := tmp_path / "t.csv").write_text("m\n" + "\n".join(map(str, range(500))))
    piped = b"n\n" + b"1\n" * 20_000
    status, out, err = helpers.spex("run", script, f"--input=t={table}", "--stats", stdin=piped)
    *messages, figures = err.splitlines()
    shedding = json.loads(figures)["shedding"]
    assert status == 0
    assert 0 < shedding["dropped"] == 20_000 - len(out.splitlines())
    assert [drop["place"] for drop in shedding["drops"]] == ["at source s"]
    assert messages[0] == "spex: overload: starting a random drop at source s"
    reported = re.findall(r"tuples dropped: ([\d,]+) by", err)  # once for each overload
    assert sum(int(count.replace(",", "")) for count in reported) == shedding["dropped"]
