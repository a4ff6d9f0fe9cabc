"""No way of running ends well with a wrong answer."""

import pytest

import spex
from spex.driver import reading, splitting
from tests.cli.helpers import BOOKS, PATIENCE_SECONDS, spawned
from tests.cli.helpers import spex as command
from tests.driver.test_splitting import parts_used

DTD = BOOKS.with_suffix(".dtd")
PADDING = "x" * 1_000_000  # so that the breach lies in a later chunk


@pytest.mark.parametrize("options", [[], ["-m", "1"], ["-q"]])
@pytest.mark.parametrize(
    ("xpath", "document"),
    [
        ("//book[not(price)]/@id", "<book id='1'><note>{}</note><price/></book>"),
        ("boolean(//book[not(price)])", "<book><note>{}</note><price/></book>"),
        ("//book[title]/@id", "<book id='1'>{}</book>"),
        ("//*[em]", "<a><note><em/></note>{}<em/></a>"),
        ("boolean(/library/shelf/book)", "<library>{}<book/></library>"),
    ],
)
def test_a_run_reads_on_to_the_breach(engine, tmp_path, options, xpath, document):
    path = tmp_path / "input.xml"
    path.write_text(document.format(PADDING))
    done = command("--engine", engine, "--schema", DTD, *options, xpath, path)
    assert done.status == 2
    assert "input.xml: line 1, column" in done.err
    assert "breaks an assumption" in done.err


@pytest.mark.parametrize("options", [["-m", "1"], ["-q"]])
@pytest.mark.parametrize("xpath", ["//book[not(price)]/@id", "boolean(//book[not(price)])"])
def test_and_no_further_than_to_the_confirmation(engine, options, xpath):
    stream = b"<shelf><book id='1'><note/></book><book><note/><price/></broken>"
    done = command("--engine", engine, "--schema", DTD, *options, xpath, stdin=stream)
    assert (done.status, done.err) == (0, "")


def test_it_leaves_a_pipe_that_stays_open():
    with spawned("--schema", DTD, "-m", "1", "//book[not(price)]/@id") as process:
        process.stdin.write(b"<shelf><book id='1'><note/>")
        assert process.stdout.readline() == b"1\n"
        assert process.poll() is None
        process.stdin.write(b"</book>")
        assert process.wait(PATIENCE_SECONDS) == 0


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "SMALLEST_SPLIT_BYTES", 0)
    monkeypatch.setattr(splitting, "PART_BYTES", 300)
    return tmp_path / "input.xml"


def outcome(xpath, path, **options):
    try:
        return spex.evaluate(xpath, path, **options)
    except spex.SchemaError as error:
        return str(error)


@pytest.mark.parametrize("at", [0, 57, 120, 199])
@pytest.mark.parametrize(
    ("xpath", "breach"),
    [
        ("//book[not(price)]", "<book><note/><price/></book>"),
        ("count(/library/shelf/book/title)", "<title/>"),
        ("//book[title]", "<book/>"),
        ("//*[em]", "<book><em/></book>"),
    ],
)
def test_threads_find_a_breach_in_any_part(path, xpath, breach, at):
    books = ["<book><title/><note><em/></note></book>"] * 200
    path.write_text(f"<library><shelf>{''.join(books)}</shelf></library>")
    assert outcome(xpath, path, schema=DTD, threads=3) == outcome(xpath, path, threads=1)
    assert parts_used(xpath, path, schema=DTD) > 10
    books[at] = breach
    path.write_text(f"<library><shelf>{''.join(books)}</shelf></library>")
    found = outcome(xpath, path, schema=DTD, threads=3)
    assert "breaks an assumption" in found
    assert found == outcome(xpath, path, schema=DTD, threads=1)


def test_threads_keep_an_assumption_about_an_element_that_spans_the_parts(path):
    path.write_text(f"<book><title/><note>{'<em>some text</em>' * 500}</note><title/></book>")
    found = outcome("//book[title = 'x']//em", path, schema=DTD, threads=3)
    assert "/book has at most one title" in found
