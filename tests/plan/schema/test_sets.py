import pytest

import spex
from benchmarks.suites import sigmod
from tests.cli.helpers import BOOKS, ROOT
from tests.cli.helpers import spex as command

DTD = BOOKS.with_suffix(".dtd")


@pytest.mark.heavy
def test_the_experiment_on_sigmod_record(shared):
    folder = shared / "data/real"
    runs = sigmod.counts(folder / "SigmodRecord.xml.gz", folder / "SigmodRecord.dtd", "python")
    apart, merged, apart_with_schema, merged_with_schema = (run.steps for run in runs)
    assert apart > merged > apart_with_schema > merged_with_schema
    assert [run.checks for run in runs] == [0, 0, 2 * 1504, 2 * 1504]
    assert [run.results for run in runs] == [2 * 1504] * 4
    page = (ROOT / "benchmarks/EXPERIMENTS.md").read_text(encoding="utf-8")
    assert all(f"| {run.steps:,} (" in page for run in runs)


def test_the_command_lists_warns_and_checks(tmp_path):
    queries = tmp_path / "queries.tsv"
    queries.write_text("free\t//book[not(price)]\ntypo\t//titel\n")
    done = command("match", "--schema", DTD, "--explain", queries)
    assert "no price comes after note" in done.out
    assert "line 2: the step titel" in done.err
    done = command("match", "--schema", DTD, queries, stdin=b"<book><note/><price/></book>")
    assert done.status == 2
    assert "breaks an assumption" in done.err


def test_a_set_warns_once():
    with pytest.warns(spex.SpexWarning) as caught:
        queries = spex.QuerySet({"typo": "//titel"}, schema=DTD)
        queries.add("other", "//prise")
        queries.count(BOOKS)
    assert [str(each.message).split()[-1] for each in caught] == ["title?", "price?"]


def test_a_key_is_settled_early(engine):
    queries = {name: f"//book[title = '{name}']" for name in "ab"}
    peaks = []
    for schema in (None, DTD):
        run = spex.QuerySet(queries, schema=schema, engine=engine)._loaded[False]
        run = run.engine.start(spex.options.Reading(), spex.options.Delivery(), print)
        run.feed(f"<book><title>c</title><note>{'x' * 500_000}</note></book>".encode())
        peaks.append(run.statistics()["peak_held_bytes"])
    assert peaks[0] > 500_000 > 50 * peaks[1]


def test_a_query_that_joins_midway_assumes_nothing_of_what_it_missed(engine):
    queries = spex.QuerySet({"first": "//em"}, schema=DTD, engine=engine)
    run = queries.start()
    run.feed(b"<book><title/><author/>")
    queries.add("late", "//book[title]/price | //note")
    found = run.feed(b"<price/><note/></book>") + run.close()
    assert [match.name for _, match in found] == ["note"]
