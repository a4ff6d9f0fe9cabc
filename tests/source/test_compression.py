import bz2
import gzip
import io
import os
import sys
import threading

import pytest

from spex.errors import SourceError
from spex.source import parallel_bzip2
from spex.source.chunks import CHUNK_BYTES
from spex.source.push import Unpacker
from tests.source.helpers import COMPRESSORS, cuts, open_documents, read_all, records, zipped

DOCUMENT = b"<r><a>one</a><a>two</a></r>"
LARGE = records(20_000)


@pytest.fixture(params=[*COMPRESSORS, "gzip with zlib"])
def compress(request, monkeypatch):
    if request.param == "gzip with zlib":
        monkeypatch.setitem(sys.modules, "isal.igzip_lib", None)
    return COMPRESSORS[request.param.split()[0]]


def push(chunks):
    unpacker = Unpacker()
    pieces = [bytes(piece) for chunk in chunks for piece in unpacker.feed(chunk)]
    return b"".join([*pieces, *unpacker.feed(b"", final=True)])


def test_members_and_padding_at_every_cut(compress):
    data = compress(DOCUMENT[:9]) + compress(b"") + bytes(4) + compress(DOCUMENT[9:]) + b"\n"
    for chunks in cuts(data):
        assert push(chunks) == DOCUMENT
        assert read_all(chunks) == [(None, DOCUMENT, None)]


def test_gzip_header_with_a_name_at_every_cut():
    buffer = io.BytesIO()
    with gzip.GzipFile("name.xml", "wb", fileobj=buffer) as file:
        file.write(DOCUMENT)
    for chunks in cuts(buffer.getvalue()):
        assert push(chunks) == DOCUMENT


def test_layers_are_removed_up_to_a_limit():
    data = DOCUMENT
    for compress in [*COMPRESSORS.values()] * 2:
        data = compress(data)
    assert push([data]) == read_all(data)[0][1] == DOCUMENT
    assert "limit" in read_all(gzip.compress(data))[0][2]
    with pytest.raises(SourceError, match="limit"):
        push([gzip.compress(data)])


def test_highly_compressed_data_expands_in_bounded_pieces(compress):
    sizes = [len(piece) for piece in Unpacker().feed(compress(b"<" * (8 << 20)))]
    assert sum(sizes) == 8 << 20
    assert max(sizes) <= CHUNK_BYTES


def test_every_truncation_is_an_error(compress):
    data = compress(DOCUMENT)
    for size in range(6, len(data)):
        [(_, content, message)] = read_all(data[:size])
        assert DOCUMENT.startswith(content)
        assert "truncated" in message


