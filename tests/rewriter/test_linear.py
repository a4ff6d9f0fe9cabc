"""The rules against quadratic costs: their answers, and the work that is left."""

import random
import sys
from itertools import product

import pytest

import spex
from spex_rewriter import RULES, parse, rewrite, walk
from spex_rewriter.language import FAR_AXES
from spex_rewriter.rule import Role
from spex_rewriter.syntax import Binary, Step

from ..oracle import Document, Evaluator, evaluate, same_value
from .checks import check_rewrite

LINEAR = {rule.name for rule in RULES if rule.role is Role.LINEAR}
BOUNDS = (
    *("position() > 1", "position() > 2", "position() >= 2", "position() >= 2.5", "3 < position()"),
    *("position() != 1", "position() != 2", "position() != 1.5", "not(position() <= 1)"),
    *("position() != 3", "not(2 = position())", "position() != 2 and @x", "position() > 3"),
    *("position() > 0", "position() != 0", "position() > '1'", "position() > 1 and @x = 1"),
    *("position() > 1 or @x", "position() > 1 and position() < last()", "position() > 1 and 2"),
    *("not(position() = last())", "position() < last() or @x", "position() > @x"),
)
TESTS = ("a", "b", "*", "*", "node()")
FILTERS = ("", "", "", "[@x]", "[a]", "[not(parent::b)]", "[2]", "[last()]")
NEAR = ("", "", "", ".//", "descendant::", "descendant-or-self::", "../", "self::")
KEYS = ("@x", "@x", "@x + 0", "*/@x", "position()", "//b/b/@x", "preceding::b/@x", "true()")


def element(rng, depth):
    """Wide, with few names and many values, so that each position and each pair counts."""
    name, key = rng.choice("ab"), f' x="{rng.randrange(7)}"' * (rng.random() < 0.8)
    content = "".join(
        element(rng, depth - 1) for _ in range(rng.randint(0, depth + 1) if depth else 0)
    )
    return f"<{name}{key}>{content}</{name}>{rng.choice(['', '', '', '1'])}"


def document(seed):
    rng = random.Random(seed)
    return f"<a>{''.join(element(rng, 2) for _ in range(4))}</a>".encode()


def far_step(rng, bound=""):
    axis, test = rng.choice(sorted(FAR_AXES)), rng.choice(TESTS)
    return f"{axis}::{test}{rng.choice(FILTERS[:-1])}{bound}{rng.choice(FILTERS) * bool(bound)}"


def query_with_a_bound(rng):
    step = far_step(rng, f"[{rng.choice(BOUNDS)}]")
    forms = ("//a/{}", "//b/@x/{}", "//*[{}/@x = 1]", "//*[b/{}/@x > @x]", "//*[count({}) = 2]")
    return rng.choice(forms).format(step)


def query_with_a_join(rng):
    steps = [rng.choice(NEAR) + rng.choice(TESTS) + rng.choice(FILTERS) for _ in range(3)]
    steps = [*steps[: rng.choice([1, 1, 2, 3])], *["@x"] * (rng.random() < 0.15)]
    sides = ["/".join([*steps, far_step(rng), "@x"]), rng.choice(KEYS)]
    rng.shuffle(sides)
    return f"//*[{' = '.join(sides)}]"


def assert_same_nodes(application, document, contexts):
    """A predicate is mostly true, and hides a node that is lost. So the paths are compared."""
    old, new = application.old, application.new
    pairs = [(old, new)]
    if all(isinstance(each, Binary) and each.operator == "=" for each in (old, new)):
        pairs = [(old.left, new.left), (old.right, new.right)]
    evaluator = Evaluator(document, {})
    for node, pair in product(contexts, pairs):
        values = [evaluator.value(expr, (node, 1, 1)) for expr in pair]
        if application.rule == "move_join_into_path":
            values = map(bool, values)
        assert same_value(*values), f"{old} is not {new} on {document}"


