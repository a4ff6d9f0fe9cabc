"""Nested columns, several nodes for one value, and the numbers of records."""

import csv
import gzip
import io
import json
import pickle
import random
import warnings
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from lxml import etree

import spex
from spex.output.column_types import LIST, STRING, ColumnType
from spex.tables.columns import EACH, OWN_TEXT, Column
from spex.tables.plan import Table, compile_tables
from tests.cli import helpers as cli
from tests.driver import test_splitting
from tests.tables.helpers import reader_of
from tests.tables.test_columns import read

ROWS, STRUCT, MAP = map(ColumnType, ("rows", "struct", "map"))

XML = b"""<r>
<e id="1"><ref t="A" n="1"><p k="x" v="1.50"/><p k="y" v="2"/></ref><ref t='"B"'/>
  <at on="2024-03-05" ok="true"/><tag k="a">1</tag><tag k="b"/></e>
<e id="2"/>
</r>"""
COLUMNS = {
    "id:int": "@id",
    "refs:rows": "ref",
    "refs.t": "@t",
    "refs.n:int": "@n",
    "refs.place:int": "position()",
    "refs.props:rows": "p",
    "refs.props.k": "@k",
    "refs.props.v:decimal(5,2)": "@v",
    "at:struct": "at",
    "at.on:date": "@on",
    "at.ok:bool": "@ok",
    "at.all:list": "@*",
    "tags:map": "tag",
    "tags.value:int": ".",
    "tags.key": "@k",
    "id.plain": "@id",
}
PROPS = [{"k": "x", "v": Decimal("1.50")}, {"k": "y", "v": Decimal("2.00")}]
EXPECTED = [
    {
        "id": 1,
        "refs": [
            {"t": "A", "n": 1, "place": 1, "props": PROPS},
            {"t": '"B"', "n": None, "place": 2, "props": []},
        ],
        "at": {"on": date(2024, 3, 5), "ok": True, "all": ["2024-03-05", "true"]},
        "tags": {"a": 1, "b": None},
        "id.plain": "1",
    },
    {"id": 2, "refs": [], "at": None, "tags": {}, "id.plain": "2"},
]

path = test_splitting.path  # a file that is cut into tiny parts


def test_fields_nest_in_python_values_and_in_arrow(engine):
    pyarrow = pytest.importorskip("pyarrow")
    rows = spex.rows("//e", XML, COLUMNS, engine=engine)
    assert list(rows) == EXPECTED
    table = pyarrow.table(rows)
    table.validate(full=True)
    assert table.to_pylist(maps_as_pydicts="strict") == EXPECTED
    assert repr(rows.to_pandas()["refs"][0]) == repr(EXPECTED[0]["refs"])


def test_a_batch_of_nested_values_can_be_pickled(engine):
    (batch,) = spex.rows("//e", XML, COLUMNS, engine=engine)._batches()
    assert pickle.loads(pickle.dumps(batch)).dicts() == EXPECTED


def written(tmp_path, engine, name):
    (source := tmp_path / "in.xml").write_bytes(XML)
    words = [word for pair in COLUMNS.items() for word in ("-f", "=".join(pair))]
    done = cli.spex("rows", "//e", source, *words, "--engine", engine, "-o", tmp_path / name)
    assert done == (0, "", "")
    return tmp_path / name


def test_duckdb_and_polars_read_parquet_back(tmp_path, engine):
    duckdb, polars = map(pytest.importorskip, ("duckdb", "polars"))
    file = written(tmp_path, engine, "e.parquet")
    assert duckdb.read_parquet(str(file)).fetchall() == [tuple(row.values()) for row in EXPECTED]
    frame = polars.read_parquet(file)
    assert frame.drop("tags").to_dicts() == [
        {name: value for name, value in row.items() if name != "tags"} for row in EXPECTED
    ]
    assert [len(tags) for tags in frame["tags"].to_list()] == [2, 0]
    rows = spex.rows("//e", XML, COLUMNS, engine=engine)
    assert polars.DataFrame(rows).equals(frame)
    assert duckdb.sql("SELECT tags['a'], refs[1].props[2].k FROM rows").fetchall()[0] == (1, "y")


