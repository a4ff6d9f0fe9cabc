"""Each rule on its own. Its doctest holds a hit and a near miss; here its results are evaluated."""

import doctest
import random
from ast import literal_eval
from collections import defaultdict
from functools import cache

import pytest
from hypothesis import given, settings

from spex_rewriter import RULES, parse, rewrite
from spex_rewriter.rule import Role

from ..oracle import Document, Evaluator, same_value
from ..strategies import NAMESPACES, documents, random_query
from .checks import REVERSE_HEAVY, assert_same_answer, assert_same_answer_in_lxml

every_rule = pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)

RARE_SHAPES = (
    "//*[not(b or parent::a)]",
    "//*[not(@x and ../@y)]",
    "//*[(b | parent::a)/@x]",
    "//*/following::*[position() >= 1][position() < last()]",
    "//*/preceding::*[position() != 2]",
    "//*/following-sibling::*[position() > 1]",
    "//*[following::*[position() > 1]/@x or preceding::*[position() > 2]/@x]",
    "//*[following::*/@x = //@y]",
)


def examples(rule):
    """The queries of a rule's doctest, and whether each is a hit."""
    for example in doctest.DocTestParser().get_examples(rule.__doc__):
        quoted = example.source.partition(".show(")[2].rpartition('"')[0] + '"'
        yield literal_eval(quoted), bool(example.want)


@cache
def applications():
    """Some uses of each rule in rewrites of random queries."""
    rng, found = random.Random(0), defaultdict(list)
    drawn = [random_query(rng, axes=REVERSE_HEAVY, depth=1, values=n % 2) for n in range(1500)]
    for query in (*RARE_SHAPES, *drawn):
        for application in rewrite(parse(query)).trace:
            if len(found[application.rule]) < 8:
                found[application.rule].append((application.before, application.after))
    return found


@every_rule
def test_has_a_hit_a_near_miss_and_a_reason(rule):
    assert {is_hit for _, is_hit in examples(rule)} == {True, False}
    assert all((rule.show(query) is not None) == is_hit for query, is_hit in examples(rule))
    assert rule.why.endswith(".")


@every_rule
@settings(max_examples=12)
@given(xml=documents(elements=9))
def test_examples_hold_in_every_context(rule, xml):
    document = Document(xml)
    evaluator = Evaluator(document, NAMESPACES)
    contexts = [document.root] if rule.role is Role.ANCHOR else document.nodes
    for query in [query for query, is_hit in examples(rule) if is_hit]:
        pair = parse(query), parse(rule.show(query))
        for node in contexts:
            assert same_value(*[evaluator.value(expr, (node, 1, 1)) for expr in pair])


@pytest.mark.parametrize(
    # lxml does not know exists() and empty().
    "name",
    [rule.name for rule in RULES if rule.name != "spell_existence_test"],
)
@settings(max_examples=6)
@given(xml=documents(elements=9))
def test_applications_keep_the_answer(name, xml):
    document = Document(xml)
    assert applications()[name]
    for before, after in applications()[name]:
        assert_same_answer(before, after, document)
        assert_same_answer_in_lxml(before, after, document)
