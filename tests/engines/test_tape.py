"""The native engine decides an element from the tape, if it has all of it.

Fed byte by byte it never has, so that run is the reference.
"""

import random

import pytest
from lxml import etree

from spex.native import NativeEngine
from spex.options import Delivery, Reading
from spex.plan import compile_query
from spex.plan.builder import build_network
from spex.plan.lowering import lower
from tests.engines import windows
from tests.engines.agreement import Agreement
from tests.oracle import Document
from tests.strategies import random_document

RECORDS = [
    *("<a>1</a>", "<a>0.1</a>", "<a></a>", "<a/>", "<b>x</b>", "<b>é > ]]</b>", "<c>2</c>"),
    *("<a k='0.2'>3</a>", '<c k="x" l="\'&#xA;"/>', "<a>1&#50;</a>", "<a>1\r\n</a>", "\n  "),
    *("<a>1<![CDATA[2]]></a>", "<a>1<!--c--></a>", "<a >1</a >", "<d>1</d>", "<p:a>1</p:a>"),
    *("<g xmlns:p='v'><p:a>2</p:a><a>x</a></g>", "<g><b>x</b><a>1</a><c k='x'/></g>"),
    "<a-name-longer-than-a-vector k='x'>1</a-name-longer-than-a-vector>",
]
QUERIES = [
    *("/r/none", "//a", "//a/text()", "//g/a | //g//text() | //@k", "//*[. = 1]", "//*[a]/@k"),
    *("//a/..", "//c/ancestor::*/b", "//*[contains(b, 'x')]", "//g[a > 0][not(d)]", "//@*"),
    *("//a[last()]", "//*/node()[last()]", "//b[. = 'x']/preceding-sibling::*", "//v:a"),
    *("//*[@k = 'x']", "//*[text() = 1]/following-sibling::b", "//*[not(a)]", "//a[not(@k)]"),
    *("//@k/..", "//namespace::*/ancestor::a", "//text()/parent::a", "//*[.//@k]"),
    *("//b/ancestor::*[1]/a", "//@k/ancestor::*[1]", "//a/ancestor-or-self::*[position() < 3]"),
    *("//a[ancestor::*[1]/@k]", "count(//a)", "sum(//a[. > 0] | //a/@k)"),
]
DELIVERIES = [
    *(Delivery(format) for format in ("matches", "plain", "text", "json")),
    Delivery(unordered=True),
    Delivery(max_count=7),
]
DAMAGE = [b"<", b">", b"/", b"&", b"'", b"a", b" ", b"\1", b"q:", b"]]>"]


def outcome(engine, delivery, chunks):
    return windows.outcome(engine, delivery, [(chunk, False) for chunk in chunks])


def engines_for(xpath):
    """The second keeps the reverse steps that the rewriter would remove."""
    namespaces = {"v": "v"} if "v:" in xpath else {}
    compiled = compile_query(xpath, namespaces=namespaces)
    network = build_network(lower(compiled.rewrite.original, namespaces, False))
    return NativeEngine(compiled), NativeEngine(compiled.replace(network=network))