def test_text_formats_hold_json(tmp_path, engine):
    duckdb, polars = map(pytest.importorskip, ("duckdb", "polars"))
    lines = written(tmp_path, engine, "e.jsonl")
    expected = [{**EXPECTED[0], "at": {**EXPECTED[0]["at"], "on": "2024-03-05"}}, EXPECTED[1]]
    assert [
        json.loads(each, parse_float=Decimal) for each in lines.read_text().splitlines()
    ] == expected
    assert duckdb.read_json(str(lines)).select("refs[1].props[1].v").fetchall()[0] == (1.5,)
    assert polars.read_ndjson(lines)["refs"][0][1]["t"] == '"B"'
    for name, separator in ("e.csv", ","), ("e.tsv", "\t"):
        file = written(tmp_path, engine, name)
        _, *plain = csv.reader(io.StringIO(file.read_text()), delimiter=separator)
        by_duckdb = duckdb.read_csv(str(file), sep=separator, header=True, all_varchar=True)
        for rows in plain, by_duckdb.fetchall(), polars.read_csv(file, separator=separator).rows():
            cells = [
                [json.loads(cell or "null", parse_float=Decimal) for cell in row[1:4]]
                for row in rows
            ]
            assert cells == [[row["refs"], row["at"], row["tags"]] for row in expected]


def test_a_plain_path_names_a_field():
    rows = spex.rows("/r", b"<r><a><b>1</b></a><c.d>2</c.d></r>", ["a:rows", "a.b:int", "c.d"])
    assert list(rows) == [{"a": [{"b": 1}], "c.d": "2"}]


# Beside lxml


def by_lxml(column, node):
    """With null for several nodes, and without the bad entries of a map."""
    found, kind = node.xpath(column.xpath), column.type.kind
    if not isinstance(found, list):
        return node.xpath(f"string({column.xpath})")

    def value(each):
        if kind == "each":
            return by_lxml(column.fields[0], each)
        if column.fields:
            return {field.name: by_lxml(field, each) for field in column.fields}
        if kind == "own-text":
            return "".join(each.xpath("text()")).strip() or None
        return each if isinstance(each, str) else each.xpath("string()")

    values = list(map(value, found))
    if kind == "map":
        entries = {}
        for entry in values:
            if entry["key"] is not None:
                entries.setdefault(entry["key"], entry["value"])
        return entries
    return values if column.type.is_list else values[0] if len(values) == 1 else None


def random_element(rng, depth):
    name = rng.choice("aab")
    attributes = "".join(f' {key}="{rng.randrange(3)}"' for key in "xy" if rng.random() < 0.6)
    parts = [
        random_element(rng, depth - 1)
        if depth and rng.random() < 0.75
        else rng.choice(["t", " ", "&lt;é\u2003"])
        for _ in range(rng.randrange(5))
    ]
    return f"<{name}{attributes}>{''.join(parts)}</{name}>"


def random_column(rng, name, depth, is_field=True):
    elements = ["a", "b", "*", ".", "*/a", ".//b", "a[1]", "*[@x = 1]", "b | a/a", "*[last()]"]
    elements += ["../b", "following-sibling::a", "ancestor::a/b"] * is_field
    type = rng.choice([STRING, STRING, LIST, OWN_TEXT, *[ROWS, STRUCT, MAP, EACH] * bool(depth)])
    if type in (STRING, LIST):
        elements += ["@x", "@*", "*/@y", "text()", *["count(a)", "name()"] * (type == STRING)]
    names = {ROWS: "pq", STRUCT: "pq", MAP: ["value"], EACH: [""]}.get(type, ())
    fields = [random_column(rng, each, depth - 1) for each in names]
    fields += [Column("key", rng.choice(["@x", "name()", "*/@x"]))] * (type == MAP)
    return Column(name, rng.choice(elements), type, tuple(fields))


def test_random_nested_tables_are_those_of_lxml(engine):
    for seed in range(150 if engine == "native" else 30):
        rng = random.Random(seed)
        xml = f"<r>{''.join(random_element(rng, 3) for _ in range(3))}</r>".encode()
        record = rng.choice(["/r/*", "//a", "//*[b]"])
        columns = [random_column(rng, name, 3, is_field=False) for name in "cde"]
        nodes = etree.fromstring(xml).xpath(record)
        expected = [tuple(by_lxml(column, node) for column in columns) for node in nodes]
        plan = compile_tables([Table(record, columns)])
        for size in 1 << 20, 7:
            assert read(plan, xml, engine, size, "null")[0] == [expected], (seed, size)


