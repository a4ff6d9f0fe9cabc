"""The typed results of a pass, and their limit, on both engines."""

import json
import pickle
import re
from datetime import date

import pytest
from hypothesis import given, settings

from spex.engine import Fault
from spex.matching.plan import SetPlan
from spex.options import Delivery, Reading
from spex.output.column_types import INT, ColumnType
from spex.tables.columns import Column
from spex.tables.plan import Table, compile_tables
from spex.tables.survey import SURVEYED
from tests.engines.running import ENGINES
from tests.matching.test_set_beside_single_queries import sets
from tests.strategies import documents

NUMBERS = b"<r><a k='1'/><a k='x'/><a k='3'/><a k='4'/><a k='y'/></r>"


def table_pass(engine, columns, record="//a", **delivery):
    plan = compile_tables([Table(record, columns)])
    return ENGINES[engine](plan).start(Reading(), Delivery(**delivery), print)


def number_pass(engine, **delivery):
    return table_pass(engine, [Column("k", "@k", INT)], **delivery)


def set_pass(engine, xpaths, *, as_documents=False, **delivery):
    plan = SetPlan(list(xpaths), list(xpaths.values()), {}, documents=as_documents)
    return ENGINES[engine](plan).start(Reading(), Delivery(**delivery), print)


def rows_of(run):
    return [row for (table,) in iter(run.take_rows, []) for row in table.batch.tuples()]


def lines_of(run, *chunks):
    lines = []
    for chunk in chunks:
        run.feed(chunk)
        lines += iter(run.take_lines, b"")
    run.close()
    return b"".join([*lines, *iter(run.take_lines, b"")])


@pytest.mark.parametrize(
    ("on_error", "values", "records", "faulty"),
    [("error", [1], 2, 1), ("null", [1, None, 3, 4, None], 5, 2), ("skip", [1, 3, 4], 5, 2)],
)
def test_rows_are_converted_as_the_delivery_says(engine, on_error, values, records, faulty):
    run = number_pass(engine, on_error=on_error)
    run.feed(NUMBERS)
    ((batch, *counts, fault),) = run.take_rows()
    assert (batch.columns(), counts) == ([values], [records, 0, faulty])
    assert fault == Fault(2, 13, 0, "x", line=1)
    assert run.results() == len(values)
    run.feed(b"<a k='6'/>")
    assert rows_of(run) == ([] if on_error == "error" else [(6,)])


def test_converted_rows_are_picklable(engine):
    types = {"s": "string", "i": "int", "f": "float", "b": "bool", "d": "date", "l": "list"}
    run = table_pass(
        engine, [Column(f"{name}é", name, ColumnType.parse(type)) for name, type in types.items()]
    )
    run.feed(b"<r><a><s>x</s><i>7</i><f>.5</f><b>1</b><d>2024-01-31</d><l/><l>y</l></a><a/>")
    (table,) = run.take_rows()
    copy = pickle.loads(pickle.dumps(table))
    assert copy.batch.tuples() == [
        ("x", 7, 0.5, True, date(2024, 1, 31), ["", "y"]),
        (None, None, None, None, None, []),
    ]
    assert (copy[1:], copy.batch.offsets()) == (table[1:], [3, 72])
    assert copy.batch.text("jsonl", False) == table.batch.text("jsonl", False)
    assert copy.batch.nbytes == table.batch.nbytes > 0


def test_rows_are_gathered(engine):
    run = number_pass(engine)
    run.feed(b"<r><a k='1'/>")
    assert run.take_rows(100) == []
    run.feed(b"<a k='2'/>" * 10)
    assert len(run.take_rows(100)[0].batch) == 11


def test_rows_that_have_waited_can_be_gathered_beyond_a_megabyte():
    run = table_pass("native", [Column("v", "."), Column("total", "../t")])
    run.feed(b"<r>" + b"<a>%s</a>" % (b"x" * 1000) * 5000 + b"<t>1</t>")
    sizes = [len(table.batch) for (table,) in iter(lambda: run.take_rows(2 << 20), [])]
    assert len(sizes) == 2
    assert sum(sizes) + len(rows_of(run)) == 5000


def test_fields_are_counted(engine):
    run = table_pass(engine, SURVEYED)
    assert run.take_fields() is None
    run.feed(b"<r><a k='1'><b>x</b></a><a><b>1</b><b>2</b></a><a/>")
    assert run.take_fields(10_000) is None
    counts = [(path, count) for path, (count, _) in run.take_fields().items()]
    assert counts == [("", 3), ("/@k", 1), ("/@k/.", 0), ("/b", 3), ("/b/.", 0)]
    assert run.results() == 3


@pytest.mark.parametrize(
    ("on_error", "limit", "values"),
    [("error", 0, []), ("error", 1, [1]), ("null", 2, [1, None]), ("skip", 3, [1, 3, 4])],
)
def test_a_table_ends_at_its_limit(engine, on_error, limit, values):
    run = number_pass(engine, on_error=on_error, max_count=limit)
    run.feed(NUMBERS + b"</broken>")
    run.close()
    assert run.results() == limit
    assert (rows_of(run), run.results()) == ([(value,) for value in values], limit)


def test_the_limit_holds_for_rows_that_have_waited(engine):
    columns = [Column("k", "@k", INT), Column("total", "../t")]
    run = table_pass(engine, columns, on_error="skip", max_count=150)
    run.feed(b"<r>" + b"<a k='1'/><a k='x'/>" * 200 + b"<t>9</t></broken>")
    assert (rows_of(run), run.results()) == ([(1, "9")] * 150, 150)


@settings(max_examples=40)
@given(sets, documents())
def test_both_engines_write_the_same_lines_for_a_set(xpaths, document):
    tags = re.findall(rb"[^>]*>", document)
    for form in ("plain", "json"):
        native = lines_of(set_pass("native", xpaths, format=form, label="f"), document)
        assert lines_of(set_pass("python", xpaths, format=form, label="f"), *tags) == native


SET = {"a": "//a", "first": "string(//@k)", "k": "//a/@k", "has": "boolean(//a)", "n": "count(//a)"}


def test_answers_are_lines_too(engine):
    lines = lines_of(set_pass(engine, SET, format="json"), b"<a k='1'/>").splitlines()
    found = {each["query"]: (each["kind"], each["value"]) for each in map(json.loads, lines)}
    assert found == {
        "a": ("element", ""),
        "first": ("string", "1"),
        "k": ("attribute", "1"),
        "has": ("boolean", "true"),
        "n": ("number", "1"),
    }


@pytest.mark.parametrize("limit", range(7))
def test_a_set_ends_at_its_limit(engine, limit):
    whole = lines_of(set_pass(engine, SET, format="json"), NUMBERS).splitlines()
    runs = {
        form: set_pass(engine, SET, format=form, max_count=limit)
        for form in ("json", "matches", "count")
    }
    for run in runs.values():
        run.feed(NUMBERS + b"</broken>")
    assert lines_of(runs["json"]).splitlines() == whole[:limit]
    assert len(runs["matches"].take_matches() + runs["matches"].lanes().take_answers()) == limit
    assert sum(runs["count"].lanes().counts()) == limit
    assert [run.results() for run in runs.values()] == [limit] * 3


def test_a_filter_ends_at_its_limit_of_documents_that_satisfy_a_query(engine):
    run = set_pass(engine, {"a": "/a", "k": "//@k"}, as_documents=True, format="count", max_count=2)
    run.feed(b"<a k='1'/><b/><a/><a/></broken>")
    assert [each[-1] for each in run.lanes().take_documents()] == [[0, 1], [], [0]]
    assert run.results() == 2
