"""Decimals, formats of time, typed lists, and what a column's first number decides."""

import json
import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import pytest

import spex
from spex.output import times
from tests.tables.test_values import batch_of, xml_of

MOMENT = datetime(2024, 3, 5, 19, 15, tzinfo=UTC)
DAY, MIDNIGHT = MOMENT.date(), MOMENT.replace(hour=0, minute=0)
WIDEST = "9" * 28 + "." + "9" * 10
# None stands for a text that does not convert.
CASES = {
    "decimal(5,2)": {
        **{"1.5": "1.50", "-.05": "-0.05", "+00999.990": "999.99", "1.2E2": "120.00"},
        **{"-0": "0.00", "5.": "5.00", "0e99": "0.00", "125e-2": "1.25"},
        **dict.fromkeys(["1000", "0.001", "1,5", ".", "1e3", "NaN", "1e", "1 000"]),
    },
    "decimal(38,10)": {WIDEST: WIDEST, f"-{WIDEST}": f"-{WIDEST}", f"1{WIDEST}": None},
    "decimal(3)": {"120": "120", "1.5": None},
    "timestamp": {
        **dict.fromkeys(
            [
                *("20240305201500 +0100", "202403052015+0100", "20240305141500.000-0500"),
                *("2024-03-05 20:15:00 +01:00", "2024/03/05 19:15", "2024/3/5 19:15:00 UTC"),
                *("2024-065T19:15Z", "2024-W10-2T19:15", "2024W102T1915", "2024-03-05T20+00:45"),
                *("tue, 05 MAR 24 20:15:00 cet", "Tuesday,5 March 2024 21:15 CEST"),
                *("5 Mar 2024 20:15 +0100 (CET)", "5 Mar 2024 20:15:00 GMT+01:00"),
                *("6 Mar 2024 4:15 JST", "Tue,\xa005\xa0Mar 2024 \xa019:15\u202fGMT"),
                "2024-03-05\xa019:15",
            ],
            MOMENT,
        ),
        "5 Mar 99 19:15 GMT": MOMENT.replace(year=1999),
        **dict.fromkeys(["05/03/2024", "5 Mar 24", "5 Mar 2024 19:15 IST", "1701011200 +0100"]),
        **dict.fromkeys(["2023-366", "2024-W53-1", "2024-03-05 19", "2024-03-05T19:15+24"]),
    },
    "date": dict.fromkeys(["2024-03-05T23:59:60-08:00", "20240305201500", "5 Mar 2024"], DAY)
    | dict.fromkeys(["1709666100", "45356"]),
    "timestamp(s)": {"1709666100": MOMENT, "50000": datetime.fromtimestamp(50000, UTC)},
    "timestamp(ms)": {"1709666100000": MOMENT, "2024-03-05T19:15Z": MOMENT, "9" * 15: None},
    "timestamp(us)": {"1709666100000001": MOMENT.replace(microsecond=1), "9" * 19: None},
    "timestamp(excel)": {"45356.802083333336": MOMENT, "45356.80208333": MOMENT, "-1": None},
    "date(excel)": {"45356.9": DAY, "1": date(1900, 1, 1), "60": None, "61": date(1900, 3, 1)},
    "date(ms)": {"-1": date(1969, 12, 31)},
    "date(%d.%m.%Y)": {"5.3.2024": DAY, "30.02.2024": None, "2024-03-05": None},
    "timestamp(%Y%m%d%H%M)": {"202403051915": MOMENT, "20240305191500": None},
    "timestamp(%Y%m%d%H%M%S)": {"202403052015": None},
    "timestamp(%b %e, %y %I:%M %p %Z)": {"MARCH  5, 24 2:15 pm EST": MOMENT},
    "timestamp(%F %I:%M %p)": {"2024-03-05 7:15\u202fPM": MOMENT},
    "timestamp(%F (%a) 100%% 時=%R)": {"2024-03-05 (Tue) 100% 時=19:15": MOMENT},
}


def values(texts, type, **options):
    return [row["v"] for row in spex.rows("//v", xml_of(texts), {f"v:{type}": "."}, **options)]


@pytest.mark.parametrize("type", CASES)
def test_values_convert_or_fail(type, engine):
    wanted = [Decimal(each) if isinstance(each, str) else each for each in CASES[type].values()]
    found = batch_of(CASES[type], type, engine).columns()[0]
    assert list(map(repr, found)) == list(map(repr, wanted))


@pytest.mark.parametrize("type", CASES)
def test_the_engines_agree_on_near_misses(type):
    chance, texts = random.Random(type), []
    for text in chance.choices(list(CASES[type]), k=40 * len(CASES[type])):
        at = chance.randrange(len(text) + 1)
        inserted = "".join(chance.choices("0123569-+:./TWze ", k=chance.randrange(3)))
        texts.append(text[:at] + inserted + text[at + chance.randrange(4) :])
    native, python = (batch_of(texts, type, engine) for engine in ("native", "python"))
    for format in ("csv", "jsonl"):
        lines = (batch.text(format, True)[0].splitlines() for batch in (native, python))
        assert [each for each in zip(texts, *lines, strict=True) if each[1] != each[2]] == []


