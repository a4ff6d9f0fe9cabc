"""`spex.edit`: cases, refusals, encodings and long input."""

import gzip
import tracemalloc

import pytest

import spex

ENTITIES = "<!DOCTYPE r [<!ENTITY m '<b>x</b>'><!ENTITY n 'y&m;'><!ATTLIST a d CDATA 'D'>]>\n"
PREFIXED = "<!DOCTYPE r [<!ATTLIST a p:k CDATA 'v'>]>"


def bytewise(data):
    return [bytes([byte]) for byte in data]


def edited(source, **options):
    """Whole, and byte by byte."""
    data = source.encode() if isinstance(source, str) else source
    whole = b"".join(spex.edit(data, **options))
    assert b"".join(spex.edit(bytewise(data), **options)) == whole
    return whole.decode() if isinstance(source, str) else whole


@pytest.mark.parametrize(
    ("source", "operations", "wanted"),
    [
        ("<r>\r\n <a>\r\n </a> \r\n\t<a/>\r\n</r>", {"delete": "//a"}, "<r>\r\n</r>"),
        ("<r>\r <a/>\r</r>", {"delete": "//a"}, "<r>\r</r>"),
        ("<r>\n <a/><b/>\n</r>", {"delete": "//a"}, "<r>\n <b/>\n</r>"),
        ("<r>\n <a/>\n</r>", {"delete": "//a", "after": {"//a": "<b/>"}}, "<r>\n <b/>\n</r>"),
        ("<r/>\n<!--c-->\n", {"delete": "//comment()"}, "<r/>\n"),
        ("<r/>", {"before": {"/r": "<!--c-->\n"}}, "<!--c-->\n<r/>"),
        (
            "<r><a n='2'>3</a></r>",
            {"set_to": {"//@n": ". * 2", "//a": "@n"}},
            "<r><a n='4'>2</a></r>",
        ),
        (
            "<r><a/><b>1</b></r>",
            {"set_to": {"//a": "../b + count(//*)"}},
            "<r><a>4</a><b>1</b></r>",
        ),
        (
            "<r><a n=''/><g><a n=''/><a n=''/></g><b/><b/></r>",
            {"set_to": {"//@n": "position()", "//b": "position() || '/' || last()"}},
            "<r><a n='1'/><g><a n='2'/><a n='3'/></g><b>1/2</b><b>2/2</b></r>",
        ),
        (
            "<r><a><b/><b>x</b></a><a/><a><b>y</b></a></r>",
            {"set_to": {"//a[b]": "concat(position(), b[last()], last())"}},
            "<r><a>1x2</a><a/><a>2y2</a></r>",
        ),
        ("<r>92</r>", {"set_to": {"/r": "round(. * 1.19, 2)"}}, "<r>109.48</r>"),
        ("<r>x</r>", {"set_to": {"/r": "string(round(. * 2, 2))"}}, "<r>NaN</r>"),
        ("<r>NaN 0</r>", {"set_to": {"/r": "tokenize(.)"}}, "<r>NaN</r>"),
        ("<r>x</r>", {"set_to": {"/r": "(@z, 0, . * 2)"}}, "<r>0</r>"),
        ("<r k='a'>b<i>c</i></r>", {"set": {"/r | //@k": str.upper}}, "<r k='A'>BC</r>"),
        ("<r k=''/>", {"set": {"/r | //@k": "\r\n\t"}}, "<r k='&#13;&#10;&#9;'>&#13;\n\t</r>"),
        (
            "<r><a k=''/><a>x</a></r>",
            {"set": {"//@k | //a[2]": '\r\n\t"'}},
            "<r><a k='&#13;&#10;&#9;\"'/><a>&#13;\n\t\"</a></r>",
        ),
        ('<r><a k=""/></r>', {"set": {"//@k": "'\""}}, '<r><a k="\'&quot;"/></r>'),
        ("<r><a/></r>", {"set": {"//a": ""}}, "<r><a/></r>"),
        ("<r a='1' b='2'/>", {"rename": {"//@a": "b", "//@b": "a"}}, "<r b='1' a='2'/>"),
        ("<r><a k='1'/></r>", {"set_attribute": {"//a": {"k": "2"}}}, "<r><a k='2'/></r>"),
        ("<r k = '1'/>", {"set_attribute": {"/r": {"k": "2"}}}, "<r k = '2'/>"),
        ("<r><a>x</a></r>", {"delete": "//a", "set": {"//a": "1", "//*/a": "2"}}, "<r></r>"),
        ("<r>t<a><b/><c/></a><d/></r>", {"keep": "//c"}, "<r>t<a><c/></a></r>"),
        ("<r><a/></r>", {"keep": "//z"}, "<r></r>"),
        ("<r><a/></r>\n<r><a/></r>", {"delete": "//a"}, "<r></r>\n<r></r>"),
        (
            "<r xmlns:p='u'/>",
            {"append": {"/r": "<p:a xml:lang='x'/>"}},
            "<r xmlns:p='u'><p:a xml:lang='x'/></r>",
        ),
        ("<r/>", {"append": {"/r": "<p:a xmlns:p='u'/> a:b"}}, "<r><p:a xmlns:p='u'/> a:b</r>"),
        (
            PREFIXED + "<r xmlns:p='u'/>",
            {"append": {"/r": "<a/>"}},
            PREFIXED + "<r xmlns:p='u'><a/></r>",
        ),
        (ENTITIES + "<r><a>&m;</a></r>", {"delete": "//a | //b | //@d"}, ENTITIES + "<r></r>"),
        (
            ENTITIES + "<r><a/></r>",
            {"set_attribute": {"//a": {"d": "1"}}},
            ENTITIES + '<r><a d="1"/></r>',
        ),
    ],
)
def test_cases(engine, source, operations, wanted):
    assert edited(source, engine=engine, **operations) == wanted


