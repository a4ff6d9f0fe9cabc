"""Runs that break off between two commits, and what a later run accepts."""

import gzip
import os
import shutil
import stat
from pathlib import Path

import pytest

from spex.driver import cutting
from tests.cli.helpers import spex
from tests.flow.checkpoints.cases import CASES, COLUMNS, OF_XML, Case, as_csv, as_xml, outputs, rows

TOTALS = "SELECT RSTREAM(SUM(v) AS total) FROM s [RANGE 1 MINUTE SLIDE 1 MINUTE]"
SIMPLE = Case(
    f"CREATE STREAM s {COLUMNS} ORDER BY ts SLACK 20;",
    {"totals.csv": TOTALS},
    {"s": "s.csv"},
    lambda: {"s.csv": as_csv(rows(400))},
)


def unbroken(words, *more):
    assert spex(*words, *more).status == 0
    expected = outputs()
    shutil.rmtree("out")
    os.mkdir("out")
    return expected


@pytest.mark.thorough
@pytest.mark.parametrize("name", CASES)
def test_the_files_end_as_those_of_an_unbroken_run(run, name):
    words = CASES[name].prepare()
    expected = unbroken(words, "--checkpoint=unbroken")
    assert all(content.count(b"\n") > 3 for content in expected.values())
    assert [run(words, after=2) for _ in range(2)] == [True] * 2
    for _ in range(2):  # The second finds nothing left to do.
        assert run(words).status == 0
        assert outputs() == expected


def test_a_checkpoint_changes_no_result(run):
    words = CASES["windows"].prepare()
    expected = unbroken(words)
    run(words)
    found, packed = outputs(), os.path.join("out", "range.jsonl.gz")
    assert gzip.decompress(found.pop(packed)) == gzip.decompress(expected.pop(packed))
    assert found == expected


def test_parquet_is_a_folder_of_finished_parts(run):
    parquet = pytest.importorskip("pyarrow.parquet")
    words = CASES["parquet"].prepare()
    spex(*words)
    whole = parquet.read_table("out/all.parquet")
    assert "move that file away" in run(words).err
    os.remove("out/all.parquet")
    assert run(words, after=7)
    early = parquet.read_table("out/all.parquet")
    assert len(early) > 50 and early.to_pylist() == whole.to_pylist()[: len(early)]
    run(words)
    assert (len(outputs()), parquet.read_table("out/all.parquet")) == (3, whole)


@pytest.mark.parametrize(
    ("content", "has_cuts"),
    [
        (as_xml(rows(400)), True),
        (as_xml(rows(400), "utf-16"), True),
        (b"".join(b'<?xml version="1.0"?><e ts="%d"><v>1</v></e>' % n for n in range(400)), True),
        (
            b'<a xmlns:n="u">'
            + b"".join(b'<e n:a="" ts="%d"><v>1</v></e>' % n for n in range(400))
            + b"</a>",
            True,
        ),
        (
            b'<a/><!DOCTYPE a [<!ENTITY v "1">]><a>'
            + b"".join(b'<e ts="%d"><v>&v;</v></e>' % n for n in range(400))
            + b"</a>",
            False,
        ),
    ],
    ids=["entities", "utf-16", "messages", "namespaces", "second prolog"],
)
def test_xml_goes_on_from_a_cut(run, monkeypatch, content, has_cuts):
    starts, go_on_from = [], cutting._CuttingPart._go_on_from
    monkeypatch.setattr(
        cutting._CuttingPart,
        "_go_on_from",
        lambda *given: [starts.append(given[1]), go_on_from(*given)],
    )
    declaration = f"CREATE STREAM s {OF_XML} ORDER BY ts SLACK 20;"
    words = Case(declaration, SIMPLE.outputs, {"s": "s"}, lambda: {"s": content}).prepare()
    expected = unbroken(words)
    assert run(words, after=6)
    assert (run(words).status, outputs(), bool(starts)) == (0, expected, has_cuts)


def test_an_error_after_a_cut_has_its_own_line(run):
    content = as_xml(rows(400)).replace(b"</all>", b"</al>")
    case = Case(f"CREATE STREAM s {OF_XML};", SIMPLE.outputs, {"s": "s"}, lambda: {"s": content})
    words = case.prepare()
    assert run(words, after=6)
    assert run(words)[::2] == spex(*words)[::2]


def test_input_that_has_grown_is_read_on(run):
    words, content = SIMPLE.prepare(), as_csv(rows(400))
    expected = unbroken(words)
    for end in (content.index(b"\n", 3000) + 1, len(content)):
        Path("s.csv").write_bytes(content[:end])
        assert run(words).status == 0
    assert outputs() == expected


