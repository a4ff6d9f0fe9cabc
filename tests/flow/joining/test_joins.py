"""The phases, the probe order, the files, and both front ends."""

import errno
import json
import os
import signal
import tempfile
import tracemalloc
from collections import Counter
from contextlib import ExitStack, closing
from itertools import chain, pairwise
from math import inf
from pathlib import Path
from random import Random

import pytest

import spex
from spex.errors import SourceError
from spex.flow.batch import BATCH_ROWS
from spex.flow.joining import state
from spex.flow.spilling import sorter
from spex.flow.spilling.spool import Spool
from spex.flow.store import Store
from tests.cli import helpers
from tests.flow.running import STREAM, Simulation

PAIRS = "SELECT r.v, s.v FROM r, s WHERE r.k = s.k"


def started(query=PAIRS, **options):
    return Simulation("".join(STREAM.format(name, "") for name in "rst") + query, **options)


def counters(run):
    return next(o.counters for o in run.graph.describe().operators if o.label.startswith("join"))


def keyed(numbers, time):
    return [(str(number), number, time) for number in numbers]


def busy(run, seconds=0):
    """Let time pass, and do what is due, without a stall."""
    run.clock.advance(seconds)
    run.graph.add(run.program.input_named("t").plan)
    for _ in range(50):
        run.offer("t", ("t", 0, 0))
        run.graph.step()


def spilled(query=PAIRS):
    """All of `r` is on disk, and its partners in `s` have arrived."""
    run = started(query, max_memory=20_000)
    run.push("s", ("first", 0, 1))
    run.push("r", *keyed(range(1000), 0))
    run.offer("r", ("last", 0, 9))
    run.offer("s", *keyed(range(200), 2), ("end", 0, 9))
    busy(run)
    return run


@pytest.fixture
def open_files(tmp_path, monkeypatch):
    """The status of each temporary file that is open."""
    if not os.path.isdir("/proc/self/fd"):
        pytest.skip("needs /proc")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    def look(process="self"):
        links = Path(f"/proc/{process}/fd").iterdir()
        return [link.stat() for link in links if link.resolve().parent == tmp_path]

    return look


def test_the_first_results_come_at_once_and_a_stall_brings_the_others():
    run = started(max_memory=40_000)
    run.push("s", ("0", 0, 0), ("none", 0, 5))
    run.push("r", ("0", 0, 0), ("none2", 0, 1))
    assert run.results == [[(0, 0, 0)]]
    run.push("r", *keyed(range(1, 1000), 2), ("last", 0, 9))
    run.push("s", *keyed(range(1, 11), 6))
    assert counters(run)["spills"] > 0 < counters(run)["disk_to_memory"]
    assert sorted(run.results[0][1:]) == [(6, n, n) for n in range(1, 11)]
    run.end()
    assert (len(run.results[0]), counters(run)["clean_up"]) == (11, 0)


def test_a_join_that_never_stalls_cleans_up_at_each_interval():
    run = spilled()
    busy(run, 29)
    assert len(run.results[0]) == counters(run)["memory_to_memory"] < 100
    busy(run, 2)
    assert sorted(run.results[0]) == [(2, n, n) for n in range(200)]
    assert counters(run)["disk_to_memory"] == 0


def test_an_aggregate_waits_for_the_clean_up():
    run = spilled("SELECT ISTREAM(COUNT(*)) FROM r, s WHERE r.k = s.k")
    assert run.results == [[(0, 0)]]
    busy(run, 31)
    assert run.results == [[(0, 0), (2, 200)]]


def test_a_failing_input_loses_no_result():
    run = spilled()
    run.program.input_named("r").inlet.close(SourceError("broken"))
    with pytest.raises(SourceError, match="broken"):
        run.graph.run()
    assert len(run.results[0]) == 200


def test_windows_keep_the_disk_bounded_and_come_back_to_memory(open_files):
    query = "SELECT ISTREAM(r.v) FROM r [RANGE 3], s [RANGE 3] WHERE r.k = s.k"
    run, most = started(query, max_memory=100_000), 0
    for time in range(60):
        numbers = range(200 * time, 200 * time + (200 if time < 30 else 2))
        run.offer("r", *keyed(numbers, time))
        run.offer("s", *keyed(numbers, time + 1))
        busy(run)
        most = max(most, counters(run)["on_disk"])
    assert 500 < most < 4 * 1200
    assert counters(run)["on_disk"] < 300
    run.end()
    assert len(run.results[0]) == 30 * 202
    assert not open_files()


