"""Whole rewrites: their forms, their answers, their traces and their cost."""

import random
import subprocess
import sys
from itertools import pairwise

import pytest
from hypothesis import given, settings

from spex_rewriter import (
    REVERSE_AXES,
    RULES,
    deep_recursion,
    parse,
    rewrite,
    strategy,
    unparse,
    walk,
)
from spex_rewriter.rule import Role
from spex_rewriter.syntax import Step

from ..oracle import Document
from ..strategies import FORWARD_AXES, documents, queries, random_document
from .checks import (
    REVERSE_HEAVY,
    assert_same_answer,
    assert_same_answer_in_lxml,
    check_rewrite,
    joins,
    removable_steps,
)

DOCUMENTS = [Document(random_document(random.Random(seed))) for seed in range(25)]


def steps(expr):
    return sum(isinstance(node, Step) for node in walk(expr))


@pytest.mark.parametrize(
    ("query", "forward"),
    [
        ("//title/..", "/descendant-or-self::node()[title]"),
        ("//b/ancestor::a", "/descendant::a[descendant::b]"),
        ("//a[preceding::b]", "/descendant::b/following::a"),
        ("//a[ancestor::b]", "/descendant::b/descendant::a"),
        ("//a[not(parent::b)]", "/descendant-or-self::node()[not(self::b)]/a"),
        ("/r/*/item[parent::x or parent::y]", "/r/*[self::x or self::y]/item"),
        ("/r/a/b/ancestor::*", "/r[a[b]] | /r/a[b]"),
        ("/r/a[../@x = 'v']", "/r[@x = 'v']/a"),
        ("/r/a[$s = ../@x]", "/r[$s = @x]/a"),
        ("count(a/b/..) + 1", "count(/a[b]) + 1"),
        ("/..", "/self::*"),
        ("//a[not(ancestor::b)]", "/descendant::a[. except /descendant::b/descendant::a]"),
        ("/a/b[2]/preceding-sibling::c", "/a/c[following-sibling::b intersect /a/b[2]]"),
    ],
)
def test_forward_form(query, forward):
    assert unparse(check_rewrite(query, DOCUMENTS).forward, abbreviate=True) == forward


@pytest.mark.parametrize(
    "query",
    [
        "/a/a/b/preceding::c",
        "//a[b/../c]",
        "//a[b/ancestor::c/@x = 1]",
        "//a[ancestor::b][ancestor::c]",
        "//a/following::b/..",
        "//@x/ancestor-or-self::*",
        "//a[exists(parent::b) or empty(../c)]",
        "//a[parent::b and 2]",
        "//*/a[parent::b][last()]",
    ],
)
def test_symmetry_is_enough(query):
    assert check_rewrite(query, DOCUMENTS).methods == ("symmetry",)


@pytest.mark.parametrize(
    "query",
    [
        "//a[preceding-sibling::b][1]",
        "/descendant::a[1]/parent::b",
        "//*[@x = ../@y]/..",
        "//@x/following::b/..",
        "//@x[not(ancestor-or-self::node()[. = 1])]",
        "(//@* | //namespace::* | //text())[not(preceding::a)]",
        "(//@* | //b)[2]/ancestor-or-self::node()",
        "//p:a[self::q:a]/..",
        "id(string())/..",
        "lang(//a/..)",
    ],
)
def test_traps(query):
    assert check_rewrite(query, DOCUMENTS).trace


@pytest.mark.parametrize(
    "query",
    [
        "//a/ancestor::b[1]",
        "a/preceding::b[$n]",
        "//a[count(ancestor::b) = 2]",
        "//a[count(b/..) = 1]",
        "//a[@x = ../@y]",
        "//a[../@x = false()]",
        "//a[contains(../@x, 'v')]",
        "//a[(ancestor::b)[1]]",
    ],
)
def test_positions_and_values_stay(query):
    result = rewrite(parse(query))
    assert (result.forward, result.trace, result.methods) == (result.original, (), ())


@given(queries(axes=FORWARD_AXES, lenient=True))
def test_forward_queries_stay(query):
    expr = parse(query)
    assert rewrite(expr, [rule for rule in RULES if rule.role is not Role.LINEAR]).forward is expr


