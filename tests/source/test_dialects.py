"""XML 1.1, labels that Windows stretches, and what transports put around a document."""

import json
import plistlib
from concurrent.futures import ThreadPoolExecutor

import pytest

import spex
from tests.cli import helpers
from tests.native.scan.recording import run_everywhere
from tests.source.helpers import cuts

CONTROLS = "".join(map(chr, range(1, 32)))
REFERENCES = "".join(f"&#x{code:X};" for code in range(1, 32))
XML_1_1 = f"<?xml version='1.1'?><r><a k='{REFERENCES}'>{REFERENCES}.&#1;</a></r>".encode()


def test_only_xml_1_1_refers_to_control_characters():
    assert run_everywhere("<?xml version='1.1'?><a k='&#1;'>&#x1B;</a>").xml == "<a k='\1'>\x1b</>"
    for document in (
        "<?xml version='1.1'?><a>&#0;</a>",
        "<?xml version='1.1'?><a>\x1b</a>",
        "<?xml version='1.1'?><a/><?xml version='1.0'?><a>&#1;</a>",
    ):
        assert "not allowed in XML" in str(run_everywhere(document).error)


def test_control_characters_reach_every_kind_of_result(engine):
    def out(*words):
        status, text, err = helpers.spex(*words, "--engine", engine, stdin=XML_1_1)
        assert (status, err) == (0, "")
        return text

    text, record = f"{CONTROLS}.\1", {"@k": CONTROLS, "#text": f"{CONTROLS}.\1"}
    [match] = spex.select("//a", XML_1_1, engine=engine)
    assert (match.value, match.attrib, match.to_dict()) == (text, {"k": CONTROLS}, record)
    assert set(match.xml).intersection(CONTROLS) == {"\t", "\n"}
    assert spex.evaluate("string(/a)", f"<?xml version='1.1'?>{match.xml}".encode()) == text
    assert out("-t", "/r[a]/a") == f"{text}\n"
    assert json.loads(out("--to-json", "//a")) == record
    assert json.loads(out("--json", "//a"))["value"] == text
    assert list(json.loads(out("rows", "//a", "--format", "jsonl")).values()) == [CONTROLS, text]


LINE_ENDS = "<a\x85k='\u2028'>1\x852\r\x853\u20284\r\u20285\u2028\n6&#x85;é<b/></a>"


@pytest.mark.parametrize("codec", ["utf-8", "utf-16", "gb18030"])
def test_xml_1_1_has_more_line_ends(engine, codec):
    document = f"<?xml version='1.1' encoding='{codec}'?>{LINE_ENDS}".encode(codec)
    for chunks in cuts(document):
        [a, b] = spex.select("//*", chunks, engine=engine)
        assert (a.value, a.attrib, b.line) == ("1\n2\n3\n4\n\n5\n\n6\x85é", {"k": " "}, 10)


@pytest.mark.parametrize("options", [{}, {"encoding": "utf-8"}])
def test_each_document_in_a_row_has_the_line_ends_of_its_version(options):
    documents = "".join(f"<?xml version='1.{n}'?><a>\x85\u2028</a>" for n in (0, 1, 0))
    for chunks in cuts(documents.encode()):
        values = [each.value for each in spex.select("/a", chunks, **options)]
        assert values == ["\x85\u2028", "\n\n", "\x85\u2028"]


def test_xml_1_1_that_ends_inside_a_character_is_refused():
    with pytest.raises(spex.XMLError):
        spex.evaluate("count(/a)", b"<?xml version='1.1'?><a/>\xc2")


@pytest.mark.parametrize("codec", ["utf-8", "utf-16"])
def test_an_edit_keeps_the_line_ends_of_xml_1_1_and_writes_none(codec):
    document = f"<?xml version='1.1'?>{LINE_ENDS}"
    edited = b"".join(spex.edit(document.encode(codec), set={"//b": "é\x80\x85\u2028"}))
    assert edited == document.replace("<b/>", "<b>é&#128;&#133;&#8232;</b>").encode(codec)


@pytest.mark.parametrize("codec", ["utf-8", "latin-1"])
def test_xml_1_1_has_the_same_places_on_an_executor(tmp_path, codec):
    path = tmp_path / "a.xml"
    text = f"<?xml version='1.1' encoding='{codec}'?><r>" + "<a>\x85</a>" * 99 + "</r>"
    path.write_bytes(text.encode(codec))
    with ThreadPoolExecutor(2) as pool, pytest.warns(spex.SpexWarning, match="read by one task"):
        found = list(spex.select("//a", path, executor=pool, split_bytes=200))
    assert found == list(spex.select("//a", path))


@pytest.mark.parametrize("around", ['<!DOCTYPE a [<!ENTITY d "%s<d/>">]>', "<?quoted %s"])
def test_a_declaration_in_an_entity_or_an_instruction_declares_nothing(engine, around):
    declaration = "<?xml version='1.0' encoding='koi8-r'?>"
    documents = f"{around % declaration}<a>é</a><?p?>{declaration}".encode() + b"<a>\xd6</a>"
    for chunks in cuts(documents):
        assert [each.value for each in spex.select("/a", chunks, engine=engine)] == ["é", "ж"]