@pytest.mark.parametrize(
    ("source", "operations", "message"),
    [
        (
            "\n <r/>",
            {"delete": "/r"},
            r"line 2, column 2 \(byte 2\): cannot delete /r: this is the root",
        ),
        ("<r/>", {"after": {"/r": "<a/>"}}, "outside the root"),
        ("<!--c--><r/>", {"before": {"//comment()": "x"}}, "outside the root"),
        ("<r a='1' b='2'/>", {"rename": {"//@a": "b"}}, "the attribute b would be repeated"),
        (
            "<r xmlns:p='u' xmlns:q='u' p:a='' b=''/>",
            {"rename": {"//@b": "q:a"}},
            "could repeat p:a",
        ),
        ("<r xmlns:p='u' xmlns:q='u'/>", {"append": {"/r": "<a p:k='' q:k=''/>"}}, "repeat an"),
        ("<r xmlns:p='u'/>", {"append": {"/r": "<a xmlns:q='u' p:k='' q:k=''/>"}}, "repeat an"),
        (PREFIXED + "<r><b/> </r>", {"after": {"//b": "<c><a/></c>"}}, "declare p in the XML"),
        ("<r><a\tb\n='1' k='2'/></r>", {"rename": {"//@k": "b"}}, "b would be repeated"),
        ("<r><a j='1' k='2'/></r>", {"rename": {"//@*": "b"}}, "b would be repeated"),
        ("<r/>", {"rename": {"/r": "p:r"}}, "the prefix p is not bound"),
        ("<r><a xmlns:p='u'/></r>", {"after": {"//a": "<b p:k=''/>"}}, "the prefix p is not bound"),
        ("<r/>", {"set": {"/r": "1", "/*": "2"}}, "the value '1', and another '2'"),
        ("<r/>", {"rename": {"/r": "a", "/*": "b"}}, "the name 'a', and another 'b'"),
        ("<r k=''/>", {"set": {"//@k": "1"}, "set_attribute": {"/r": {"k": "2"}}}, "another '2'"),
        ("<r><a/>]]<a/>>  </r>", {"delete": "//a"}, "form ]]>"),
        ("<r>]<a/>]<a/>></r>", {"delete": "//a"}, "form ]]>"),
        ("<r>x\r<a/>y\r<b/>z<b/>\r<a/><a/>\n</r>", {"delete": "//a"}, "line ends"),
        ("<r><a n='1'/><a n='x'/></r>", {"set_to": {"//@n": ". * 2"}}, "gives NaN here"),
        ("<r>x</r>", {"set_to": {"/r": "@typo"}}, "gives no node here"),
        ("<r>n/a</r>", {"set_to": {"/r": "round(. * 1.19, 2)"}}, "gives NaN here"),
        ("<r>x</r>", {"set_to": {"/r": "for $x in . return ($x + 1, 2)"}}, "gives NaN here"),
        ("<r>x</r>", {"set_to": {"/r": "if (.) then . * 2 else 'none'"}}, "gives NaN here"),
        ("<r>x</r>", {"set_to": {"/r": "xs:decimal(@typo) * 2"}}, "gives NaN here"),
        ("<r>x</r>", {"set_to": {"/r": "xs:decimal(@typo)"}}, "gives no node here"),
        ("<r/>", {"set": {"/r": lambda old: "\0"}}, "U[+]0000"),
        ("<r>x</r>", {"rename": {"//node()": "a"}}, "this is a text"),
        ("<r xmlns:p='u'/>", {"delete": "//namespace::p | //@k"}, "no bytes of its own"),
        (" <r/>", {"delete": "/ | //a"}, "no bytes of its own"),
        (ENTITIES + "<r>&m;</r>", {"delete": "//b"}, "line 2, column 4 .* no bytes of its own"),
        (ENTITIES + "<r><a/></r>", {"delete": "//@d"}, "no bytes of its own"),
        (ENTITIES + "<r>t&n;</r>", {"set": {"/r/text()": ""}}, "&n; holds markup"),
        (ENTITIES + "<r>&m;</r>", {"set": {"//b/text()": ""}}, "&m; holds markup"),
        (ENTITIES + "<r>&m;<a/></r>", {"keep": "//a"}, "&m; holds markup"),
        (
            "<!DOCTYPE r [<!ATTLIST r xmlns:p CDATA 'u'>]><r><p:a/></r>",
            {"rename": {"/r": "s"}},
            "namespaces",
        ),
        (
            "<?xml version='1.0' encoding='ascii'?><r/>",
            {"rename": {"/r": "é"}},
            "é cannot be written",
        ),
        (
            "<?xml version='1.0' encoding='latin1'?><r/>",
            {"append": {"/r": "<!--€-->"}},
            "cannot be written",
        ),
        (
            "<?xml version='1.0' encoding='iso-2022-jp'?><r/>",
            {"delete": "//a"},
            "convert it to UTF-8",
        ),
        ("<r/><?xml version='1.0' encoding='latin1'?><r/>", {"delete": "//a"}, "encoding changes"),
    ],
)
def test_refusals(engine, source, operations, message):
    with pytest.raises(spex.EditError, match=message):
        b"".join(spex.edit(source.encode(), engine=engine, **operations))
    with pytest.raises(spex.EditError, match=message):
        b"".join(spex.edit(bytewise(source.encode()), engine=engine, **operations))


