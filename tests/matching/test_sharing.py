"""What a set shares, and what it holds."""

import pytest

import spex
from spex.driver.job import load_engine
from spex.matching.plan import SetPlan
from spex.options import Delivery, Reading


def plan_of(xpaths, **options):
    return SetPlan(xpaths, xpaths, {}, **options)


def kinds(plan):
    return [transducer.kind for transducer in plan.network.transducers]


def figures(plan, engine, document, **delivery):
    run = load_engine(plan, engine, print).start(Reading(), Delivery(**delivery), print)
    run.feed(document)
    run.close()
    return run.statistics()


@pytest.mark.parametrize(
    "form",
    [
        "/r/a[@id = '{n}']",
        "//a[price > {n}]/title",
        "//a[{n} <= price][price < 1{n}]",
        "//a[@id = {n} and b]//c/text()",
        "//a[b[@k = 'k{n}']/c]/d[1]",
        "//author[. = 'x{n}']/../title",
        "//a[contains(title, 'w{n}')]",
        "//a[@id = '{n}' or @id = 'x{n}']//b",
        "//a[(b = '{n}' or c = '{n}' or d) and price > {n}]",
        "//a[b = '{n}' and @k != '{n}'][not(contains(title, 'w{n}'))]",
        "//a[@id = '{n}']/b | //c[@id = '{n}']",
        "//a[count(b) > {n}][starts-with(@k, '{n}')]",
    ],
)
def test_queries_that_differ_in_constants_share_one_lane(form):
    few, many = (plan_of([form.format(n=n) for n in range(size)]) for size in (3, 300))
    assert kinds(few) == kinds(many)
    assert kinds(many).count("lane") == 1


@pytest.mark.parametrize(
    "form",
    [
        "//a[@k = {n} or (@i = {n} and /r/end = {n})]",
        "//a[/r/end = {n}][@k = {n}][@j = {n}]",
        "//a[@k = {n} and not(@k >= {n})][/r/end = {n}]",
    ],
)
def test_a_candidate_is_let_go_once_no_query_can_still_want_it(engine, form):
    plan = plan_of([form.format(n=n) for n in range(3)])
    small, large = (
        figures(plan, engine, b"<r>%s</r>" % (b'<a k="1" j="2"/>' * size), format="matches")
        for size in (20, 400)
    )
    assert small["peak_held_bytes"] == large["peak_held_bytes"]


def test_a_constant_that_is_no_key_splits_the_family():
    plan = plan_of([f"//a[@id = '{n}']/b[{n % 3 + 1}]" for n in range(30)])
    assert kinds(plan).count("lane") == 3


def test_sharing_lowers_the_steps(engine):
    xpaths = ["//a[b]/c", "//a[b]/d"]
    document = b"<r>" + b"<a><b/><c/><d/></a>" * 10 + b"</r>"
    merged, apart = (
        figures(plan_of(xpaths, share=share), engine, document)["transducer_steps"]
        for share in (True, False)
    )
    assert merged < apart


@pytest.mark.parametrize(
    "xpaths",
    [
        {"now": "//a", "waits": "/r[end]/a"},
        {"now": "/r[type = 'x']/a", "waits": "/r[type = 'y']/a"},
        {"now": "/r[n > 1]//a", "waits": "/r[n > 7]//a"},
    ],
)
def test_a_query_that_waits_delays_no_other(engine, xpaths):
    run = spex.QuerySet(xpaths, engine=engine).start()
    run.feed(b"<r><type>x</type><n>5</n>")
    for text in "12":
        assert [(n, m.value) for n, m in run.feed(f"<a>{text}</a>".encode())] == [("now", text)]
    late = run.feed(b"<type>y</type><n>9</n><end/>")
    assert [(name, match.value) for name, match in late] == [("waits", "1"), ("waits", "2")]


@pytest.mark.parametrize("form", ["//*[. = '{}']", "/r[contains(., '{}')]", "/r[a/@k = '{}']/z"])
def test_a_look_up_keeps_neither_text_nor_strange_values(engine, form):
    plan = plan_of([form.format(word) for word in ("one", "two")])
    small, large = (
        figures(
            plan,
            engine,
            b"<r>%s</r>" % b"".join(b'<a k="%d">text</a>' % n for n in range(size)),
            format="count",
        )["peak_held_bytes"]
        for size in (20, 400)
    )
    assert large <= small + 100


def test_waiting_content_spills(engine):
    records = [f"<a>{n:05}{'x' * 5000}</a>" for n in range(120)]
    document = f"<r>{''.join(records)}<end/></r>".encode()
    queries = spex.QuerySet({"waits": "/r[end]/a"}, engine=engine, max_memory="200KB")
    assert [match.xml for _, match in queries.select(document)] == records
