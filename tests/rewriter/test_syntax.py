"""Parsing, printing, types and variables."""

import math
import pickle
import sys
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spex_rewriter import (
    NestingError,
    XPathError,
    bind,
    caret_message,
    deep_recursion,
    is_positional,
    parse,
    type_of,
    unparse,
    uses_position,
    walk,
)

from ..oracle import Document, evaluate, same_value
from ..strategies import queries


def error_of(query, **options):
    with pytest.raises(XPathError) as caught:
        parse(query, **options)
    return caught.value


@pytest.mark.parametrize(
    ("query", "printed"),
    [
        (".//@*", "self::node()/descendant-or-self::node()/attribute::*"),
        ("* * *", "child::* * child::*"),
        ("div div div", "child::div div child::div"),
        ("a-b - c", "child::a-b - child::c"),
        ("text | text ( )", "child::text | child::text()"),
        ("child :: p:*/*:é", "child::p:*/child::*:é"),
        ('processing-instruction("t")', "child::processing-instruction('t')"),
        ("(1 - 2) - (3 - 4) * (5)", "1 - 2 - (3 - 4) * 5"),
        ("--a|b", "--child::a | child::b"),
        ("(a/b)/c", "child::a/child::b/child::c"),
        ("((a)[1])[2]/b", "((child::a)[1])[2]/child::b"),
        ("/ = /", "(/) = (/)"),
        ("1. + .5 + 1e21 + 1E-7", "1 + 0.5 + 1000000000000000000000.0 + 0.0000001"),
        ("(a | b) except c", "(child::a | child::b) except child::c"),
        ("for/if", "child::for/child::if"),
        ("1.0, +1e3, 'a''b' (: c :)", '(1.0, --1e3, "a\'b")'),
        ("a union b => fn:head()", "child::a | head(child::b)"),
        ("-a!b cast as xs:date?", "-child::a ! child::b cast as xs:date?"),
        ("//(a, b)[1]/c", "/descendant-or-self::node()/(child::a, child::b)[1]/child::c"),
        ("for $x in 1, $x in $x return $x", "for $x in 1 return for $x.2 in $x return $x.2"),
        ("(if (a) then (/) else 2) + 1", "(if (child::a) then (/) else 2) + 1"),
        ("element(a)/attribute()", "child::a/attribute::*"),
    ],
)
def test_prints_in_full(query, printed):
    assert str(parse(query)) == printed
    assert parse(printed) == parse(query)


@settings(max_examples=200)
@given(queries(lenient=True, variables=True), st.booleans())
def test_printed_queries_parse_back(query, abbreviate):
    expr = parse(query)
    assert parse(unparse(expr, abbreviate=abbreviate)) == expr