@settings(max_examples=300)
@given(queries(axes=REVERSE_HEAVY, lenient=True, variables=True), documents(elements=9))
def test_any_query_keeps_its_answer(query, xml):
    check_rewrite(query, [Document(xml)])


@settings(max_examples=300)
@given(queries(axes=REVERSE_HEAVY, values=False, depth=1), documents(elements=9))
def test_lxml_confirms_the_answer(query, xml):
    document = Document(xml)
    result = check_rewrite(query, [document])
    assert_same_answer_in_lxml(result.original, result.forward, document)


@settings(max_examples=60)
@given(queries(axes=REVERSE_HEAVY, values=False, depth=1))
def test_the_trace_leads_from_the_query_to_its_forward_form(query):
    result = rewrite(parse(query))
    befores = [each.before for each in result.trace]
    afters = [each.after for each in result.trace]
    assert [*befores, result.forward] == [result.original, *afters]


def test_a_rewrite_prints_its_trace():
    result = rewrite(parse("count(/a/b/..)"))
    assert str(result).splitlines()[:3] == [
        "    count(/child::a/child::b/parent::node())",
        "eliminate_parent_after_child: The parent of a node's child is that node.",
        "  = count(/child::a/self::node()[child::b])",
    ]
    first = result.trace[0]
    assert (first.old, first.new) == (parse("/a/b/.."), parse("/a/self::node()[b]"))


@settings(max_examples=150)
@given(queries(axes=REVERSE_HEAVY, values=False, depth=1), documents(elements=9))
def test_joins_are_enough_without_symmetry(query, xml):
    result = rewrite(parse(query), [rule for rule in RULES if rule.method != "symmetry"])
    assert "symmetry" not in result.methods
    assert removable_steps(result.forward) == []
    assert_same_answer(result.original, result.forward, Document(xml))


def test_no_rules_change_nothing():
    expr = parse("//a/..")
    assert rewrite(expr, ()).forward is expr


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("form", ["/r/x//a/{}", "//@x/{}", "//a[not({})]"])
def test_thirty_reverse_steps_are_quick_and_stay_small(form, seed, monkeypatch):
    rng = random.Random(seed)
    chain = [f"{rng.choice(sorted(REVERSE_AXES))}::{rng.choice('ab*')}" for _ in range(30)]
    expr = parse(form.format("/".join(chain)))
    attempts, attempt = [], strategy._Rewriter.apply_first
    monkeypatch.setattr(
        strategy._Rewriter, "apply_first", lambda *given: attempts.append(1) or attempt(*given)
    )
    forward = rewrite(expr).forward
    assert 30 <= len(attempts) < 5000
    assert removable_steps(forward) == []
    assert steps(forward) < 6 * steps(expr)


def test_nested_unions_grow_linearly():
    sizes = [
        steps(rewrite(parse("//a" + "[(../a | ../b)/c" * depth + "]" * depth)).forward)
        for depth in (20, 40, 60)
    ]
    assert all(larger - smaller <= 20 * 12 for smaller, larger in pairwise(sizes))


@pytest.mark.parametrize(
    "query",
    [
        "//a" + "/.." * 1000,
        "/a" * 1000 + "/ancestor::b",
        "//a[" + " or ".join(f"parent::x{n}" for n in range(2000)) + "]",
        " | ".join(f"/x{n}/y/.." for n in range(2000)),
        " + ".join(f"count(/x{n}/y/..)" for n in range(2000)),
        "//a" + "[ancestor::a" * 200 + "]" * 200,
    ],
    ids=["up", "down", "or", "union", "sum", "nested"],
)
def test_huge_queries(query):
    result = rewrite(parse(query))
    assert str(result.trace[-1].after) == str(result.forward)
    with deep_recursion():
        assert removable_steps(result.forward) == []


def test_a_join_is_reported():
    result = rewrite(parse("//a[not(ancestor::b)]/.."))
    assert (len(joins(result.forward)), result.methods) == (1, ("symmetry", "identity join"))


def test_rules_load_only_when_needed():
    program = (
        "import sys, spex_rewriter as r; r.rewrite(r.parse('//a[b]'));"
        "print([m for m in sys.modules if m in ('spex', 'spex_rewriter.rules')])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