def test_the_end_of_the_input_is_no_reason_to_expire_what_nobody_sees():
    run = started("SELECT r.v FROM r [RANGE 1 DAY], s [RANGE 1 DAY] WHERE r.k = s.k")
    for name in "rs":
        run.offer(name, *keyed(range(100), 0))
    run.end()
    assert (len(run.results[0]), counters(run)["probes"]) == (100, 200)


def test_a_skewed_key_is_read_back_in_parts(monkeypatch):
    most = []

    def watched(store, key, place, row, add=Store.add):
        add(store, key, place, row)
        most.append(len(store.by_key[key]))

    monkeypatch.setattr(Store, "add", watched)
    run = started(max_memory=1 << 20, batch_size=100)
    run.offer("r", *(("hot", n, n) for n in range(10_000)))
    run.offer("s", ("hot", 1, 5000), ("hot", 2, 20_000))
    run.end()
    assert Counter(row[1:] for row in run.results[0]) == {
        (n, m): 1 for n in range(10_000) for m in (1, 2)
    }
    assert max(most) < 1500


def test_spans_are_read_back_with_their_neighbours_alone(monkeypatch):
    added = []
    monkeypatch.setattr(Store, "add", lambda *given, add=Store.add: added.append(add(*given)))
    query = "SELECT r.v, s.v FROM r, s WHERE r.v BETWEEN s.v AND s.v + LENGTH(s.k)"
    run, random = started(query, max_memory=1 << 20, batch_size=100), Random(0)
    points = Counter(random.choices(range(5000), k=5000) + [77] * 700)
    spans = [("x" * random.choice([0, 1, 9]), random.randrange(5000)) for _ in range(5000)]
    spans[100] = "x" * 4000, 500
    run.offer("r", *(("", v, 0) for v in points.elements()))
    run.offer("s", *((k, v, 1) for k, v in spans))
    run.end()
    assert Counter(row[1:] for row in run.results[0]) == Counter(
        (v, low) for k, low in spans for v in range(low, low + len(k) + 1) for _ in range(points[v])
    )
    assert counters(run)["spills"] and len(added) < 20_000


def test_a_batch_of_keys_is_hashed_as_each_key_alone():
    """A checkpoint keeps the partitions, and a batch may hold keys of any mix of types."""
    for keys in ([1, 2.0, -1], ["a", "\ud800"], [("a", 1), ("b", 2.5)], [((1,), None)], [(), ()]):
        mixed = list(state.lasting_hashes([*keys, None]))
        assert list(state.lasting_hashes(keys)) == mixed[:-1]


