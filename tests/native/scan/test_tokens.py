"""Well-formed input: every tokenizer gives the same tokens, wherever the input is cut."""

import os
import subprocess
import sys

import pytest

from spex.errors import XMLError
from spex.options import Reading
from tests.native.scan.recording import KERNELS, TOKENIZERS, recorder, run, run_everywhere

XML = "http://www.w3.org/XML/1998/namespace"


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        ("<a><b/><b ></b ><b\n/></a>", "<a><b></><b></><b></></>"),
        ("<a>süß 𝄞 \ufffd \x7f\x85</a>", "<a>süß 𝄞 \ufffd \x7f\x85</>"),
        ("<ü é='1'><ü é='2'/></ü>", "<ü é='1'><ü é='2'></></>"),
        ("<a>&lt;&gt;&amp;&quot;&apos;&#65;&#x1D11E;&#0000000066;</a>", "<a><>&\"'A𝄞B</>"),
        ("<a>1\r\n2\r3\n\r&#13;\r</a>", "<a>1\n2\n3\n\n\r\n</>"),
        ("<a>]] ]>]&#93;>]]]</a>", "<a>]] ]>]]>]]]</>"),
        ("<a>1<![CDATA[<b>&lt;\r\n]]]]><![CDATA[>]]>2</a>", "<a>1<b>&lt;\n]]>2</>"),
        ("<a><!----><!-- <b> & -\r\n--></a>", "<a><!----><!-- <b> & -\n--></>"),
        ("<?p?><a><?xml-x  a?b>&\r?></a><!--c-->", "<?p ?><a><?xml-x a?b>&\n?></><!--c-->"),
        ("<a k = '\"'><a k=\"'>]]>\"  l=''/></a>", "<a k='\"'><a k=''>]]>' l=''></></>"),
        ("<a k='1'><a k='\t1\r\n2\r&#9;&#10;&amp;'/></a>", "<a k='1'><a k=' 1 2 \t\n&'></></>"),
        ("\ufeff<?xml version='1.1' encoding='EUC-JP' standalone='no' ?><a/>", "<a></>"),
        ("\n\n <?xml version='1.0'?>\n<a/>\n", "<a></>"),
        ("<a/>\n<b>1</b><a/>", "<a></><b>1</><a></>"),
        ("<?xml version='1.0'?><a/>\ufeff<?xml version='1.0'?><b/>", "<a></><b></>"),
    ],
)
def test_content(document, expected):
    assert run_everywhere(document).xml == expected


def test_offsets_count_bytes_from_the_byte_order_mark_on():
    outcome = run_everywhere("\ufeff<a é='1' k='2'>&lt;x<!--c--><?p d?><![CDATA[y]]></a>")
    assert outcome.tokens == [
        ("start", "a", "", 3, [("é", "", "1", False, 6), ("k", "", "2", False, 13)], []),
        ("text", "<x", 19),
        ("comment", "c", 24),
        ("instruction", "p", "d", 32),
        ("text", "y", 48),
        ("end",),
    ]
    assert outcome.count == 6


def test_empty_cdata_is_no_text():
    assert run_everywhere("<a><![CDATA[]]></a>").count == 2


def test_namespaces_follow_their_scopes():
    outcome = run_everywhere(
        "<a xmlns='u' xmlns:p='v'><p:b p:k='' xmlns:p='w&amp;' k=''/><p:b xml:id='i'/>"
        f"<a xmlns='' xmlns:xml='{XML}'/><a/></a>"
    )
    starts = [token for token in outcome.tokens if token[0] == "start"]
    assert [(uri, own) for _, _, uri, _, _, own in starts] == [
        ("u", [("", "u"), ("p", "v")]),
        ("w&", [("p", "w&")]),
        ("v", []),
        ("", [("", "")]),
        ("u", []),
    ]
    attributes = [(name, uri, is_id) for each in starts for name, uri, _, is_id, _ in each[4]]
    assert attributes == [("p:k", "w&", False), ("k", "", False), ("xml:id", XML, True)]


