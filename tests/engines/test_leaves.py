"""The native engine takes an element that holds only text as one token, if it has all of it.

Fed byte by byte it never has, so that run is the reference.
"""

import random

import pytest

from spex.errors import XMLError
from spex.native import NativeEngine
from spex.options import Delivery, Reading
from spex.plan import compile_query
from spex.plan.builder import build_network
from spex.plan.lowering import lower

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
    run = engine.start(Reading(), delivery, print)
    error = None
    try:
        for chunk in chunks:
            run.feed(chunk)
        run.close()
    except XMLError as raised:
        error = str(raised)
    if delivery.format == "matches":
        results = [match for batch in iter(run.take_matches, []) for match in batch]
    else:
        results = b"".join(iter(run.take_lines, b""))
    tokens = None if error or delivery.max_count else run.statistics()["tokens"]
    return results, run.value(), error, tokens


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
