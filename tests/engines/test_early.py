"""Each input is cut by `|` right after the tag that settles the first answer."""

import pytest

from tests.engines.running import start, take_all


@pytest.mark.parametrize(
    ("xpath", "stream", "expected"),
    [
        ("//a[b]/@k", "<r><a k='1'><c/><b>|", "1"),
        ("//a[not(@x)]/@k", "<r><a k='1'>|", "1"),
        ("//a[not(b)]/@k", "<r><a k='0'><b/></a><a k='1'><c/></a>|", "1"),
        ("//a[b or c]/@k", "<r><a k='1'><c>|", "1"),
        ("//a[not(b and c)]/@k", "<r><a k='0'><b/><c/><a k='1'></a>|", "1"),
        ("//a[count(b) > 1]/@k", "<r><a k='1'><b/><b>|", "1"),
        ("//a[2 <= count(.//b)]/@k", "<r><a k='1'><b/><a><b>|", "1"),
        ("//a[count(b/c) != 1]/@k", "<r><a k='1'><b><c/></b><b><c>|", "1"),
        ("//a[count(b) > @k]/@k", "<r><a k='1'><b/><b>|", "1"),
        ("//a[count(.//b//c) > 1]/@k", "<r><a k='1'><b><b><c/><c>|", "1"),
        ("//b/ancestor::a/@k", "<r><a k='1'><c><b>|", "1"),
        ("//b/ancestor::a[1]/@k", "<r><a k='1'><c><b>|", "1"),
        ("//b/preceding-sibling::a/@k", "<r><a k='1'/><c/><b>|", "1"),
        ("/r/g/a[last()]/@k", "<r><g><a k='0'/><a k='1'/><c/></g>|", "1"),
        ("/r/a[position() < last()]/@k", "<r><a k='1'/><a>|", "1"),
        ("/r/a[position() < last() - 1]/@k", "<r><a k='1'/><a/><a>|", "1"),
        ("//a[b[1] = 'x']/@k", "<r><a k='0'><b>y</b><a k='1'><b>x</b>|", "1"),
        ("//a[string(b) != 'x']/@k", "<r><a k='1'><b></b>|", "1"),
        ("//a[b = c]/@k", "<r><a k='1'><b>x</b><c>y</c><c>x</c>|", "1"),
        ("//a[b > c]/@k", "<r><a k='1'><b>2</b><c>3</c><c>1</c>|", "1"),
        ("//a[b != c]/@k", "<r><a k='1'><b>2</b><c>2</c><c>1</c>|", "1"),
        ("//a[@k = ../b]/@k", "<r><a k='1'/><b>1</b>|", "1"),
        ("//a[@k = //b/@k]/@k", "<r><a k='1'/><b k='1'>|", "1"),
        ("//a[@k = following::b/@k]/@k", "<r><b k='1'/><a k='1'/><b k='1'>|", "1"),
        ("//a[id(@k)]/@k", "<r><a k='i'/><b xml:id='i'>|", "i"),
        ("(//a)[1]", "<r><a>x</a>|", "x"),
        ("boolean(//a)", "<r><a>|", True),
        ("count(//a) > 1", "<r><a/><a>|", True),
        ("string(//a/@k)", "<r><a k='1'>|", "1"),
        ("count((//a)[1]/b)", "<r><a><b/><b/></a>|", 2.0),
    ],
)
def test_the_first_answer_comes_with_the_deciding_tag(engine, xpath, stream, expected):
    run = start(engine, xpath)
    before = stream.removesuffix("|").encode()
    last_tag = before.rindex(b"<")
    run.feed(before[:last_tag])
    assert (take_all(run), run.value()) == ([], None)
    run.feed(before[last_tag:])
    assert ([match.value for match in take_all(run)] or [run.value()]) == [expected]


def test_unordered_results_do_not_wait_for_earlier_ones(engine):
    ordered, unordered = (start(engine, "//*[t]/@k", unordered=flag) for flag in (False, True))
    for run in (ordered, unordered):
        run.feed(b"<r k='0'><a k='1'><t/></a>")
    assert take_all(ordered) == []
    assert [match.value for match in take_all(unordered)] == ["1"]
