import gzip
import io
import os
import sys
from pathlib import Path

import pytest

from spex.source.chunks import CHUNK_BYTES, STALL
from tests.source.helpers import open_documents, read_all, records


@pytest.fixture
def tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {
        "d/b.xml": b"<b/>",
        "d/a.xml.gz": gzip.compress(b"<a/>"),
        "d/a.dtd": b"<!ELEMENT a EMPTY>",
        "d/README.md": b"<p>hello",
        "d/.git/c.xml": b"<hidden/>",
        "d/sub/c.gpx": "<c/>".encode("utf-16"),
        "d/sub/empty.xml": b"",
        "[odd].xml": b"<odd/>",
    }
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content)
    return tmp_path


def names(source, **options):
    return [name.replace(os.sep, "/") for name, _, _ in read_all(source, **options)]


@pytest.mark.posix
def test_a_directory_gives_its_xml_files_in_order_and_reports_the_rest(tree):
    os.symlink("..", "d/sub/up")
    warnings = []
    found = names("d", warnings=warnings)
    assert found == ["d/a.xml.gz", "d/b.xml", "d/sub/c.gpx", "d/sub/empty.xml"]
    assert warnings == ["skipped 2 files that are not XML: d/README.md, d/sub/up"]


def test_globs(tree):
    assert names("d/*.xml*") == ["d/a.xml.gz", "d/b.xml"]
    assert names("d/**/*.xml") == ["d/b.xml", "d/sub/empty.xml"]
    assert read_all("[odd].xml") == [("[odd].xml", b"<odd/>", None)]
    assert read_all("*.json") == [("*.json", b"", "no file matches this pattern")]


def test_the_folder_is_known_for_local_files_only(tree):
    with open("d/b.xml", "rb") as file:
        for source in ("d/b.xml", Path("d/a.xml.gz"), file):
            assert [document.folder for document in open_documents(source)] == [str(tree / "d")]
    assert [document.folder for document in open_documents(b"<a/>")] == [None]


def test_a_file_is_read_into_one_buffer(tmp_path):
    (tmp_path / "a.xml").write_bytes(records(40_000))
    documents = open_documents(tmp_path / "a.xml")
    buffers = [chunk.obj for chunk in next(documents).take_chunks()]
    assert len(buffers) == 3
    assert all(buffer is buffers[0] and len(buffer) == 2 * CHUNK_BYTES for buffer in buffers)


def test_file_objects_and_iterables():
    class OnlyRead(io.BufferedIOBase):
        def __init__(self):
            self.read = io.BytesIO(b"<a/>").read

    file = io.BytesIO(b"skip<a/>")
    file.seek(4)
    unzipping = gzip.GzipFile(fileobj=io.BytesIO(gzip.compress(b"<a/>")))
    pieces = iter([b"<", b"", bytearray(b"a"), memoryview(b"/>")])
    for source in (file, OnlyRead(), unzipping, pieces, bytearray(b"<a/>")):
        assert read_all(source)[0][1:] == (b"<a/>", None)
    assert not file.closed


def test_a_pipe_tells_when_it_stalls():
    reader, writer = os.pipe()
    with open(reader, "rb", 0) as pipe, open(writer, "wb", 0) as sender:
        sender.write(b"<a>")
        documents = open_documents(pipe)
        chunks = next(documents).take_chunks()
        assert bytes(next(chunks)) == b"<a>"
        assert next(chunks) == STALL
        sender.write(b"</a>")
        assert bytes(next(chunks)) == b"</a>"


@pytest.mark.posix
def test_following_survives_growth_truncation_and_rotation(tmp_path):
    path, warnings = tmp_path / "log.xml", []
    path.write_bytes(b"<first/>")
    documents = open_documents(path, follow=True, warnings=warnings)
    chunks = next(documents).take_chunks()

    def until_stall():
        return b"".join(iter(lambda: bytes(next(chunks)), STALL))

    assert until_stall() == b"<first/>"
    with path.open("ab", 0) as writer:
        writer.write(b"<b/>")
        assert until_stall() == b"<b/>"
        writer.truncate(0)
        writer.write(b"<c/>")
        assert until_stall() == b"<c/>"
        path.rename(tmp_path / "old.xml")
        assert until_stall() == b""
        writer.write(b"<d/>")
    path.write_bytes(b"<e/>")
    assert until_stall() == b"<d/><e/>"
    assert ["truncated" in warnings[0], "replaced" in warnings[1]] == [True, True]
    documents.close()


@pytest.mark.parametrize("source", ["d", "d/*.xml*", "memory://a.xml"])
def test_only_one_local_file_can_be_followed(tree, source):
    [(_, _, message)] = read_all(source, follow=True)
    assert message.startswith("--follow takes")


def test_url_patterns_and_folders(tree):
    pytest.importorskip("fsspec")
    assert [each[1] for each in read_all(f"file://{tree}/d/*.xml*")] == [b"<a/>", b"<b/>"]
    assert len(read_all(f"file://{tree}/d/sub")) == 2
    assert "nosuch" in read_all("nosuch://a.xml")[0][2]


def test_a_url_without_fsspec_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "fsspec", None)
    assert 'pip install "fsspec[http]"' in read_all("memory://a.xml")[0][2]