@pytest.mark.parametrize(
    ("operations", "message"),
    [
        ({"append": {"/r": "<a>"}}, "not well-formed: mismatched tag"),
        ({"append": {"/r": "</content><content>"}}, "not well-formed"),
        ({"append": {"/r": "&nbsp;"}}, "undefined entity at line 1, column 1"),
        ({"rename": {"/r": "a b='1'"}}, "is no name"),
        ({"rename": {"/r": "a:b:c"}}, "is no name"),
        ({"rename": {"/r": ""}}, "is no name"),
        ({"set_attribute": {"/r": {"xmlns:p": "u"}}}, "would declare a namespace"),
        ({"set": {"/r": "\1"}}, "U[+]0001"),
        ({"append": {"//@k": "x"}}, "does not apply to attribute nodes"),
        ({"delete": "count(//a)"}, "gives a number"),
    ],
)
def test_operations_are_checked_before_any_input(operations, message):
    with pytest.raises(spex.QueryError, match=message):
        spex.edit("missing.xml", **operations)


@pytest.mark.parametrize(
    ("name", "codes"),
    [
        ("Shift_JIS", b"\x87\x90\x81\xe0\x95\x5c"),  # two codes of one sign; a backslash as a half
        ("windows-31j", b"\xed\x40\xfa\x5c"),  # two codes of one character
        ("EUC-JIS-2004", b"\xa4\xf7\xa4\xab"),  # one code for two characters
    ],
)
def test_bytes_that_encoding_again_would_change(name, codes):
    form = b"<?xml version='1.0' encoding='%s'?><r>%s%%s%s</r>" % (name.encode(), codes, codes)
    assert edited(form % (b"<a>%s</a>" % codes), delete="//a") == form % b""


