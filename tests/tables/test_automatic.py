"""Columns that nobody declares: flat, nested, typed and related."""

import asyncio
import io
import json
import os
import random
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import spex
from spex.driver import reading
from spex.output import parquet
from spex.tables import growing, survey
from tests.cli.helpers import spex as command

LATE = b"<r>" + b"<a k='1'><b>x</b></a>" * 1200 + b"<a late='2'><b>y</b><b>z</b></a></r>"
AUTHORS = b"""<r><a id="1"><w><n>A</n><f>u</f><f>v</f></w><w k="007"><n/></w><w/></a>
<a id="2"><t>O<i>2</i></t></a></r>"""
XSI = b'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'


def piped(*chunks):
    yield from chunks


def lines(text):
    return list(map(json.loads, text.splitlines()))


@pytest.fixture
def late(tmp_path):
    (path := tmp_path / "late.xml").write_bytes(LATE)
    return path


def test_columns_come_in_the_order_of_their_first_values(engine):
    xml = b"""<r><a id="1"><id>x</id><t>O<sub>2</sub></t><p:q xmlns:p="u" k=""/><e/></a>
        <a>own<t><sub>3</sub></t></a></r>"""
    first, second = spex.rows("/r/a", xml, engine=engine)
    expected = {"id": "1", "id_2": "x", "t_sub": "2", "t": "O2", "p_q_k": "", "e": ""}
    assert list(first.items()) == [*expected.items(), ("text", "xO2")]
    assert second == dict.fromkeys(first) | {"t_sub": "3", "t": "3", "text": "own3"}


def test_lists_keep_in_step(engine):
    first, second = spex.rows("/r/a", AUTHORS, engine=engine)
    assert first["w_n"] == ["A", "", None]
    assert first["w_f"] == [["u", "v"], [], []]
    assert first["w_k"] == [None, "007", None]
    assert second["w_n"] == second["w_f"] == []


def test_nil_is_null_and_no_column(engine):
    xml = b'<r %s><a><b xsi:nil="true"/><c xsi:nil="false">1</c></a></r>' % XSI
    for source in xml, piped(xml):
        assert list(spex.rows("//a", source, engine=engine)) == [{"b": None, "c": "1"}]


@pytest.mark.parametrize("options", [{"strict": True}, {"namespaces": {"p": "v", "": "w"}}])
def test_fields_are_found_whatever_the_prefixes_of_the_query_mean(options):
    xml = b'<a xmlns="d" xmlns:p="u" p:k="1" k="2"><b>3</b><p:b>4</p:b></a>'
    assert list(spex.rows("/*", xml, **options)) == [{"p_k": "1", "k": "2", "b": "3", "p_b": "4"}]


def test_only_selected_records_count(engine):
    xml = b"<r><a x='1'/><b/><a y='2'/></r>"
    assert list(spex.rows("//a[following-sibling::b]", xml, engine=engine)) == [{"x": "1"}]


def test_every_way_of_reading_finds_a_late_field(late, monkeypatch):
    monkeypatch.setattr(reading, "SMALLEST_SPLIT_BYTES", 1)
    expected = [{"k": "1", "b": ["x"], "late": None}] * 1200
    expected.append({"k": None, "b": ["y", "z"], "late": "2"})
    assert list(spex.rows("/r/a", late, threads=2)) == expected
    assert list(spex.rows("/r/a", io.BytesIO(LATE))) == expected
    with ThreadPoolExecutor(2) as pool:
        assert list(spex.rows("/r/a", late, executor=pool, split_bytes=4000)) == expected
    rows = spex.rows("/r/a", piped(LATE))
    assert (list(rows.columns), list(rows)) == (["k", "b", "late"], expected)
    out = late.with_name("out.jsonl")
    assert command("rows", "/r/a", "-o", out, stdin=LATE)[0] == 0
    assert lines(out.read_text()) == expected


def test_a_url_is_fetched_once(monkeypatch):
    from spex.source import remote

    fetched = []
    monkeypatch.setattr(remote, "expand_url", lambda url: [(url, None)])
    monkeypatch.setattr(remote, "open_url", lambda url: fetched.append(url) or (piped(LATE), None))
    assert list(spex.rows("/r/a", "memory://late.xml")) == list(spex.rows("/r/a", LATE))
    assert len(fetched) == 1


