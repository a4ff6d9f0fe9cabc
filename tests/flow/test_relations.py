"""ORDER BY and LIMIT, named columns, updated relations, and DECIMAL and DATE from end to end."""

from datetime import date
from decimal import Decimal

import pytest

import spex
from spex.errors import ConversionError
from tests.cli import helpers
from tests.flow.running import STREAM, Simulation, answers

S = [("a", 1, 0), ("b", 5, 0), ("a", 7, 1), ("c", None, 1), ("b", 2, 3)]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SELECT RSTREAM(v) FROM s [RANGE 4 SLIDE 4] ORDER BY v", [1, 2, 5, 7, None]),
        ("SELECT RSTREAM(k) FROM s [RANGE 4 SLIDE 4] ORDER BY v DESC", [*"abbac"]),
        ("RSTREAM(SELECT k FROM s [RANGE 4 SLIDE 4] ORDER BY -v NULLS FIRST LIMIT 2)", [*"ca"]),
        ("RSTREAM(SELECT v FROM s [RANGE 4 SLIDE 4]) ORDER BY k DESC, 1 LIMIT 3", [None, 2, 5]),
        ("SELECT RSTREAM(k) FROM s [RANGE 2] GROUP BY k ORDER BY SUM(v) DESC LIMIT 1", [*"baab"]),
        ("SELECT RSTREAM(k) FROM s ORDER BY k LIMIT 2", [*"abaaaa"]),
        ("SELECT RSTREAM(k) FROM s [RANGE 4 SLIDE 4] LIMIT 4", [*"aabc"]),
        ("SELECT RSTREAM(k) FROM s LIMIT 2", [*"ababab"]),
        ("SELECT RSTREAM(k) FROM s [ROWS 3] LIMIT 1", [*"aba"]),
        ("SELECT RSTREAM(k) FROM s LIMIT 0", []),
        ("RSTREAM(SELECT k FROM s UNION SELECT 'z' FROM s ORDER BY k DESC LIMIT 2)", [*"zbzczc"]),
        ("CREATE VIEW w (x, y) AS SELECT k, v + 1 FROM s; SELECT y FROM w WHERE x = 'a'", [2, 8]),
    ],
)
def test_order_within_each_instant(query, expected):
    run = Simulation(STREAM.format("s", "") + query)
    for record in S:
        run.offer("s", record)
        run.reload()
    run.end()
    assert [value for _, value in run.results[0]] == expected
    assert run.results[0] == answers(query, s=S)


def test_tables_alone_give_their_final_rows_once_and_can_be_joined():
    best = "SELECT k FROM t GROUP BY k ORDER BY SUM(v) DESC LIMIT 2"
    run = Simulation(
        f"""{STREAM.format("s", "")} CREATE TABLE t (k TEXT, v INTEGER, ts TIMESTAMP);
        {best}; SELECT k FROM t ORDER BY v; SELECT v FROM s, ({best}) b WHERE s.k = b.k"""
    )
    for name in "st":
        run.offer(name, *S)
    run.end()
    assert [[value for _, value in each] for each in run.results] == [
        [*"ab"],
        [*"abbac"],
        [1, 5, 7, 2],
    ]


def prices():
    run = Simulation(
        STREAM.format("s", "")
        + """CREATE RELATION prices (k TEXT, price INTEGER, ts TIMESTAMP) ORDER BY ts;
        SELECT ISTREAM(v * price) FROM s [NOW], prices WHERE s.k = prices.k"""
    )
    run.push("prices", ("a", 10, 0, "+"), ("a", 10, 1, "-"), ("a", 20, 1, "+"))
    return run


def test_a_relation_follows_its_inserts_and_deletes():
    run = prices()
    (later,) = run.add("SELECT * FROM prices")
    run.offer("s", *S)
    run.end()
    assert run.results == [[(0, 10), (1, 140)]]
    assert later == [(1, "a", 20, "+")]


