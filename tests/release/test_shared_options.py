"""`-o`, `--explain` and `--format` mean the same in every subcommand."""

import json
import os

import pytest

from tests.cli.helpers import BOOKS, ROOT, spex

SCRIPT, TRADES = ROOT / "examples/hourly.sql", ROOT / "examples/trades.xml"
READERS = {
    "query": ("//title", "in.xml"),
    "paths": ("in.xml",),
    "rows": ("//book", "in.xml"),
    "match": (ROOT / "corpora/queries.tsv", "in.xml"),
    "creek": ("-e", "| * | shelf |", "in.xml"),
    "run": (SCRIPT, "--input", "trades=in.xml"),
}
PLANNERS = ("match", "creek", "run")


@pytest.fixture(autouse=True)
def _beside_an_input(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.xml").write_bytes((TRADES if name == "run" else BOOKS).read_bytes())


@pytest.mark.parametrize("name", READERS)
def test_a_file_gets_what_would_be_printed(name, tmp_path):
    printed = spex(name, *READERS[name]).out
    assert printed
    assert spex(name, *READERS[name], "-o", "out")[:2] == (0, "")
    assert (tmp_path / "out").read_text() == printed
    assert spex(name, *READERS[name], "-o", "-").out == printed


@pytest.mark.parametrize("name", READERS)
def test_the_input_is_never_the_output(name, tmp_path):
    before = (tmp_path / "in.xml").read_bytes()
    os.symlink("in.xml", "link")
    done = spex(name, *READERS[name], "-o", "link")
    assert done.status == 2
    assert "--output link would overwrite the input" in done.err
    assert (tmp_path / "in.xml").read_bytes() == before


@pytest.mark.parametrize("name", READERS)
def test_a_missing_input_leaves_the_old_output(name, tmp_path):
    (tmp_path / "in.xml").unlink()
    (tmp_path / "out").write_text("precious")
    assert spex(name, *READERS[name], "-o", "out").status == 2
    assert (tmp_path / "out").read_text() == "precious"


@pytest.mark.parametrize("name", PLANNERS)
def test_a_plan_has_the_format_that_is_named_or_that_its_file_ends_in(name, tmp_path):
    words = (name, *READERS[name], "--explain")
    assert json.loads(spex(*words, "--format", "json").out)["version"] == 1
    assert spex(*words, "-o", "plan.dot")[:2] == (0, "")
    assert (tmp_path / "plan.dot").read_text() == spex(*words, "--format", "dot").out
    assert "goes with --explain" in spex(name, *READERS[name], "--format", "dot").err


@pytest.mark.parametrize("name", ["creek", "run"])
def test_several_outputs_need_names(name, tmp_path):
    (tmp_path / "two.sql").write_text(SCRIPT.read_text() + "SELECT sym FROM trades;")
    words = ("two.sql", *READERS["run"][1:]) if name == "run" else ("-e", "a: |*|", "-e", "b: |*|")
    done = spex(name, *words, "-o", "out")
    assert done.status == 2
    assert f"--output {'q1' if name == 'run' else 'a'}=out" in done.err