def test_a_limit_keeps_the_columns_to_its_rows(late):
    assert command("rows", "/r/a", late, "-m", "2") == (0, "k,b\n1,x\n1,x\n", "")
    assert command("rows", "/r/a", "-m", "2", stdin=LATE) == (0, "k,b\n1,x\n1,x\n", "")


@pytest.mark.parametrize(
    ("last", "problem"),
    [(b"<a><c k=''/></a>", "c/@k,"), (b"<a><b/><b/></a>", "b more than once,")],
)
def test_a_header_that_a_pipe_outgrows_is_an_error(last, problem):
    status, out, err = command("rows", "/r/a", stdin=b"<r>" + b"<a><b>x</b></a>" * 1100 + last)
    assert (status, out) == (2, "b\n" + "x\n" * 1100)
    assert f"record 1,101 has the field {problem} unlike the first 1,000" in err


def test_a_header_fits_as_long_as_the_columns_stay():
    def after(usual, last, *words):
        xml = b"<r %s>%s%s</r>" % (XSI, usual * 1000, last)
        return command("rows", "/r/a", "--raw-cells", *words, stdin=xml)

    assert after(b"<a/>", b"<a>x</a>") == (0, "text\n" + '""\n' * 1000 + "x\n", "")
    assert after(b"<a><b><c/></b></a>", b"<a><b/></a>", "--nested")[0] == 0
    status, out, err = after(b"<a k='1' xsi:nil='true'/>", b"<a k='2'>x</a>", "--nested")
    assert (status, out) == (2, "@k\n" + "1\n" * 1000)
    assert "record 1,001 has text in a new place" in err


def test_a_pipe_gains_keys(engine, monkeypatch):
    monkeypatch.setattr(growing, "HELD_RECORDS", 1)
    source = piped(b"<r><a k=' 1'/>", b"\n<a><b>x</b></a>", b"<a><b/><b/></a></r>")
    places = {"line_number": True, "with_filename": True}
    assert list(spex.rows("//a", source, trim=True, engine=engine, **places)) == [
        {"_file": "", "_line": 1, "k": "1"},
        {"_file": "", "_line": 2, "k": None, "b": "x"},
        {"_file": "", "_line": 2, "k": None, "b": ["", ""]},
    ]


@pytest.mark.parametrize("record", ["/", "//@k", "//node()", "//a | //@k"])
def test_records_of_any_kind_are_the_same_from_a_pipe(engine, record):
    xml = b"<r><a k='&lt;&#13;'>x<!--c--></a></r>"
    assert list(spex.rows(record, piped(xml), engine=engine)) == list(spex.rows(record, xml))


def test_a_key_keeps_its_meaning_as_a_pipe_gains_keys(monkeypatch):
    monkeypatch.setattr(growing, "HELD_RECORDS", 1)
    first = b'<r><a id="1"><id>2</id></a>'
    later = b'<a id="1"><id>2</id><id_2>3</id_2><ID>4</ID></a></r>'
    assert list(spex.rows("/r/a", piped(first, later))) == [
        {"id": "1", "id_2": "2"},
        {"id": "1", "id_2": "2", "id_2_2": "3", "ID_3": "4"},
    ]


@pytest.mark.parametrize("nested", [False, True])
def test_a_field_gives_way_to_the_column_of_the_line(nested):
    xml = b"<a><_line>x</_line><_line_2>y</_line_2></a>"
    rows = spex.rows("/a", xml, nested=nested, line_number=True)
    assert list(rows) == [{"_line": 1, "_line_3": "x", "_line_2": "y"}]