@pytest.mark.parametrize("xpath", QUERIES)
def test_results_and_errors_do_not_depend_on_the_cuts(xpath):
    rng = random.Random(xpath)
    for engine in engines_for(xpath) * 50:
        records = "".join(rng.choices(RECORDS, k=40))
        data = f"<!DOCTYPE r [<!ATTLIST d k CDATA 'x'>]><r xmlns:p='u'>{records}</r>".encode()
        if rng.random() < 0.5:
            at = rng.randrange(len(data) // 2, len(data))
            data = data[:at] + rng.choice(DAMAGE) + data[at + rng.randrange(2) :]
        delivery = rng.choice(DELIVERIES)
        single_bytes = [data[at : at + 1] for at in range(len(data))]
        assert outcome(engine, delivery, [data]) == outcome(engine, delivery, single_bytes), data


@pytest.mark.parametrize("seed", range(4))
def test_programs_and_the_network_agree_in_windows_of_every_size(seed):
    rng = random.Random(seed)
    pool = [windows.random_input(rng) for _ in range(50)]
    assert sum(windows.check(rng, rng.sample(pool, 10)) for _ in range(60)) > 40


def test_programs_give_the_naive_answer():
    rng = random.Random(0)
    pool = [Document(random_document(rng)) for _ in range(30)]
    for _ in range(150):
        agreement = Agreement(windows.random_text(rng, "{q}"))
        for document in rng.sample(pool, 3):
            agreement.check_answer(document)


def count_and_steps(xpath, chunks, more_is_ready=False):
    run = NativeEngine(compile_query(xpath)).start(Reading(), Delivery("count"), print)
    for chunk in chunks:
        run.feed(chunk, more_is_ready)
    run.close()
    return run.results(), run.statistics()["transducer_steps"]


@pytest.mark.parametrize(
    "xpath",
    [
        "//g[b = 'x' and count(a) > 1]/a[last()]",
        "//a[. = 2]/parent::g/b",
        "//g[a[1] < a[2]]/@k",
        "//a[preceding-sibling::a[1] = 1]",
        "//a[. = 1]/following-sibling::*[1]",
        "//b[contains(., 'x')]/following-sibling::a[2]/text()",
    ],
)
def test_records_wake_no_transducer_even_where_they_are_longer_than_a_slice(xpath):
    record = b"<g k='1'><b>x</b>%s<a>1</a><a>2</a></g>" % (b"<c>&lt;</c>" * 4000)
    data = b"<r>" + record * 20 + b"</r>"
    chunks = [data[at : at + 50_000] for at in range(0, len(data), 50_000)]
    for count, steps in count_and_steps(xpath, [data]), count_and_steps(xpath, chunks, True):
        assert count == 20
        assert steps < 20 + 10  # Each result is a step.


def test_a_program_that_would_take_quadratic_time_leaves_the_element_to_the_network():
    few, many = (b"<r>" + b"<a/>" * size + b"<b/></r>" for size in (20, 20_000))
    assert count_and_steps("//a[following-sibling::b][last()]", [few]) == (1, 1)
    assert count_and_steps("//a[following-sibling::b][last()]", [many])[0] == 1
    assert count_and_steps("//a[following-sibling::b][last()]", [many])[1] > 20_000


@pytest.mark.parametrize(
    ("written", "literal"),
    [("a&#98;c", "abc"), ("&#233;t&#233;", "été"), ("x&lt;ab&gt;", "<ab>"), ("a\nb", "a b")],
)
def test_contains_sees_through_references_and_blanks(written, literal):
    data = "<r>" + f"<a k='{written}'/><a k='&amp;'/>" * 3 + "</r>"
    assert count_and_steps(f"//a[contains(@k, '{literal}')]", [data.encode()])[0] == 3
    assert count_and_steps("//a[contains(@k, 'amp')]", [data.encode()])[0] == 0


@pytest.mark.parametrize("literal", ["ab", "a b", "m<a", "<<a& b", "p;", "a\nb", "t <", "< >"])
def test_contains_finds_what_a_search_of_the_decoded_string_finds(literal):
    generator = random.Random(1)
    spellings = ["a", "b", " ", "m", "&lt;", "&amp;", "&#x000003C;", "&gt;", "\r\n", "zz" * 20]
    written = ["".join(generator.choices(spellings, k=30)) for _ in range(400)]
    data = ("<r>" + "".join(f"<a k='{each}'>{each}</a>" for each in written) + "</r>").encode()
    records = etree.fromstring(data)
    for path in (".", "@k"):
        xpath = f"//a[contains({path}, '{literal}')]"
        assert count_and_steps(xpath, [data])[0] == len(records.xpath(xpath))


def test_the_plan_of_the_tape_prints_its_programs_or_its_obstacle():
    assert str(compile_query("//a[b]/@k").network.tape).splitlines() == [
        "at each /descendant::a that holds b",
        "  attribute::k",
        "    where",
        "      context node",
        "      any",
        "        child::b",
        "          context node",
    ]
    tape = compile_query("//a[following::b]").network.tape
    assert str(tape) == "not used: following::b looks across the whole document"
