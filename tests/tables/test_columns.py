"""Columns beside the naive evaluator, on both engines."""

import pickle
import random
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import spex
from spex.output.column_types import INT, LIST, ColumnType
from spex.tables.columns import Column
from spex.tables.plan import Table, compile_tables
from spex_rewriter import parse
from tests import strategies
from tests.driver import test_splitting
from tests.driver.test_splitting import RARE, RECORDS, document
from tests.oracle import Document, Evaluator, to_string
from tests.tables.helpers import reader_of

RECORD_PATHS = ["//*", "//a", "/*/*", "//*[b]", "//@x", "//node()", "/", "//*[following::a][1]"]
COLUMN_PATHS = [
    *(".", "a", "*", "@x", "@*", "*/@x", "a/b", "text()", "*/node()", "b | a", "a[2]", ".//b"),
    *("..", "../@x", "../*", "ancestor::a/b", "/*/a", "//b/@x", "preceding::a", "following::*/.."),
    *("following-sibling::*[1]", "count(*)", "name()", "@x + 1", "a = b", "'k'"),
]


def read(plan, xml, engine, chunk_bytes=1 << 20, on_error="error"):
    """The rows of each table, and the warnings."""
    said, tables = [], [[] for _ in plan.tables]
    run = reader_of(plan, engine=engine, on_error=on_error, warn=said.append).start()
    for at in range(0, len(xml), chunk_bytes):
        for batch in run.feed(xml[at : at + chunk_bytes]):
            tables[batch.table] += batch.tuples()
    for batch in run.close():
        tables[batch.table] += batch.tuples()
    return tables, said


def naive_cell(value, type, xml_of):
    if not isinstance(value, list):
        return None if value != value else to_string(value)
    texts = [xml_of[node.order] if type == "xml" else node.value for node in value]
    return texts if type == "list" else next(iter(texts), None)


def check(seed, engine):
    rng = random.Random(seed)
    tree = Document(strategies.random_document(rng))
    oracle = Evaluator(tree)
    everything = "/ | //node() | //@* | //namespace::*"
    matches = zip(oracle.run(everything), spex.select(everything, tree.xml), strict=True)
    xml_of = {node.order: match.xml for node, match in matches}
    tables, expected = [], []
    for table in "st":
        record = rng.choice([*RECORD_PATHS, strategies.random_node_set_query(rng)])
        paths = [*rng.sample(COLUMN_PATHS, 4), strategies.random_node_set_query(rng)]
        columns, cells = [], []
        for number, path in enumerate(paths):
            values = [oracle.value(parse(path), (node, 1, 1)) for node in oracle.run(record)]
            is_nodes = isinstance(oracle.run(path), list)
            type = rng.choice(["string", "string", "list", "xml"]) if is_nodes else "string"
            # Other tests see what several nodes lead to.
            has_several = is_nodes and any(len(value) > 1 for value in values)
            column = Column(f"{table}{number}", path, ColumnType.parse(type))
            columns.append(column._replace(as_in_xpath=has_several))
            cells.append([naive_cell(value, type, xml_of) for value in values])
        tables.append(Table(record, columns))
        expected.append(list(zip(*cells, strict=True)))
    found, said = read(compile_tables(tables), tree.xml, engine, rng.choice([1, 7, 1000]))
    assert (found, said) == (expected, []), (tables, tree.xml)


def test_random_tables_are_those_of_the_naive_evaluator(engine):
    for seed in range(60):
        check(seed, engine)


def test_a_row_comes_as_soon_as_it_is_decided(engine):
    columns = [Column("date", "/feed/header/date"), Column("k", "@k"), Column("v", "v[1]")]
    run = reader_of(compile_tables([Table("//e", columns)]), engine=engine).start()

    def rows(chunk):
        return [row for batch in run.feed(chunk) for row in batch.tuples()]

    assert rows(b"<feed><header><date>d</date></header><e k='1'><v>x") == []
    assert rows(b"</v>") == [("d", "1", "x")]
    assert rows(b"</e><e>") == []
    assert rows(b"</e>") == [("d", None, None)]


def test_a_column_climbs_from_the_attributes_of_leaves(engine):
    xml = b'<r><a x="1">1</a><a x="1">2</a><a x="1">3</a></r>'
    rows = spex.rows("/r", xml, {"all:list": "//@x/.."}, engine=engine)
    assert list(rows) == [{"all": ["1", "2", "3"]}]


def test_a_plan_can_be_pickled():
    plan = compile_tables(
        [Table("//p:a", [Column("v", "$v")])], namespaces={"p": "u"}, variables={"v": "x"}
    )
    assert read(pickle.loads(pickle.dumps(plan)), b"<a xmlns='u'/>", "native") == ([[("x",)]], [])