def test_the_engines_know_the_same_zones():
    texts = [f"5 Mar 2024 19:15 {name}" for name in times._ZONES]
    assert values(texts, "timestamp") == values(texts, "timestamp", engine="python")


@pytest.mark.parametrize(
    "format",
    [
        *("%c", "%D %T.%f %z", "%A %d %B %Y %I%p", "%Y %j"),
        *("%G-%V-%u", "%Y %U %w", "%Y %W %a", "%H:%M"),
    ],
)
def test_codes_read_what_strptime_reads(format, engine):
    chance, zone = random.Random(format), timezone(timedelta(hours=-3.5))
    starts = (datetime(year, 1, 1, tzinfo=zone) for year in range(1990, 2050))
    texts = [(each + timedelta(chance.uniform(-20, 60))).strftime(format) for each in starts]
    plain = format.replace("%D %T", "%m/%d/%y %H:%M:%S")
    wanted = [datetime.strptime(text, plain) for text in texts]
    wanted = [each.replace(tzinfo=each.tzinfo or UTC) for each in wanted]
    assert values(texts, f"timestamp({format})", engine=engine) == wanted


@pytest.mark.parametrize(
    ("type", "words"),
    [
        ("decimal", r"write decimal\(P,S\)"),
        ("decimal(39,0)", "at most 38"),
        ("decimal(2,3)", "follow the point"),
        ("date(yyyy-MM-dd)", "strptime's codes"),
        ("timestamp(digits)", "strptime's codes"),
        ("date(%Y-%Q)", "%Q is no code"),
        ("timestamp(%F %H:%m)", "%M the minute"),
        ("timestamp(%I:%M)", "%I needs %p"),
        ("int(4)", "nothing in parentheses"),
        ("list(list)", "cannot be lists"),
        ("list(integer)", "'integer' is no type"),
    ],
)
def test_a_wrong_type_is_explained(type, words):
    with pytest.raises(spex.QueryError, match=words):
        values([], type)


def test_the_first_number_decides(engine):
    dates = ["", "2024-03-05", "20240305", "20240305191500"]
    assert values(dates, "timestamp", engine=engine) == [None, MIDNIGHT, MIDNIGHT, MOMENT]
    seconds = [5, 50000, 20240305]
    assert values(map(str, seconds), "timestamp", engine=engine) == [
        datetime.fromtimestamp(each, UTC) for each in seconds
    ]


@pytest.mark.parametrize(
    ("texts", "words"),
    [
        (["202403052015"], r"'202403052015' could be .* timestamp\(%Y%m%d%H%M\) or"),
        (["1700000000000"], r"timestamp\(ms\) would read it"),
        (["1700000000000000"], r"timestamp\(us\) would read it"),
        (["45663.375"], r"timestamp\(excel\) or timestamp\(s\)"),
        (["20240131", "20241399"], "record 2 .* is not a date in 8 or 14 digits"),
    ],
)
def test_a_doubtful_number_is_an_error(texts, words, engine):
    with pytest.raises(spex.ConversionError, match=words):
        values(texts, "timestamp", engine=engine)


@pytest.mark.parametrize("first", ["00000000", "0" * 14, "99999999", "20240000", "20240230"])
def test_an_impossible_first_date_does_not_make_seconds_of_the_others(first, engine):
    with pytest.warns(spex.SpexWarning, match=f"'{first}' is not a date"):
        found = values([first, "20240305"], "timestamp", on_error="null", engine=engine)
    assert found == [None, MIDNIGHT]


@pytest.mark.parametrize("first", ["7", "20240101"])
@pytest.mark.parametrize("way", ["alone", "threads", "executor"])
def test_parts_and_documents_follow_the_first_number(first, way, tmp_path):
    padding = " " * 2000
    later = f"<v>20240305</v>{padding}\n" * 3000
    (tmp_path / "a.xml").write_text(f"<r><v>{first}</v>\n{later}</r>")
    (tmp_path / "b.xml").write_text(f"<r>{later}<v>never</v></r>")
    found = []
    with ThreadPoolExecutor(2) as pool, pytest.raises(spex.ConversionError) as caught:
        ways = {"alone": {"threads": 1}, "threads": {"threads": 3}}
        options = ways.get(way, {"executor": pool, "split_bytes": "1M"})
        for row in spex.rows("/r/v", tmp_path, {"v:timestamp": "."}, **options):
            found.append(row["v"])
    wanted = datetime.fromtimestamp(20240305, UTC) if first == "7" else MIDNIGHT
    assert found[1:] == [wanted] * 6000
    assert caught.value.line == 3001
    assert "b.xml: line 3001, record 3001 " in str(caught.value)


def test_a_bad_item_of_a_list_keeps_its_place(engine):
    xml = b"<r>\n<a><v>1</v><v>x</v><v/><v>y</v></a><a/></r>"
    rows = spex.rows("//a", xml, {"v:list(int)": "v"}, on_error="null", engine=engine)
    with pytest.warns(spex.SpexWarning, match="^2 values .* line 2, .*'x' is not an int"):
        assert list(rows) == [{"v": [1, None, None, None]}, {"v": []}]