def labelled(label, content):
    return b"<?xml version='1.0' encoding='%b'?><a>%b</a>" % (label, content)


@pytest.mark.parametrize(
    ("label", "text"), [(b"ISO-8859-1", "€“ð\x81"), (b"latin1", "€“ð\x81"), (b"latin5", "€“ğ\x81")]
)
def test_iso_labels_are_read_as_browsers_do(engine, label, text):
    document = labelled(label, b"\x80\x93\xf0\x81")
    assert spex.evaluate("string(/a)", document, engine=engine) == text
    for exactly in ({"strict": True}, {"encoding": label.decode()}):
        assert spex.evaluate("string(/a)", document, **exactly) == f"\x80\x93{text[2:]}"


def test_an_edit_keeps_such_bytes_and_writes_none(tmp_path):
    (path := tmp_path / "a.xml").write_bytes(labelled(b"ISO-8859-1", b"\x80<b/>\x93"))
    spex.edit(path, set={"//b": "é€\x80"}, in_place=True)
    assert path.read_bytes() == labelled(b"ISO-8859-1", b"\x80<b>\xe9&#8364;&#128;</b>\x93")


@pytest.mark.parametrize("strict", [False, True])
def test_such_a_file_is_split_at_the_right_offsets(tmp_path, strict):
    (path := tmp_path / "a.xml").write_bytes(labelled(b"ISO-8859-1", b"<b>\x80</b>" * 500))
    with ThreadPoolExecutor(1) as pool:
        split = list(spex.select("//b", path, strict=strict, executor=pool, split_bytes=1000))
    assert split == list(spex.select("//b", path, strict=strict))


@pytest.mark.parametrize(
    "header",
    [
        "Content-ID: <body@example.org>",
        "content-id:<SOAP-ENV:Envelope>",
        'Content-Type: multipart/related;\r\n start="<root>"',
        "Link: <https://example.org/a>; rel=next",
        "From: A <a+b@example.org>",
    ],
)
def test_recovery_skips_mime_headers(header):
    start = f"--b\r\n{header}\r\n\r\n"
    message = f"{start}<a>1</a>\r\n{start}Payload: <b k='@'/>\r\n--b--"
    assert run_everywhere(message, recover=True).xml == "<a>1</><b k='@'></>"


HELLO = b"<hello/>]]>]]>"
HEADERS = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nServer: x\r\n\r\n"
HTTP = b"a\r\n<a>1234567\r\n5\r\n8</a>\r\n0\r\n\r\n"
NETCONF = b"\n#4\n<a>1\n#5\n2</a>\n##\n"
PRINTABLE = b"Content-Transfer-Encoding: quoted-printable\r\n\r\n<a>1=\r\n2</a>"


@pytest.mark.parametrize(
    "message", [HTTP, HEADERS + HTTP, NETCONF, NETCONF[1:], HELLO + NETCONF, PRINTABLE]
)
def test_framing_never_ends_up_inside_values(message):
    name = "quoted-printable" if message is PRINTABLE else "chunk framing"
    for source in (message, *cuts(message)):
        with pytest.raises(spex.XMLError, match=name):
            next(iter(spex.select("//a", source, recover=True)))
    _, out, err = helpers.spex("//a", "--skip-broken", stdin=message)
    assert not out and name in err


@pytest.mark.parametrize(
    "message",
    [
        b"8\r\n<a>1</a>\r\n0\r\n\r\n",
        b"<r><a>1</a><![CDATA[%b]]></r>" % (HEADERS + HTTP),
        HELLO + b"\n#8\n<a>1</a>\n##\n",
        b"x<r>\n#1\n<a>1</a>\n#2\n</r>",
    ],
)
def test_what_only_resembles_further_chunks_is_recovered(message):
    assert helpers.spex("-t", "//a", "--recover", stdin=message)[:2] == (0, "1\n")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (HTTP, "HTTP's chunk framing"),
        (HEADERS + HTTP, "chunk framing"),
        (NETCONF, "NETCONF's chunk framing"),
        (plistlib.dumps({"a": 1}, fmt=plistlib.FMT_BINARY), "binary property list"),
        (b"<SEC-DOCUMENT>1.txt\n<TYPE>4\n<XML>\n<?xml version='1.0'?><a/>", "SGML envelope"),
        (b"OFXHEADER:100\nDATA:OFXSGML\n\n<OFX><CODE>0</OFX>", "SGML"),
        (b"\x89PNG\r\n", "binary file"),
        (b"\0\1\2", "binary file"),
    ],
)
def test_other_formats_are_named_and_recovery_is_not_advised(engine, content, words):
    status, _, err = helpers.spex("//a", "--engine", engine, stdin=content)
    assert status == 2 and words in err and "--recover" not in err


@pytest.mark.posix
def test_the_name_of_a_file_cannot_command_a_terminal(tmp_path):
    (path := tmp_path / "a\x1b[2J.xml").write_text("<r><a>1</a><a>2</a>")
    _, out, err = helpers.spex("paths", path)
    assert "\x1b" not in out + err and r"a\x1b[2J.xml" in out and r"a\x1b[2J.xml" in err