@pytest.mark.parametrize("tokenizer", TOKENIZERS)
def test_names_that_differ_only_in_their_last_byte_or_length(tokenizer):
    names = ["n" * length + last for length in range(70) for last in "no"] * 2
    document = "".join(f"<{name} {name}='1'></{name}>" for name in names)
    expected = "".join(f"<{name} {name}='1'></>" for name in names)
    assert run(tokenizer, f"<r>{document}</r>").xml == f"<r>{expected}</>"


@pytest.mark.parametrize("tokenizer", TOKENIZERS)
@pytest.mark.parametrize("size", [1, 5000])
def test_each_token_comes_with_its_last_byte(tokenizer, size):
    filler = "x" * size
    recording = recorder(tokenizer)
    recording.feed(b"<?xml version='1.0'?><!DOCTYPE a [<!ENTITY e 'x'>]>")
    tokens = [f"<a k='>{filler}'>", f"<!--{filler}-->", f"<?p {filler}?>", "&e;", "é", "</a>"]
    for count, token in enumerate(tokens, start=1):
        for byte in token.encode():
            assert len(recording.recorded) == count - 1
            recording.feed(bytes([byte]))
        assert len(recording.recorded) == count


@pytest.mark.parametrize("tokenizer", TOKENIZERS)
@pytest.mark.parametrize("count", range(1, 9))
def test_stop_ignores_the_rest_with_its_errors(tokenizer, count):
    recording = recorder(tokenizer)
    recording.stop_after = count
    recording.feed(b"<a><a/>1<!--c--><a>2</a></b>\xff")
    recording.feed(b"<<")
    recording.close()
    assert (len(recording.recorded), recording.tokens, recording.bytes) == (count, count, 29)


@pytest.mark.parametrize("tokenizer", TOKENIZERS)
def test_exception_of_a_callback_passes_through(tokenizer):
    def warn(message):
        raise KeyError(message)

    with pytest.raises(KeyError, match="skipped the entity"):
        recorder(tokenizer, warn, strict=True).feed(b"<!DOCTYPE a [<!ENTITY % p ''>%p;]><a>&e;</a>")


@pytest.mark.parametrize("kernel", KERNELS)
def test_unwanted_text_is_still_checked_and_counted(kernel):
    recording = recorder(kernel)
    recording.records_text = False
    with pytest.raises(XMLError, match="starts no reference"):
        recording.feed(b"<a>1&lt;<a>2</a>3 & 4</a>")
    assert [token[0] for token in recording.recorded] == ["start", "start", "end"]
    assert recording.tokens == 6


def test_reset_forgets_the_last_document():
    recording = recorder(KERNELS[0])
    recording.feed(b"<!DOCTYPE a [<!ATTLIST a k CDATA '1'>]>\n<a xmlns='u' xmlns:p='v'><p:b/>\xc3")
    recording.reset(Reading(), print, KERNELS[0])
    with pytest.raises(XMLError, match=r"line 1, column 4 .* prefix 'p'"):
        recording.feed(b"<a><p:b/>")
    assert recording.recorded == [("start", "a", "", 0, [], [])]


@pytest.mark.parametrize(
    ("name", "shown"), [("portable", "portable\n"), ("mmx", "no kernel 'mmx'")]
)
def test_environment_forces_a_kernel(name, shown):
    program = "from spex.native import _core; print(_core.kernel_name())"
    environment = os.environ | {"SPEX_KERNEL": name}
    done = subprocess.run(
        [sys.executable, "-c", program], env=environment, capture_output=True, text=True
    )
    assert shown in done.stdout + done.stderr


@pytest.mark.parametrize("tokenizer", TOKENIZERS)
@pytest.mark.parametrize("start", [b"<a>", b"<a><![CDATA["])
def test_text_streams_and_has_no_limit(tokenizer, start):
    recording = recorder(tokenizer, max_token_bytes=100)
    recording.feed(start)
    for _ in range(5):
        recording.recorded.clear()
        recording.feed("é".encode() * 50_000)
        assert "".join(token[1] for token in recording.recorded) == "é" * 50_000