@pytest.mark.parametrize(
    ("sign", "reason"), [("-", "deletes a row that"), ("x", "neither"), (None, "neither")]
)
def test_a_bad_update_is_named(sign, reason):
    with pytest.raises(ConversionError, match=rf"prices: the record \(a, 10\) of 1970.*{reason}"):
        prices().push("prices", ("a", 10, 2, sign))


def test_one_run_reads_the_relation_that_another_writes(tmp_path):
    (tmp_path / "a.sql").write_text(STREAM.format("s", "") + "SELECT v FROM s [ROWS 1]")
    (tmp_path / "b.sql").write_text(
        "CREATE RELATION r (v INTEGER, _time TIMESTAMP) ORDER BY _time; SELECT * FROM r"
    )
    first = helpers.spex("run", tmp_path / "a.sql", "--format=csv", stdin=b"k,v,ts\na,1,1\na,2,2\n")
    second = helpers.spex("run", tmp_path / "b.sql", "--format=csv", stdin=first.out.encode())
    assert second == first
    assert first.out.count("\n") == 4


SALES = {
    "s.xml": "<a><s><d>31.01.2025</d><p>0.1</p></s><s><d>31.01.2025</d><p>0.20</p></s></a>",
    "s.csv": "d,p\n31.01.2025,0.1\n31.01.2025,0.20\n",
    "s.jsonl": '{"d": "31.01.2025", "p": 0.1}\n{"d": "31.01.2025", "p": 0.20}\n',
}
DAILY = """CREATE STREAM s FROM '//s' COLUMNS (d DATE FORMAT '%d.%m.%Y', p DECIMAL(9, 2))
    ORDER BY d KEEP 1 WEEK;
    SELECT RSTREAM(d, SUM(p * 1.5) AS total) FROM s [RANGE 1 DAY SLIDE 1 DAY] GROUP BY d"""


@pytest.mark.parametrize("name", SALES)
def test_decimals_and_dates_from_each_source(tmp_path, name):
    (tmp_path / name).write_text(SALES[name])
    flow = spex.Flow()
    results = flow.execute(DAILY, {"s": tmp_path / name})[0].collect()
    flow.run()
    assert [(each["d"], str(each["total"])) for each in results] == [(date(2025, 1, 31), "0.450")]


def test_decimals_and_dates_in_each_format_and_from_history(tmp_path):
    parquet = pytest.importorskip("pyarrow.parquet")
    (tmp_path / "daily.sql").write_text(DAILY)

    def run(data, *options):
        arguments = "run", tmp_path / "daily.sql", "--history", tmp_path / "history", *options
        return helpers.spex(*arguments, stdin=data.encode()).out

    assert run(SALES["s.xml"]).startswith('{"d": "2025-01-31", "total": 0.450, "_time"')
    assert "\n2025-01-31,0.900," in run(SALES["s.xml"], "--format=csv")
    run(SALES["s.xml"], "-o", tmp_path / "out.parquet")
    (row,) = parquet.read_table(tmp_path / "out.parquet").to_pylist()
    assert (row["d"], row["total"]) == (date(2025, 1, 31), Decimal("1.350"))


def test_decimals_and_dates_from_python():
    flow = spex.Flow()
    records = [(date(2025, 1, 31), Decimal("1.5")), ("2025-02-01", 2)]
    stream = flow.stream("s", records, columns=["d:date", "p:decimal(4,2)"])
    results = stream.map("d", twice="2 * p").collect()
    flow.run()
    assert [(each["d"].day, str(each["twice"])) for each in results] == [(31, "3.00"), (1, "4.00")]


@pytest.mark.parametrize("reach", [{}, {"band": 1}])
def test_a_decimal_key_meets_a_double(reach):
    flow = spex.Flow()
    left, right = (
        flow.stream(name, [("1.1", 0)], columns=[f"p:{type}", "t:timestamp"], order="t")
        for name, type in (("a", "decimal(4,2)"), ("b", "float"))
    )
    results = left.join(right, on="p", **reach).collect()
    flow.run()
    assert [(each["p"], each["other_p"]) for each in results] == [(Decimal("1.1"), 1.1)]
