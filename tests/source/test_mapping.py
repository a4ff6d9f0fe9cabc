"""Large files are read in place, and may change meanwhile."""

import io
import os
import random

import pytest

import spex
from spex.errors import SourceError
from spex.source.chunks import LEAST_MAPPED_BYTES, read_descriptor

pytest.importorskip("spex.source._mapping", reason="this installation cannot map files")

DATA = random.Random(0).randbytes(2 * LEAST_MAPPED_BYTES + 12345)


@pytest.fixture
def file(tmp_path):
    (tmp_path / "large").write_bytes(DATA)
    with io.FileIO(tmp_path / "large", "r+") as opened:
        yield opened


@pytest.mark.parametrize("start", [0, 1, LEAST_MAPPED_BYTES + 5000, len(DATA)])
def test_it_gives_the_rest_of_the_file_and_moves_its_position(file, start):
    file.seek(start)
    assert b"".join(map(bytes, read_descriptor(file))) == DATA[start:]
    assert file.tell() == len(DATA)


def test_what_is_appended_meanwhile_is_read_too(file):
    chunks = map(bytes, read_descriptor(file))
    first = next(chunks)
    os.pwrite(file.fileno(), b"more", len(DATA))
    assert first + b"".join(chunks) == DATA + b"more"


def test_a_file_that_shrinks_between_chunks_ends_there(file):
    chunks = map(bytes, read_descriptor(file))
    first = next(chunks)
    file.truncate(len(first) + 10)
    assert first + b"".join(chunks) == DATA[: len(first) + 10]


def test_a_file_that_shrinks_under_a_chunk_is_an_error_and_no_crash(file):
    chunks = read_descriptor(file)
    first = next(chunks)
    file.truncate(0)
    assert not any(bytes(first))
    with pytest.raises(SourceError, match="cut short"):
        next(chunks)


def test_declarations_and_latin_1_are_found_in_any_chunk(tmp_path):
    filler = b"<f>" + b"x" * 700_000 + b"</f>"
    latin = b'<?xml version="1.0" encoding="ISO-8859-1"?><r>%s<a>\xe9</a>%s</r>'
    utf8 = '<?xml version="1.0"?><r>%s<a>ü</a>%s</r>'.encode()
    (tmp_path / "many.xml").write_bytes((utf8 + latin + utf8) % ((filler * 2,) * 6))
    assert [match.value for match in spex.select("//a", tmp_path / "many.xml")] == ["ü", "é", "ü"]
