"""What is read from a DTD or an XSD: nothing that a valid document can break."""

import socket

import pytest
from lxml import etree

import spex
from spex.plan import compile_query
from spex.plan.schema.loading import load_schema
from tests.plan.schema.test_plans import statements

pytestmark = pytest.mark.filterwarnings("ignore::spex.SpexWarning")

SEQUENCE = '<s:sequence><s:element name="a" type="s:string" minOccurs="0"/>{}</s:sequence>'
B = '<s:element name="b" type="s:string"/>'


def xsd(body, attributes=""):
    return f'<s:schema xmlns:s="http://www.w3.org/2001/XMLSchema" {attributes}>{body}</s:schema>'


def root(content, attributes=""):
    return f'<s:element name="r" {attributes}><s:complexType>{content}</s:complexType></s:element>'


@pytest.fixture
def file(tmp_path):
    def write(text, name="schema"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    ("schema", "content"),
    [
        (xsd(root(SEQUENCE.format(B + '<s:any processContents="skip"/>'))), "><b/><a><b/></a>"),
        (xsd(root(SEQUENCE.format(B).replace("sequence", "all"))), "><b/><a/>"),
        (xsd(root(SEQUENCE.format(B), 'nillable="true"')), "i:nil='true'>"),
        (xsd(root(SEQUENCE.format('<s:element name="b"/>'))), "><b><x><b/><a/></x></b>"),
        (xsd(root(SEQUENCE.format(B).replace(">", ' maxOccurs="2">', 1))), "><b/><a/><b/>"),
        (
            xsd(
                f'<s:element name="r" type="t"/><s:complexType name="t">{SEQUENCE.format(B)}'
                '</s:complexType><s:complexType name="more"><s:complexContent>'
                f'<s:extension base="t">{SEQUENCE.format("")}</s:extension>'
                "</s:complexContent></s:complexType>"
            ),
            "i:type='more'><b/><a/>",
        ),
        (
            xsd(
                root('<s:sequence><s:element ref="b" maxOccurs="2"/></s:sequence>')
                + f'{B}<s:element name="a" type="s:string" substitutionGroup="b"/>'
            ),
            "><a/><a/>",
        ),
    ],
    ids=["any", "all", "nillable", "anyType", "twice", "xsi:type", "substitution"],
)
def test_the_liberties_of_an_xsd(file, schema, content):
    document = f"<r xmlns:i='http://www.w3.org/2001/XMLSchema-instance' {content}</r>".encode()
    etree.XMLSchema(etree.XML(schema)).assertValid(etree.XML(document))
    for xpath in ("//r[not(a)]", "/r[b]", "//*[a]", "/r/b[last()]", "/r/a[last()]", "/r//b"):
        assert spex.evaluate(xpath, document, schema=file(schema)) == spex.evaluate(xpath, document)


def test_an_xsd_gives_one_name_its_content_in_each_context(file):
    inner = root(SEQUENCE.format(B)).replace('"r"', '"x"')
    other = root(f"<s:sequence>{B}{SEQUENCE.format('')}</s:sequence>").replace('"r"', '"x"')
    wrapped = root(f"<s:sequence>{other}</s:sequence>").replace('"r"', '"y"')
    schema = file(xsd(root(f"<s:sequence>{inner}{wrapped}</s:sequence>")))
    assert statements("/r/x[not(a)]", schema) == ["in /r/x, no a comes after b"]
    assert statements("//x[not(a)]", schema) == []


def test_a_wildcard_spoils_only_what_lies_under_it(file):
    inner = root(SEQUENCE.format(B + '<s:any processContents="skip"/>')).replace('"r"', '"free"')
    record = root(SEQUENCE.format(B + inner)).replace('"r"', '"x"', 1)
    schema = file(xsd(root(f"<s:sequence>{record}</s:sequence>")))
    assert statements("//x[not(a)]", schema) == ["in /r/x, no a comes after b"]
    document = b"<r><x><b/><free><b/><x><b/><a/></x></free></x></r>"
    assert spex.evaluate("count(//x[not(a)])", document, schema=schema) == 1


def test_a_wildcard_does_not_hide_a_typo(file):
    free = root("<s:sequence><s:any/></s:sequence>").replace('"r"', '"free"')
    schema = file(
        xsd(root(f'<s:sequence><s:element name="entry" type="s:int"/>{free}</s:sequence>'))
    )
    for xpath in ("//entyr", "//r/entyr"):
        (warning,) = compile_query(xpath, schema=schema).warnings
        assert warning.endswith("outside the schema's wildcards; did you mean entry?")
    assert compile_query("//free/own | //own/@k", schema=schema).warnings == ()


def test_an_xsd_leaves_prefixes_open(file):
    inner = root(SEQUENCE.format(B)).replace('"r"', '"x"')
    qualified = 'targetNamespace="u" elementFormDefault="qualified"'
    schema = file(xsd(root(f"<s:sequence>{inner}</s:sequence>"), qualified))
    document = b"<r xmlns='u'><p:x xmlns:p='u'><b/></p:x></r>"
    assert spex.evaluate("count(/r/x/b)", document, schema=schema) == 0
    bound = compile_query("/n:r/n:x/n:b", schema=schema, namespaces={"n": "u"})
    assert "child::n:x" not in str(bound.network)
    (warning,) = compile_query("/r", schema=schema, strict=True).warnings
    assert "r is in the namespace u" in warning


