import json

import pytest

from spex import ConversionError, SpexWarning, creek
from tests.cli.helpers import read_until, spawned, spex


def test_a_total_is_written_when_its_context_closes():
    with spawned("creek", "-e", "| * | - | sum(C.x) |") as process:
        process.stdin.write(b'<feed><B><C x="1"/><C x="2"/></B>')
        read_until(process.stdout.fileno(), b'<sum of="C.x">3</sum></B>')


def test_standing_queries_go_to_their_outputs(tmp_path):
    words = ["-e", "| a |", "-e", "low: | *.n < 2 |", "-e", "high:|*.n>=2|"]
    words += ["--output", f"low={tmp_path / 'low.xml'}", "--output", "high=-"]
    done = spex("creek", *words, stdin=b'<a n="1"/><b n="1"/><a n="2"/>')
    assert done == (0, '<a n="2"/>\n', "")
    assert (tmp_path / "low.xml").read_text() == '<a n="1"/>\n'


@pytest.mark.parametrize(("every", "messages", "delay"), [(1, 8, 0), (4, 2, 1.5), (5, 2, 1.625)])
def test_fewer_messages_mean_more_delay(engine, every, messages, delay):
    words = ["-e", "| * |", "--stats", "--sync-every", every, "--engine", engine]
    figures = json.loads(spex("creek", *words, stdin=b"<a><b/>t</a>" * 2).err)
    assert (figures["messages"], figures["mean_delay"]) == (messages, delay)


def test_what_came_before_an_error_is_written():
    done = spex("creek", "-e", "| a |", stdin=b"<a/><b></c>")
    assert (done.status, done.out) == (2, "<a/>\n")
    assert "line 1, column 8" in done.err


def test_the_drawing_keeps_text_as_text():
    drawing = spex("creek", "-e", "| - | a.k = '<b>' |", "--explain", "--format", "dot").out
    assert "&lt;b&gt;" in drawing
    assert "level 2" in drawing


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "an expression is missing"),
        (["-e", "a: |*|", "-e", "b: |*|", "--output", "a=-"], "b has nowhere to go"),
        (["-e", "a: |*|", "-e", "b: |*|", "--output", "a=-", "--output", "b=-"], "of its own"),
        (["-e", "all: |*|", "--output", "al=x"], "did you mean all"),
        (["-e", "a: |*|", "--output", "a=./in.xml"], "would overwrite the input"),
        (["-e", "a: |*|", "--output", "a=no/such.xml"], "cannot write no/such.xml"),
        (["-e", "| join(a.k = b.k) within 1 |"], "--join FILE"),
        (["-e", "| join(a.k = b.k) within 1 |", "--join", "no.xml"], "no.xml"),
        (["-e", "|*|", "--join", "in.xml"], "no expression has a join"),
    ],
)
def test_usage(tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.xml").write_text("<a/>")
    done = spex("creek", *words, "in.xml")
    assert done.status == 2
    assert message in done.err
    assert (tmp_path / "in.xml").read_text() == "<a/>"


@pytest.mark.parametrize(
    ("expression", "hint"),
    [
        ("| * | item.prise > 1 |", "prise; did you mean price?"),
        ("| - | sum(iten.price) |", "iten; did you mean item?"),
        ("| - | count(item) by item.@Group |", "Group; did you mean group?"),
        ("| * | item.price > 1 or item.discount |", None),
        ("| * | item.price |", None),
    ],
)
def test_a_misspelt_name_gets_a_warning(engine, expression, hint):
    data = b'<shop><item group="a"><price>2</price></item></shop>'
    done = spex("creek", "-e", expression, "--engine", engine, stdin=data)
    assert (done.status, done.err) == (0, f"spex: warning: nothing is named {hint}\n" * bool(hint))


def test_python_warns_of_a_misspelt_name_too():
    with pytest.warns(SpexWarning, match="nothing is named prise"):
        assert b"".join(creek("| item.prise |", b"<item><price/></item>")) == b""


@pytest.mark.parametrize(
    ("window", "first", "second", "partners"),
    [
        ("5 minutes", "20250106", "20250107", 0),
        ("5 minutes", "20250106095959", "20250106100001", 1),
        ("5 minutes", "Mon, 06 Jan 2025 10:00:00 GMT", "2025-01-06T11:04+01:00", 1),
        ("5 minutes", "45000", "45300", 1),
        ("5", "20250106", "20250107", 1),
    ],
)
def test_a_join_reads_times_as_sql_does(window, first, second, partners):
    ours, theirs = (f'<a k="1" t="{time}"/>'.encode() for time in (first, second))
    joined = creek(f"| join(a.k = a.k) within {window} on a.t, a.t |", ours, join=theirs)
    assert b"".join(joined).count(b"</a>") == partners


def test_a_join_does_not_take_milliseconds_for_seconds():
    data = b'<a k="1" t="1736157600000"/>'
    with pytest.raises(ConversionError, match="'1736157600000' is no number of seconds"):
        list(creek("| join(a.k = a.k) within 5 minutes on a.t, a.t |", data, join=data))
