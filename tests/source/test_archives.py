import gzip
import zipfile
from pathlib import Path

import pytest

from tests.source.helpers import open_documents, read_all, records, tarred, zipped

PACKERS = {
    "zip": zipped,
    "zip stored": lambda members: zipped(members, zipfile.ZIP_STORED),
    "zip bzip2": lambda members: zipped(members, zipfile.ZIP_BZIP2),
    "zip lzma": lambda members: zipped(members, zipfile.ZIP_LZMA),
    "zip.gz": lambda members: gzip.compress(zipped(members)),
    "tar": tarred,
    "tar.gz": lambda members: gzip.compress(tarred(members)),
}
LONG_NAME = "folder/" * 20 + "b.rss"


@pytest.fixture(params=PACKERS)
def pack(request):
    return PACKERS[request.param]


def test_members_are_documents(pack, tmp_path):
    data = pack(
        {
            "a.xml": b"<a/>",
            "README": b"hello",
            "__MACOSX/._a.xml": b"\0\5",
            LONG_NAME: b"\n<b/>",
            "c.xml.gz": gzip.compress(b"<c/>"),
            "inner.zip": zipped({"d.xml": b"<d/>"}),
        }
    )
    members = {
        "a.xml": b"<a/>",
        LONG_NAME: b"\n<b/>",
        "c.xml.gz": b"<c/>",
        "inner.zip/d.xml": b"<d/>",
    }
    path = tmp_path / "archive"
    path.write_bytes(data)
    bytewise = [data[place : place + 1] for place in range(len(data))]
    for source, prefix in ((path, f"{path}/"), (bytewise, "")):
        warnings = []
        expected = [(prefix + name, content, None) for name, content in members.items()]
        assert read_all(source, warnings=warnings) == expected
        assert warnings == [f"skipped 1 file that is not XML: {prefix}README"]


def test_a_member_may_be_left_unread(pack):
    documents = open_documents(pack({"a.xml": records(9000), "b.xml": b"<b/>"}))
    first, second = next(documents), next(documents)
    assert b"".join(map(bytes, second.take_chunks())) == b"<b/>"
    with pytest.raises(ValueError, match="only until the next"):
        first.take_chunks()
    assert next(documents, None) is None


def test_a_dtd_in_the_archive_lies_beside_its_document_while_that_is_read(pack):
    documents = open_documents(pack({"x/a.dtd": b"<!-- -->", "../b.dtd": b"", "x/a.xml": b"<a/>"}))
    folder = Path(next(documents).folder)
    assert (folder / "a.dtd").read_bytes() == b"<!-- -->"
    assert not (folder.parent.parent / "b.dtd").exists()
    documents.close()
    assert not folder.exists()


def test_an_archive_without_xml_says_so(pack):
    [(_, _, message)] = read_all(pack({"a.txt": b"hello"}))
    assert message == "no XML document is in it; skipped 1 file that is not XML: a.txt"


@pytest.mark.parametrize("size", [1024, 1100, 1536, 3000])
def test_a_truncated_tar_is_one_error_after_the_whole_members(size):
    first, second = read_all(tarred({"a.xml": b"<a/>", "b.xml": records(100)})[:size])
    assert first == ("a.xml", b"<a/>", None)
    assert "truncated" in second[2]


def test_a_truncated_zip_is_an_error():
    [(_, _, message)] = read_all(zipped({"a.xml": b"<a/>"})[:-10])
    assert "the zip archive is truncated or corrupt" in message


def test_a_corrupt_zip_member_spares_the_others():
    data = zipped({"a.xml": b"<a/>", "b.xml": b"<b/>"}, zipfile.ZIP_STORED)
    first, second = read_all(data.replace(b"<a/>", b"<x/>"))
    assert "the zip member is corrupt" in first[2]
    assert second == ("b.xml", b"<b/>", None)


def test_xml_that_resembles_a_tar_header_is_a_document():
    data = b"<a>".ljust(256) + b"mustard</a>"
    assert read_all(data) == [(None, data, None)]
