"""Entities, defaults and types, and the files that a document may and may not reach."""

import os

import pytest

from spex.errors import SourceError
from spex.source.dtd import files
from tests.native.scan.recording import TOKENIZERS, run, run_everywhere


def with_subset(subset, content):
    return f"<!DOCTYPE a [{subset}]>{content}"


@pytest.mark.parametrize(
    ("subset", "content", "expected"),
    [
        ("<!ENTITY e 'ü'><!ENTITY e '2'>", "<a k='&e;'>&e;&e;x</a>", "<a k='ü'>üüx</>"),
        ("<!ENTITY e ''>", "<a>&e;&e;</a>", "<a></>"),
        (
            "<!ENTITY e '<b k=\"&f;\">&f;</b>'><!ENTITY f '&#38;#60;'>",
            "<a>&e;</a>",
            "<a><b k='<'><</></>",
        ),
        ("<!ENTITY e '1&#13;&#10;&lt;\r\n'>", "<a k='&e;'>&e;</a>", "<a k='1  < '>1\r\n<\n</>"),
        ("<!ENTITY e '<!--&e;--><![CDATA[&e;]]>'>", "<a>&e;</a>", "<a><!--&e;-->&e;</>"),
        ("<!-- ]> ' --><?p ]> \"?><!ENTITY e ']>'>", "<a>&e;</a>", "<a>]></>"),
        ("<!ENTITY % p '<!ENTITY e \"1\">'>%p;", "<a>&e;</a>", "<a>1</>"),
        (
            "<!ATTLIST a k CDATA '1' l CDATA #FIXED ' 2'>",
            "<a><a l='3'/></a>",
            "<a k='1' l=' 2'><a l='3' k='1'></></>",
        ),
        (
            "<!ATTLIST a k NMTOKENS ' 1  2'>",
            "<a k=''><a k=' 3\n&#32;4 '/><a/></a>",
            "<a k=''><a k='3 4'></><a k='1 2'></></>",
        ),
        (
            "<!ATTLIST a k CDATA '1' l CDATA '2'>",
            "<a l='3'><a></a></a>",
            "<a l='3' k='1'><a k='1' l='2'></></>",
        ),
        ("<!ENTITY unused SYSTEM 'x.ent'><!ENTITY loop '&loop;'>", "<a/>", "<a></>"),
    ],
)
def test_internal_subset(subset, content, expected):
    assert run_everywhere(with_subset(subset, content)).xml == expected


def test_places_ids_and_namespaces_from_the_dtd():
    subset = "<!ENTITY e '<b k=\"1\">x</b>'><!ATTLIST b k ID #IMPLIED xmlns CDATA 'u' l CDATA '2'>"
    document = with_subset(subset, "<a>&e;</a>")
    at = document.index("&e;")
    assert run_everywhere(document).tokens[1:3] == [
        ("start", "b", "u", at, [("k", "", "1", True, at), ("l", "", "2", False, at)], [("", "u")]),
        ("text", "x", at),
    ]


@pytest.mark.parametrize(
    ("subset", "content", "words"),
    [
        ("<!ENTITY e '&f;'><!ENTITY f '&e;'>", "<a>&e;</a>", "contains itself"),
        ("<!ENTITY e '<b>'>", "<a>&e;</b></a>", "boundary of the entity &e;"),
        ("<!ENTITY e '</a><a>'>", "<a>&e;</a>", "boundary of the entity &e;"),
        ("<!ENTITY e '<b/>'>", "<a k='&e;'/>", "'<' is not allowed"),
        ("<!ENTITY e SYSTEM 'e.ent'>", "<a>&e;</a>", "read it with --external-entities"),
        ("<!ENTITY e SYSTEM 'e.gif' NDATA gif>", "<a>&e;</a>", "unparsed"),
        ("", "<a>&e;</a>", "&e; is not declared"),
    ],
)
def test_entity_that_cannot_be_used(subset, content, words):
    document = with_subset(subset, content)
    error = run_everywhere(document).error
    assert words in error.reason
    assert error.offset == document.rindex("&e;")


def test_broken_subset_is_placed():
    error = run_everywhere(
        with_subset("<!--é-->\n<!ATTLIST a k CDATA\n <!ELEMENT a ANY>", "<a/>")
    ).error
    assert (error.line, error.column) == (3, 2)
    assert "the DTD is broken: expected a value in quotes, found '<'; --recover" in error.reason


def test_each_document_has_its_own_dtd():
    first = with_subset("<!ENTITY e '1'><!ATTLIST a k CDATA '1'>", "<a>&e;</a>")
    second = with_subset("<!ENTITY e '2'>", "<a>&e;</a>")
    outcome = run_everywhere(f"{first}{first}{second}<?xml version='1.0'?><a/>")
    assert outcome.xml == "<a k='1'>1</><a k='1'>1</><a>2</><a></>"


@pytest.fixture(params=TOKENIZERS)
def read(request, tmp_path):
    """Reads a document as if it lay in the folder `tmp_path/documents`, among these files."""

    def read(document, files=None, **options):
        for name, content in (files or {}).items():
            path = tmp_path / "documents" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return run(request.param, document, folder=str(tmp_path / "documents"), **options)

    (tmp_path / "documents").mkdir()
    return read