def rows_of(name, xpath, *fields):
    return Column(name, xpath, ROWS, fields)


@pytest.mark.parametrize(
    "name", ["pubmed.xml.gz", "uniprot.xml", "osm-austin.osm.gz", "camt053.xml"]
)
def test_real_files_are_those_of_lxml(shared, name):
    xml = (shared / "data/real" / name).read_bytes()
    xml = gzip.decompress(xml) if name.endswith(".gz") else xml
    own = Column("name", "name()"), Column("all", "@*", LIST), Column("text", ".", OWN_TEXT)
    columns = (*own, rows_of("c", "*", *own, rows_of("c", "*", *own, Column("rest", "*", LIST))))
    nodes = etree.fromstring(xml).xpath("/*/*[position() <= 40]")
    (found,), _ = read(compile_tables([Table("/*/*", columns)]), xml, "native")
    assert found[:40] == [tuple(by_lxml(column, node) for column in columns) for node in nodes]


# Faults


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"c": "a"}, r"record 2 .*column c: a matches .* with a\[1\], or all with c:list=a;"),
        ({"c:int": "a/@n"}, r"\(a/@n\)\[1\], or all with c:list\(int\)=a/@n"),
        ({"c": "a[@n]"}, "record 2 .*matches several"),
        ({"c": "normalize-space(a)"}, r"a path in normalize-space\(a\) matches .*\[1\].*:list"),
        ({"c": "concat(@k, a/@n * 2)"}, "record 2 .*a path in concat"),
        ({"c": "//b"}, r"column c: //b matches .* write \.//b"),
        ({"c": "concat(/r/e/b, ../e/@k)"}, "column c: a path in concat"),
        ({"s:struct": "a", "s.n": "@n"}, "column s: .* s:rows=a"),
        ({"s:rows": ".", "s.t:struct": ".", "s.t.c": "a"}, r"column s\.t\.c: .* s\.t\.c:list=a"),
        (
            {"s:rows": "a", "s.k": ".", "s.n:bool": "@n"},
            r"line 1, .*column s\.n: '2' is not a bool",
        ),
        ({"m:map": "a", "m.key": ".", "m.value": "@n"}, "column m: two entries have the key 'x'"),
        ({"m:map": "a", "m.key": "@no", "m.value": "."}, "column m: an entry has no key; m:rows"),
    ],
)
def test_a_fault_names_its_field_and_the_remedy(engine, columns, words):
    xml = b"<r><e k='1'><a n='1'>x</a><b/></e><e k='2'><a n='1'>x</a><a n='2'>x</a><b/></e></r>"
    with pytest.raises(spex.ConversionError, match=words):
        list(spex.rows("//e", xml, columns, engine=engine))


def test_a_skipped_record_leaves_nothing_behind(engine):
    values = [[str(n), "x" if n % 3 == 0 else "", str(-n)] for n in range(30)]
    xml = "".join(f"<e>{''.join(f'<a>{each}</a>' for each in own)}</e>" for own in values)
    columns = {"s:rows": "a", "s.t": ".", "s.n:int": ".", "s.b:bool": ". > 0"}
    rows = spex.rows("//e", f"<r>{xml}</r>".encode(), columns, on_error="skip", engine=engine)
    with pytest.warns(spex.SpexWarning, match="10 records"):
        assert [row["s"] for row in rows] == [
            [{"t": t, "n": int(t) if t else None, "b": int(t or 0) > 0} for t in own]
            for own in values
            if "x" not in own
        ]


def test_a_map_with_many_keys_keeps_the_first_of_each(engine):
    xml = "".join(f"<a k='{n % 40}'>{n}</a>" for n in range(80))
    columns = {"m:map": "a", "m.key": "@k", "m.value:int": "."}
    rows = spex.rows("/r", f"<r>{xml}</r>".encode(), columns, on_error="null", engine=engine)
    with pytest.warns(spex.SpexWarning, match="40 values"):
        assert list(rows) == [{"m": {str(n): n for n in range(40)}}]