def test_a_character_that_would_read_as_another_becomes_a_reference():
    form = b"<?xml version='1.0' encoding='Shift_JIS'?><r>%s</r>"
    assert edited(form % b"", set={"/r": "¥"}) == form % b"&#165;"


@pytest.mark.parametrize("codec", ["utf-8", "utf-16"])
@pytest.mark.parametrize("long", ["é語x", "<![CDATA[<%s]]>", "<!--%s-->", "<i k='%s'/>"])
def test_tokens_longer_than_a_step(codec, long):
    long = long % ("語" * 400_000) if "%" in long else long * 200_000
    source = f"<r><a>{long}</a><b>{long}<c/></b></r>".encode(codec)
    got = b"".join(spex.edit(source, delete="//a", rename={"//b[c]": "z"}, max_memory="4MB"))
    assert got == f"<r><z>{long}<c/></z></r>".encode(codec)


@pytest.mark.parametrize(
    ("operations", "keeps_group"),
    [
        ({"delete": "/r/g[z]"}, True),
        ({"rename": {"/r": "s"}}, True),
        ({"keep": "//a[last()]/.."}, True),
        ({"keep": "//z"}, False),
        ({"delete": "/r/g"}, False),
    ],
)
def test_memory_is_flat_also_while_a_decision_waits(operations, keeps_group):
    chunks = [b"<r><g>", *[b"<a>%s</a>" % (b"x" * 100_000)] * 300, b"</g></r>"]
    tracemalloc.start()
    try:
        size = sum(map(len, spex.edit(chunks, max_memory="1MB", **operations)))
        assert tracemalloc.get_traced_memory()[1] < 12 << 20
    finally:
        tracemalloc.stop()
    assert size == (sum(map(len, chunks)) if keeps_group else len(b"<r></r>"))


def test_marks_that_wait_move_to_disk():
    records = [
        b"".join(b"<a k='%d'/>" % (n + k) for k in range(500)) for n in range(0, 60_000, 500)
    ]
    operations = {"delete": "/r/g[z]", "set_to": {"//@k": ". + 1"}}
    got = b"".join(spex.edit([b"<r><g>", *records, b"</g></r>"], max_memory="1MB", **operations))
    assert got == b"<r><g>%s</g></r>" % b"".join(b"<a k='%d'/>" % (n + 1) for n in range(60_000))


def test_files_from_python(tmp_path):
    (source := tmp_path / "in.xml").write_text("<r><a/><a/></r>")
    assert spex.edit(source, output=tmp_path / "out.gz", delete="//a") == 2
    assert gzip.decompress((tmp_path / "out.gz").read_bytes()) == b"<r></r>"
    with pytest.raises(ValueError, match="would overwrite the input"):
        spex.edit(source, output=source, delete="//a")
    with pytest.raises(spex.SpexError, match="several inputs"):
        spex.edit([source, source], output=tmp_path / "two.xml", delete="//a")
    with pytest.raises(ZeroDivisionError):
        spex.edit(source, in_place=True, set={"//a": lambda old: str(1 / 0)})
    assert spex.edit(source, in_place=True, delete="//a[1]") == 1
    assert source.read_text() == "<r><a/></r>"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.xml", "out.gz"]


@pytest.mark.parametrize(
    "name", ["pr-xml-shift_jis.xml", "pr-xml-euc-jp.xml", "pr-xml-utf-16.xml.gz", "dblp-small.xml"]
)
def test_real_files_come_back_after_an_edit_and_its_reverse(shared, name):
    path = shared / "data/real" / name
    original = gzip.decompress(path.read_bytes()) if name.endswith(".gz") else path.read_bytes()
    dtd = path.with_name("dblp.dtd" if "dblp" in name else "spec.dtd")
    there = b"".join(
        spex.edit(path, rename={"//title": "zz"}, set_attribute={"/*/*": {"zz": "語"}})
    )
    assert there != original
    back = spex.edit(there, rename={"//zz": "title"}, delete="//@zz", dtd=dtd)
    assert b"".join(back) == original