def test_random_queries_keep_their_answers():
    rng, used = random.Random(0), set()
    documents = [Document(document(seed)) for seed in range(20)]
    for draw in (query_with_a_bound, query_with_a_join) * 200:
        result = check_rewrite(draw(rng), [chosen := rng.choice(documents)])
        for application in (each for each in result.trace if each.rule in LINEAR):
            used.add(application.rule)
            assert_same_nodes(application, chosen, rng.sample(chosen.nodes, 12))
        befores, afters = ([getattr(each, n) for each in result.trace] for n in ("before", "after"))
        assert [*befores, result.forward] == [result.original, *afters]
    assert used == LINEAR


@pytest.mark.parametrize("near", ["descendant::b", "descendant-or-self::b", ".//b", "*/b", "*//b"])
def test_a_join_keeps_the_nodes_at_every_depth(near):
    nested = Document(b"<a><c/><a><c/><a><c/><b/><c/></a><c><c/></c></a><c/><b><b/></b><c/></a>")
    for axis in ("following", "preceding"):
        trace = rewrite(parse(f"//*[{near}/{axis}::c = @x]")).trace
        assert trace
        for application in trace:
            assert_same_nodes(application, nested, nested.nodes)


def test_the_engines_agree_with_the_oracle(engine):
    rng = random.Random(1)
    for seed, draw in enumerate((query_with_a_bound, query_with_a_join) * 40):
        query, xml = f"count({draw(rng)})", document(seed)
        expected = evaluate(parse(query), Document(xml))
        assert spex.evaluate(query, xml, engine=engine) == expected, query


def test_a_join_finds_what_follows_inside_the_record(engine):
    records = '<a k="1"><b/><c>1</c></a><a k="2"><c>2</c><b/></a><a k="3"><b/></a><a k="4"/>'
    xml = f"<r>{records}<c>3</c><c>4</c></r>".encode()
    found = spex.select("//a[b/following::c = @k]/@k", xml, engine=engine)
    assert [each.value for each in found] == ["1", "3"]


def calls(query, count):
    """The work of the Python engine, which no clock has to measure."""
    records = (f'<a k="{n}"><b>{n}</b><c>{-1 - n}</c></a>' for n in range(count))
    compiled, events = spex.compile(f"count({query})", engine="python"), []
    before = sys.getprofile()
    sys.setprofile(lambda *event: events.append(None))
    try:
        compiled.evaluate(f"<r>{''.join(records)}</r>".encode())
    finally:
        sys.setprofile(before)
    return len(events)


@pytest.mark.parametrize(
    "query",
    [
        *(f"//a/{axis}::a[position() > 1]" for axis in sorted(FAR_AXES)),
        *(f"//a[{axis}::a[position() != 2]/@x]" for axis in sorted(FAR_AXES)),
        "//a/following-sibling::a[position() < last()]",
        "//a[b/following::c = @k]",
        "//a[.//b/preceding::a/c = @k]",
        "//a[b/preceding::c = //@k]",
        "/r[a/following-sibling::a/c = a/b]",
        "/r[.//a/following::c = a/b]",
        "/r[descendant::a[preceding-sibling::a]/c = a/b]",
    ],
)
def test_work_is_linear(query):
    calls(query, 1)  # imports
    assert calls(query, 120) < 4.3 * calls(query, 30)


@pytest.mark.parametrize(
    "query",
    [
        "//a/following-sibling::a[position() > 1 and position() < 5]",
        "//a/following-sibling::a[position() > $n]",
        "//a/descendant::a[position() > 1]",
        "//a[following::a[position() > 1]/@k = @k]",
        "//a[following::c = @k]",
        "//a[b/following::c = 1]",
        "//a[b/following::c != @k]",
        "//a[b/following::c < @k]",
    ],
)
def test_what_would_gain_nothing_stays(query):
    expr = parse(query)
    assert rewrite(expr).forward is expr


@pytest.mark.parametrize(
    "shape",
    [
        lambda n: "//a" + "/following::a[position() != 2]" * n,
        lambda n: "//a[." + "/preceding::a[position() > 3]" * n + "]",
        lambda n: "//a" + "[following-sibling::a" * n + "[position() > 1]]" * n,
        lambda n: "//a" + "[b/c/following::a" * n + " = @k]" * n,
    ],
)
def test_copies_do_not_multiply(shape):
    forms = [rewrite(parse(shape(n))).forward for n in (20, 40)]
    small, large = (sum(isinstance(each, Step) for each in walk(form)) for form in forms)
    assert small < large <= 2 * small
