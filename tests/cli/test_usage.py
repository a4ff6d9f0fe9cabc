import pytest

from spex import native
from spex.cli.commands import NAMES, all_commands
from tests.cli.helpers import BOOKS, spex


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ([], "a query is missing"),
        (["--jsn", "//a"], "did you mean --json?"),
        (["-json", "//a"], "write --json with two dashes"),
        (["-x", "//a"], "unknown option -x"),
        (["--trace", "//a"], "--trace is an option of 'spex rewrite' only"),
        (["//a", "-m"], "--max-count needs N"),
        (["-m", "few", "//a"], "'few' is not a whole number"),
        (["--max-depth", "0", "//a"], "at least 1"),
        (["--max-memory", "lots", "//a"], "write it like"),
        (["--engine", "fast", "//a"], "one of native, python"),
        (["--encoding", "klingon", "//a"], "'klingon' is unknown"),
        (["--dtd", "missing.dtd", "//a"], "missing.dtd: there is no such DTD"),
        (["--json=yes", "//a"], "takes no value"),
        (["-N", "p", "//a"], "PREFIX=URI"),
        (["-t", "--json", "//a"], "exclude each other"),
        (["--strict", "--recover", "//a"], "exclude each other"),
        (["-F", "//a", "a.xml", "b.xml"], "one file"),
        (["-c", "count(//a)"], "gives a number"),
        ([BOOKS, "//a"], "the query comes first"),
        (["explian", "//a"], "did you mean explain?"),
        (["//a", "<a/>"], "looks like XML"),
        (["explain", "//a", "b"], "no files"),
        (["//a[@b = ]"], "^"),
        (["rewrite", "//a["], "^"),
        (["rewrite", "--schema", "books.dtd", "//a"], "'spex explain'"),
        (["-count", "//a"], "write --count with two dashes"),
        (["-output", "x", "//a"], "write --output with two dashes"),
        (["rows", "//a", "--field", "b"], "did you mean --column?"),
        (["run", "x.sql", "x.xml"], "--input NAME=x.xml"),
        (["-cost", "//a"], "unknown option -cost"),
        (["run", "--schedulng", "chain", "x.sql"], "did you mean --scheduling?"),
        (["$missing"], "missing"),
    ],
)
def test_mistakes_are_explained(words, complaint):
    status, out, err = spex(*words)
    assert (status, out) == (2, "")
    assert err.startswith("spex: ")
    assert complaint in err


@pytest.mark.parametrize("command", all_commands(), ids=NAMES)
def test_help_lists_every_option(command):
    status, out, _ = spex(command.name, "--help")
    assert status == 0
    assert all(f"--{option.name}" in out for option in command.options)
    assert max(map(len, out.splitlines())) <= 100


def test_version_names_the_kernel():
    assert native.kernel_name() in spex("--version").out


def test_rewrite():
    assert spex("rewrite", "/a/b/parent::a").out == "/child::a[child::b]\n"
    trace = spex("--trace", "rewrite", "/a/b/parent::a").out
    assert "/child::a/child::b/parent::a" in trace.splitlines()[0]
    assert "/child::a[child::b]" in trace


def test_explain():
    status, out, _ = spex("explain", "--arg", "v", "1", "/descendant::a[b = $v]")
    assert status == 0
    assert "descendant::a" in out


def test_a_missing_extension_is_one_line(monkeypatch):
    monkeypatch.setattr(native, "unavailable_reason", lambda: "no compiler was found")
    notice = "spex: running on the slow Python engine: no compiler was found\n"
    assert spex("count(//book)", BOOKS) == (0, "6\n", notice)


def test_a_bug_shows_no_traceback(monkeypatch):
    monkeypatch.setattr(native, "unavailable_reason", lambda: 1 / 0)
    status, _, err = spex("//a")
    assert status == 2
    assert err.startswith("spex: internal error: ZeroDivisionError")
    assert err.count("\n") == 1
