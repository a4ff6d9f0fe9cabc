"""The tokenizers against lxml on real files, and against each other on random documents."""

import gzip
import random

import pytest
from lxml import etree

from tests.native.scan.recording import KERNELS, pieces, run

SMALL_FILES = [
    "camt.053.001.08.xsd",
    "dblp-small.xml",
    "feed-blog.atom",
    "flag-serbia.svg",
    "hamlet.xml",
    "junit-pulsar.xml",
    "pr-xml-euc-jp.xml",
    "pubmed-mathml.xml",
    "tei-miles-gloriosus.xml",
    "uniprot.xml",
]
LARGE_FILES = [
    "SigmodRecord.xml.gz",
    "eurovelo6.gpx.gz",
    "feed-podcast.rss.gz",
    "mediawiki-ltgwiki.xml.gz",
    "mondial.xml.gz",
    "osm-austin.osm.gz",
    "pubmed.xml.gz",
    "stackexchange-beer-posts.xml.gz",
    "treebank-greek-romans.xml.gz",
    "xmark-2mb.xml.gz",
]


def lxml_nodes(root):
    nodes = []
    for top in [*reversed(list(root.itersiblings(preceding=True))), root, *root.itersiblings()]:
        add_node(top, nodes)
    return nodes


def add_node(node, nodes):
    if node.tag is etree.Comment:
        nodes.append(("comment", node.text))
    elif node.tag is etree.PI:
        nodes.append(("instruction", node.target, node.text))
    else:
        nodes.append(("start", node.tag, dict(node.attrib)))
        if node.text:
            nodes.append(("text", node.text))
        for child in node:
            add_node(child, nodes)
        nodes.append(("end",))
    if node.tail:
        nodes.append(("text", node.tail))


def expanded(name, uri):
    return f"{{{uri}}}{name.rpartition(':')[2]}" if uri else name


def as_node(token):
    if token[0] == "start":
        _, name, uri, _, attributes, _ = token
        return ("start", expanded(name, uri), {expanded(*each[:2]): each[2] for each in attributes})
    return token if token[0] == "end" else token[:-1]


@pytest.mark.parametrize("name", SMALL_FILES + LARGE_FILES)
def test_real_file_gives_the_nodes_of_lxml(shared, name):
    folder = shared / "data/real"
    data = (folder / name).read_bytes()
    data = gzip.decompress(data) if name in LARGE_FILES else data
    has_dtd = not name.startswith("pubmed")  # whose DTD has an address
    parser = etree.XMLParser(load_dtd=has_dtd, attribute_defaults=has_dtd, resolve_entities=True)
    root = etree.fromstring(data, parser, base_url=str(folder / name))
    document = data.decode(root.getroottree().docinfo.encoding).encode()

    outcome = run(KERNELS[0], pieces(document, 256 << 10), folder=str(folder))
    assert outcome.error is None
    assert list(map(as_node, outcome.tokens)) == lxml_nodes(root)
    if name in SMALL_FILES:
        for tokenizer in ["python", *KERNELS]:
            assert run(tokenizer, pieces(document, 1001), folder=str(folder)) == outcome


SAMPLE = (
    b"<?xml version='1.0'?><!DOCTYPE a [<!ENTITY e '<b k=\"&f;\"/>'><!ENTITY % p '<!--c-->'>%p;"
    b"<!ENTITY f '&#65;'><!ELEMENT a (b|c)*><!ATTLIST b k ID #IMPLIED l (x|y) 'x'>]>\n"
    b"<a xmlns:p='u'><b k=' 1'>t&lt;&e;\r\n</b><b p:k=\"&f;\"/><![CDATA[d]]><!--c--><?p d?></a><a/>"
)
DAMAGE = [bytes([byte]) for byte in b"<>&;'\"/!?-[]%#=: \ra\x01\x7f\xe9"] + [b"\xc3\xa9", b""]


def damaged(generator):
    document = bytearray(SAMPLE)
    for _ in range(generator.randint(1, 3)):
        at = generator.randrange(len(document))
        document[at : at + generator.choice([0, 1, 1, 5])] = generator.choice(DAMAGE)
    return bytes(document)


