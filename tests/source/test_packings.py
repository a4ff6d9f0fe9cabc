"""Archives and compressed files as other tools write them."""

import gzip
import io
import stat
import sys
import tarfile
import tracemalloc
import zipfile
import zlib

import pytest

from tests.source.helpers import cuts, open_documents, read_all, records, tarred, zipped, zstd


def sevenzipped(members, filters=None, **options):
    py7zr = pytest.importorskip("py7zr")
    filters = [{"id": getattr(py7zr, f"FILTER_{name}")} for name in filters or ["LZMA2"]]
    if filters[0]["id"] in (py7zr.FILTER_LZMA, py7zr.FILTER_LZMA2):
        filters[0]["preset"] = 0
    buffer = io.BytesIO()
    with py7zr.SevenZipFile(buffer, "w", filters=filters, **options) as archive:
        for name, content in members.items():
            archive.writestr(content, name)
    return buffer.getvalue()


def outcomes(source, **options):
    return [(name, message or content) for name, content, message in read_all(source, **options)]


@pytest.mark.parametrize("pack", [zipped, tarred, sevenzipped])
def test_hidden_members_are_read_and_empty_ones_skipped(pack):
    members = {"_rels/.rels": b"<r/>", "c/current.xml": b"", ".content.xml": b"<c/>"}
    warnings = []
    found = outcomes(pack(members | {"._a.xml": b"\0", "__MACOSX/b.xml": b"\0"}), warnings=warnings)
    assert found == [("_rels/.rels", b"<r/>"), (".content.xml", b"<c/>")]
    assert warnings == ["skipped 1 file that is not XML: c/current.xml"]


@pytest.mark.parametrize("kind", [tarfile.LNKTYPE, tarfile.SYMTYPE])
def test_a_link_to_a_document_in_a_tar_is_an_error(kind):
    buffer, warnings = io.BytesIO(), []
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, target in {"b.xml": "x", "latest": "a.rss", "lib.so": "lib.so.1"}.items():
            link = tarfile.TarInfo(name)
            link.type, link.linkname = kind, target
            archive.addfile(link)
        (member := tarfile.TarInfo("a.rss")).size = 4
        archive.addfile(member, io.BytesIO(b"<a/>"))
    found = dict(outcomes(buffer.getvalue(), warnings=warnings))
    assert list(found) == ["a.rss", "b.xml", "latest"]
    assert "link to x," in found["b.xml"] and "link to a.rss," in found["latest"]
    assert warnings == ["skipped 1 file that is not XML: lib.so"]


def test_links_in_a_zip_are_followed():
    def link(name):
        (member := zipfile.ZipInfo(name)).external_attr = (stat.S_IFLNK | 0o777) << 16
        return member

    links = {"d/b.xml": "../a.xml", "c": "d/b.xml", "loop.xml": "loop.xml", "out.xml": "/x.xml"}
    members = {link(name): target for name, target in links.items()} | {"a.xml": b"<a/>"}
    found = dict(outcomes(zipped(members)))
    assert found["d/b.xml"] == found["c"] == found["a.xml"] == b"<a/>"
    assert "link to loop.xml" in found["loop.xml"] and "link to /x.xml" in found["out.xml"]


def test_tars_in_a_row():
    first, second = tarred({"a.xml": b"<a/>"}), tarred({"b.xml": b"<b/>"})
    both = [("a.xml", b"<a/>"), ("b.xml", b"<b/>")]
    for data in (first + second, first[:2048] + second, first[:-3] + b"old" + second + b"\n"):
        assert outcomes(data) == both
    assert outcomes(gzip.compress(first) + gzip.compress(second)) == both
    assert "is no tar" in outcomes(first + b"<c/>")[1][1]


def test_zips_in_a_row_are_an_error():
    [(_, message)] = outcomes(zipped({"a.xml": b"<a/>"}) + zipped({"b.xml": b"<b/>"}))
    assert "zips are joined" in message


def test_a_tar_without_a_signature():
    data = bytearray(tarred({"a.xml": b"<a/>"}))
    data[257:265], data[148:157] = bytes(8), b" " * 8 + b"\0"
    data[148:156] = b"%6o\0 " % sum(data[:512])
    for chunks in ([data], [data[:300], data[300:]]):
        assert outcomes(chunks) == [("a.xml", b"<a/>")]