def test_trim(engine):
    xml = b"<a k=' 1 '><v>\n x y\n</v><v> </v></a>"
    named = spex.rows("/a", xml, {"k": "@k", "v:list": "v"}, trim=True, engine=engine)
    automatic = spex.rows("/a", xml, trim=True, engine=engine)
    assert list(named) == list(automatic) == [{"k": "1", "v": ["x y", ""]}]


BOOK = b"""<r><a at="05.03.2024 h=19:15" s=""><p>12345678901234567.89</p><p>-0.1</p>
<n>9007199254740993</n><n/><d>20240305</d></a><a/></r>"""
COLUMNS = {
    "p:decimal(20,2)": "p[1]",
    "at:timestamp(%d.%m.%Y h=%H:%M)": "@at",
    "s": "@s",
    "ps:list(decimal(20,2))": "p",
    "ns:list(int)": "n",
    "ds:list(timestamp)": "d",
}
PRICE = Decimal("12345678901234567.89")
ROWS = [
    (PRICE, MOMENT, "", [PRICE, Decimal("-0.10")], [2**53 + 1, None], [MIDNIGHT]),
    (None, None, None, [], [], []),
]


def test_libraries_get_exact_values(engine):
    duckdb = pytest.importorskip("duckdb")
    polars = pytest.importorskip("polars")

    rows = spex.rows("//a", BOOK, COLUMNS, engine=engine)
    assert [f"{name}:{type}".removesuffix(":string") for name, type in rows.columns.items()] == [
        *COLUMNS
    ]
    assert [tuple(row.values()) for row in rows] == polars.DataFrame(rows).rows() == ROWS
    assert duckdb.sql("FROM rows").pl().rows() == ROWS
    frame = rows.to_pandas()
    assert (frame["p"][0], frame["ns"][0]) == (PRICE, [2**53 + 1, None])


def test_batches_of_nested_types_can_be_pickled():
    batch = batch_of(["1.5", "", "-2"], "list(decimal(3,1))", "native")
    assert pickle.loads(pickle.dumps(batch)).text("csv", True)[0] == b"[1.5],\n[null],\n[-2.0],\n"


@pytest.mark.parametrize("format", ["csv", "tsv", "jsonl", "parquet", "table"])
def test_each_format_is_read_back(format, engine, tmp_path):
    duckdb = pytest.importorskip("duckdb")
    polars = pytest.importorskip("polars")

    from tests.cli.helpers import spex as command

    path = tmp_path / f"rows.{format}"
    words = [word for each in COLUMNS.items() for word in ("-f", "=".join(each))]
    done = command(
        "rows", "//a", *words, "--format", format, "-o", path, "--engine", engine, stdin=BOOK
    )
    assert done == (0, "", "")
    if format == "parquet":
        assert (
            polars.read_parquet(path).rows() == duckdb.read_parquet(str(path)).pl().rows() == ROWS
        )
    elif format == "table":
        assert path.read_text().splitlines()[2].split()[:2] == [str(PRICE), "2024-03-05T19:15:00Z"]
    elif format == "jsonl":
        first = json.loads(path.read_text().splitlines()[0], parse_float=Decimal)
        assert (first["p"], first["ps"]) == (PRICE, ROWS[0][3])
        wanted = [("", [2**53 + 1, None]), (None, [])]
        assert polars.read_ndjson(path).select("s", "ns").rows() == wanted
        assert duckdb.read_json(str(path)).select("s, ns").fetchall() == wanted
    else:
        separator, wanted = ",\t"[format == "tsv"], [row[:3] for row in ROWS]
        types = {"p": polars.Decimal(20, 2), "at": polars.Datetime("us", "UTC")}
        frame = polars.read_csv(path, separator=separator, schema_overrides=types)
        assert frame.select("p", "at", "s").rows() == wanted
        assert json.loads(frame["ps"][0], parse_float=Decimal) == ROWS[0][3]
        table = duckdb.read_csv(
            str(path), sep=separator, dtype={"p": "DECIMAL(20,2)"}, allow_quoted_nulls=False
        )
        assert table.pl().select("p", "at", "s").rows() == wanted


@pytest.mark.parametrize("padding", [0, 1 << 21])
def test_nil_is_null(padding, engine):
    xml = f"""<r xmlns:i="http://www.w3.org/2001/XMLSchema-instance" xmlns:xsi="other"><a>
    <b i:nil="true"/>{" " * padding}<c i:nil=" 1 "> </c>
    <c i:nil="false"/><c xsi:nil="true"/><c nil="1"/>
    </a></r>""".encode()
    columns = {"b": "b", "deep": ".//b", "c:list": "c", "all:list": ".//c", "text": "string(b)"}
    items = [None, "", "", ""]
    assert list(spex.rows("//a", xml, columns, engine=engine)) == [
        {"b": None, "deep": None, "c": items, "all": items, "text": ""}
    ]
    assert list(spex.rows("//b", xml, {"b": "."}, engine=engine)) == [{"b": None}]
    (automatic,) = spex.rows("//a", xml, engine=engine)
    assert automatic["b"] is None
