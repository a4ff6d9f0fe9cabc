"""External entities and XInclude."""

from pathlib import Path

import pytest
from lxml import etree

import spex
from tests.cli import helpers
from tests.source.helpers import cuts, zipped

XI = 'xmlns:xi="http://www.w3.org/2001/XInclude"'


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    (tmp_path / "secret.xml").write_text("<secret/>")
    (tmp_path / "book/sub").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "book")


def write(files):
    for name, content in files.items():
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def with_entity(system, content="&e;"):
    write({"a.xml": f"<!DOCTYPE a [<!ENTITY e SYSTEM '{system}'>]><a>{content}</a>"})


def with_include(attributes):
    write({"a.xml": f"<a {XI}>\n<xi:include {attributes}/></a>"})


def run(engine, *words):
    return helpers.spex("--engine", engine, *words, "a.xml")


def test_external_entities(engine):
    write(
        {
            "a.xml": "<!DOCTYPE a SYSTEM 'sub/a.dtd'><a>&one;&one;</a>",
            "sub/a.dtd": "<!ENTITY one SYSTEM '1 .sgm'><!ENTITY two SYSTEM '../2'>",
            "sub/1 .sgm": b"<?xml encoding='latin-1'?><b>\xe9\x80\r\n</b>&two;",
            "2": "ü".encode("utf-16"),
        }
    )
    assert run(engine, "/a", "--external-entities").out == "<a><b>é€\n</b>ü<b>é€\n</b>ü</a>\n"
    status, _, err = run(engine, "/a")
    assert status == 2 and "'1 .sgm'; read it with --external-entities" in err


@pytest.mark.parametrize(
    ("text", "content", "words"),
    [
        ("&e;", "&e;", "contains itself"),
        ("<b>", "&e;</b>", "boundary of the entity &e;"),
        ("x", "<b k='&e;'/>", "attribute value cannot refer"),
        (b"\n\xff", "&e;", "'e.txt', which is not read because its line 2"),
    ],
)
def test_external_entities_that_are_wrong(engine, text, content, words):
    with_entity("e.txt", content)
    write({"e.txt": text})
    assert words in run(engine, "/a", "--external-entities").err


def test_a_large_file_is_no_bomb():
    write({"e.xml": f"<b>{'x' * 9_000_000}</b>"})
    with_entity("e.xml")
    with_entities = spex.evaluate("count(//b)", "a.xml", external_entities=True)
    with_include("href='e.xml'")
    assert with_entities == spex.evaluate("count(//b)", "a.xml", xinclude=True) == 1


@pytest.mark.parametrize("flag", ["--external-entities", "--xinclude"])
@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("../secret.xml", "leaves the folder"),
        ("%2e%2e/secret.xml", "leaves the folder"),
        ("{}/secret.xml", "absolute path"),
        ("%2Fsecret.xml", "absolute path"),
        ("scheme:secret.xml", "never fetched"),
        ("sub", "no such file"),
        ("out.xml", "also the output"),
    ],
)
def test_files_that_are_not_read(tmp_path, flag, name, words):
    name = name.format(tmp_path)
    with_include(f"href='{name}'") if flag == "--xinclude" else with_entity(name)
    write({"out.xml": "<kept/>"})
    status, _, err = run("native", "/a", flag, "-o", "out.xml")
    assert (status, Path("out.xml").read_text()) == (2, "<kept/>") and words in err


@pytest.mark.posix
@pytest.mark.parametrize("name", ["link.xml", "up/secret.xml"])
def test_links_do_not_lead_out(name):
    Path("link.xml").symlink_to("../secret.xml")
    Path("up").symlink_to("..")
    for flag in ("--xinclude", "--external-entities"):
        with_include(f"href='{name}'") if flag == "--xinclude" else with_entity(name)
        assert "leaves the folder" in run("native", "/a", flag).err


@pytest.mark.parametrize("packed", [{}, {"unused.dtd": b""}])
@pytest.mark.parametrize(
    "member",
    [
        f"<a {XI}><xi:include href='b.xml'><xi:fallback/></xi:include></a>",
        "<!DOCTYPE a [<!ENTITY e SYSTEM 'b.xml'>]><a>&e;</a>",
        "<!DOCTYPE a SYSTEM 'sub/a.dtd'><a>&e;</a>",
        "<!DOCTYPE a SYSTEM 'a.txt'><a>&e;</a>",
    ],
)
def test_a_member_takes_no_file_from_beside_its_archive(packed, member):
    write({"sub/a.dtd": "<!ENTITY e SYSTEM '../b.xml'>", "a.txt": "<!ENTITY e 'beside'>"})
    members = packed | {"a.xml": member.encode(), "b.xml": b"<b>packed</b>"}
    write({"a.xml": member, "b.xml": "<b>beside</b>", "t.zip": zipped(members)})
    flags = ("--xinclude", "--external-entities", "--threads", "1")
    status, out, err = helpers.spex("-Ht", "/a", *flags, "a.xml", "t.zip")
    assert (status, out) == (2, "a.xml:beside\n") and "t.zip/a.xml" in err


def test_a_member_finds_an_entity_that_is_named_like_a_dtd():
    member = b"<!DOCTYPE a [<!ENTITY e SYSTEM 'b.ent'>]><a>&e;</a>"
    archive = zipped({"a.xml": member, "b.ent": b"packed"})
    assert spex.evaluate("string(/a)", archive, external_entities=True) == "packed"


