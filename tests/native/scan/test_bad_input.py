"""Bad input is refused with its cause and its place, or repaired under `recover`."""

import pickle

import pytest

from spex.errors import XMLError
from tests.native.scan.recording import KERNELS, TOKENIZERS, pieces, run, run_everywhere


@pytest.mark.parametrize(
    ("document", "offset", "words"),
    [
        (b"<a>caf\xe9</a>", 6, ["0xE9", "--encoding", "--recover"]),
        (b"<a>\xed\xa0\x80</a>", 3, ["0xED 0xA0 0x80"]),
        (b"<a/>\xe2\x82", 4, ["0xE2 0x82"]),
        ("<a k='\x0b'/>", 6, ["U+000B", "--recover"]),
        ("<a><!--\uffff--></a>", 7, ["U+FFFF"]),
        ("<a k=''><a k='x&#x1B;'/></a>", 15, ["U+001B", "--recover"]),
        ("<a>&#99999999999999;</a>", 3, ["&#99999999999999;"]),
        ("<a>R&D</a>", 4, ["&amp;", "--recover"]),
        ("<a>&#X41;</a>", 3, ["starts no reference"]),
        ("<a>10&nbsp;kg</a>", 5, ["&nbsp;", "--recover"]),
        ("<a>]]></a>", 3, ["]]>"]),
        ("<a><b></a>", 6, ["</a>", "<b>"]),
        ("<a/></a>", 4, ["closes no element"]),
        ("<a k=''><a k='' k=''/></a>", 16, ["k appears twice"]),
        ("<a xmlns:p='u' xmlns:q='u' p:k='' q:k=''/>", 34, ["q:k appears twice"]),
        ("<a><!-- -- --></a>", 8, ["'--'"]),
        ("<a><p:b xmlns:p='u'/><p:b/></a>", 21, ["'p'", "--recover"]),
        ("<a p:k=''/>", 3, ["'p'", "--recover"]),
        ("<a:b:c/>", 1, ["'a:b:c' is not a valid name"]),
        ("<a xmlns:p=''/>", 3, ["empty namespace"]),
        ("<a xmlns:xml='u'/>", 3, ["reserves"]),
        ("<a><?xml version='1.0'?></a>", 3, ["start of a document"]),
        ("<a><!DOCTYPE a></a>", 3, ["DOCTYPE"]),
        ("<?xml encoding='UTF-8'?><a/>", 0, ["declaration is malformed"]),
        ("<a/>\nINFO done\n<a/>", 5, ["'INFO done'", "--recover"]),
        ('<a/><?xml version="1.0"?>', 25, ["further document", "truncated"]),
        ("<a/><!DOCTYPE a><!-- -->", 24, ["further document", "truncated"]),
        ("<a><price>12", 12, ["<price>", "truncated"]),
        ("<a><b k='", 9, ["inside a tag"]),
        ("<a/><!-- c", 10, ["inside a comment"]),
        ("<a><![CDATA[x", 13, ["inside a CDATA section"]),
        ("<!DOCTYPE a [", 13, ["inside the DOCTYPE"]),
        ("", 0, ["empty"]),
        ("\ufeff \n", 5, ["empty"]),
        ("<!--c-->", 8, ["no element"]),
        ('{"a": "<b/>"}', 0, ["looks like JSON"]),
        ('\n[\n  {"a": 1}]', 1, ["looks like JSON"]),
        ("[INFO] started\n", 0, ["looks like plain text", "--recover"]),
        (b"\x89PNG\r\n\x1a\n", 0, ["looks like a binary file"]),
        (b"\x7fELF\x02\x01", 4, ["looks like a binary file"]),
        ("<!DOCTYPE html><html><p>1<br></p></html>", 29, ["looks like HTML"]),
    ],
)
def test_error_names_cause_and_place(document, offset, words):
    error = run_everywhere(document).error
    assert isinstance(error, XMLError)
    assert error.offset == offset
    assert [word for word in words if word not in error.reason] == []


@pytest.mark.parametrize("tokenizer", TOKENIZERS)
@pytest.mark.parametrize(
    "markup",
    [
        *("<a k=1/>", "<a k/>", "<a k=''k=''/>", "<a k='<'/>", "<a k='1\"/><a k='2'/>", "<a/ >"),
        *("< a/>", "<1/>", "<a\xd7/>", "<a></a k>", "<a></>", "<a =''/>", "<!a>", "<?p'?>"),
    ],
)
def test_bad_syntax_is_refused_also_with_known_names(tokenizer, markup):
    outcome = run(tokenizer, f"<a k=''><a k=''/>{markup}</a>")
    assert isinstance(outcome.error, XMLError)
    assert outcome.error.offset >= 17
    assert [token[0] for token in outcome.tokens[:3]] == ["start", "start", "end"]


@pytest.mark.parametrize("tokenizer", TOKENIZERS)
def test_lowercase_html_is_recognised(tokenizer):
    assert "looks like HTML" in run(tokenizer, "<!doctype html>\n<p>").error.reason


@pytest.mark.parametrize(
    ("document", "words"),
    [
        ("<a/><a/>", "second top-level element"),
        (" <?xml version='1.0'?><a/>", "start of a document"),
        ("<a/><!DOCTYPE a><a/>", "only allowed once"),
        ("<a><?p:q?></a>", "not a valid name"),
    ],
)
def test_only_strict_refuses(document, words):
    assert run_everywhere(document).error is None
    assert words in run_everywhere(document, strict=True).error.reason


