import gzip
import json
from functools import partial

import pytest

from tests.cli import helpers
from tests.source.helpers import zipped

SAMPLE = b'<r xmlns:p="urn:p"><a k="1&amp;">x&lt;<p:b/></a><!--c--><a k="2">\xc3\xbc</a></r>'


@pytest.fixture
def spex(engine, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "one.xml").write_bytes(b"<r><a>1</a><a>2</a></r>")
    (tmp_path / "two.xml.gz").write_bytes(gzip.compress(b"<r><a>3</a></r>"))
    (tmp_path / "bad.xml").write_bytes(b"<r>\n<a>0</a>\n<a></b></r>")
    return partial(helpers.spex, "--engine", engine, stdin=SAMPLE)


@pytest.mark.parametrize(
    ("words", "status", "out"),
    [
        (["//a[2]"], 0, '<a xmlns:p="urn:p" k="2">ü</a>\n'),
        (["query", "//@k", "-"], 0, "1&\n2\n"),
        (["//text() | //comment()"], 0, "x<\n<!--c-->\nü\n"),
        (["//a", "-t"], 0, "x<\nü\n"),
        (["-t0", "//a"], 0, "x<\0ü\0"),
        (["-tm1", "//a"], 0, "x<\n"),
        (["-m", "0", "//a"], 1, ""),
        (["-c", "//a"], 0, "2\n"),
        (["-c", "--max-count=1", "//a"], 0, "1\n"),
        (["-c", "//z"], 1, "0\n"),
        (["//z"], 1, ""),
        (["-q", "//a"], 0, ""),
        (["-q", "//z"], 1, ""),
        (["boolean(//z)"], 0, "false\n"),
        (["-q", "boolean(//z)"], 1, ""),
        (["-q", "count(//z)"], 0, ""),
        (["string(//z)"], 0, "\n"),
        (["count(//a) div 4"], 0, "0.5\n"),
        (["-1 + 2"], 0, "1\n"),
        (["-count(//a)"], 0, "-2\n"),
        (["-min(//a[2]/@k)"], 0, "-2\n"),
        (["--", "-t"], 0, "NaN\n"),
        (["-N", "q=urn:p", "-c", "//q:b"], 0, "1\n"),
        (["-Np=urn:other", "-c", "//p:b"], 1, "0\n"),
        (["--arg", "v", "-t", "concat($v, '!')"], 0, "-t!\n"),
        (["-H", "//a[2]/@k"], 0, "(standard input):2\n"),
        (["-t", "//a", "one.xml", "two.xml.gz"], 0, "1\n2\n3\n"),
        (["-Ht", "-m1", "//a", "one.xml", "*.gz"], 0, "one.xml:1\ntwo.xml.gz:3\n"),
        (["-H", "sum(//a)", "one.xml", "two.xml.gz"], 0, "one.xml:3\ntwo.xml.gz:3\n"),
        (["-q", "//a", "one.xml", "missing.xml"], 0, ""),
        (["-m1", "-t", "//a", "bad.xml"], 0, "0\n"),
        (["-m1", "boolean(//a)", "bad.xml"], 0, "true\n"),
        (["--max-memory", "64MB", "--unordered", "--threads", "1", "//@k"], 0, "1&\n2\n"),
    ],
)
def test_output_and_status(spex, words, status, out):
    assert spex(*words) == (status, out, "")


def test_json(spex):
    lines = spex("--json", "-H", "//a[2] | //a[2]/@k").out.splitlines()
    assert lines == [
        '{"file": "(standard input)", "kind": "element", "name": "a", "value": "ü", "offset": 56, '
        r'"line": 1, "xml": "<a xmlns:p=\"urn:p\" k=\"2\">ü</a>"}',
        '{"file": "(standard input)", "kind": "attribute", "name": "k", "value": "2", '
        '"offset": 59, "line": 1}',
    ]
    scalar = json.loads(spex("--json", "count(//a)").out)
    assert scalar == {"kind": "number", "name": "", "value": "2", "offset": None, "line": None}


