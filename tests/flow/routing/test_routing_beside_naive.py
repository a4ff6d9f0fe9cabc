"""Routes against a naive version, which builds each stream as a tree and asks lxml."""

import json
from copy import deepcopy
from itertools import product

from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from tests.creeks.naive import stream_of, streams

engines = st.sampled_from(["native", "native", "python"])
# Those in the second row look outside the element.
CONDITIONS = [
    *("@x", "@x != 2", "not(B)", "count(*)", "*/@y or @y", "*[1]/@x", "*/following-sibling::*"),
    *("../A", "preceding-sibling::*", "not(following::B)", "/A/B", "ancestor::A"),
]
conditions = st.sampled_from(CONDITIONS)
steps = st.tuples(
    st.sampled_from(["/", "/", "/", "//"]),
    st.sampled_from(["*", "*", "*", "A", "B"]),
    st.just("") | st.just("") | st.sampled_from([f"[{each}]" for each in ("1", *CONDITIONS)]),
).map("".join)
paths = st.lists(steps, min_size=1, max_size=2).map("".join)


def xpath(context, expr):
    """An element stands for the document node."""
    return context.xpath("/stream" * expr.startswith("/") + expr)


def select(stream, path):
    return stream.xpath("." + path.replace("[/A/B]", "[/stream/A/B]"))


def as_stream(elements):
    stream = etree.Element("stream")
    for element in map(deepcopy, elements):
        element.tail = None
        stream.append(element)
    return stream


def lines(elements):
    return [etree.tostring(each, encoding="unicode") for each in as_stream(elements)]


@st.composite
def statements(draw):
    source = draw(paths)
    returns = st.just(source) | steps.map(source.__add__) | paths
    return source, draw(st.none() | conditions), draw(st.lists(returns, min_size=1, max_size=2))


def routed(stream, source, condition, returns):
    picked = select(stream, source)
    picked = {node for node in picked if not condition or xpath(node, condition)}
    matches = {node for path in returns for node in select(stream, path)}
    return as_stream(
        node for node in stream.iter() if node in matches and picked & {node, *node.iterancestors()}
    )


@settings(max_examples=60)
@given(streams, st.lists(statements(), min_size=1, max_size=3), paths, engines)
def test_a_chain_of_statements_and_a_cql_stream(route, xml, chain, record, engine):
    script, stream, expected = [], stream_of(xml), []
    for n, (source, condition, returns) in enumerate(chain):
        clauses = [f"return {path} >> s{n + 1}" for path in returns] + [f"from {source} << s{n}"]
        script.insert(0, " ".join(clauses) + f" where {condition}" * bool(condition))
        stream = routed(stream, source, condition, returns)
        expected.append(lines(stream))
    script.append(
        f"CREATE STREAM c FROM '{record}' << s{len(chain)} COLUMNS (n INTEGER PATH 'count(*)')"
    )
    names = " ".join(f"s{n + 1}" for n in range(len(chain)))
    outcome, rows, *found = route(";\n".join(script), f"c {names}", "--engine", engine, s0=xml)
    assert (outcome.status, outcome.err) == (0, "")
    assert found == expected
    counts = [node.xpath("count(*)") for node in select(stream, record)]
    assert [json.loads(row)["n"] for row in rows] == counts


@settings(max_examples=60)
@given(streams, statements())
def test_a_statement_on_its_own(route, xml, statement):
    source, condition, returns = statement
    script = "".join(f"return {path} >> t " for path in returns) + f"from {source} << s"
    outcome, found = route(script + f" where {condition}" * bool(condition), s=xml)
    assert (outcome.status, outcome.err) == (0, "")
    assert found == lines(routed(stream_of(xml), *statement))


ACROSS = [
    "$a/@x = $b/@x",
    "$a//@x = $b//@y and $b/@x",
    "$a/@x != $b/@y or not($a/*)",
    "$a//@x < $b//@y",
    "$a/@x + count($b/*) >= 2",
    "($a/@x = 1) = $b/@y",
    "name($a) = name($b) and $b/@x = $c/@x",
    "contains(concat($a, $b/@x), $c/@y)",
    "-$a/@x < string-length(substring($b, count($c/*)))",
    "$a = $c",
]


@settings(max_examples=30)
@given(streams, streams, st.tuples(paths, paths, paths), st.sampled_from(ACROSS), st.integers(0, 3))
def test_correlation(route, one, other, sources, condition, window):
    variables = "abc"[: 2 + ("$c" in condition)]
    froms = [f"from {p} << {s} as ${v}" for p, s, v in zip(sources, "sus", variables, strict=False)]
    script = f"return $a | $b/* >> t {' '.join(froms)} where {condition} within {window}"
    outcome, found = route(script, s=one, u=other)
    trees = [stream_of(xml) for xml in (one, other, one)[: len(variables)]]
    expected = []
    for combination in product(*map(enumerate, map(select, trees, sources))):
        places, nodes = zip(*combination, strict=True)
        bound = {name: [node] for name, node in zip(variables, nodes, strict=True)}
        if max(places) - min(places) <= window and trees[0].xpath(condition, **bound):
            expected += lines([nodes[0], *nodes[1].xpath("*")])
    assert (outcome.status, outcome.err) == (0, "")
    assert sorted(found) == sorted(expected)