def test_an_interrupted_pipe_keeps_its_rows(tmp_path):
    words = [sys.executable, "-m", "spex", "rows", "//a", "-o", tmp_path / "out.csv"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdin.write(b"<r><a k='1'/><a n='2'/>" + b" " * (4 << 20))  # more than a pipe holds
        process.stdin.flush()
        process.send_signal(signal.SIGTERM)
        assert process.wait() != 0
    assert (tmp_path / "out.csv").read_text() == "k,n\n1,\n,2\n"


def test_warnings_and_errors_come_once(tmp_path):
    (tmp_path / "a.xml").write_text("<r>\n<a x='1'/>\n<a bad='1'><b></a>\n<a y='2'/>\n</r>")
    status, out, err = command("rows", "//a", tmp_path / "a.xml", tmp_path / "none.xml")
    assert (status, err.count("a.xml"), err.count("none.xml")) == (2, 1, 1)
    rejects = tmp_path / "rejects"
    status, out, err = command("rows", "//a", tmp_path / "a.xml", "--rejects", rejects)
    assert (status, out, err.count("skipped 1 broken")) == (0, "x,y\n1,\n,2\n", 1)
    assert len(lines(rejects.read_text())) == 1


def test_a_field_that_comes_between_the_readings_is_not_lost_in_silence(late):
    rows = spex.rows("/r/a", late)
    assert rows.columns
    late.write_bytes(b"<r><a new='1'/></r>")
    with pytest.raises(spex.SourceError, match="xml: it changed while it was read"):
        list(rows)


def test_a_file_may_grow_between_the_readings(tmp_path):
    (path := tmp_path / "log.xml").write_bytes(b"<a k='1'/>")
    rows = spex.rows("/a", path)
    assert rows.columns
    path.write_bytes(b"<a k='1'/><a k='2'/>")
    assert list(rows) == [{"k": "1"}, {"k": "2"}]


def test_limits(engine, monkeypatch):
    def deep(levels):
        return spex.rows("/a", b"<a k='1'>" * levels + b"</a>" * levels, nested=True, engine=engine)

    assert len(list(deep(65))) == 1
    with pytest.raises(spex.LimitError, match="deeper than the 64 levels"):
        list(deep(66))
    monkeypatch.setattr(survey, "MOST_COLUMNS", 2)
    with pytest.raises(spex.LimitError, match="more than the 2 fields"):
        list(spex.rows("/a", b"<a x='' y='' z=''/>", engine=engine))


def test_nested_columns_have_one_shape(engine):
    blank = {"@k": None, "n": None, "f": []}
    people = [blank | {"n": "A", "f": ["u", "v"]}, blank | {"@k": "007", "n": ""}, blank]
    assert list(spex.rows("/r/a", AUTHORS, nested=True, infer_types=True, engine=engine)) == [
        {"@id": 1, "w": people, "t": None},
        {"@id": 2, "w": [], "t": {"i": 2, "#text": "O"}},
    ]


@pytest.mark.parametrize(
    ("values", "type"),
    [
        (["1", " -20 ", "", "0", "9223372036854775807"], "int"),
        (["8", "8.0", "0.00001", "0.30000000000000004"], "float"),
        (["8.50", "-0.25"], "decimal(18,2)"),
        (["12345678901234567890.5"], "decimal(38,1)"),
        (["true", "false"], "bool"),
        (["2024-02-29"], "date"),
        (["2024-02-29T10:00:00Z", "2024-02-29T10:00:00.5+00:00"], "timestamp"),
        (["2024-02-29T10:00:00.123456"], "timestamp"),
        (["2024-02-29T10:00:00", "2024-02-29T10:00:00Z"], "string"),
        (["1.1", "1.10"], "string"),
        (["0.5", "9007199254740993"], "string"),
        (["1", "true"], "string"),
        *(([each], "string") for each in ("", "007", "+1", "-0", "1.", "1e3", "NaN", "٣", "1<b/>")),
        *(([each], "string") for each in ("9223372036854775808", "2023-02-29", "0000-01-01")),
        *(([f"2024-02-29T10:00:00{end}"], "string") for end in ("+01:00", ".1234567Z")),
    ],
)
def test_a_type_is_inferred_only_where_nothing_is_lost(engine, values, type):
    xml = f"<r>{''.join(f'<a><v>{value}</v></a>' for value in values)}</r>".encode()
    rows = spex.rows("/r/a", xml, infer_types=True, engine=engine)
    assert (rows.columns["v"], len(list(rows))) == (type, len(values))


def test_the_engines_agree_on_random_records():
    rng = random.Random(1)

    def element(depth):
        name, value = rng.choice("abc"), rng.choice(["", " ", "1", "2.5", "x"])
        children = "".join(element(depth + 1) for _ in range(rng.randrange(4 - depth)))
        return f"<{name}{rng.choice(['', f' k={value!r}'])}>{value}{children}</{name}>"

    for number in range(20):
        xml, nested = f"<r>{element(0)}{element(0)}</r>".encode(), bool(number % 2)
        native = list(spex.rows("//a", xml, nested=nested, infer_types=True))
        assert native == list(
            spex.rows("//a", xml, nested=nested, infer_types=True, engine="python")
        )
        assert list(spex.rows("//a", piped(xml), nested=nested)) == list(
            spex.rows("//a", xml, nested=nested)
        )


def tables_in(path):
    with closing(sqlite3.connect(path)) as database:
        assert not database.execute("PRAGMA foreign_key_check").fetchall()
        names = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        return {name: database.execute(f'SELECT * FROM "{name}"').fetchall() for (name,) in names}


def test_related_tables(tmp_path):
    words = "rows", "/r/a", "--related", "--infer-types", "-o"
    assert command(*words, tmp_path / "x.sqlite", stdin=AUTHORS) == (0, "", "")
    assert tables_in(tmp_path / "x.sqlite") == {
        "records": [(1, 1, None, None), (2, 2, 2, "O2")],
        "w": [(1, 1, 1, "A", None, "Auv"), (2, 1, 2, "", "007", ""), (3, 1, 3, None, None, "")],
        "w_f": [(1, 1, 1, "u"), (2, 1, 2, "v")],
    }
    assert command(*words, tmp_path / "out", stdin=AUTHORS) == (0, "", "")
    assert sorted(os.listdir(tmp_path / "out")) == ["records.csv", "w.csv", "w_f.csv"]
    assert (
        tmp_path / "out/w_f.csv"
    ).read_text() == "_id,_parent_id,_position,text\n1,1,1,u\n2,1,2,v\n"


@pytest.mark.parametrize("format", ["csv", "tsv", "jsonl", "parquet"])
def test_tables_of_an_earlier_run_never_lie_beside_new_ones(tmp_path, format):
    words = "rows", "/r/a", "--related", "--format", format, "-o", tmp_path
    (tmp_path / f"notes.{format}").write_text("mine")
    assert command(*words, stdin=AUTHORS) == command(*words, stdin=AUTHORS) == (0, "", "")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, _, err = command(*words, stdin=b"<r><a><w>1</w><w>2</w></a></r>")
    assert (status, f"holds w_f.{format} from an earlier run" in err) == (2, True)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_declared_columns_as_related_tables(tmp_path):
    columns = [
        "s:struct=t",
        "s.i:int=i",
        "../\"x';:map=w[n]",
        "../\"x';.key=n",
        "../\"x';.value=@k",
    ]
    words = ["rows", "/r/a", "--related", *(f"--column={each}" for each in columns), "-o"]
    assert command(*words, tmp_path / "x.db", stdin=AUTHORS) == (0, "", "")
    assert tables_in(tmp_path / "x.db") == {
        "records": [(1, None), (2, 2)],
        "____x__": [(1, 1, 1, "A", None), (2, 1, 2, "", "007")],
    }
    assert command(*words, tmp_path / "out", stdin=AUTHORS)[0] == 0
    assert sorted(os.listdir(tmp_path / "out")) == ["____x__.csv", "records.csv"]


def test_names_from_the_data_never_clash(tmp_path):
    names = ["records", "B", "b", "sqlite_master", "nul", "x" * 300]
    xml = f"<a _id='7'>{''.join(f'<{name}/>' * 2 for name in names)}</a>".encode()
    assert command("rows", "/a", "--related", "-o", tmp_path / "x.sqlite", stdin=xml)[0] == 0
    tables = tables_in(tmp_path / "x.sqlite")
    assert list(tables) == ["records", "records_2", "B", "b_2", "_sqlite_master", "_nul", "x" * 120]
    assert tables["records"] == [(1, "7")]


@pytest.mark.parametrize("name", ["old.sqlite", "old", "new"])
def test_related_tables_are_whole_or_untouched(tmp_path, name):
    (tmp_path / "old").mkdir()
    old = [tmp_path / "old.sqlite", tmp_path / "old/records.csv"]
    for path in old:
        path.write_text("kept")
    assert command("rows", "/r/a", "--related", "-o", tmp_path / name, stdin=AUTHORS[:-9])[0] == 2
    assert {path: path.is_dir() or path.read_text() for path in tmp_path.rglob("*")} == {
        tmp_path / "old": True,
        **dict.fromkeys(old, "kept"),
    }


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--related"], "give -o FOLDER"),
        (["--related", "-o", "x.sqlite.gz"], "cannot be compressed"),
        (["-o", "x.sqlite"], "add --related"),
        (["--nested", "-f", "a"], "exclude each other"),
        (["--infer-types", "-f", "a"], "exclude each other"),
    ],
)
def test_mistaken_options(words, message):
    status, _, err = command("rows", "//a", *words, stdin=b"<a/>")
    assert (status, message in err) == (2, True)