def test_external_dtd_with_modules_in_their_own_encodings(read):
    outcome = read(
        "<!DOCTYPE a PUBLIC 'p' 'dtd/my%20a.dtd' [<!ENTITY % on 'INCLUDE'><!ENTITY g 'mine'>]>"
        "<a>&e;&f;&g;</a>",
        {
            "dtd/my a.dtd": "<!ENTITY % on 'IGNORE'><!ENTITY % m SYSTEM 'm.mod'>%m;"
            "<![%on;[<!ATTLIST a %k;>]]><![IGNORE[<![ x ]]>]]><!ENTITY g 'theirs'>",
            "dtd/m.mod": "<?xml encoding='latin1'?><!ENTITY % k 'k CDATA \"é\"'><!ENTITY e '%k;'>"
            "<!ENTITY % n SYSTEM '../n.ent'>%n;".encode("latin1"),
            "n.ent": "<!ENTITY f '𝄞'>".encode("utf-16"),
        },
    )
    assert outcome.xml == "<a k='é'>k CDATA \"é\"𝄞mine</>"


@pytest.mark.parametrize("doctype", ["", "<!DOCTYPE a SYSTEM 'other.dtd'>"])
def test_dtd_named_by_the_user(read, tmp_path, doctype):
    (tmp_path / "own.txt").write_text("<!ENTITY e '1'><!ATTLIST a k CDATA '2'>")
    outcome = read(f"{doctype}<a>&e;</a>", {"other.dtd": "broken"}, dtd=str(tmp_path / "own.txt"))
    assert outcome.xml == "<a k='2'>1</>"
    with pytest.raises(SourceError, match=r"cannot read the DTD .*absent\.dtd"):
        read(f"{doctype}<a/>", dtd=str(tmp_path / "absent.dtd"))


def test_entity_that_a_whole_dtd_lacks_is_skipped_only_by_strict_reading(read):
    document = "<!DOCTYPE a SYSTEM 'a.dtd'><a>1&e;2&e;</a>"
    assert "&e; is not declared; --recover" in str(read(document, {"a.dtd": ""}).error)
    assert read(document, {"a.dtd": ""}, recover=True).xml == "<a>1&e;2&e;</>"
    outcome = read(document, {"a.dtd": ""}, strict=True)
    assert outcome.xml == "<a>12</>"
    assert outcome.warnings == ["skipped the entity &e;, which the DTD does not declare"]


def test_broken_external_dtd_is_placed(read):
    document, dtd = "<!DOCTYPE a SYSTEM 'a.dtd'><a>&e;</a>", "\n<!ELEMENT a (b|c,d)><!ENTITY e '1'>"
    assert "a.dtd, line 2: expected '|' or ')'" in read(document, {"a.dtd": dtd}).error.reason
    assert read(document, recover=True).xml == "<a>1</>"


def test_declarations_that_need_a_missing_module_are_left_out(read):
    dtd = "<!ENTITY % m SYSTEM 'absent.mod'>%m;<!ATTLIST a %common;><![%on;[x]]><!ENTITY e '1'>"
    assert read("<!DOCTYPE a SYSTEM 'a.dtd'><a>&e;</a>", {"a.dtd": dtd}).xml == "<a>1</>"


@pytest.mark.parametrize("doctype", ["SYSTEM '{}'", "[<!ENTITY % p SYSTEM '{}'>%p;]"])
@pytest.mark.parametrize(
    ("system", "why"),
    [
        ("absent.dtd", "no such file"),
        ("pipe.dtd", "no such file"),
        ("https://dtd.invalid/a.dtd", "never fetched"),
        ("{folder}/documents/a.dtd", "absolute path"),
        ("file://{folder}/documents/a.dtd", "absolute path"),
        ("../outside.dtd", "leaves the folder"),
        ("%2E%2E/outside.dtd", "leaves the folder"),
        ("link.dtd", "leaves the folder"),
        ("notes.txt", "does not end in .dtd"),
        ("notes.dtd", "does not end in .dtd"),
    ],
)
def test_dtd_that_is_not_read_matters_only_for_its_entities(read, tmp_path, doctype, system, why):
    dtd = "<!ENTITY e 'secret'><!ATTLIST a k CDATA 'secret'>"
    (tmp_path / "documents/link.dtd").symlink_to("../outside.dtd")
    (tmp_path / "documents/notes.dtd").symlink_to("notes.txt")
    os.mkfifo(tmp_path / "documents/pipe.dtd")
    present = {"a.dtd": dtd, "notes.txt": dtd, "../outside.dtd": dtd}
    prolog = f"<!DOCTYPE a {doctype.format(system.format(folder=tmp_path))}>"
    assert read(f"{prolog}<a/>", present).xml == "<a></>"
    reason = read(f"{prolog}<a>&e;</a>").error.reason
    assert [word for word in ("&e;", system[-5:], why, "--dtd") if word not in reason] == []


def test_input_without_a_folder_reads_no_file(tmp_path, monkeypatch):
    (tmp_path / "a.dtd").write_text("<!ENTITY e '1'>")
    monkeypatch.chdir(tmp_path)
    assert "no folder" in run_everywhere("<!DOCTYPE a SYSTEM 'a.dtd'><a>&e;</a>").error.reason


def test_concatenated_documents_read_their_dtd_once(read, monkeypatch):
    opened, open_file = [], files.open_named_by_document
    monkeypatch.setattr(
        files, "open_named_by_document", lambda *given: opened.append(given) or open_file(*given)
    )
    document = "<!DOCTYPE a SYSTEM 'a.dtd' [<!ENTITY p{} SYSTEM 'p.tif' NDATA tif>]><a>&e;</a>"
    stream = "".join(document.format(number // 2) for number in range(100))
    assert read(stream, {"a.dtd": "<!ENTITY e '1'>"}).xml == "<a>1</>" * 100
    assert len(opened) == 1