def test_long_and_short_runs_of_results_leave_in_order(monkeypatch, open_files):
    monkeypatch.setattr(sorter, "_MERGED_AT_ONCE", 3)
    random, held, taken = Random(0), sorter.Sorter(), []
    results = [(n // 3, (n, inf), n, ("x" * random.choice([1, 40_000]),), 1) for n in range(900)]
    for start in range(0, 900, 300):
        places = [random.randrange(8) ** 2 // 8 for _ in range(300)]
        for part in range(8):
            own = [each for each, at in zip(results[start:], places, strict=False) if at == part]
            held.extend(own[:30], 100_000)
            held.extend(own[30:], 100_000)
        taken += chain.from_iterable(held.take_before(start // 3 + 80))
        pieces, held = iter(list(held.save())), held.close() or sorter.Sorter()
        held.restore(pieces)
    assert len(taken) == 840 and held.size == 60
    assert [*taken, *chain.from_iterable(held.take_before(300))] == [r[2:] for r in results]
    assert not open_files()


def test_runs_of_wide_results_keep_them_on_disk():
    text, times = "x" * 300_000, []
    with closing(sorter.Sorter()) as held, ExitStack() as stack:
        tracemalloc.start()
        stack.callback(tracemalloc.stop)
        for first in range(40):
            held.extend([(n, (0,), n, (text,), 1) for n in (first, 79 - first)], 0)
        for time, row, _ in chain.from_iterable(held.take_before(80)):
            assert row == (text,)
            times.append(time)
        assert tracemalloc.get_traced_memory()[1] < 25 * len(text)
    assert times == [*range(80)]


def test_many_runs_of_results_share_few_files(open_files):
    held = sorter.Sorter()
    results = [(n, (0,), 0, (n,), 1) for n in range(2 * 299)]
    for first in range(299):
        held.extend(results[first::299], 0)
    assert len(open_files()) == 2  # for four merged runs, and for the eleven since
    assert list(chain.from_iterable(held.take_before(len(results)))) == [r[2:] for r in results]
    assert not open_files()


def test_a_low_limit_on_open_files_is_raised_for_spills(open_files):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        with ExitStack() as stack:
            for _ in range(4 * state.PARTITIONS):
                stack.enter_context(closing(Spool()))
            assert len(open_files()) == 256
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def test_a_stream_beside_a_table_is_not_stored():
    run = started("CREATE TABLE names (k TEXT); SELECT v FROM r, names WHERE r.k = names.k")
    run.offer("r", *keyed(range(100), 0))
    run.offer("names", ("7",))
    run.program.input_named("names").inlet.close()
    run.graph.drain()
    run.push("r", ("7", 8, 1))
    assert (run.results[0][0], run.state()) == ((0, 7), 2)


def test_a_table_spills_and_a_later_query_gets_it_all(open_files):
    run = started("CREATE TABLE n (k TEXT); SELECT k FROM n", max_memory=10_000, batch_size=50)
    names = [(str(number),) for number in range(500)]
    run.push("n", *names)
    assert open_files()
    (later,) = run.add("SELECT k FROM n")
    run.end()
    assert [row[1:] for row in later] == names


def test_a_left_join_with_a_table_is_a_stream_that_keeps_nothing():
    run = started("CREATE TABLE n (k TEXT, x INT); SELECT v, x FROM r LEFT JOIN n ON r.k = n.k")
    run.offer("n", ("1", 10), ("1", 11))
    run.program.input_named("n").inlet.close()
    run.push("r", *((str(n), n, n) for n in range(100)), (None, 7, 100), (None, 7, 100))
    assert (run.state(), run.graph.describe().warnings) == (5, [])
    run.end()
    assert run.results[0][:4] == [(0, 0, None), (1, 1, 10), (1, 1, 11), (2, 2, None)]
    assert run.results[0][-2:] == [(100, 7, None)] * 2


def test_a_value_between_bounds_meets_only_what_is_near():
    run = started("SELECT r.v FROM r, s WHERE r.v > s.v AND r.v < s.v + 3")
    for name in "rs":
        run.offer(name, *keyed(range(500), 0))
    run.end()
    assert len(run.results[0]) == 499 + 498
    assert counters(run)["memory_to_memory"] <= 4 * 500


def test_a_join_keeps_no_text_that_its_query_does_not_need():
    query = """SELECT LENGTH(r.k), r.v + s.v, CASE WHEN t.v > r.v THEN t.k END
        FROM r, s, t WHERE r.v = s.v AND t.v = s.v + 1 AND t.k <> 'x'"""
    run = started(query, max_memory=1 << 20)
    for name in "rs":
        run.offer(name, *(("long" * 5000, n, n) for n in range(100)))
    run.offer("t", ("x", 3, 200), ("y", 4, 200))
    run.end()
    assert (run.results, counters(run)["spills"]) == ([[(200, 20_000, 6, "y")]], 0)


def test_a_wide_join_gives_its_results_in_pieces():
    run = started("SELECT r.v FROM r, s")
    for name in "rs":
        run.offer(name, *keyed(range(150), 0), ("end", 0, 1))
    sizes = [0]
    while run.graph.step():
        sizes.append(counters(run)["memory_to_memory"])
    assert sizes[-1] >= 150 * 150
    assert max(after - before for before, after in pairwise(sizes)) <= 2 * BATCH_ROWS


@pytest.mark.parametrize("rare", "st")
def test_mjoin_is_one_operator_that_probes_the_rarest_input_first(rare):
    run = started("SELECT r.v FROM r, s, t WHERE r.k = s.k AND t.k = s.k")
    assert [label for label in run.labels() if "join" in label] == ["join r.k = s.k = t.k (MJoin)"]
    for name in "st":
        run.offer(name, *keyed(range(1 if name == rare else 100), 0), ("end", 0, 9))
    run.push("r", *keyed(list(range(100)) * 30, 1))
    assert len(run.results[0]) == 30
    assert 3101 < counters(run)["probes"] < 3400  # the other order would take 6,000
    assert run.state() == 3101


def test_files_have_no_name_and_go_with_their_query(open_files, tmp_path):
    run = spilled()
    assert {(file.st_nlink, file.st_mode & 0o077) for file in open_files()} == {(0, 0)}
    run.graph.remove(run.boxes[0])
    assert not open_files()
    assert not list(tmp_path.iterdir())


def test_a_full_disk_is_a_clear_error(open_files, monkeypatch, tmp_path):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    run = spilled()
    monkeypatch.setattr("spex.system.write_some", full)
    run.offer("s", *keyed(range(1000), 9))
    with pytest.raises(SourceError, match=f"write .* in {tmp_path} .* No space left .*TMPDIR"):
        run.end()
    assert not open_files()


@pytest.mark.heavy
def test_ctrl_c_leaves_no_file(open_files, tmp_path, tmp_path_factory):
    script = tmp_path_factory.mktemp("script") / "self.sql"
    script.write_text("CREATE STREAM r (k TEXT); SELECT r.k FROM r, r s WHERE r.k = s.k")
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with helpers.spawned("run", script, "--max-memory=1KB", env=environment) as process:
        for words in ("k\n" + "".join(f"{n}\n" for n in range(100)) + "middle\n", "last\n"):
            process.stdin.write(words.encode())
            helpers.read_until(process.stdout.fileno(), words.split()[-1].encode())
        assert open_files(process.pid)
        process.send_signal(signal.SIGINT)
        assert process.wait(helpers.PATIENCE_SECONDS) in (130, -signal.SIGINT)
        assert b"Traceback" not in process.stderr.read()
    assert not list(tmp_path.iterdir())


def test_the_command_spills_and_counts_each_phase(tmp_path):
    script = tmp_path / "join.sql"
    script.write_text(STREAM.format("r", "") + STREAM.format("s", "") + PAIRS)
    inputs = []
    for name, step in (("r", 1), ("s", 7)):
        lines = (f"{n * step % 9000},{n * step % 9000},{n}\n" for n in range(9000))
        (tmp_path / f"{name}.csv").write_text("k,v,ts\n" + "".join(lines))
        inputs.append(f"--input={name}={tmp_path / name}.csv")
    status, out, err = helpers.spex("run", script, *inputs, "--max-memory=1MB", "--stats")
    pairs = sorted((each["r.v"], each["s.v"]) for each in map(json.loads, out.splitlines()))
    assert (status, pairs) == (0, [(n, n) for n in range(9000)])
    (counts,) = (o["counters"] for o in json.loads(err)["operators"] if "XJoin" in o["label"])
    assert counts["memory_to_memory"] + counts["disk_to_memory"] + counts["clean_up"] == 9000
    assert counts["spills"] > 0


def three_streams(**options):
    flow = spex.Flow(**options)
    columns = ["k:int", "t:int"]
    records = {"a": [(1, 0), (2, 1)], "b": [(1, 4), (2, 6)], "c": [(2, 7), (1, 8), (None, 9)]}
    return flow, *(flow.stream(*each, columns=columns, order="t") for each in records.items())


@pytest.mark.parametrize("max_memory", [1, "1GB"])
def test_the_builder(max_memory):
    flow, a, b, c = three_streams(max_memory=max_memory, cleanup_interval=0)
    triples = a.join(b, c, on="k", where="other2_t > 7").map("t", "other_t", "other2_t").collect()
    near = a.join(b, on="k", window=5).collect()
    flow.run()
    assert [list(each.values())[:3] for each in triples] == [[0, 4, 8]]
    assert [(each["k"], each["_time"].timestamp()) for each in near] == [(1, 4)]


def test_the_builder_refuses_what_makes_no_sense():
    _, a, b, c = three_streams()
    with pytest.raises(TypeError, match="needs on=, band= or window="):
        a.join(b)
    with pytest.raises(TypeError, match="two streams and no window"):
        a.join(b, c, band=1)
    with pytest.raises(TypeError, match="needs a band"):
        a.join(b, on="k", order="t")
    with pytest.raises(ValueError, match="k differs in type: INTEGER, TEXT"):
        a.join(b.map(k="'x'"), on="k")
