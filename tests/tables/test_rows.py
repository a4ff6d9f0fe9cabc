"""`spex.rows`, and the libraries that take its result."""

import io
import subprocess
import sys
from datetime import UTC, date, datetime

import pytest

import spex

XML = b"""<r>
<a s="007" i="-1" f="0.5" b="true" d="2024-01-31" t="2024-01-31T12:00:00Z"><l>x</l><l/></a>
<a/></r>"""
COLUMNS = {"s": "@s", "i:int": "@i", "f:float": "@f", "b:bool": "@b", "d:date": "@d"}
COLUMNS |= {"t:timestamp": "@t", "l:list": "l"}
FULL = {"s": "007", "i": -1, "f": 0.5, "b": True, "d": date(2024, 1, 31)}
FULL |= {"t": datetime(2024, 1, 31, 12, tzinfo=UTC), "l": ["x", ""]}
EXPECTED = [FULL, dict.fromkeys(FULL) | {"l": []}]


def test_pyarrow_takes_every_type(engine):
    import pyarrow

    rows = spex.rows("//a", XML, COLUMNS, engine=engine)
    table = pyarrow.table(rows)
    table.validate(full=True)
    assert table.to_pylist() == list(rows) == EXPECTED
    empty = pyarrow.table(spex.rows("//none", XML, COLUMNS, engine=engine))
    assert (empty.schema, empty.num_rows) == (table.schema, 0)


@pytest.mark.heavy
def test_polars_pandas_and_duckdb_take_a_source_that_is_read_once(engine):
    import duckdb
    import polars

    def once(columns=COLUMNS):
        return spex.rows("//a", io.BytesIO(XML), columns, engine=engine)

    assert polars.DataFrame(once()).to_dicts() == EXPECTED
    frame = once().to_pandas()
    assert (str(frame["i"].dtype), frame["i"][0], frame["s"][0]) == ("Int64", -1, "007")
    assert frame["i"].isna().tolist() == [False, True]
    named, found = once(), once(None)  # noqa: F841
    assert duckdb.sql("SELECT sum(i), max(len(l)), count(*) FROM named").fetchall() == [(-1, 2, 2)]
    assert duckdb.sql("SELECT s FROM found").fetchall() == [("007",), (None,)]


def test_the_native_stream_needs_no_pyarrow():
    code = (
        "spex.rows('/a', b'<a k=\"1\"/>').__arrow_c_stream__(); sys.exit('pyarrow' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", f"import sys, spex; {code}"]).returncode == 0


def test_an_error_reaches_the_reader_of_a_stream(engine):
    import pyarrow

    rows = spex.rows("//a", b"<r><a>1</a><a>x</a></r>", {"n:int": "."}, engine=engine)
    with pytest.raises((OSError, pyarrow.ArrowException), match=r"record 2 .*column n: 'x'"):
        pyarrow.table(rows)
    with pytest.raises(spex.ConversionError):
        rows.to_pandas()


def test_rows_before_an_error_come_first(engine):
    for xml, error in (
        (b"<r><a>1</a><a>x</a>", spex.ConversionError),
        (b"<r><a>1</a><", spex.XMLError),
    ):
        rows = spex.rows("//a", xml, {"n:int": "."}, engine=engine)
        assert next(rows) == {"n": 1}
        with pytest.raises(error):
            next(rows)
    rows = spex.rows("//a", b"<r><a>1</a><", engine=engine)
    assert next(rows) == {"text": "1"}
    with pytest.raises(spex.XMLError):
        next(rows)


def test_bad_values_can_become_null(engine):
    xml = b"<r><a x='?' y='!'/><a x='1' y='2'/></r>"
    rows = spex.rows("//a", xml, {"x:int": "@x", "y:int": "@y"}, on_error="null", engine=engine)
    with pytest.warns(
        spex.SpexWarning, match=r"2 values .* null; the first: line 1, record 1 .* x: '\?'"
    ):
        assert list(rows) == [{"x": None, "y": None}, {"x": 1, "y": 2}]


