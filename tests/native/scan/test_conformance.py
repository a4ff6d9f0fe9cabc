"""The W3C conformance suite: the cases of XML 1.0, fifth edition, with namespaces."""

import re
import tarfile
from pathlib import Path
from typing import NamedTuple

import pytest
from lxml import etree

from spex.errors import XMLError
from spex.source.encoding import Transcoder
from tests.native.scan.recording import KERNELS, pieces, run

XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"


class Case(NamedTuple):
    name: str
    kind: str
    entities: str
    path: Path
    output: Path | None


@pytest.fixture(scope="module")
def cases(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("xmlconf")
    with tarfile.open(shared / "data/xmlconf/xmlconf.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    parser = etree.XMLParser(load_dtd=True, resolve_entities=True, attribute_defaults=True)
    tests = etree.parse(folder / "xmlconf/xmlconf.xml", parser).iter("TEST")
    return [case_of(test, folder / "xmlconf") for test in tests if applies(test)]


def applies(test):
    return (
        test.get("TYPE") != "error"
        and test.get("VERSION", "1.0") == "1.0"
        and "5" in test.get("EDITION", "5")
        and "1.1" not in test.get("RECOMMENDATION", "")
        and test.get("NAMESPACE") != "no"
    )


def case_of(test, folder):
    base = next(group.get(XML_BASE) for group in test.iterancestors() if group.get(XML_BASE))
    folder /= base.replace("namespaces/misc", "misc")  # a mistake in the catalog
    output = folder / test.get("OUTPUT") if test.get("OUTPUT") else None
    entities = test.get("ENTITIES", "none")
    return Case(test.get("ID"), test.get("TYPE"), entities, folder / test.get("URI"), output)


def read(tokenizer, case, size=1 << 20, **options):
    """None if the document is refused before it reaches the tokenizer."""
    transcoder = Transcoder(None, strict=True, recover=False, warn=print)
    try:
        document = b"".join([*transcoder.feed(case.path.read_bytes()), *transcoder.close()])
    except XMLError:
        return None
    return run(
        tokenizer, pieces(document, size), strict=True, folder=str(case.path.parent), **options
    )


def canonical(tokens):
    """James Clark's canonical XML."""
    parts, names = [], []
    for kind, *fields in tokens:
        if kind == "start":
            name, _, _, attributes, declarations = fields
            pairs = [(each[0], each[2]) for each in attributes]
            pairs += [(f"xmlns:{prefix}".rstrip(":"), uri) for prefix, uri in declarations]
            parts += [f"<{name}", *(f' {n}="{escaped(v)}"' for n, v in sorted(pairs)), ">"]
            names.append(name)
        elif kind == "end":
            parts.append(f"</{names.pop()}>")
        elif kind == "text":
            parts.append(escaped(fields[0]))
        elif kind == "instruction":
            parts.append(f"<?{fields[0]} {fields[1]}?>")
    return "".join(parts)


ESCAPES = str.maketrans(
    {
        "&": "&amp;",
        "<": "&lt;",
        ">": "&gt;",
        '"': "&quot;",
        "\t": "&#9;",
        "\n": "&#10;",
        "\r": "&#13;",
    }
)


def escaped(text):
    return text.translate(ESCAPES)


def expected_content(case):
    """Without the notations, and the DTD's instructions that come before them."""
    return re.sub(r"\A.*?<!DOCTYPE.*?]>\n", "", case.output.read_bytes().decode(), flags=re.S)


def mistake(outcome, case):
    is_accepted = outcome is not None and outcome.error is None
    if is_accepted != (case.kind != "not-wf"):
        return "accepted" if is_accepted else f"refused: {outcome and outcome.error}"
    if is_accepted and case.output and canonical(outcome.tokens) != expected_content(case):
        return f"read as {canonical(outcome.tokens)!r}"
    return None


def mistakes(tokenizer, cases):
    return {case.name: found for case in cases if (found := mistake(read(tokenizer, case), case))}


@pytest.fixture(scope="module")
def self_contained(cases):
    return [case for case in cases if case.entities == "none"]


@pytest.mark.parametrize("kernel", KERNELS)
def test_native_scanner_gets_every_case_right(kernel, self_contained):
    assert len(self_contained) == 1718
    assert mistakes(kernel, self_contained) == {}


def test_single_bytes_give_the_same_tokens_and_errors(self_contained):
    for case in self_contained:
        if whole := read(KERNELS[0], case):
            assert read(KERNELS[0], case, size=1).comparable() == whole.comparable(), case.name


def test_python_tokenizer_differs_only_by_refusing_names_of_the_fifth_edition(self_contained):
    for case in self_contained:
        native, python = read(KERNELS[0], case), read("python", case)
        if native is None:
            continue
        if native.error:
            assert type(python.error) is type(native.error), case.name
        elif python.error:
            refused = re.fullmatch("'(.*)' is not allowed here", python.error.reason)
            assert refused and not re.fullmatch("[ -~]", refused[1]), case.name
        else:
            assert python == native, case.name


def test_external_dtds_of_well_formed_cases_are_read(cases):
    with_dtd = [case for case in cases if case.entities == "parameter" and case.kind != "not-wf"]
    assert len(with_dtd) > 100
    # That one's DTD is in "../valid/", where a document may not reach.
    assert mistakes(KERNELS[0], with_dtd).keys() == {"not-sa02"}


@pytest.mark.parametrize("tokenizer", [KERNELS[0], "python"])
def test_external_entities_of_well_formed_cases_are_read(cases, tokenizer):
    chosen = [each for each in cases if each.entities in ("general", "both")]
    chosen = [case for case in chosen if case.kind != "not-wf"]
    assert len(chosen) > 50
    found = {c.name: mistake(read(tokenizer, c, external_entities=True), c) for c in chosen}
    # That one's files are in "../invalid/", where a document may not reach.
    assert {name for name, why in found.items() if why} == {"ext02"}, found