def test_a_preview_uses_up_nothing():
    chunks = [b"<r>", *[b"<a k='&lt;b>'/>"] * 30, b"<a late=''/></r>"]
    rows = spex.rows("//a", source := piped(*chunks))
    page = rows._repr_html_()
    assert (page.count("<td>&lt;b&gt;</td>"), "late" in page) == (10, False)
    assert source.gi_frame is not None
    assert rows._repr_html_() == page
    assert list(rows) == list(spex.rows("//a", b"".join(chunks)))
    assert rows._repr_html_() is None


@pytest.mark.parametrize(("columns", "first"), [(None, {}), ({"k": "@k", "n": "@n"}, {"n": None})])
def test_an_async_source(columns, first):
    async def source():
        yield b"<r><a k='1'/>"
        yield b"<a n='2'/></r>"

    async def read():
        return [row async for row in spex.rows("//a", source(), columns)]

    assert asyncio.run(read()) == [{"k": "1", **first}, {"k": None, "n": "2"}]


def test_an_outline_suggests_rows_for_fields_that_belong_together():
    field = "<f tag='1'><s code='a'>x</s><s code='b'>y</s></f>"
    xml = f"<c>{f'<r><id>1</id>{field * 2}</r>' * 9}</c>".encode()
    outline = spex.paths(xml)
    subfields = [{"code": "a", "text": "x"}, {"code": "b", "text": "y"}]
    row = next(spex.rows(outline.record, xml, outline.columns))
    assert row == {"id": "1", "f": [{"tag": "1", "s": subfields}] * 2}