def test_shed_records_are_counted_and_leave_other_tables_alone(engine):
    tables = [Table("//a[b]", [Column("n", "b", INT)]), Table("//a", [Column("b", "b")])]
    reader = reader_of(compile_tables(tables), engine=engine)
    run = reader.start()
    records = b"".join(b"<a><b>%d</b></a><a/>" % n for n in range(400))

    def sizes(share, chunk):
        reader.sink.shares[0] = share
        batches = [*run.feed(b""), *run.feed(chunk)]  # A share applies from the next pause on.
        return [sum(len(each) for each in batches if each.table == n) for n in (0, 1)]

    assert list(run.feed(b"<r>")) == []
    assert sizes(1, b"<a><b>not an int</b></a>") == [0, 1]
    kept, other = sizes(0.75, records)
    assert 70 < kept < 130
    assert (other, reader.shed_records) == (800, [401 - kept, 0])
    assert sizes(0, records) == [400, 800]


def test_waiting_rows_count_towards_the_memory_limit(engine):
    xml = b"<r>" + b"<a>some text</a>" * 2000 + b"<total>1</total></r>"
    assert len(list(spex.rows("//a", xml, {"a": "."}, max_memory="20KB", engine=engine))) == 2000
    with pytest.raises(spex.LimitError, match="wait for a column"):
        list(spex.rows("//a", xml, {"t": "concat(., /r/total)"}, max_memory="20KB", engine=engine))


@pytest.mark.parametrize("record", ["//a", "//a[/r/total]", "//a[b]", "//*", "//a[../z]"])
def test_many_waiting_rows_are_those_of_the_python_engine(record):
    rng = random.Random(1)
    parts = [*["<a k='1'><b>x</b></a>", "<a/>", "<a><b/><b>y</b></a>"] * 30, "<a><a k='2'/></a>"]
    groups = ("".join(rng.choices(parts, k=100)) + end for end in ("<z>1</z>", "", "<z/><z/>"))
    xml = f"<r><g>{'</g><g>'.join(groups)}</g><total>9</total></r>".encode()
    paths = ["@k", "b", "../z", "/r/total", "/r/none", "count(b)", "b[1]"]
    columns = [*map(Column, paths, paths), Column("all", "../z", LIST)]
    plan = compile_tables([Table(record, columns), Table(record, columns[:3])])
    (native, said), (python, said_too) = (
        read(plan, xml, each, 500, "null") for each in ("native", "python")
    )
    assert (native, set(said)) == (python, set(said_too))


@pytest.mark.heavy
@pytest.mark.parametrize("total", ["/r/total", "../total", "ancestor::r/total"])
def test_rows_that_wait_for_one_value_spill_to_disk(total):
    text = "x" * 1000
    chunks = [b"<r>", *[f"<a>{text}</a>".encode() * 100] * 400, b"<total>1</total></r>"]
    rows = spex.rows("/r/a", chunks, {"a": ".", "t:int": total}, max_memory="1MB")
    with pytest.warns(spex.SpexWarning, match="because column t of the record at byte 3 is not"):
        assert sum(row == {"a": text, "t": 1} for row in rows) == 40_000


def test_failed_records_behind_an_open_one_are_freed(engine):
    xml = b"<r>" + b"<a><b/></a>" * 3000 + b"<z/></r>"
    rows = spex.rows("//*[z]", xml, {"name": "name()"}, max_memory="100KB", engine=engine)
    assert list(rows) == [{"name": "r"}]


path = test_splitting.path  # a file that is cut into tiny parts


def outcome(record, path, columns, threads):
    found = []
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            found.extend(spex.rows(record, path, columns, threads=threads))
        except spex.ConversionError as error:
            return [*found, str(error)]
    return found, sorted(str(warning.message) for warning in caught)


@settings(max_examples=40)
@given(
    st.lists(st.sampled_from(RECORDS * 4 + RARE), min_size=60, max_size=150),
    st.sampled_from(["//a", "/r/g/a[b]", "//g", "//b"]),
    st.sampled_from(
        [None, {"k:int": "@k"}, {"n": "../@n", "b": ".//b", "x:xml": "."}, {"c": "../c", "b": "b"}]
    ),
)
def test_parts_give_the_rows_of_one_pass(path, records, record, columns):
    path.write_bytes(document(records))
    assert outcome(record, path, columns, 3) == outcome(record, path, columns, 1)


def test_a_file_is_split_and_its_records_keep_their_numbers(path):
    path.write_bytes(document([*(f"<a k='{n}'><b/></a>" for n in range(300)), "<a k='x'/>"]))
    plan = compile_tables([Table("//a", [Column("k", "@k", INT), Column("n", "../@n")])])
    reader = reader_of(plan, threads=2)
    offset = path.read_bytes().index(b"<a k='x'")
    with pytest.raises(spex.ConversionError, match=rf"record 301 \(byte {offset}\)"):
        list(reader.checked(reader.driver.run(path)))
    assert reader.driver.statistics["parts"] > 10