@pytest.mark.parametrize("kept", ["--checkpoint=C", "--history=H"])
def test_a_line_that_was_counted_must_not_grow(kept):
    Path("script").write_text(
        f"CREATE STREAM s (ts INTEGER, v INTEGER) ORDER BY ts KEEP 1 HOUR; {TOTALS}"
    )

    def after(more):
        with open("s.csv", "a") as file:
            file.write(more)
        outcome = spex("run", "script", "--input=s=s.csv", "--format=csv", "-o-", kept)
        return outcome.out.splitlines()[-1].partition(",")[0] if not outcome.status else outcome.err

    assert "line 3 has 1 fields" in after("ts,v\n1,1\n2")
    assert [after(more) for more in (",10", "", "\n3,10")] == ["11", "11", "21"]
    assert after("") == "21"
    assert "s.csv: line 4 has grown since an earlier run counted it" in after("0\n")


def test_a_folder_may_lose_what_was_read_and_gain_more(run):
    words = CASES["patterns"].prepare()
    expected = unbroken(words)
    os.rename("in/3.xml", "3.xml")
    run(words)
    os.remove("in/1.xml")
    os.remove("in/2.xml.gz")
    os.rename("3.xml", "in/3.xml")
    assert (run(words).status, outputs()) == (0, expected)


def test_a_bad_document_is_still_an_error_in_the_next_run(run):
    words = CASES["patterns"].prepare()
    Path("in/0.xml").write_text("<a>")
    assert [run(words).status for _ in range(2)] == [2, 2]


def test_a_pipe_goes_on_with_what_it_gives_next(run):
    words, content = SIMPLE.prepare(), as_csv(rows(400))
    expected, end = unbroken(words), content.index(b"\n", 3000) + 1
    words.remove("--input=s=s.csv")
    for data in (content[:end], b"k,v,x,ts\n" + content[end:]):
        assert run(words, stdin=data).status == 0
    assert outputs() == expected


def test_a_strict_run_may_go_on_leniently(run):
    words = SIMPLE.prepare()
    with open("s.csv", "a") as file:
        file.write("a,bad,1,1\na,1,1,300\n")
    expected = unbroken(words, "--on-error=skip")
    assert run(words).status == 2
    assert (run([*words, "--on-error=skip"]).status, outputs()) == (0, expected)
    assert "on-error was skip" in run([*words, "--on-error=null"]).err


def _edit(path, old, new):
    Path(path).write_bytes(Path(path).read_bytes().replace(old, new, 1))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda words: _edit("script", b"SUM", b"MAX"), "C: the script has changed"),
        (lambda words: _edit("s.csv", b"title", b"Title"), "C: s.csv has been replaced"),
        (lambda words: os.truncate("s.csv", 100), "C: s.csv has been replaced"),
        (lambda words: _edit("out/totals.csv", b"total", b"Total"), "totals.csv lacks results"),
        (lambda words: words.append("--raw-cells"), "the option raw-cells has changed"),
        (lambda words: words.append("--output=s=-"), "output 2 has changed"),
        (lambda words: _edit("C/checkpoint", b"SUM", b"MAX"), "this checkpoint is damaged"),
        (
            lambda words: _edit("C/checkpoint", b"t 1", b"t 2"),
            "has format 2, but spex reads format 1",
        ),
        (lambda words: _edit("C/checkpoint", b"spex", b"else"), "is no checkpoint of spex"),
        (lambda words: words.append("--history=H"), "exclude each other"),
        (lambda words: words.append("--output=s=C/checkpoint.new"), "overwrite the checkpoint"),
        (lambda words: words.append("--format=table"), "cannot continue out/totals.csv"),
    ],
)
def test_a_change_is_refused_by_name_and_nothing_is_touched(run, change, message):
    words = SIMPLE.prepare()
    assert run(words, after=8)
    change(words)
    before = outputs(), Path("C/checkpoint").read_bytes()
    outcome = run(words)
    assert (outcome.status, outputs(), Path("C/checkpoint").read_bytes()) == (2, *before)
    assert message in outcome.err


def test_a_table_cannot_grow_after_its_end(run):
    case = SIMPLE._replace(
        declarations=f"{SIMPLE.declarations} CREATE TABLE t {COLUMNS};",
        outputs={"joined.csv": "SELECT t.x FROM s, t WHERE s.k = t.k"},
        inputs={"s": "s.csv", "t": "t.csv"},
    )
    Path("t.csv").write_bytes(as_csv(rows(2)))
    words = case.prepare()
    assert run(words).status == 0
    with open("t.csv", "a") as file:
        file.write("a,1,1,1\n")
    assert "t.csv has more than when its input ended" in run(words).err


@pytest.mark.posix
def test_only_its_owner_can_read_a_checkpoint(run):
    run(SIMPLE.prepare())
    assert [stat.S_IMODE(os.stat(path).st_mode) for path in ("C", "C/checkpoint")] == [0o700, 0o600]