@pytest.mark.parametrize(("written", "name"), [("é".encode(), "é"), (b"\x81\x84", "üä")])
def test_zip_names_without_the_flag(written, name):
    data = zipped({"NN.xml": b"<a/>"}).replace(b"NN.xml", written + b".xml")
    assert outcomes(data) == [(f"{name}.xml", b"<a/>")]


@pytest.mark.parametrize("first", range(0x50, 0x60))
def test_skippable_frames_of_zstd(first):
    frame = bytes([first]) + b"\x2a\x4d\x18\2\0\0\0<\n"
    assert outcomes(frame + zstd.compress(b"<a/>") + frame) == [(None, b"<a/>")]


@pytest.mark.parametrize("flags", range(0, 32, 2))
def test_a_gzip_header_may_be_cut_anywhere(flags):
    plain = gzip.compress(b"<a/>", mtime=0)
    fields = {4: b"\4\0AB\0\0", 8: b"a.xml\0", 16: b"comment\0"}
    header = plain[:3] + bytes([flags]) + plain[4:10]
    header += b"".join(field for bit, field in fields.items() if flags & bit)
    header += (zlib.crc32(header) & 0xFFFF).to_bytes(2, "little") if flags & 2 else b""
    for chunks in cuts((header + plain[10:]) * 2):
        assert outcomes(chunks) == [(None, b"<a/><a/>")]


def test_a_bomb_of_nested_zips_is_one_error(monkeypatch):
    monkeypatch.setattr("spex.source.opener._FREE_INNER_MEMBERS", 10)
    data = b"<a/>"
    for level in range(4):
        data = zipped({f"{n}.{'zip' if level else 'xml'}": data for n in range(10)})
    *documents, (name, message) = outcomes(data)
    assert len(documents) < len(data) < 10_000
    assert name is None and "inner archives pass the limit" in message
    ordinary = zipped({f"{n}.odt": zipped({"a.xml": b"<a/>"}) for n in range(50)})
    assert [content for _, content in outcomes(gzip.compress(ordinary))] == [b"<a/>"] * 50


@pytest.mark.parametrize("method", ["LZMA2", "LZMA", "BZIP2", "PPMD", "DEFLATE", "ZSTD", "COPY"])
def test_7z(method, tmp_path):
    members = {"a.xml": records(9000), "README": b"hello" * 60_000, "é/b.xml": b"<b/>"}
    (path := tmp_path / "dump.7z").write_bytes(data := sevenzipped(members, [method]))
    del members["README"]
    assert dict(outcomes(data, warnings=[])) == members
    assert outcomes(path / "é/b.xml") == [(f"{path}/é/b.xml", b"<b/>")]


def test_7z_in_several_blocks(tmp_path):
    (path := tmp_path / "a.7z").write_bytes(sevenzipped({"a.xml": b"<a/>"}))
    with pytest.importorskip("py7zr").SevenZipFile(path, "a") as archive:
        archive.writestr(b"<b/>", "b.xml")
    assert outcomes(path.read_bytes()) == [("a.xml", b"<a/>"), ("b.xml", b"<b/>")]


@pytest.mark.heavy
@pytest.mark.thorough
def test_7z_is_streamed(tmp_path):
    content = b"".join(b"<a>%d%s</a>" % (n * n, b"x" * 300) for n in range(200_000))
    (path := tmp_path / "a.7z").write_bytes(sevenzipped({"a.xml": content}))
    documents = open_documents(path)
    chunks = next(documents).take_chunks()
    tracemalloc.start()
    try:
        assert sum(map(len, chunks)) == len(content) > 60_000_000
        assert tracemalloc.get_traced_memory()[1] < 3 << 20
    finally:
        tracemalloc.stop()


def test_7z_that_cannot_be_read(monkeypatch):
    data = sevenzipped({"a.xml": b"<a/>", "b.xml": b"<b/>"}, ["COPY"])
    first, second = outcomes(data.replace(b"<a/>", b"<x/>"))
    assert "checksum" in first[1] and second == ("b.xml", b"<b/>")
    assert "truncated or corrupt" in outcomes(data[:-9])[0][1]
    locked = sevenzipped({"a.xml": b"<a/>"}, ["LZMA2", "CRYPTO_AES256_SHA256"], password="x")
    assert "encrypted" in outcomes(locked)[0][1]
    monkeypatch.setitem(sys.modules, "py7zr", None)
    assert "[7z]" in outcomes(data)[0][1]
