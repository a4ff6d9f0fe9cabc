"""The naive evaluator agrees with lxml, and with the recommendation where lxml errs."""

import math
import random

import pytest
from hypothesis import HealthCheck, assume, given, settings

from spex_rewriter import AXES, parse, walk
from spex_rewriter.language import FUNCTIONS
from spex_rewriter.syntax import Call, Step

from .lxml_oracle import comparable, lxml_answer, lxml_departures
from .oracle import Document, evaluate, same_value
from .strategies import (
    NAMESPACES,
    VARIABLES,
    documents,
    queries,
    random_document,
    random_node_set_query,
    random_query,
)


@settings(
    max_examples=400,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
@given(queries(variables=True), documents())
def test_agrees_with_lxml(query, xml):
    document, bindings = Document(xml), {"namespaces": NAMESPACES, "variables": VARIABLES}
    assume(not lxml_departures(query, document, **bindings))
    ours = comparable(evaluate(query, document, strict=True, **bindings))
    assert same_value(ours, lxml_answer(query, document, **bindings))


@pytest.mark.parametrize(
    ("query", "xml", "answer"),
    [
        ("string(1 div 3)", "<a/>", "0.3333333333333333"),
        ("string(2147483647 * 1000000000000)", "<a/>", "2147483647000000000000"),
        ("number('1.57')", "<a/>", 1.57),
        ("number('1e3')", "<a/>", math.nan),
        ("round(0.49999999999999994)", "<a/>", 0.0),
        ("count(//@x/following::*)", "<a x='1'><b/></a>", 1.0),
        ("count(/comment()/preceding::*)", "<a/><!--c-->", 1.0),
        ("count(/a/namespace::*)", "<a xmlns=''/>", 1.0),
        ("count(//text())", "<a><![CDATA[]]></a>", 0.0),
        ("string(/)", "<!DOCTYPE a [<!ENTITY e 'x'>]><a>&e;</a>", "x"),
        ("name(id('l k')[1])", "<a xml:id='k'><b xml:id='l'/></a>", "a"),
        ("count(//namespace::*[lang('en')])", "<a xml:lang='en'/>", 1.0),
    ],
)
def test_decides_where_lxml_departs(query, xml, answer):
    document = Document(xml.encode())
    assert same_value(evaluate(query, document, strict=True), answer)
    assert lxml_departures(query, document)


LENIENT = b"""<!DOCTYPE r [<!ATTLIST a k ID #IMPLIED d CDATA "7"><!--no node-->]>
<r xmlns="urn:d" xmlns:p="urn:p"><a k="i">1e-05</a><a k="i" xmlns="urn:p">+3</a><p:a>x</p:a></r>"""


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ("count(//a)", 2.0),
        ("count(//p:a)", 1.0),
        ("count(//bound:a)", 2.0),
        ("count(//*:a)", 3.0),
        ("count(//comment())", 0.0),
        ("sum(//@d)", 14.0),
        ("string(id('i'))", "1e-05"),
        ("string-join(//a[2]/namespace::*[position() > 1], ' ')", "urn:p urn:p"),
        ("name(//a[2]/namespace::*[2])", "p"),
        ("string(min(//a))", "0.00001"),
        ("max(//*:a)", math.nan),
        ("avg(//none)", math.nan),
        ("string(-1 div 0)", "-Infinity"),
        ("1 div round(-0.2)", -math.inf),
        ("count(//* except //a)", 2.0),
        ("count(//*:a intersect //a)", 2.0),
        (r"replace('a-B', '(b)', '\$$1$0', 'i')", "a-$BB"),
        ("matches('a\n', 'a$')", False),
    ],
)
def test_leniencies(query, answer):
    found = evaluate(query, Document(LENIENT), namespaces={"bound": "urn:p"})
    assert same_value(found, answer)


def test_queries_cover_the_language():
    rng = random.Random(0)
    nodes = [node for _ in range(1500) for node in walk(parse(random_query(rng, lenient=True)))]
    assert {node.axis for node in nodes if isinstance(node, Step)} == AXES
    assert {node.name for node in nodes if isinstance(node, Call)} == set(FUNCTIONS)


def test_answers_are_often_not_empty():
    rng = random.Random(0)
    cases = [(random_node_set_query(rng), Document(random_document(rng))) for _ in range(300)]
    assert sum(bool(evaluate(*case)) for case in cases) > 120