def test_each_loop_starts_anew_or_says_that_it_cannot():
    rows = spex.rows("//a", XML, {"s": "@s"})
    assert (next(rows), list(rows)) == ({"s": "007"}, [{"s": None}])
    assert len(list(rows)) == len(list(rows)) == 2
    rows = spex.rows("//a", io.BytesIO(XML))
    assert rows.columns["l"] == "list"
    assert len(list(rows)) == 2
    with pytest.raises(ValueError, match="read before"):
        list(rows)


def test_rows_are_lazy_and_closing_ends_the_reading():
    fed = []

    def endless():
        yield b"<r>"
        while True:
            fed.append(1)
            yield b"<a k='1'/>"

    with spex.rows("//a", endless(), {"k": "@k"}) as rows:
        assert not fed
        loop = iter(rows)
        assert next(loop) == {"k": "1"}
    assert len(list(loop)) <= len(fed) < 1000


def test_columns_are_found_across_documents_and_a_warning_comes_once(tmp_path):
    for name in "xy":
        (tmp_path / f"{name}.xml").write_text(f"<a {name}='1'><b>1</b><b>2</b></a>")
    assert list(spex.rows("/a", tmp_path).columns) == ["x", "b", "y"]
    with pytest.warns(spex.SpexWarning, match="b:list=b") as caught:
        assert list(spex.rows("/a", tmp_path, {"b": "b"}, on_error="null")) == [{"b": None}] * 2
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("record", "columns", "message"),
    [
        ("count(//a)", {"a": "a"}, "records are nodes"),
        ("//a", {"a": "b["}, "(?s)^column a: .*\\^"),
        ("//a", {"a:flaot": "b"}, "did you mean float"),
        ("//a", {"dc:title": "b"}, "write dc:title:string"),
        ("//a", {"a": "b", "a:int": "b"}, "two columns are named a"),
        ("//a", {"a:list": "count(b)"}, "list needs nodes"),
        ("//a", {"a": "$v"}, r"column a: .*\$v"),
        ("//a", {}, "at least one column"),
    ],
)
def test_a_bad_table_is_refused_before_any_input(record, columns, message):
    with pytest.raises(spex.QueryError, match=message):
        spex.rows(record, "no such file", columns)


def test_a_list_of_columns_names_children():
    rows = spex.rows("//a", b"<a><t>x</t><n>2</n></a>", ["t", "n:int"])
    assert list(rows) == [{"t": "x", "n": 2}]


def test_bad_arguments():
    with pytest.raises(TypeError, match="maps names to XPaths"):
        spex.rows("//a", XML, "a")
    with pytest.raises(ValueError, match="on_error"):
        spex.rows("//a", XML, on_error="ignore")
    with pytest.raises(TypeError, match="did you mean threads"):
        spex.rows("//a", XML, thread=1)


def test_a_near_name_is_a_warning(engine):
    with pytest.warns(spex.SpexWarning, match="named Lastname; did you mean LastName"):
        list(spex.rows("/a", b"<a><LastName/></a>", ["Lastname"], engine=engine))


@pytest.mark.parametrize("prefixes", ["pq", "qp"])
def test_a_prefix_that_one_document_spells_otherwise_is_a_warning(prefixes, engine, tmp_path):
    for name, prefix in zip("ab", prefixes, strict=True):
        (tmp_path / f"{name}.xml").write_text(f"<a xmlns:{prefix}='u'><{prefix}:b/></a>")
    with pytest.warns(spex.SpexWarning, match="named p:b; did you mean q:b. With -N p=URI") as all:
        list(spex.rows("/a", tmp_path, {"b": "p:b"}, engine=engine, threads=1))
    assert len(all) == 1
    bound = spex.rows("/a", tmp_path, {"b": "p:b"}, engine=engine, namespaces={"p": "u"})
    assert list(bound) == [{"b": ""}] * 2