@pytest.mark.posix
def test_a_file_that_is_given_as_a_device_has_no_folder():
    with_include("href='b.xml'")
    with open("a.xml") as file, pytest.raises(spex.XMLError, match="no folder"):
        spex.evaluate("count(/a)", f"/dev/fd/{file.fileno()}", xinclude=True)


BOOK = {
    "a.xml": f"""<!DOCTYPE a [<!-- it's > --><!ENTITY unused "<xi:include href='no'/>">]>
<a {XI} xmlns="urn:a"><!-- <xi:include href="no"/> --><![CDATA[<xi:include href="no"/>]]>
<xi:include href="sub/b.xml"><xi:fallback>unused <xi:include href="no"/></xi:fallback></xi:include>
<t>1<include xmlns="http://www.w3.org/2001/XInclude"
  parse="text" href="t&amp;.txt" encoding="ISO-8859-1"/>2</t>
<xi:include href="no"><xi:fallback><f/><xi:include href="c.xml" xpointer="i"/></xi:fallback>
</xi:include><xi:include href="c.xml" xpointer="element(/1/2)"/>
<xi:include href="c.xml" xpointer="xmlns(n=urn:c)xpointer(/n:c/node())"/>
<other xmlns:xi="urn:other"><xi:include href="no"/></other>
<last/></a>""",
    "sub/b.xml": f"""<!DOCTYPE b [<!ENTITY e "é"><!ATTLIST b k CDATA "1">]><!--c-->
<b {XI}>&e;\n\n<xi:include href="../c.xml"/></b><?p i?>""".encode("utf-16"),
    "c.xml": "<c xmlns='urn:c'>&lt;<d xml:id='i'/>\n<e/></c>",
    "t&.txt": b"<\xe9>\n",
}


def nodes(root):
    return [(node.tag, node.text, node.tail) for node in root.iter("*") if node.tag != "b"]


def test_includes_agree_with_lxml(engine):
    write(BOOK)
    tree = etree.parse("a.xml")
    tree.xinclude()
    [found] = spex.select("/*", "a.xml", xinclude=True, engine=engine)
    root = found.to_lxml()
    assert nodes(root) == nodes(tree.getroot())
    assert '<!--c--><b xmlns=""' in found.xml and "</b><?p i?>" in found.xml
    assert (root.find("b").text, root.find("b").attrib) == ("é\n\n", {"k": "1"})
    assert [each.line for each in spex.select("//t | //last", "a.xml", xinclude=True)] == [4, 10]


def test_includes_may_be_cut_anywhere():
    fallback = "<xi:fallback>1<b k='>'/></xi:fallback>"
    text = f"<a {XI}><!--<b>--><xi:include href='no'>x{fallback}</xi:include></a>"
    write({"a.xml": text})
    for chunks in cuts(text.encode()):
        documents = spex.documents("a.xml")
        (document := next(documents)).recut(lambda _, chunks=chunks: iter(chunks))
        [found] = spex.select("/a", document, xinclude=True)
        assert found.xml == f'<a {XI}><!--<b>-->1<b k="&gt;"/></a>'


def test_the_base_of_an_include():
    write({"a.xml": f"<a {XI} xml:base='sub/'><xi:include href='b'/></a>", "sub/b": "<b/>"})
    assert spex.evaluate("count(/a/b)", "a.xml", xinclude=True) == 1


@pytest.mark.parametrize(
    ("attributes", "words"),
    [
        ("href='no.xml'", "a.xml: line 2, 'no.xml' is not included because there is no such file"),
        ("href='a.xml'", "includes itself"),
        ("href='broken.xml'", "broken.xml: line 3, column 1"),
        ("xpointer='i'", "same document"),
        ("href='b.xml' xpointer='i'", "selects nothing"),
        ("href='b.xml' xpointer='xpointer(//@k)'", "an attribute"),
        ("href='b.xml' xpointer='xpointer(//)'", "xpointer is wrong"),
        ("href='b.xml' parse='html'", "not 'html'"),
        ("href='0.xml'", "--max-expansion"),
    ],
)
def test_includes_that_fail(monkeypatch, attributes, words):
    monkeypatch.setattr("spex.driver.including._FREE_BYTES", 0)
    write({"broken.xml": "<b>\n\n</c>", "b.xml": "<b k=''/>", "9.xml": "<b/>"})
    for n in range(9):
        write({f"{n}.xml": f"<b {XI}>" + f"<xi:include href='{n + 1}.xml'/>" * 10 + "</b>"})
    with_include(attributes)
    status, _, err = run("native", "-c", "//b", "--xinclude")
    assert status == 2 and words in err


def test_each_include_that_is_left_is_named(engine):
    includes = "".join(f"<xi:include href='{n}&amp;'/>" for n in range(12))
    write({"a.xml": f"<a {XI}><include href='x'/><s:include xmlns:s='urn:s'/>{includes}</a>"})
    status, out, err = run(engine, "count(//xi:include)")
    assert (status, out) == (0, "12\n")
    assert err.splitlines() == [
        f"spex: warning: a.xml: the XInclude of '{n}&' is left as it is;"
        " queries read that file with --xinclude"
        for n in range(10)
    ]


def test_edits_and_broken_records_refuse_them():
    with pytest.raises(ValueError, match="cannot have external_entities"):
        spex.edit(b"<a/>", delete="//b", external_entities=True)
    assert "exclude each other" in run("native", "/a", "--xinclude", "--skip-broken").err
