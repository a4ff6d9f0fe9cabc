"""A set answers as its queries do one by one."""

import re

from hypothesis import given, settings
from hypothesis import strategies as st

import spex
from tests.oracle import same_value
from tests.strategies import documents, queries

_STRINGS = ("'1'", "'2'", "'x'", "'x y'", "'y'", "'3'", "'12'", "''", "'é'")
_NUMBERS = ("0", "1", "2", "3", "1.5", "-1", "12")
_KEYS = (
    *("@x", "@x", "@*", "a", "b", "*", ".", "text()", ".//b", "*/@x", "../@x", "//a/@x", "(a | b)"),
    *("ancestor::*/@x", "following-sibling::*", "preceding::a", "following::b/@x", "*[1]"),
    *("string(*)", "name()", "count(*)", "count(.//*)", "sum(*/@x)", "string-length()"),
)
_PROBES = (
    *("{k} = {s}",) * 3,
    *("{k} = {n}", "{s} = {k}", "{k} > {n}", "{k} <= {n}", "{n} > {k}", "{k} >= {s}"),
    *("contains({k}, {s})", "starts-with({k}, {s})", "{k} != {s}", "{k} != {n}"),
)
_CONDITIONS = (
    *("{p}",) * 5,
    *("{p} and {p}", "{p} or {p}", "not({p})", "{p} and b", "*[{p}]", "*[{p}]/*", ".//*[{p}][{p}]"),
    *("*[{p}][1]", "*[2][{p}]", "../*[{p}]/@x", "following::b", "last()", "{n}", "/*[{p}]"),
    *(
        "({p} or {p}) and {p}",
        "{p} or b",
        "not({p} and b)",
        "{p} and not({p} or {p})",
        "..[{p} and {p}]",
    ),
    *("*[{p} or ({p} and @x)]", "not(*[{p}]) or following::b", "self::a[not({p})]", "@x[{p}][{p}]"),
)
_PATHS = (
    *("//*[{c}]", "//*[{c}]", "//a[{c}][{c}]", "/*[{c}]/*[{c}]", "//*[{c}]/*", "//*[{c}]/@x"),
    *("//*[{c}]//*", "//*[{c}]//*[{c}]/text()", "//*[{c}][{c}]//b", "/*[{c}]//*[{c}]//@*"),
    *("//*[{c}]/..", "//*[{c}]/*[1]", "//*[{c}]/descendant-or-self::a", "//node()[{c}]"),
    *("//*[{c}]/following-sibling::*[{c}]", "//a[{c}] | //b[{c}]", "count(//*[{c}])", "/*/{p}"),
    *("//*[{c}]/self::a/*", "(//*[{c}])[2]/*[{c}]", "//@*[{c}]"),
)


def random_family(rng):
    """Queries that differ only in constants."""
    forms = {"c": _CONDITIONS, "p": _PROBES, "k": _KEYS}

    def fill(form, choices):
        pattern = rf"\{{([{''.join(choices)}])\}}"
        return re.sub(pattern, lambda slot: fill(rng.choice(choices[slot[1]]), choices), form)

    shape = fill(rng.choice(_PATHS), forms)
    return [fill(shape, {"s": _STRINGS, "n": _NUMBERS}) for _ in range(rng.randint(2, 7))]


def compiles(xpath):
    try:
        return bool(spex.compile(xpath))
    except spex.QueryError:
        return False


families = st.randoms(use_true_random=False).map(random_family)
sets = st.lists(families | st.lists(queries(lenient=True), max_size=3), min_size=1, max_size=3).map(
    lambda groups: {f"q{n}": q for n, q in enumerate(filter(compiles, sum(groups, [])))}  # noqa: RUF017
)


def by_name(named, names):
    results = {name: [] for name in names}
    for name, result in named:
        results[name].append(result)
    return results


def check_answers(xpaths, document, **options):
    query_set = spex.QuerySet(xpaths, **options)
    found = by_name(query_set.select(document), xpaths)
    unordered = by_name(query_set.select(document, unordered=True), xpaths)
    counts = query_set.count(document)
    for name, xpath in xpaths.items():
        alone = spex.evaluate(xpath, document)
        if isinstance(alone, list):
            assert found[name] == alone, xpath
            assert sorted(map(repr, unordered[name])) == sorted(map(repr, alone)), xpath
        else:
            (answer,) = found[name]
            assert same_value(answer, alone), xpath
        assert counts[name] == len(found[name]), xpath


def check_timing(xpaths, document, **options):
    """A sequence is left out, since a set gives its items when the input ends."""
    alone = {name: spex.compile(xpath) for name, xpath in xpaths.items()}
    runs = {name: query.start() for name, query in alone.items() if query.result_type != "sequence"}
    together = spex.QuerySet(xpaths, **options).start()
    ahead = dict.fromkeys(xpaths, 0)
    for tag in re.findall(rb"[^>]*>", document):
        for name, _ in together.feed(tag):
            ahead[name] += 1
        for name, run in runs.items():
            ahead[name] -= len(run.feed(tag))
    late = [xpaths[name] for name in xpaths if ahead[name] < 0]
    assert not late


def check_filter(xpaths, messages, **options):
    expected = [
        [name for name, xpath in xpaths.items() if spex.evaluate(f"boolean({xpath})", message)]
        for message in messages
    ]
    assert list(spex.QuerySet(xpaths, **options).filter(b"".join(messages))) == expected


def only_element(document):
    return next(spex.select("/*", document)).xml.encode()


@settings(max_examples=70)
@given(sets, documents(), st.booleans())
def test_a_set_answers_as_its_queries_do_alone(engine, xpaths, document, share):
    check_answers(xpaths, document, engine=engine, share=share or engine == "native")


def test_no_number_satisfies_a_constant_that_is_none(engine):
    forms = ("//a[not(@x > '{}')]", "//a[not(b >= '{}') or @y]", "//a[number(@x) != '{}']")
    xpaths = [form.format(constant) for form in forms for constant in ("1", "y", "z")]
    document = b'<r><a x="2"><b>2</b></a><a x="0"/><a><b>y</b></a></r>'
    check_answers({xpath: xpath for xpath in xpaths}, document, engine=engine)


@settings(max_examples=35)
@given(sets, documents())
def test_no_query_waits_for_the_end_of_the_input_if_it_would_not_alone(engine, xpaths, document):
    check_timing(xpaths, document, engine=engine)


@settings(max_examples=25)
@given(sets, st.lists(documents().map(only_element), min_size=1, max_size=3))
def test_filter_takes_each_top_level_element_as_a_document(engine, xpaths, messages):
    check_filter(xpaths, messages, engine=engine)


def test_filter_needs_a_true_item_of_a_sequence(engine):
    xpaths = {"one": "/a/(@x > 1)", "several": "//b/(. > 1)", "nodes": "reverse(//b)"}
    messages = b"<a x='1'><b>0</b><b>1</b></a><a x='2'><b>0</b><b>2</b></a><a/>"
    found = spex.QuerySet(xpaths, engine=engine).filter(messages)
    assert list(found) == [["nodes"], ["one", "several", "nodes"], []]