@pytest.mark.parametrize("tokenizer", TOKENIZERS)
@pytest.mark.parametrize("size", [1000, 1 << 20])
def test_place_far_into_the_input(tokenizer, size):
    start = ("<a>" + "<b>é</b>\r\n" * 3000 + "<c>" + "ü" * 20_000).encode()
    error = run(tokenizer, pieces(start + b"</a>", size)).error
    assert (error.line, error.column, error.offset, error.element) == (
        3001,
        20_004,
        len(start),
        "c",
    )


def test_error_shows_its_source_and_survives_pickling():
    error = run(KERNELS[0], "<a>\n é</b>").error
    error.source = "in.xml"
    assert str(pickle.loads(pickle.dumps(error))) == (
        "in.xml: line 2, column 3 (byte 7), in <a>: "
        "the end tag </b> does not match the start tag <a>"
    )


@pytest.mark.parametrize("kernel", KERNELS)
def test_kernel_judges_utf8_as_python_does(kernel):
    tails = [b"", b"\x80", b"\xbe", b"\xbf\xbf", b"x"]
    for first in [*range(0x20), *range(0x7F, 0x100)]:
        for second in (0x41, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC2):
            for tail in tails:
                sequence = bytes([first, second]) + tail
                text = sequence.decode(errors="surrogateescape")
                is_valid = all(
                    each in "\t\n\r"
                    or " " <= each < "\ud800"
                    or "\ue000" <= each <= "\ufffd"
                    or each > "\uffff"
                    for each in text
                )
                document = b"<a>" + b"x" * (58 + first % 3) + sequence + b"</a>"
                assert (run(kernel, document).error is None) == is_valid, sequence


@pytest.mark.parametrize(
    ("document", "expected", "report"),
    [
        (b"<\xe9 k='\x80'>\xc3\xa9\xe9\x81</\xe9>", "<é k='€'>éé\ufffd</>", "5 stray bytes"),
        ("<a k='&#x1B;'>\x0b&#0;</a>", "<a k='\ufffd'>\ufffd\ufffd</>", "3 forbidden characters"),
        ("<a k='&#55356;&#57218;'>&#xD83C;&#xdf82;</a>", "<a k='🎂'>🎂</>", "2 forbidden"),
        ("<a>&#55296;&#56320;&#56319;&#57343;</a>", "<a>\U00010000\U0010ffff</>", "2 forbidden"),
        ("<a>&#55356;&#55356;&#57218;&#57218;</a>", "<a>\ufffd🎂\ufffd</>", "3 forbidden"),
        ("<a>&#55356;&#57344;&#55356; &#57218;</a>", "<a>\ufffd\ue000\ufffd \ufffd</>", "3 forb"),
        ("<a k='?x&y=1'>R&D &#; &</a>", "<a k='?x&y=1'>R&D &#; &</>", "4 bare ampersands"),
        ("<a k='&LT;'>&nbsp;&nbsp;&mdash;</a>", "<a k='<'>\xa0\xa0—</>", "4 references to HTML"),
        ("<a>&what;</a>", "<a>&what;</>", "1 reference to undeclared entities"),
        ("<a><p:b p:k=''/><p:b/></a>", "<a><p:b p:k=''></><p:b></></>", "2 missing namespace"),
        ("é 1 < 2 </x> <a/>\nINFO <a/> end <", "<a></><a></>", "3 runs of text outside"),
        ("<!DOCTYPE a [<!ATTLIST a <!ENTITY e '1'>]><a>&e;</a>", "<a>1</>", "1 broken DTD"),
        ('<!DOCTYPE a [<!ENTITY e "1>]><a k="2"/>', "<a k='2'></>", "1 broken DTD"),
        ("<!DOCTYPE a [<!ENTITY e '1'> <a>&e;</a>", "<a>1</>", "1 broken DTD"),
        ("<!DOCTYPE a PUBLIC 'p'><a/>", "<a></>", "1 broken DTD"),
    ],
)
def test_recover_repairs_and_counts(document, expected, report):
    assert "--recover" in run(KERNELS[0], document).error.reason
    outcome = run_everywhere(document, recover=True)
    assert outcome.xml == expected
    assert len(outcome.warnings) == 1
    assert f"repaired the input: {report}" in outcome.warnings[0]


def test_recover_leaves_good_input_alone():
    document = "<a><!-- & --><![CDATA[&nbsp;]]>\x7f&amp;</a>"
    assert run_everywhere(document, recover=True) == run(KERNELS[0], document)


def test_offsets_after_repairs_are_those_of_the_input():
    outcome = run_everywhere(b"<a k='\xe9\x01' l=''>\x80<p:b/></a>", recover=True)
    uri = "urn:spex:undeclared:p"
    assert outcome.tokens[:3] == [
        ("start", "a", "", 0, [("k", "", "é\ufffd", False, 3), ("l", "", "", False, 10)], []),
        ("text", "€", 15),
        ("start", "p:b", uri, 16, [], [("p", uri)]),
    ]


@pytest.mark.parametrize("tokenizer", TOKENIZERS)
def test_nothing_but_stray_bytes(tokenizer):
    outcome = run(tokenizer, b"<a>" + b"\x80" * 40_000 + b"<b/></a>", recover=True)
    assert outcome.tokens[1:3] == [("text", "€" * 40_000, 3), ("start", "b", "", 40_003, [], [])]