@pytest.mark.parametrize("format", [[], ["-t"], ["--json"]])
def test_both_engines_print_the_same_bytes(format):
    document = '<?p d?><r xmlns="u" a="\\&#9;&#10;&quot;">\x7f\u2028𝄞&#13;"<e/><!--c--></r>'
    words = [*format, "-H", "/ | //node() | //@* | /*/namespace::*"]
    native, python = (
        helpers.spex("--engine", engine, *words, stdin=document.encode())
        for engine in ("native", "python")
    )
    assert native.status == 0
    assert native == python


def test_color(spex):
    painted = spex("--color=always", "-H", "-m1", "//a", "one.xml").out
    assert painted == "\x1b[35mone.xml\x1b[0m:\x1b[34m<a>\x1b[0m1\x1b[34m</a>\x1b[0m\n"
    assert spex("--color", "-m1", "//a", "one.xml").out == "<a>1</a>\n"


def test_archive_members_are_named(spex):
    archive = zipped({"a.xml": b"<a>1</a>", "x.txt": b"", "b.xml": b"<a>2</a>"})
    status, out, err = spex("-Ht", "/a", stdin=archive)
    assert (status, out) == (0, "(standard input)/a.xml:1\n(standard input)/b.xml:2\n")
    assert err == "spex: warning: skipped 1 file that is not XML: (standard input)/x.txt\n"


@pytest.mark.posix
def test_errors_follow_the_results_and_spare_the_other_files(spex):
    status, out, err = spex("//a/text()", "bad.xml", "missing.xml", "one.xml")
    assert (status, out) == (2, "0\n1\n2\n")
    bad, missing = err.splitlines()
    assert bad.startswith("spex: bad.xml: line 3, column 4 (byte 16), in <a>: ")
    assert missing == "spex: missing.xml: No such file or directory"


def test_an_early_answer_does_not_excuse_the_rest(spex):
    assert spex("boolean(//a)", "bad.xml")[:2] == (2, "true\n")
    assert spex("-c", "//a", "bad.xml")[:2] == (2, "")


def test_statistics_come_last_and_cover_all_files(spex, engine):
    statistics = json.loads(
        spex("--stats", "//a", "one.xml", "none", "two.xml.gz").err.split("\n")[-2]
    )
    assert (statistics["engine"], statistics["bytes"], statistics["results"]) == (engine, 38, 3)
    for key in ("tokens", "transducers", "transducer_steps", "seconds"):
        assert statistics[key] > 0
    held = json.loads(spex("--stats", "//a/..", "one.xml").err)["peak_held_bytes"]
    assert held > statistics["peak_held_bytes"]


@pytest.mark.parametrize(
    ("flag", "document"),
    [
        ("--max-depth", b"<a><a><a><a/></a></a></a>"),
        ("--max-name-bytes", b"<abcdef/>"),
        ("--max-attributes", b'<a b="" c="" d=""/>'),
        ("--max-token-bytes", b"<a><!-- a long comment --></a>"),
        ("--max-query-depth", b"<a/>"),
    ],
)
def test_limits_name_their_flag(spex, flag, document):
    query = "/*[*[*[*[*]]] or true()]"
    assert spex(query, stdin=document).status == 0
    status, _, err = spex(flag, "2", query, stdin=document)
    assert status == 2
    assert "limit" in err
    assert flag in err


def test_input_options(spex, tmp_path):
    assert spex("-t", "--encoding", "Latin 1", "/a", stdin=b"<a>\xfc</a>") == (0, "ü\n", "")
    (tmp_path / "e.dtd").write_text('<!ENTITY e "x">')
    named = b'<!DOCTYPE a SYSTEM "gone.dtd"><a>&e;</a>'
    assert spex("-t", "--dtd", "e.dtd", "/a", stdin=named) == (0, "x\n", "")
    status, out, err = spex("-t", "--recover", "/a", stdin=b"<a>x & y</a>")
    assert (status, out) == (0, "x & y\n")
    assert "repaired" in err
    assert spex("-c", "/a", stdin=b"<a/><a/>").out == "2\n"
    assert spex("-c", "--strict", "/a", stdin=b"<a/><a/>").status == 2
