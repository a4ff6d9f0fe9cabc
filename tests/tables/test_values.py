"""Types, and their text in each format."""

import csv
import io
import json
import math
from datetime import UTC, date, datetime
from xml.sax.saxutils import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import spex
from spex.native import twin_of
from spex.output.column_types import TIMESTAMP, ColumnType
from spex.output.writers import open_writer
from spex.tables.columns import Column
from spex.tables.plan import Table, compile_tables
from spex.tables.spelling import time_texts, writing
from tests.tables.helpers import reader_of

NOON = datetime(2024, 2, 29, 12, tzinfo=UTC)
GOOD = {
    "string": {"007": "007", " a\n": " a\n", "": ""},
    "int": {"007": 7, " -5\n": -5, "+3": 3, str(2**63 - 1): 2**63 - 1, "": None, " ": None},
    "float": {"1.57": 1.57, "-2E3": -2000.0, ".5": 0.5, "-INF": -math.inf, "1e999": math.inf},
    "bool": {"true": True, "False": False, "1": True, "0": False},
    "date": dict.fromkeys(
        [
            "2024-02-29",
            "20240229",
            "2024-02-29Z",
            "2024-02-29-05:00",
            "Thu, 29 Feb 2024 23:00:00 PST",
        ],
        NOON.date(),
    )
    | {"0001-01-01": date.min},
    "timestamp": dict.fromkeys(
        [
            *("2024-02-29T12:00:00Z", "2024-02-29 12:00", "2024-02-29T13:30:00+01:30"),
            *("20240229T070000-05", "1709208000", "2024-02-29T11:59:60Z"),
            *("Thu, 29 Feb 2024 12:00:00 GMT", "29 Feb 2024 04:00 PST", "1 Mar 2024 01:30 +1330"),
        ],
        NOON,
    )
    | {
        "2024-02-29T12:00:00.123456789": NOON.replace(microsecond=123456),
        "2024-02-28T24:00:00": NOON.replace(hour=0),
        "2024-02-29": NOON.replace(hour=0),
        "-0.5": datetime(1969, 12, 31, 23, 59, 59, 500000, UTC),
    },
}
BAD = {
    "int": ["1.0", "1e3", "1,000", "1_000", "+-1", "٣", str(2**63), "-"],
    "float": ["1,5", "0x10", "1_0", ".", "1e", "12 kg"],
    "bool": ["yes", "2", "t"],
    "date": ["2023-02-29", "01/02/2024", "2024-1-2", "2024-0229", "0000-01-01", "2024-02-29T25:00"],
    "timestamp": [
        "2024-02-29T25:00",
        "2024-02-29T24:00:01",
        "1709208000000",
        "2024-02-29T1",
        "noon",
        "Thu, 29 Feb 2023 12:00:00 GMT",
        "Thu, 29 Feb 2024 12:00:00 IST",
        "29 Feb 24",
    ],
}


def xml_of(texts):
    cells = (f"<v>{escape(text, {chr(13): '&#13;'})}</v>" for text in texts)
    return f"<r>{''.join(cells)}</r>".encode()


def batch_of(texts, type, engine):
    plan = compile_tables(
        [Table("//v", [Column("v", ".", ColumnType.parse(type)), Column("none", "@none")])]
    )
    (batch,) = reader_of(plan, engine=engine, on_error="null").start().feed(xml_of(texts))
    return batch


@pytest.mark.parametrize("type", GOOD)
def test_values_convert(type, engine):
    found = [
        row["v"] for row in spex.rows("//v", xml_of(GOOD[type]), {f"v:{type}": "."}, engine=engine)
    ]
    assert list(map(repr, found)) == list(map(repr, GOOD[type].values()))


@pytest.mark.parametrize("type", BAD)
def test_other_values_do_not(type, engine):
    rows = spex.rows("//v", xml_of(BAD[type]), {f"v:{type}": "."}, on_error="skip", engine=engine)
    with pytest.warns(spex.SpexWarning, match=f"^{len(BAD[type])} records with a bad value"):
        assert list(rows) == []
    assert rows.unconverted == len(BAD[type])


