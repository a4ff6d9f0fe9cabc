import json

import pytest

from spex.driver import reading, splitting
from tests.cli.helpers import BOOKS, read_until, spawned, spex


@pytest.fixture
def queries(tmp_path):
    def write(text, encoding="utf-8"):
        path = tmp_path / "queries.tsv"
        path.write_bytes(text.encode(encoding))
        return path

    return write


def test_lines_are_those_of_json_with_the_query(engine, queries):
    xpaths = {'say "ä"': "//book[price < 10]", "ids": "//@id", "sum": "sum(//price)"}
    path = queries("".join(f"{name}\t{xpath}\n" for name, xpath in xpaths.items()))
    done = spex("match", "--engine", engine, "-H", path, BOOKS)
    lines = list(map(json.loads, done.out.splitlines()))
    for name, xpath in xpaths.items():
        alone = map(json.loads, spex("--json", "-H", xpath, BOOKS).out.splitlines())
        expected = [{**each, "query": name} for each in alone]
        assert [line for line in lines if line["query"] == name] == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_files_as_people_save_them(queries, encoding):
    text = '# books\r\n\r\n //em \r\n"none" \t"//x"\t\r\n//em\r\nä\t"//book[@id = ""b1""]"'
    done = spex("match", "--count", queries(text, encoding), BOOKS, BOOKS)
    assert done == (0, "//em\t2\nnone\t0\nä\t2\n", "")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("//a[@k = 1]\n\nbad\t//a[@k = ]\n", "queries.tsv, line 3: "),
        ("//a[matches(., 'x')]\n//a[matches(., '(')]\n", "queries.tsv, line 2: "),
        ("a\t//a\na\t//b\n", "line 2: the name 'a' is already used on line 1"),
        ("# nothing\n", "there is no query"),
        ("<library/>", "the queries come first"),
    ],
)
def test_mistakes_name_their_line(queries, text, message):
    done = spex("match", queries(text), BOOKS)
    assert (done.status, done.out) == (2, "")
    assert message in done.err


@pytest.mark.parametrize("line", ["cheap  //book[price < 10]", "n,count(//book)", '"a b","//book"'])
def test_a_name_without_its_tab_is_refused(queries, line):
    done = spex("match", queries(f"library / shelf / x\n{line}\n"), BOOKS)
    assert (done.status, done.out) == (2, "")
    assert "line 2: a tab must follow a query's name, not spaces" in done.err


def test_no_result_and_bad_input(engine, queries):
    path = queries("//x\n")
    assert spex("match", "--engine", engine, "-c", path, BOOKS) == (1, "//x\t0\n", "")
    done = spex("match", "--engine", engine, "--filter", path, stdin=b"<x/><y/><x></y>")
    assert (done.status, done.out) == (2, "//x\n\n")


def test_filter_answers_each_message_at_once(queries):
    with spawned("match", "--filter", queries("lone\t/m[not(b)]\n")) as process:
        process.stdin.write(b"<m><a/></m>")
        assert read_until(process.stdout.fileno(), b"\n") == b"lone\n"


def test_threads_change_no_line(queries, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "SMALLEST_SPLIT_BYTES", 0)
    monkeypatch.setattr(splitting, "PART_BYTES", 2000)
    document = tmp_path / "records.xml"
    records = (f'<a k="{n % 7}"><b>{n}</b></a>' for n in range(2000))
    document.write_text(f"<r>{''.join(records)}</r>")
    path = queries("/r/a[@k = 1]/b\n/r/a[@k = 2]/b\n/r/a[b > 1990]\n")
    one, two = (spex("match", "--stats", "--threads", n, path, document) for n in (1, 2))
    assert one.out == two.out
    assert json.loads(one.err)["results"] == json.loads(two.err)["results"] == 581
