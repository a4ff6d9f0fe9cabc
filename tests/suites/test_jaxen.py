"""The XPath suite of jaxen."""

import re
from typing import NamedTuple

import pytest
from lxml import etree

import spex

from .archives import members
from .context import fold_context

VARIABLE_URI = "https://github.com/jaxen-xpath/jaxen/test-harness/var"
REFUSED = "refused"

# Where the recommendation wants an error and jaxen an answer. spex must refuse these.
EXCEPTIONS = {
    r"\b(evaluate|document|upper-case|lower-case|ends-with)\(": (
        "3.2: a function name must identify a function in the library, and section 4 has no such"
    ),
    r"\$artist": "3.1: it is an error if the variable name is not bound to any value",
}


class Case(NamedTuple):
    document: str
    context: str
    query: str
    conversion: str  # the function that turns the answer into what the suite states
    expected: float | str
    namespaces: dict[str, str]
    variables: dict[str, str]


def read_cases(catalog):
    for element in etree.fromstring(catalog).iter("test", "valueOf"):
        context = next(element.iterancestors("context"))
        path, parent = context.get("select"), element.getparent()
        if parent.tag == "test":  # its result is the context of the cases inside it
            path = f"({parent.get('select')})"
        query = element.get("select")
        if element.get("exception") or any(re.search(each, path + query) for each in EXCEPTIONS):
            conversion, expected = "", REFUSED
        elif element.tag == "valueOf":
            conversion, expected = "string", element.text or ""
        elif "count" in element.attrib:
            conversion, expected = "count", float(element.get("count"))
        else:
            conversion, expected = "count", 1.0
        names = {etree.QName(name): value for name, value in context.items()}
        variables = {n.localname: v for n, v in names.items() if n.namespace == VARIABLE_URI}
        document = context.getparent().get("url")
        yield Case(document, path, query, conversion, expected, element.nsmap, variables)


def outcomes(case, document, engine):
    """What spex says to the query itself, and to the query inside its conversion."""
    options = {"namespaces": case.namespaces, "variables": case.variables, "engine": engine}
    if case.expected == REFUSED:
        try:
            for part in (case.context, case.query):
                spex.evaluate(part, document, strict=True, **options)
        except spex.QueryError:
            return {REFUSED}
        return {"accepted"}
    query = fold_context(case.context, case.query)
    answer = spex.evaluate(query, document, strict=True, **options)
    converted = spex.evaluate(f"{case.conversion}({query})", document, strict=True, **options)
    if not isinstance(answer, list):
        return {converted}
    if case.conversion == "count":
        return {converted, len(answer)}
    return {converted, answer[0].value if answer else ""}


@pytest.fixture(scope="module")
def files(shared):
    return members(shared / "data/xpath/jaxen.tar.gz")


def test_every_case_gives_the_stated_answer(files, engine):
    cases = list(read_cases(files["jaxen/xml/test/tests.xml"]))
    assert len(cases) == 143 + 153
    wrong = [
        (case.document, case.context, case.query, case.expected, found)
        for case in cases
        if (found := outcomes(case, files[f"jaxen/{case.document}"], engine)) != {case.expected}
    ]
    assert wrong == []