@pytest.mark.parametrize("threads", [1, 2])
def test_files_whole_truncated_and_with_trailing_garbage(compress, threads, tmp_path):
    path, data = tmp_path / "data", compress(LARGE)
    path.write_bytes(data + data)
    assert read_all(path, threads=threads) == [(str(path), LARGE + LARGE, None)]

    path.write_bytes(data[: len(data) * 9 // 10])
    [(_, content, message)] = read_all(path, threads=threads)
    assert LARGE.startswith(content)
    assert len(content) > len(LARGE) * 0.7
    assert f"truncated: it ends after {len(content):,} decompressed bytes" in message

    path.write_bytes(data + b"this is not compressed")
    [(_, content, message)] = read_all(path, threads=threads)
    assert content == LARGE
    assert "corrupt" in message


def test_a_wrong_checksum_comes_after_the_data():
    data = gzip.compress(DOCUMENT)
    [(_, content, message)] = read_all(data[:-8] + bytes(4) + data[-4:])
    assert content == DOCUMENT
    assert "the gzip data is corrupt" in message


@pytest.mark.parametrize("place", [5, 200_000, -3])
def test_parallel_bzip2_misses_no_damage(place, tmp_path):
    data = bytearray(COMPRESSORS["bzip2"](LARGE))
    data[place] ^= 0x55
    (tmp_path / "data").write_bytes(data)
    [(_, _, message)] = read_all(tmp_path / "data", threads=2)
    assert "the bzip2 data is corrupt" in message


@pytest.mark.parametrize("threads", [1, 2])
def test_a_bzip2_block_is_checked_before_it_is_delivered(threads, tmp_path):
    damaged = bytearray(bz2.compress(LARGE[:800_000]))
    damaged[16] ^= 1  # where the block's text starts, so it still decodes, to other text
    (tmp_path / "data").write_bytes(bz2.compress(b"<r>") + damaged)
    [(_, content, message)] = read_all(tmp_path / "data", threads=threads)
    assert content == b"<r>"
    assert "the bzip2 data is corrupt" in message


def test_parallel_bzip2_delivers_nothing_from_beyond_a_damaged_block(tmp_path):
    data = bytearray(COMPRESSORS["bzip2"](LARGE))
    third_block = f"{int.from_bytes(data):0{8 * len(data)}b}".split(f"{0x314159265359:048b}")[:3]
    data[(sum(map(len, third_block)) + 2 * 48) // 8 + 2] ^= 0x55
    (tmp_path / "data").write_bytes(data)
    [(_, content, message)] = read_all(tmp_path / "data", threads=2)
    assert content
    assert LARGE.startswith(content)
    assert "the bzip2 data is corrupt" in message


@pytest.mark.parametrize("read_bytes", [7, 1 << 20])
@pytest.mark.parametrize("padding", [b"", b"\0\n"])
def test_parallel_bzip2_needs_no_second_pass(padding, read_bytes, tmp_path, monkeypatch):
    monkeypatch.setattr(parallel_bzip2, "decompress", None)
    monkeypatch.setattr(parallel_bzip2, "_READ_BYTES", read_bytes)
    parts = [LARGE[:210_000], *(LARGE[:size] for size in range(1, 40))]
    (tmp_path / "data").write_bytes(b"".join(COMPRESSORS["bzip2"](p) + padding for p in parts))
    with open(tmp_path / "data", "rb", 0) as file:
        assert b"".join(parallel_bzip2.decompress_in_parallel(file, 2)) == b"".join(parts)


@pytest.mark.parametrize(
    ("ending", "complaint"),
    [(bz2.compress(b""), None), (b"junk", "corrupt"), (bz2.compress(b"x")[:-2], "truncated")],
)
def test_parallel_bzip2_judges_the_end_as_the_serial_decoder(ending, complaint, tmp_path):
    (tmp_path / "data").write_bytes(COMPRESSORS["bzip2"](LARGE) + ending)
    [(_, content, message)] = read_all(tmp_path / "data", threads=2)
    assert content.removesuffix(b"x") == LARGE
    assert complaint in message if complaint else message is None


def test_the_thread_ends_when_the_source_is_closed(tmp_path):
    (tmp_path / "data").write_bytes(COMPRESSORS["gzip"](LARGE) * 10)
    before = threading.active_count()
    documents = open_documents(tmp_path / "data", threads=2)
    next(documents)
    assert threading.active_count() == before + 1
    documents.close()
    assert threading.active_count() == before


@pytest.mark.parametrize("buffering", [0, -1])
def test_an_open_pipe_gives_what_is_there(buffering):
    reader, writer = os.pipe()
    with open(reader, "rb", buffering) as pipe, open(writer, "wb", 0) as sender:
        with gzip.GzipFile(fileobj=sender, mode="wb") as compressor:
            compressor.write(b"<r><a/>")
            compressor.flush()
            documents = open_documents(pipe)
            chunks = next(documents).take_chunks()
            received = b""
            while len(received) < 7:
                received += next(chunks)
        assert received == b"<r><a/>"


@pytest.mark.parametrize("start", [b"<", b"<a>", b"log line\n", b"\xff\xfe<\0"])
def test_markup_is_not_withheld_for_sniffing(start):
    assert list(Unpacker().feed(start)) == [start]


def test_an_archive_cannot_be_pushed():
    with pytest.raises(SourceError, match=r"zip archive.*select"):
        push([zipped({"a.xml": DOCUMENT})])