@pytest.mark.heavy
@pytest.mark.parametrize("format", ["csv", "tsv", "jsonl", "parquet"])
def test_duckdb_and_polars_read_related_tables(tmp_path, format):
    import duckdb
    import polars

    xml = b"""<r><a at="2024-01-31T12:00:00Z"><w on="2024-01-31">1.50</w><w>2.25</w></a>
        <a><w>3.00</w></a></r>"""
    words = "--related", "--infer-types", "--format", format, "-o", tmp_path
    assert command("rows", "/r/a", *words, stdin=xml)[0] == 0
    top, inner = (tmp_path / f"{name}.{format}" for name in ("records", "w"))
    found = duckdb.sql(
        f"""SELECT epoch(r."at"::TIMESTAMPTZ), max(day(w."on")), sum(text) FROM '{top}' r
        JOIN '{inner}' w ON _parent_id = r._id GROUP BY ALL ORDER BY 3"""
    )
    assert found.fetchall() == [(None, None, 3), (1706702400, 31, 3.75)]
    read = {"jsonl": polars.read_ndjson, "parquet": polars.read_parquet}.get(format)
    frame = read(inner) if read else polars.read_csv(inner, separator=",\t"[format == "tsv"])
    assert frame.select("_parent_id", "_position", "text").rows() == [
        (1, 1, 1.5),
        (1, 2, 2.25),
        (2, 1, 3),
    ]


@pytest.mark.heavy
def test_related_parquet_files_share_the_memory_of_one_row_group(tmp_path, monkeypatch):
    from pyarrow.parquet import ParquetFile

    monkeypatch.setattr(parquet, "_LOOSE_ROWS", 1)
    monkeypatch.setattr(parquet, "_ROW_GROUP_BYTES", 50_000)
    record = "".join(f"<{name}>{name * 5000}</{name}>" * 2 for name in "bcdefg")
    for number in range(3):  # Each table stays below a row group, but not all together.
        (tmp_path / f"{number}.xml").write_text(f"<a>{record}</a>")
    words = "--related", "--format", "parquet", "-o", tmp_path / "out"
    assert command("rows", "/a", *sorted(tmp_path.glob("*.xml")), *words)[0] == 0
    files = {name: ParquetFile(tmp_path / f"out/{name}.parquet") for name in "bcdefg"}
    assert max(file.num_row_groups for file in files.values()) > 1
    for name, file in files.items():
        assert file.read()["text"].to_pylist() == [name * 5000] * 6
