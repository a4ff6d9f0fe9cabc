"""`spex rows`, and the hints at a terminal."""

import json
import os
import pty

import pytest

from spex.output import parquet
from tests.cli.helpers import BOOKS, read_until, spawned, spex

XML = b"<r><a k='007'><b>=x</b></a><a/></r>"
FIELDS = ("-f", "k=@k", "-f", "b=b")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.csv", "k,b\n007,'=x\n,\n"),
        ("t.TSV", "k\tb\n007\t'=x\n\t\n"),
        ("t.jsonl", '{"k": "007", "b": "=x"}\n{"k": null, "b": null}\n'),
        ("t", "k,b\n007,'=x\n,\n"),
    ],
)
def test_the_extension_names_the_format(tmp_path, name, text, engine):
    done = spex("rows", "//a", *FIELDS, "-o", tmp_path / name, "--engine", engine, stdin=XML)
    assert (done.status, done.out, (tmp_path / name).read_text()) == (0, "", text)
    assert ("1 cell that a spreadsheet" in done.err) == ("'=" in text)
    assert os.listdir(tmp_path) == [name]


def test_raw_cells_and_statistics():
    status, out, err = spex("rows", "//a", *FIELDS, "--raw-cells", "--stats", stdin=XML)
    assert (status, out) == (0, "k,b\n007,=x\n,\n")
    assert json.loads(err)["results"] == 2


def test_a_plain_path_names_its_column():
    assert spex("rows", "//a[@k]", "-f", "@k:int", "-f", "p:b/@c", stdin=XML).out == "k,p_b_c\n7,\n"


def test_no_record_gives_a_header_and_status_1():
    assert spex("rows", "//z", *FIELDS, stdin=XML) == (1, "k,b\n", "")
    assert spex("rows", "//z", stdin=XML) == (1, "", "")


def test_parquet_is_written_in_row_groups(tmp_path, monkeypatch, engine):
    import pyarrow.parquet

    monkeypatch.setattr(parquet, "_ROW_GROUP_BYTES", 1)
    path = tmp_path / "t.parquet"
    words = ("-f", "y:int=@year", "-f", "a:list=author", "-o", path, "--engine", engine)
    assert spex("rows", "//book", BOOKS, BOOKS, *words) == (0, "", "")
    file = pyarrow.parquet.ParquetFile(path)
    assert (file.num_row_groups, file.metadata.num_rows) == (2, 12)
    assert file.read(use_threads=False).to_pylist()[1] == {"y": 2021, "a": ["Author B", "Author A"]}
    assert spex("rows", "//none", BOOKS, *words).status == 1
    assert pyarrow.parquet.ParquetFile(path).schema_arrow.names == ["y", "a"]


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_after_a_bad_value_the_file_is_as_it_was(tmp_path, name):
    (tmp_path / name).write_text("before")
    (tmp_path / "in.xml").write_text("<r><a k='1'/><a k='x'/></r>")
    done = spex("rows", "//a", "-f", "k:int=@k", tmp_path / "in.xml", "-o", tmp_path / name)
    assert (done.status, (tmp_path / name).read_text()) == (2, "before")
    assert sorted(os.listdir(tmp_path)) == ["in.xml", name, f"{name}.partial"]


def test_a_file_keeps_its_link_and_its_permissions(tmp_path):
    (target := tmp_path / "target").touch(0o600)
    (link := tmp_path / "link.csv").symlink_to(target)
    spex("rows", "//a[@k]", "-f", "@k", "-o", link, stdin=XML)
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("k\n007\n", 0o600)


def test_a_broken_document_does_not_stop_the_next():
    status, out, err = spex("rows", "(//book)[1]", BOOKS, "missing.xml", BOOKS, "-f", "@id")
    assert (status, out) == (2, "id\nb1\nb1\n")
    assert "missing.xml" in err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("//a", "-f", "b[@k=1]"), "NAME=XPATH"),
        (("//a", "-f", "k="), "NAME=XPATH"),
        (("//a", "-o", "t.xlsx"), ".xlsx of t.xlsx names no format"),
        (("//a", "-o", "t.zip", "--format", "csv"), "cannot write the archive t.zip"),
        (("//a", "-o", "no/such/t.csv"), "cannot write no/such/t.csv: No such file"),
        (("//a", BOOKS, "-o", BOOKS, "--format", "csv"), "would overwrite the input"),
        ((BOOKS,), "the record comes first"),
    ],
)
def test_mistakes(words, message):
    status, out, err = spex("rows", *words, stdin=XML)
    assert (status, out) == (2, "")
    assert message in err


@pytest.mark.parametrize("format", ["csv", "table"])
def test_rows_leave_while_a_pipe_is_open(format):
    with spawned("rows", "//a", "-f", "@k", "--format", format) as process:
        process.stdin.write(b"<r><a k='first'/>")
        read_until(process.stdout.fileno(), b"first\n")


@pytest.mark.parametrize(
    ("words", "wanted"),
    [
        (("//book[author = Nobody]",), b"nothing is named Nobody\r\n"),
        (("match", BOOKS.with_name("queries.tsv"), BOOKS.with_name("feed.xml")), b"is named book"),
        (("path",), b"did you mean 'spex paths'?"),
        (("//Book/titel",), b"named Book; did you mean book?\r\nspex: nothing is named titel; did"),
        (("count(//@lang)", "--engine", "python"), b"did you mean xml:lang?"),
        (
            ("rows", "//book", "-f", "@id", "-f", "prize"),
            b"\nb6\r\nspex: warning: nothing is named prize",
        ),
    ],
)
def test_near_names_are_suggested_at_a_terminal(words, wanted):
    ours, theirs = pty.openpty()
    with BOOKS.open("rb") as books, spawned(*words, stdin=books, stdout=theirs, stderr=theirs):
        read_until(ours, wanted)
    os.close(ours)
    os.close(theirs)
    assert bool(spex(*words, BOOKS).err) == (words[0] == "rows")  # Only tables warn in a pipe.


def test_a_format_may_hold_colons_and_equals_signs():
    columns = "@k:date(y=%Y:%j)", "at:timestamp(%H:%M)=substring(b[1],2,5)", "@d:list(int)", "b"
    words = [word for each in columns for word in ("-f", each)]
    done = spex("rows", "/a", *words, "--trim", stdin=b"<a k='y=2024:2' d='1'><b> 08:30</b></a>")
    assert done == (0, "k,at,d,b\n2024-01-02,1900-01-01T08:30:00Z,[1],08:30\n", "")


@pytest.mark.parametrize(("column", "lines"), [("b", 'b\n""\n\n'), ("b:int", 'b\n""\n""\n')])
def test_empty_text_differs_from_null(column, lines, engine):
    xml = b"<r><a><b/></a><a/></r>"
    assert spex("rows", "//a", "-f", column, "--engine", engine, stdin=xml).out == lines


def test_a_near_name_is_reported_in_a_pipe():
    done = spex("rows", "/a", "-f", "Lastname", "-f", "absent", stdin=b"<a><LastName/></a>")
    assert done.err == "spex: warning: nothing is named Lastname; did you mean LastName?\n"
