"""When items come, what is held meanwhile, and what runs as XPath 1.0."""

import doctest

import pytest

import spex
from spex.driver.job import load_engine
from spex.errors import LimitError
from spex.options import Delivery, Reading
from spex.plan import compile_query
from spex.plan.sequences import joins
from spex_rewriter.sugar import SPELLINGS
from tests.plan.sequences import agreement


def ways(count):
    way = b"<way id='%d'><nd ref='1'/><nd ref='%d'/></way>"
    return [b"<osm>", *(way % (n, n % 7) * 10 for n in range(count // 10)), b"</osm>"]


def peak(query, count, engine):
    run = load_engine(compile_query(query), engine).start(Reading(), Delivery(), print)
    for chunk in ways(count):
        run.feed(chunk)
        run.take_matches()
    run.close()
    return run.statistics()["peak_held_bytes"]


@pytest.mark.parametrize(
    "query",
    [
        "for $w in /osm/way[count(nd) > 1] return string-join($w/nd/@ref, ',')",
        "for $w in //way, $n in $w/nd[@ref != $w/@id] return ($w/@id || $n/@ref, $n)",
        "'id', //way/xs:integer(@id), count(//nd)",
        "//way/(tag/@k, nd/@ref)[1]",
        "//nd[.. intersect //way[xs:integer(@id) ge 0]]/@ref",
        "distinct-values(//nd/@ref)",
        "sum(//nd/xs:decimal(@ref)) div count(//way/tokenize(@id))",
        "subsequence(//way/string(@id), 3, 2)",
        "every $r in //nd/xs:integer(@ref) satisfies $r lt 7",
        "//way[reverse(nd)[1]/@ref = 3]/@id",
    ],
)
def test_memory_is_flat(query, engine):
    assert peak(query, 200, engine) <= peak(query, 100, engine) + 100
    assert "until the input ends" not in str(compile_query(query).memory)


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("reverse(//way)", "every node until the input ends"),
        ("for $w in //way return //nd[@ref = $w/@id]", "every node until the input ends"),
        ("distinct-values(//way/@id)", "the distinct values"),
        ("/osm/distinct-values(way/@id)", "until the root ends"),
    ],
)
def test_what_is_held_is_named_and_limited(query, words, engine):
    assert words in str(compile_query(query).memory)
    with pytest.raises(LimitError, match=f"{words}.*--max-memory"):
        spex.evaluate(query, ways(3000), max_memory=30_000, engine=engine)


@pytest.mark.parametrize(
    "query",
    [
        "//way[nd/@ref = //way/string(@id)]/@id",
        "//way[xs:integer(@id) = max(//way/xs:integer(@id))]/@id",
        "//way[some $w in //way satisfies $w/@id lt @id]/@id",
    ],
)
def test_candidates_share_what_they_ask_of_the_document(query):
    assert peak(query, 400, "native") < 2.5 * peak(query, 200, "native")


def test_a_formula_takes_what_needs_no_context_as_one_answer():
    network = str(compile_query("//a[xs:integer(@k) = max(//b/xs:integer(.))]").logical)
    assert "'items'" in network
    assert "join" in str(compile_query("//a[@k = //b/lower-case(@k)]").logical)


def test_nodes_that_wait_for_a_later_answer_are_named():
    assert compile_query("//way/(@id || count(//nd))").memory.name == "whole document"


def test_the_items_of_a_chunk_do_not_count_as_held():
    document = b"".join(ways(10))
    assert len(spex.evaluate("//way ! (1 to 500)", document, max_memory=100_000)) == 5000


def test_a_join_in_a_loop_compares_each_item_once(monkeypatch):
    compared = []
    monkeypatch.setattr(joins, "_equals", lambda *sides: (compared.append(sides) or False,))
    query = "for $id in distinct-values(//way/@id) return count(//way[@id = $id])"
    assert spex.evaluate(query, ways(100))[1:] == [10] * 9
    assert len(compared) == 100


def test_a_product_of_sequences_is_limited():
    with pytest.raises(LimitError, match="--max-memory"):
        spex.evaluate("for $a in 1 to 999, $b in 1 to 999 return 1", b"<a/>", max_memory=1 << 20)


def test_each_value_comes_when_it_first_does(engine):
    run = spex.compile("'v', distinct-values(//a/@v), count(//a)", engine=engine).start()
    tags = b"<r>", b"<a v='x'/>", b"<a v='x'/>", b"<a v='y'/></r>"
    assert [*map(run.feed, tags), run.close()] == [["v"], ["x"], [], ["y"], [3]]


@pytest.mark.parametrize(
    ("query", "spelling"),
    [
        ("//a[@v = ('x', 'y')]", "//a[@v = 'x' or @v = 'y']"),
        ("//a[some $b in b satisfies $b/@k = 1]", "//a[b[@k = 1]]"),
        ("//a[if (@k) then b else c]", "//a[@k and b or not(@k) and c]"),
        ("//a[if (@k) then b = 1 else c = 2]", "//a[@k and b = 1 or not(@k) and c = 2]"),
        ("/osm/(way | relation)/@id", "(/osm/way | /osm/relation)/@id"),
        ("let $k := 'x' return for $a in /r/a[@k eq $k] return $a/b", "/r/a[@k = 'x']/b"),
    ],
)
def test_the_plan_is_that_of_the_spelling_in_xpath_1(query, spelling):
    assert str(compile_query(query).network.tape) == str(compile_query(spelling).network.tape)


@pytest.mark.parametrize("rule", SPELLINGS, ids=lambda rule: rule.name)
def test_a_rule_has_a_hit_a_near_miss_and_a_reason(rule):
    examples = doctest.DocTestParser().get_examples(rule.__doc__)
    assert {bool(example.want) for example in examples} == {True, False}
    assert rule.why.endswith(".")


def test_random_expressions():
    assert sum(agreement.check(*case) for case in agreement.cases(80, seed=1)) > 200


@pytest.mark.thorough
def test_many_random_expressions():
    assert sum(agreement.check(*case) for case in agreement.cases(1000, seed=2)) > 2500
