import pytest

from spex.errors import SourceError
from spex.source import text
from spex.source.text import MisplacedXMLError, decode, read_text

TEXT = "süß\n𝄞 \ufeff\n"
MARKED = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]


def read(tmp_path, data):
    (tmp_path / "file").write_bytes(data)
    return read_text(str(tmp_path / "file"))


@pytest.mark.parametrize("encoding", MARKED)
def test_a_mark_names_the_encoding_and_is_dropped(tmp_path, encoding):
    data = ("\ufeff" + TEXT).encode(encoding)
    assert read(tmp_path, data) == TEXT
    assert "".join(decode((bytes([byte]) for byte in data), "latin-1")) == TEXT


@pytest.mark.parametrize("content", ["", "é", TEXT])
def test_text_without_a_mark_is_utf8(tmp_path, content):
    assert read(tmp_path, content.encode()) == content


def test_every_line_end_is_a_line_feed(tmp_path):
    assert read(tmp_path, "-- a\rb\r\nc\u2028\n".encode()) == "-- a\nb\nc\u2028\n"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"a\r\nb\rs\xfc\xdf\n", "file, line 3: this is not UTF-8; save the file as UTF-8"),
        ("\ufeff\u0a0a\nb".encode("utf-16-le")[:-1], "file, line 2: this is not UTF-16-LE"),
        ("a\nb".encode("utf-16-le"), "file, line 1: this has a NUL, as UTF-16 without a byte"),
    ],
)
def test_errors_name_the_file_the_line_and_the_cause(tmp_path, data, message):
    with pytest.raises(SourceError, match=message):
        read(tmp_path, data)


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8-sig", "utf-16"])
def test_xml_is_refused_whatever_its_encoding(tmp_path, encoding):
    with pytest.raises(MisplacedXMLError, match="file is XML"):
        read(tmp_path, "\n<a>süß</a>".encode(encoding))


def test_a_file_that_is_missing_or_too_large(tmp_path, monkeypatch):
    with pytest.raises(SourceError, match="none: No such file"):
        read_text(str(tmp_path / "none"))
    monkeypatch.setattr(text, "_LARGEST_FILE", 1 << 20)
    assert len(read(tmp_path, b"a" * (1 << 20))) == 1 << 20
    with pytest.raises(SourceError, match="larger than 1 MB"):
        read(tmp_path, b"a" * ((1 << 20) + 1))
