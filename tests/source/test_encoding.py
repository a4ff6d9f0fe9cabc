import codecs

import pytest

from spex.source.charsets import find_codec
from spex.source.encoding import EncodingError, Transcoder, is_plain_utf8
from tests.source.helpers import cuts


def declared(name, body):
    return f'<?xml version="1.0" encoding="{name}"?><a>{body}</a>'


def transcode(chunks, encoding=None, *, strict=False, recover=False, warnings=None):
    """The UTF-8 that came out, and the message of the error that ended it."""
    warn = pytest.fail if warnings is None else warnings.append
    transcoder = Transcoder(encoding, strict=strict, recover=recover, warn=warn)
    output = bytearray()
    try:
        for chunk in chunks:
            for piece in transcoder.feed(memoryview(chunk)):
                output += piece
        for piece in transcoder.close():
            output += piece
    except EncodingError as error:
        return output.decode(), str(error)
    return output.decode(), None


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize(
    ("name", "codec", "body"),
    [
        ("UTF-8", "utf-8", "süß 𝄞"),
        ("ISO-8859-1", "latin-1", "süß"),
        ("windows-1252", "cp1252", "5 € “so”"),
        ("KOI8-R", "koi8-r", "мир"),
        ("Shift_JIS", "shift_jis", "表ソ"),
        ("EUC-JP", "euc-jp", "日本"),
        ("ISO-2022-JP", "iso-2022-jp", "日本"),
        ("GBK", "gbk", "中文"),
        ("IBM500", "cp500", "[süß!]"),
        ("UTF-16", "utf-16", "ļľ 𝄞"),
        ("UTF-16BE", "utf-16-be", "ļľ 𝄞"),
        ("UTF-16LE", "utf-16-le", "ļľ 𝄞"),
        ("UTF-32", "utf-32", "ļľ 𝄞"),
        ("ISO-10646-UCS-4", "utf-32-be", "ļľ 𝄞"),
    ],
)
def test_declared_encodings_at_every_cut(name, codec, body, strict):
    text = declared(name, body)
    for chunks in cuts(text.encode(codec)):
        assert transcode(chunks, strict=strict) == (text, None)


@pytest.mark.parametrize(
    ("spelling", "codec"),
    [
        ("utf8", "utf-8"),
        ("Latin 1", "iso8859-1"),
        ("ISO8859_15", "iso8859-15"),
        ("iso88591", "iso8859-1"),
        ("Windows1251", "cp1251"),
        ("win-1250", "cp1250"),
        ("windows-874", "cp874"),
        ("Windows-31J", "cp932"),
        ("x-sjis", "shift_jis"),
        ("x-MacRoman", "mac-roman"),
        ("Unicode", "utf-16"),
        ("base64", None),
        ("rot13", None),
        ("unicode_escape", None),
        ("klingon", None),
        ("", None),
    ],
)
def test_spellings(spelling, codec):
    assert find_codec(spelling) == codec


@pytest.mark.parametrize(
    ("text", "codec", "complaint"),
    [
        (declared("UTF-16", "süß"), "utf-8", "declared as UTF-16"),
        (declared("US-ASCII", "süß"), "utf-8", "0xC3 is not valid US-ASCII"),
        ("\ufeff" + declared("ISO-8859-1", "süß"), "utf-8", "byte order mark"),
        (declared("UTF-8", "süß"), "utf-16", "declared as UTF-8"),
        (declared("UTF-16BE", "süß"), "utf-16-le", "declared as UTF-16BE"),
        ("<a>süß</a>", "utf-16-be", "needs a byte order mark"),
        (declared("Shift_JIS", "①"), "cp932", "0x87 is not valid Shift_JIS"),
        (declared("GB2312", "镕"), "gbk", "not valid GB2312"),
    ],
)
def test_wrong_labels_are_forgiven_unless_strict(text, codec, complaint):
    for chunks in cuts(text.encode(codec)):
        assert transcode(chunks) == (text, None)
        assert complaint in transcode(chunks, strict=True)[1]


def test_each_concatenated_document_has_its_own_encoding():
    parts = [
        ("\n " + declared("UTF-8", "süß"), "utf-8"),
        (declared("ISO-8859-1", "<!-- ü --><![CDATA[ß]]>"), "latin-1"),
        (declared("Shift_JIS", "表"), "shift_jis"),
        ('<?xml version="1.0"?><a>süß</a>', "utf-8"),
    ]
    for chunks in cuts(b"".join(text.encode(codec) for text, codec in parts)):
        assert transcode(chunks) == ("".join(text for text, _ in parts), None)