def test_a_dtd_with_modules_prefixes_and_any(file):
    file("<!ELEMENT p:a EMPTY> <!ELEMENT a EMPTY> <!ELEMENT free ANY>", "names.mod")
    schema = file('<!ENTITY % m SYSTEM "names.mod"> %m; <!ELEMENT r (p:a, b?, free)>')
    assert statements("/r[not(b)]", schema) == ["in /r, no b comes after free"]
    assert statements("/r[a]/free[not(r)]", schema) == []  # p:a is no a, and free holds anything


@pytest.mark.parametrize(
    "data",
    [
        b"<!-- caf\xe9 -->\r\n<!ELEMENT r EMPTY>",
        b"<?xml version='1.0'?><!ELEMENT r EMPTY>",
        b"<!DOCTYPE r [\n<!ELEMENT r EMPTY>\n]>\n",
        "<!ELEMENT r EMPTY>".encode("utf-16"),
        xsd('<s:element name="r"/>').encode("utf-16"),
        b"\n<?xml version='1.0'?>" + xsd('<s:element name="r"/>').encode(),
    ],
)
def test_files_as_people_save_them(tmp_path, data):
    (path := tmp_path / "a é#%20").write_bytes(data)
    assert [root.name for root in load_schema(path).roots] == ["r"]


def test_a_long_content_model(file):
    names = [f"e{number}" for number in range(1500)]
    schema = file(f"<!ELEMENT r (({'|'.join(names)})*, z)>")
    assert statements("/r[not(e7)]", schema) == ["in /r, no e7 comes after z"]


def test_a_changed_file_is_read_again(file):
    assert load_schema(file("<!ELEMENT a EMPTY>")).roots[0].name == "a"
    assert load_schema(file("<!ELEMENT other EMPTY>")).roots[0].name == "other"


@pytest.mark.parametrize(
    ("schema", "module"),
    [
        ('<!ENTITY % m SYSTEM "a%20module">%m;', "<!ELEMENT {} EMPTY>"),
        (xsd('<s:include schemaLocation="a%20module"/>'), xsd('<s:element name="{}"/>')),
    ],
)
def test_a_changed_module_is_read_again(file, schema, module):
    path = file(schema)
    for name in ("a", "other"):
        file(module.format(name), "a module")
        assert [root.name for root in load_schema(path).roots] == [name]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "declares no element"),
        ("\n<!ELEMENT r (a, b>", "line 2"),
        ('<!ENTITY % m SYSTEM "lost.mod"> %m; <!ELEMENT r EMPTY>', "lost.mod"),
        ("<grammar/>", "a document with the root <grammar>"),
        (xsd('<s:element name="a" type="lost"/>'), "unknown type 'lost'"),
        (xsd(""), "no global element"),
        (xsd('<s:include schemaLocation="lost.xsd"/><s:element name="a" type="t"/>'), "lost.xsd"),
    ],
)
def test_a_schema_that_cannot_be_read(file, text, words):
    with pytest.raises(spex.SchemaError, match=f"(?s)cannot read the schema .*{words}"):
        spex.compile("/r", schema=file(text))


@pytest.mark.parametrize(
    "text",
    [
        '<!ENTITY % m SYSTEM "{}"> %m; <!ELEMENT r EMPTY>',
        xsd('<s:include schemaLocation="{}"/>' + B),
        xsd(
            '<s:import namespace="u" schemaLocation="{}"/><s:element name="a" type="u:t"/>',
            'xmlns:u="u"',
        ),
    ],
)
def test_no_part_of_a_schema_is_fetched(file, text):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        address = f"http://127.0.0.1:{server.getsockname()[1]}/part"
        for schema in (address, file(text.format(address))):
            with pytest.raises(spex.SchemaError, match=address):
                load_schema(schema)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    ("schema", "name", "queries"),
    [
        ("play.dtd", "hamlet.xml", ["//SPEECH/SPEAKER[last()]", "//*[SPEAKER = 'HORATIO']"]),
        ("mondial.dtd", "mondial.xml.gz", ["//city[not(latitude)]/name", "//*[gdp_agri]/name"]),
        ("auction.dtd", "xmark-1mb.xml.gz", ["//person[not(phone)]/name", "//bidder[last()]"]),
        ("dblp.dtd", "dblp-small.xml", ["//*[journal]/@key", "//sub[1] | //year[1]"]),
        ("spec.dtd", "pr-xml-utf-16.xml.gz", ["//div2[not(head = 'x')]/head", "//prod[lhs]/@id"]),
        ("camt.053.001.08.xsd", "camt053.xml", ["//Ntry[not(RvslInd)]/Amt", "//Bal[last()]/Amt"]),
    ],
)
def test_real_schemas(shared, schema, name, queries):
    folder = shared / "data/real"
    for xpath in queries:
        assert statements(xpath, folder / schema)
        expected = spex.evaluate(xpath, folder / name)
        assert expected
        assert spex.evaluate(xpath, folder / name, schema=folder / schema) == expected