def assert_agreement(document, size, **options):
    native = run(KERNELS[0], document, **options)
    in_pieces = run(KERNELS[-1], pieces(document, size), **options)
    assert in_pieces.comparable() == native.comparable(), document
    python = run("python", pieces(document, size), **options)
    if python.error and python.error.reason == "'\ufffd' is not allowed here":
        return  # a repaired name, which only the fifth edition allows
    assert type(python.error) is type(native.error), document
    if not native.error:
        assert python == native, document


@pytest.mark.parametrize("options", [{}, {"strict": True}, {"recover": True}], ids=str)
def test_damaged_documents(options):
    generator = random.Random(1)
    for _ in range(500):
        assert_agreement(damaged(generator), generator.randint(1, 80), **options)


LOG_PIECES = [
    *(b"<a k='1'><b/>x</a>", b"<a/>", b"<b>y</b>", b"<ab k='&lt;'/>", b"<a xmlns='u'><b/></a>"),
    *(b"\n", b" ", b"\r\n") * 2,
    *(b"<!--c-->", b"<?xml version='1.0'?>", b"<!DOCTYPE a [<!ATTLIST a d CDATA '2'>]>"),
]


@pytest.mark.parametrize("options", [{}, {"recover": True}], ids=str)
def test_logs_without_a_root(options):
    generator = random.Random(1)
    for _ in range(150):
        ending = generator.choice([b"", b"", b"x<a/>", b"</a>", b"<a", b"<a k='' k=''/>", b"&lt;"])
        log = b"".join(generator.choices(LOG_PIECES, k=12)) + ending
        assert_agreement(log, generator.choice([1, 7, 40]), **options)


SUBSET = (
    "<!ENTITY s 'é'><!ENTITY m \"<b l='&s;'>&s;&#13;</b>\">"
    "<!ATTLIST a k CDATA '1' l NMTOKENS ' 2 3' p:k CDATA '4'>"
    "<!ATTLIST b k ID #IMPLIED xmlns:p CDATA 'w' xmlns CDATA 'd'>"
)
ELEMENTS = ["a", "b", "p:a", "an-element-with-a-long-name"]
ATTRIBUTES = ["k", "kk", "l", "p:k", "xml:id", "xmlns", "xmlns:p", "an-attribute-with-a-long-name"]
TEXTS = ["x", " ", "\r\n", "\r", "\t", "]", "é", "&lt;", "&#32;", "&s;", "y" * 60, "/", "=", "-"]
MARKUP = ["&m;", "<!--c-->", "<?p d?>", "<![CDATA[]]>", "<![CDATA[<\r]]>", "x>", "'", '"']


def random_element(generator, depth):
    name = generator.choice(ELEMENTS)
    tag = f"<{name}"
    for attribute in generator.sample(ATTRIBUTES, generator.choice([0, 0, 1, 2, 3])):
        quote, other = generator.sample("'\"", 2)
        value = "".join(generator.choices([*TEXTS, other, ">"], k=generator.randint(1, 3)))
        blank, equals = generator.choice([" ", " ", "\r\n "]), generator.choice(["="] * 9 + [" ="])
        tag += f"{blank}{attribute}{equals}{quote}{value}{quote}"
    tag += generator.choice(["", "", " "])
    if depth == 0:
        return tag + generator.choice(["/>", f"></{name}>"])
    content = generator.choices(TEXTS + MARKUP, k=5)
    content += [random_element(generator, depth - 1) for _ in range(3)]
    generator.shuffle(content)
    return f"{tag}>{''.join(content)}</{name}>"


def test_well_formed_documents():
    generator = random.Random(1)
    for _ in range(100):
        document = f"<!DOCTYPE r [{SUBSET}]><r xmlns:p='u'>{random_element(generator, 3)}</r>"
        assert run(KERNELS[0], document).error is None, document
        assert_agreement(document.encode(), generator.randint(1, 500))