@pytest.mark.parametrize("start", ["", '<?xml version="1.0"?>'])
def test_the_encoding_may_change_after_a_long_document(start):
    long = (start + "<a>" + "<b>süß</b>" * 200_000 + "<![CDATA[").encode()
    quoted = (declared("KOI8-R", "ü") + "]]>ü</a>").encode()
    last = declared("ISO-8859-1", "süß")
    for chunks in cuts(quoted + last.encode("latin-1")):
        output, message = transcode([long[:-9], long[-9:], *chunks])
        assert (output[-200:], message) == (((long + quoted).decode() + last)[-200:], None)


def test_declarations_are_found_among_many_question_marks():
    filler = "<b>why? because! <!-- so --></b>" * 3000
    first, second = declared("ISO-8859-1", "ü" + filler), declared("UTF-8", filler + "ü")
    assert transcode([first.encode("latin-1") + second.encode()]) == (first + second, None)


@pytest.mark.parametrize("quote", ["<![CDATA[{}]]>", "<!--{}-->", "<![CDATA[<!-- -->{}]]>"])
@pytest.mark.parametrize(("outer", "inner"), [("UTF-8", "latin1"), ("latin1", "UTF-8")])
def test_a_quoted_declaration_declares_nothing(quote, outer, inner):
    text = declared(outer, quote.format(declared(inner, "ü") * 2) + "ß")
    for chunks in cuts(text.encode(outer)):
        assert transcode(chunks) == (text, None)


@pytest.mark.parametrize(
    "body",
    ["<![CDATA[<!--]]>", "<!--<![CDATA[-->", "<!--]]>--><![CDATA[--><!--]]>", "<!--><![CDATA[-->"],
)
def test_a_quoted_opening_hides_no_declaration(body):
    first, second = declared("latin1", body + "ü"), declared("UTF-8", "ü")
    for chunks in cuts(first.encode("latin-1") + second.encode()):
        assert transcode(chunks) == (first + second, None)


def test_a_byte_order_mark_speaks_for_its_own_document_only():
    parts = [
        ("\ufeff<a>süß</a>", "utf-8"),
        (declared("KOI8-R", "мир"), "koi8-r"),
        ("\ufeff" + declared("UTF-8", "süß"), "utf-8"),
        (declared("latin1", "ü ï»¿"), "latin-1"),
        ("\ufeff" + declared("latin1", "süß"), "utf-8"),
        (declared("latin1", "ü") + "ï»", "latin-1"),
    ]
    for chunks in cuts(b"".join(text.encode(codec) for text, codec in parts)):
        assert transcode(chunks, warnings=[]) == ("".join(text for text, _ in parts), None)


def test_the_override_wins():
    text = declared("klingon", "süß")
    assert transcode([text.encode("cp850")], "cp850") == (text, None)
    assert transcode([codecs.BOM_UTF16_BE + text.encode("utf-16-be")], "utf-16") == (text, None)
    assert transcode([text.encode("utf-16-le")], "utf-16") == (text, None)


def test_an_unknown_encoding_is_named():
    _, message = transcode([declared("klingon", "").encode()])
    assert "'klingon'" in message
    assert "--encoding" in message


def test_undecodable_bytes_end_the_run_after_what_came_before_or_are_repaired():
    text = declared("windows-1252", "ü\x81x\x81")
    for chunks in cuts(text.encode("latin-1")):
        before, message = transcode(chunks)
        assert before == text.partition("\x81")[0]
        assert "0x81 is not valid windows-1252" in message
        warnings = []
        repaired = transcode(chunks, recover=True, warnings=warnings)
        assert repaired == (text.replace("\x81", "\ufffd"), None)
        assert warnings == ["repaired the input: 2 undecodable bytes replaced by U+FFFD"]


def test_half_a_character_at_the_end_is_an_error():
    before, message = transcode(["<a/>".encode("utf-16") + b"\n"])
    assert before == "<a/>"
    assert "0x0A is not valid utf-16" in message


def test_utf8_under_a_latin1_label_is_pointed_out():
    warnings = []
    output, _ = transcode([declared("ISO-8859-1", "ü").encode()], warnings=warnings)
    assert output == declared("ISO-8859-1", "Ã¼")
    assert len(warnings) == 1
    assert "--encoding utf-8" in warnings[0]


@pytest.mark.parametrize("start", [b"<a", b"\xef\xbb\xbf<a>", b'<?xml version="1.0" enc'])
def test_utf8_passes_at_once_and_uncopied(start):
    buffer = bytearray(start)
    transcoder = Transcoder(None, strict=False, recover=False, warn=pytest.fail)
    [piece] = transcoder.feed(memoryview(buffer))
    assert piece == start
    assert piece.obj is buffer


def test_only_what_needs_no_transcoding_counts_as_plain():
    assert is_plain_utf8(b"<a>?</a>")
    assert is_plain_utf8(declared("UTF-8", "ü").encode())
    assert not is_plain_utf8(declared("latin1", "").encode())
    assert not is_plain_utf8(b"<a/>" + declared("latin1", "").encode())
    assert not is_plain_utf8("<a/>".encode("utf-16-le"))