PIECES = [
    *"a*/.@[]()|,-=<!$:'\"1 {é\0",
    *("//", "::", "..", "child", "text", "count", " or ", "if", "for ", "$x", "'s'"),
    *("(:", ":)", " to ", "=>", "||", " in ", " return ", "element("),
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_any_text_parses_or_is_refused_at_a_place(text):
    try:
        expr = parse(text)
    except XPathError as error:
        assert 0 <= error.at <= len(text)
        assert caret_message(text, error.at, error.reason).endswith("^")
    else:
        assert parse(str(expr)) == expr


# In these tables, ^ marks the place of the error.
@pytest.mark.parametrize(
    ("marked", "words"),
    [
        ("^", "empty"),
        ("a[b ^== 1]", "write '='"),
        ("a[b ^&& c]", "write 'and'"),
        ("a[b ^AND c]", "write 'and'"),
        ("a[^!b]", "not(...)"),
        ("^cuont(a)", "did you mean count()?"),
        ("a/^txt()", "did you mean text()?"),
        ("^ancester::a", "did you mean ancestor::?"),
        ("a[. = ^\u201cx\u201d]", "straight"),
        ("a[. = ^'x]", "never closed"),
        ("a^[b", "add ']'"),
        ("count^(a", "add ')'"),
        ("a[b^)", "expected ']'"),
        ("a^]", "closes nothing"),
        ("a/^", "expected a name"),
        ("//^[@x]", "needs a step"),
        ("a^@x", "'/@name'"),
        ("a^\u00a0b", "U+00A0"),
        ("^contains(a)", "takes 2 arguments, not 1"),
        ("name(^1)", "needs a node-set, not a number"),
        ("a/^2", "'div'"),
        ("1 + ^if (a) then b else c", "parentheses"),
        ("if (a) then b^", "expected 'else'"),
        ("for $x ^:= a return $x", "expected 'in'"),
        ("1 eq 1 ^eq 1", "parentheses"),
        ("a ^(: b", "never closed"),
        ("@^string()", "cannot follow an axis"),
        ("a | ^'b'", "needs a node-set, not a string"),
        ("count(a)^/2", "'div'"),
        ("//^{urn:x}a", "-N prefix=uri"),
    ],
)
def test_mistakes(marked, words):
    error = error_of(marked.replace("^", ""))
    assert (error.at, error.unsupported) == (marked.index("^"), False)
    assert words in error.reason


@pytest.mark.parametrize(
    ("marked", "name"),
    [
        ("^map { 1: 2 }", "a map"),
        ("^map:keys(a)", "a map"),
        ("^[1, 2]", "an array"),
        ("a^?b", "look-up"),
        ("^function($x) { $x }", "a function item"),
        ("count^#1", "a function item"),
        ("a => ^$f()", "a function item"),
        ("^xs:float(a)", "xs:float"),
        ("a cast as ^xs:time", "xs:time"),
        ("element(a^, xs:string)", "a schema type"),
        ("a ^instance of node()", "'instance of'"),
        ("^format-number(1, '0')", "format-number()"),
    ],
)
def test_the_rest_of_later_xpath_is_refused_by_name(marked, name):
    error = error_of(marked.replace("^", ""))
    assert (error.at, error.unsupported) == (marked.index("^"), True)
    assert name in error.reason


@pytest.mark.parametrize(
    "query",
    [
        *("*:a", "a except b", "1e3", "ends-with(a, b)", "max(a)", "a/string()", "a/(b)", ".[a]"),
        *("..[a]", "if (a) then b else c", "some $x in a satisfies $x", "a eq b", "(1, 2)", "()"),
        *("a || b", "a ! b", "a => count()", "1 to 2", "a union b", "+1", "'a''b'", "a (: b :)"),
        *("a cast as xs:date", "xs:date(a)", "fn:count(a)", "element()", "@attribute()"),
        "processing-instruction(a)",
    ],
)
def test_strict_refuses_leniencies(query):
    parse(query)
    assert "--strict" in error_of(query, strict=True).reason


@pytest.mark.parametrize(("opener", "closer"), [("(", ")"), ("a[", "]"), ("not(", ")"), ("-", "")])
def test_nesting_limit(opener, closer):
    text = str(parse(opener * 200 + "a" + closer * 200))
    assert str(parse(text)) == text
    too_deep = opener * 201 + "a" + closer * 201
    error = error_of(too_deep)
    assert isinstance(error, NestingError)
    assert "limit" in error.reason
    assert "--max-query-depth" in error.reason
    parse(too_deep, max_query_depth=201)


def test_nesting_beyond_the_stack_is_a_limit_too():
    assert isinstance(error_of("(" * 20_000, max_query_depth=10**6), NestingError)


@pytest.mark.parametrize("separator", [" or ", " | ", " + ", "/"])
def test_long_chains(separator):
    expr = parse(separator.join(["a[$n]"] * 2000))
    bound = bind(expr, {"n": 1})
    assert {bound} == {parse(str(expr).replace("$n", "1"))}
    assert not uses_position(expr)


def test_deep_recursion_lasts_until_the_last_thread_leaves():
    def visit():
        with deep_recursion():
            pass

    usual = sys.getrecursionlimit()
    with deep_recursion():
        raised = sys.getrecursionlimit()
        thread = threading.Thread(target=visit)
        thread.start()
        thread.join()
        assert sys.getrecursionlimit() == raised > usual
    assert sys.getrecursionlimit() == usual


def test_errors_pickle():
    error = pickle.loads(pickle.dumps(error_of("a treat as b")))
    assert (error.at, error.unsupported, str(error)) == (2, True, error_of("a treat as b").reason)


def test_caret_in_a_long_query():
    text = "a/" * 200 + "#" + "/b" * 200
    _, line, caret = caret_message(text, 400, "why").splitlines()
    assert len(line) <= 80
    assert line[caret.index("^")] == "#"


def test_caret_in_several_lines_and_after_wide_characters():
    assert caret_message("a\n\t/本#\n/c", 5, "why") == "why (line 2 of the query)\n   /本#\n      ^"


@pytest.mark.parametrize(
    ("query", "kind", "position", "positional"),
    [
        ("a[last()]", "node-set", False, False),
        ("(a)[position() = 1]", "node-set", False, False),
        ("id(position())/a", "node-set", True, True),
        ("count(a)", "number", False, True),
        ("last() > 1", "boolean", True, True),
        ("name()", "string", False, False),
        ("$v", "any", False, True),
    ],
)
def test_analysis(query, kind, position, positional):
    expr = parse(query)
    assert (type_of(expr), uses_position(expr), is_positional(expr)) == (kind, position, positional)


def test_walk_goes_from_left_to_right():
    seen = [unparse(node, abbreviate=True) for node in walk(parse("/a[1]/b = 2"))]
    assert seen == ["/a[1]/b = 2", "/a[1]/b", "/", "a[1]", "1", "b", "2"]


@pytest.mark.parametrize("value", ["'\"", "'a\"b'", "", -1.5, math.nan, -math.inf, 3, True, 1e-300])
@pytest.mark.parametrize("query", ["$v", "6 div $v", "-$v"])
def test_bound_values_print_as_equivalent_expressions(query, value):
    document = Document(b"<a/>")
    printed = str(bind(parse(query), {"v": value}))
    expected = evaluate(query, document, variables={"v": value}, strict=True)
    assert same_value(evaluate(printed, document, strict=True), expected)


@pytest.mark.parametrize("query", ["a[$w]", "$v/a", "count($v)", "a | $v", "$v[1]"])
def test_variables_that_cannot_be_bound(query):
    with pytest.raises(XPathError, match="--arg") as caught:
        bind(parse(query), {"v": "x"})
    assert caught.value.at == query.index("$")