@st.composite
def near_misses(draw):
    text = draw(
        st.sampled_from([text for texts in (*GOOD.values(), *BAD.values()) for text in texts])
    )
    at = draw(st.integers(0, len(text)))
    return (
        text[:at]
        + draw(st.text('019-+:.,TZe =@\t\r\n"\\é', max_size=2))
        + text[at + draw(st.integers(0, 2)) :]
    )


@settings(max_examples=50)
@given(st.lists(near_misses() | st.floats().map(repr), min_size=10, max_size=30))
def test_the_engines_agree_byte_for_byte(texts):
    for type in (*GOOD, "xml", "list", "list(float)", "decimal(9,3)"):
        native, python = (batch_of(texts, type, engine) for engine in ("native", "python"))
        assert repr(native.dicts()) == repr(python.dicts())
        assert repr(native.columns(raw_time=True)) == repr(python.columns(raw_time=True))
        assert native.offsets() == python.offsets()
        for format in ("csv", "tsv", "jsonl"):
            assert native.text(format, True) == python.text(format, True)


def test_the_engines_agree_on_every_slip_in_the_usual_spellings():
    usual = ["2024-02-29T23:59:59.1234567Z", "0001-01-01T00:00:00", "-12.5", "-9223372036854775808"]
    slips = [
        text[:at] + wrong + text[at + 1 :]
        for text in usual
        for at in range(len(text) + 1)
        for wrong in ("", *"0369/:.Z +é")
    ]
    for type in ("timestamp", "float", "int"):
        native, python = (batch_of(slips, type, engine) for engine in ("native", "python"))
        assert repr(native.columns(raw_time=True)) == repr(python.columns(raw_time=True))


def test_any_text_comes_back_from_each_format(engine):
    texts = ["a,b", 'say "x"', "two\nlines", "cr\rlf", "tab\there", "back\\slash", "ü" * 40 + ","]
    batch = batch_of(texts, "string", engine)
    for format, separator in (("csv", ","), ("tsv", "\t")):
        lines = io.StringIO(batch.text(format, False)[0].decode(), newline="")
        assert list(csv.reader(lines, delimiter=separator)) == [[text, ""] for text in texts]
    lines = batch.text("jsonl", True)[0].splitlines()
    assert list(map(json.loads, lines)) == [{"v": text, "none": None} for text in texts]


def test_formulas_are_guarded_and_numbers_are_not(engine):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\tx", "\r=1", " =1", "\n-x", "=", "-inf"]
    harmless = ["-5", "+1.5e3", "-.5 ", "-", "a=b", "'x", ""]
    text, count = batch_of(formulas + harmless, "string", engine).text("csv", True)
    cells = [row[0] for row in csv.reader(io.StringIO(text.decode(), newline=""))]
    assert (cells, count) == ([f"'{each}" for each in formulas] + harmless, len(formulas))


def written(format, rows, types=(TIMESTAMP, None), **options):
    pieces = []
    writer = open_writer(format, ["at", "v"], types, pieces.append, **options)
    writing(writer, types, format)(list(zip(*rows, strict=True)))
    writer.close()
    return b"".join(pieces)


@given(st.lists(st.none() | st.integers(-62_135_596_800_000_000, 253_402_300_799_999_999)))
def test_the_engines_spell_times_alike(times):
    times += [time and time // 1_000_000 * 1_000_000 for time in times]
    assert twin_of(time_texts)(times) == time_texts(times)


def test_writers_take_plain_columns():
    import pyarrow.parquet

    rows = [(1_500_000, None), (int(NOON.timestamp()) * 1_000_000, 2.5)]
    assert written("csv", rows) == b"at,v\n1970-01-01T00:00:01.500000Z,\n2024-02-29T12:00:00Z,2.5\n"
    assert written("jsonl", [(None, math.nan)]) == b'{"at": null, "v": null}\n'
    table = pyarrow.parquet.read_table(io.BytesIO(written("parquet", rows)), use_threads=False)
    assert table.to_pylist()[1] == {"at": NOON, "v": 2.5}


def test_a_table_keeps_to_the_terminal_and_cannot_command_it():
    lines = written("table", [("日本語" * 9, "a\n\x9b2J")], (None, None), width=24).decode()
    assert lines.splitlines() == [
        "at              v",
        "--------------  --------",
        "日本語日本語…   a \\x9b2J",
    ]