@pytest.mark.parametrize("size", [1, 1000])
def test_a_second_node_after_the_row_is_reported(engine, size):
    xml = b"<r><g><t>1</t><e/><t>2</t><e/></g><g><t>3</t><e/></g></r>"
    plan = compile_tables([Table("//e", [Column("t", "../t")])])
    (rows,), said = read(plan, xml, engine, size, "null")
    assert rows == [("1",), (None,), ("3",)]
    assert "the rows before the second have the first" in said[0]
    with pytest.raises(spex.ConversionError, match=r"column t: .* \.\./t\[1\]"):
        read(plan, xml, engine, size)


def test_a_stream_is_not_advised_to_make_a_list(tmp_path):
    (source := tmp_path / "in.xml").write_text("<r><e><a>1</a><a>2</a></e></r>")
    (flow := spex.Flow()).stream("s", source, record="//e", columns=["a"]).collect()
    with pytest.raises(spex.ConversionError, match=r"a\[1\], or join them with string-join"):
        flow.run()


def test_each_field_has_its_own_first_number(engine):
    columns = {"s:rows": "a", "s.x:timestamp": "@x", "s.y:timestamp": "@y"}
    (row,) = spex.rows("/r", b"<r><a x='20240131' y='5'/></r>", columns, engine=engine)
    times = {"x": datetime(2024, 1, 31, tzinfo=UTC), "y": datetime.fromtimestamp(5, UTC)}
    assert row == {"s": [times]}


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"a:rows": "a"}, "column a: rows needs fields"),
        ({"a:map": "a", "a.key": "@k"}, "a.key and a.value"),
        ({"a:map": "a", "a.key:int": "@k", "a.value": "."}, "keys of a map are strings"),
        ({"a:rows": "count(a)", "a.b": "b"}, "rows needs nodes"),
        ({"a:rows": "a", "a.b": "b["}, "column a.b: "),
        ({"a:rows": "a", "a.b": "position() + 1"}, "must stand alone"),
        ({"a:rows": "a", "a.b": "concat(., '\ufffe]')"}, "XML cannot hold"),
        ({"a:rows": "a", "a.b": "b", "a.b:int": "b"}, "two columns are named a.b"),
        ({"a:list(rows)": "a"}, "has the type rows"),
        ({"a." * n + "a:struct": "." for n in range(200)}, "more than 100 deep"),
    ],
)
def test_a_bad_declaration_is_explained(columns, words):
    with pytest.raises((spex.QueryError, spex.LimitError), match=words):
        spex.rows("/r", b"<r/>", columns)


# Numbers and parts


@pytest.mark.parametrize("record", ["//a", "//a[b]", "//a[following::b]", "//@k", "//a[2]"])
def test_position_is_the_number_of_the_record(engine, record):
    xml = b"<r><a k='1'><a k='2'><b/></a><a/></a><a k='3'><b/></a><a/></r>"
    count = len(etree.fromstring(xml).xpath(record))
    columns = {"n:int": "position()", "of": "concat(position() - 1, '/', last())"}
    assert list(spex.rows(record, [xml], columns, engine=engine)) == [
        {"n": n + 1, "of": f"{n}/{count}"} for n in range(count)
    ]


def test_threads_and_executors_give_the_rows_of_one_pass(path):
    records = (f"<a k='{n}'>{'<b>1</b>' * (n % 3)}</a>" for n in range(300))
    path.write_bytes(test_splitting.document(list(records)))
    columns = {"k:int": "@k", "b:rows": "b", "b.v:int": "."}
    expected = [{"k": n, "b": [{"v": 1}] * (n % 3)} for n in range(300)]
    numbered = [{"n": n + 1} for n in range(300)]
    with ThreadPoolExecutor(2) as pool, warnings.catch_warnings(action="ignore"):
        for how in {"threads": 3}, {"executor": pool, "split_bytes": 500}:
            assert list(spex.rows("//a", path, columns, **how)) == expected
            assert (
                list(spex.rows("//a", [path, path], {"n:int": "position()"}, **how)) == numbered * 2
            )
    plan = compile_tables([Table("//a", [rows_of("b", "b", Column("v", "."))])])
    reader = reader_of(plan, threads=2)
    assert sum(map(len, reader.checked(reader.driver.run(path)))) == 300
    assert reader.driver.statistics["parts"] > 10
