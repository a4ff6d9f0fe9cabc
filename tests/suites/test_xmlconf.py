"""The W3C XML conformance suite: the cases of XML 1.0, fifth edition, without external entities."""

from typing import NamedTuple
from urllib.parse import urljoin

import pytest
from lxml import etree

import spex

from .archives import members

XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"


class Case(NamedTuple):
    name: str
    kind: str
    xml: bytes
    canonical: bytes | None


class _ArchiveResolver(etree.Resolver):
    def __init__(self, files):
        self.files = files

    def resolve(self, url, _public_id, context):
        return self.resolve_string(self.files[f"xmlconf/{url}"], context)


@pytest.fixture(scope="module")
def cases(shared):
    files = members(shared / "data/xmlconf/xmlconf.tar.gz")
    parser = etree.XMLParser(load_dtd=True, attribute_defaults=True, resolve_entities=True)
    parser.resolvers.add(_ArchiveResolver(files))
    catalog = etree.fromstring(files["xmlconf/xmlconf.xml"], parser)
    return [_case(test, files) for test in catalog.iter("TEST") if _applies(test)]


def _applies(test):
    return (
        test.get("TYPE") != "error"
        and test.get("ENTITIES", "none") == "none"
        and test.get("NAMESPACE") != "no"
        and test.get("VERSION", "1.0") == "1.0"
        and "5" in test.get("EDITION", "5").split()
        and "1.1" not in test.get("RECOMMENDATION", "")
    )


def _case(test, files):
    folder = [group.get(XML_BASE) for group in test.iterancestors() if group.get(XML_BASE)][-1]
    folder = "xmlconf/" + folder.replace("eduni/namespaces/misc", "eduni/misc")  # a catalog error
    output = test.get("OUTPUT")
    canonical = files[urljoin(folder, output)] if output else None
    return Case(
        test.get("ID"), test.get("TYPE"), files[urljoin(folder, test.get("URI"))], canonical
    )


def _accepts(query, xml):
    try:
        query.evaluate(xml)
    except spex.XMLError:
        return False
    return True


# The scanner only checks what a query does not want, and decodes what it does.
@pytest.mark.filterwarnings("ignore:skipped the entity:spex.SpexWarning")
@pytest.mark.parametrize("xpath", ["/absent", "/ | //@*"], ids=["skipping", "decoding"])
def test_exactly_the_well_formed_cases_are_accepted(cases, xpath):
    query = spex.compile(xpath, strict=True, engine="native")
    assert len(cases) == 1718
    wrong = [case.name for case in cases if _accepts(query, case.xml) != (case.kind != "not-wf")]
    assert wrong == []


def _content(xml):
    """What the canonical form keeps of a root element: everything but comments."""
    root = etree.fromstring(xml, etree.XMLParser(remove_comments=True))
    return [
        (getattr(node, "target", node.tag), dict(node.items()), node.text, node.tail, len(node))
        for node in root.iter()
    ]


def test_content_agrees_with_the_canonical_output(cases):
    root = spex.compile("/*", strict=True, engine="native")
    with_output = [case for case in cases if case.canonical and case.kind != "not-wf"]
    assert len(with_output) == 261
    found = {case.name: _content(root.evaluate(case.xml)[0].xml) for case in with_output}
    assert found == {case.name: _content(case.canonical) for case in with_output}
