"""XPath 3.1 on a document that is small enough to check by eye."""

import datetime
import pickle
from decimal import Decimal

import pytest

import spex
from spex.errors import EvaluationError

DOCUMENT = b"""<r xmlns:p="urn:p"><a k="1" t="x y"><b>3</b><b>1</b></a><!--c-->\
<a k="2" d="2024-02-29"><b>1</b><c><a k="3"><b>0.1</b></a></c></a><p:e/><?pi x?></r>"""
ENGINES = pytest.mark.parametrize("engine", ["native", "python"])


def shown(answer):
    if isinstance(answer, list):
        return [shown(each) for each in answer]
    if isinstance(answer, spex.Match):
        return answer.name + answer.attrib.get("k", answer.value if answer.name != "r" else "")
    return answer


@ENGINES
@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("1 to 3, 'it''s' (: a (: nested :) comment :), 1.50", [1, 2, 3, "it's", Decimal("1.50")]),
        ("()", []),
        ("(1 to 5)[. mod 2 = 1][last()]", [5]),
        ("(3, 1, 2)[.]", []),
        ("for $i in 1 to 2, $j in $i to 2 return $i || $j", ["11", "12", "22"]),
        ("let $x := 1 return (let $x := ($x, 2) return $x, $x)", [1, 2, 1]),
        ("-1 cast as xs:string", "-1"),
        ("'a b' => tokenize() => count()", 2.0),
        ("//a/string(@k)", ["1", "2", "3"]),
        ("/r/(a | p:e)/name()", ["a", "a", "p:e"]),
        ("//a ! position(), //a ! last()", [1, 2, 3, 3, 3, 3]),
        ("//a ! .//b", ["b3", "b1", "b1", "b0.1", "b0.1"]),
        ("//b ! ..", ["a1", "a1", "a2", "a3"]),
        ("reverse(//a)", ["a3", "a2", "a1"]),
        ("reverse(//a)/b", ["b3", "b1", "b1", "b0.1"]),
        ("(//b[1], //a[@k = 1])/string()", ["3", "1", "0.1", "31"]),
        ("//a/(b, c)[last()]", ["b1", "c0.1", "b0.1"]),
        ("//a/(c//b, b)[1]", ["b3", "b0.1"]),
        ("//*/(following::b, @k)[last()]", ["k1", "k2", "k3", "b0.1"]),
        ("//*/(.//b)[last()]", ["b1", "b0.1"]),
        ("for $k in ('1', '3', 'x') return count(//b[. = $k])", [2, 1, 0]),
        ("for $k in ('1', '0.10', 0.10, 1) return count(//b[. = $k])", [2, 0, 1, 2]),
        ("for $k in ('1.0', '3.0') return count(//b[number() = $k])", [2, 1]),
        ("for $a in //a return //a[$a/b = (b, @k) and count(c) + 1]", ["a1", "a2", "a3"] * 2),
        ("for $k in ('3', '1', '1') return (//a)[b = $k and position() = 2]", ["a2", "a2"]),
        ("//a[not(@k = //b/normalize-space())]", ["a2"]),
        ("//a ! (b/concat(., 'x') = distinct-values(//@k/concat(., 'x')))", [True, True, False]),
        ("//a[xs:integer(@k) = max(//a/xs:integer(@k))]", ["a3"]),
        ("//a[tokenize(@t) = //@t/tokenize(.)[2] or @d = //@d/xs:date(.)]", ["a1", "a2"]),
        ("//a[if (@z) then @k = sum(//b/xs:integer(.)) else xs:integer(@k) = 1]", ["a1"]),
        ("sort(//b)", ["b0.1", "b1", "b1", "b3"]),
        ("'head', //a/(@k || ':' || count(b)), count(//b)", ["head", "1:2", "2:1", "3:1", 4]),
        ("for $a in //a, $b in //b[. = $a/@k] return $a/@k || $b", ["11", "11", "33"]),
        ("for $b in //b[. = 0.1] return $b/ancestor::*[position() = (1 to 9)[2]]", ["c0.1"]),
        ("//a ! (if (@t) then @t else 'none')", ["tx y", "none", "none"]),
        ("//a[if (@t) then b = 3 else c]", ["a1", "a2"]),
        ("if (//z) then //b else //c", ["c0.1"]),
        ("//a[every $b in b satisfies $b < @k]", ["a2", "a3"]),
        ("some $b in //b satisfies xs:decimal($b) lt 1", True),
        ("//a[@k || b = '21' or @k = b || 0]", ["a2"]),
        ("//a[tokenize(@t) = 'y']/@k", ["k1"]),
        ("//b[xs:integer(../@k) idiv 2 + 1]", ["b3"]),
        ("//a[@d][xs:date(@d) gt xs:date('2024-01-01')]/..", ["r"]),
        ("count(//a[b[1] is b[last()]])", 2.0),
        ("//a[count(* except b) = 1], //a[.//b intersect c//b]", ["a2", "a2"]),
        ("(//b)[1] << (//c)[1]", True),
        ("//z eq 1", None),
        ("distinct-values(//b)", ["3", "1", "0.1"]),
        ("count(distinct-values(//b/number()))", 3.0),
        ("sum(//b/xs:decimal(.))", Decimal("5.1")),
        ("avg(//a/xs:integer(@k)), sum(//*/xs:integer(@k)), //a/xs:integer(count(b) div 2)",
         [Decimal(2), 6, 1, 0, 0]),
        ("max(//a/xs:date(@d))", datetime.date(2024, 2, 29)),
        ("subsequence(//b/string(), 2, 2)", ["1", "1"]),
        ("head(//b/xs:integer(.))", [3]),
        ("if (//z) then sum(//b/xs:integer(.)) else 'unused'", "unused"),
        ("deep-equal((//b)[2], (//b)[3]), deep-equal(/r/a[1], /r/a[2])", [True, False]),
        ("//c/root() is /", True),
        ("//*[not(has-children())]/path()", ["/Q{}r[1]/Q{urn:p}e[1]"]),
        ("(//@d, //b[. = 3]/text()) ! path()",
         ["/Q{}r[1]/Q{}a[2]/@d", "/Q{}r[1]/Q{}a[1]/Q{}b[1]/text()[1]"]),
        ("count(//element(b) union //attribute() union //processing-instruction(pi))", 10.0),
        ("count(//b/ancestor::document-node(element(r)))", 1.0),
    ],
)  # fmt: skip
def test_answers(query, expected, engine):
    compiled = spex.compile(query, engine=engine)
    bytewise = [DOCUMENT[at : at + 1] for at in range(len(DOCUMENT))]
    assert repr(shown(compiled.evaluate(DOCUMENT))) == repr(expected)
    assert repr(shown(pickle.loads(pickle.dumps(compiled)).evaluate(bytewise))) == repr(expected)


@ENGINES
def test_nodes_of_a_sequence_are_those_of_a_path(engine):
    every = "/ | //node() | //@* | //namespace::*".replace("/ |", "(/) |")
    document = DOCUMENT.replace(b"<c>", b"\n<c xmlns='urn:c'>&amp;")
    expected = spex.evaluate(every, document)
    found = spex.evaluate(f"reverse({every})", document, engine=engine)[::-1]
    assert found == expected
    assert [each.to_dict() for each in found] == [each.to_dict() for each in expected]


@ENGINES
@pytest.mark.parametrize(
    ("query", "code"),
    [
        ("//b/xs:integer(.)", "FORG0001"),
        ("//b[xs:integer(.) > 1]", "FORG0001"),
        ("//a[b eq '1']", "XPTY0004"),
        ("(1, //a)/b", "XPTY0019"),
        ("(1, 2) ! b", "XPTY0020"),
        ("//a/(b, 1)", "XPTY0018"),
        ("//a/(@t, 'none')[1]", "XPTY0018"),
        ("//a[@k = sum(//b/xs:integer(.))]", "FORG0001"),
        ("//a is //b", "XPTY0004"),
    ],
)
def test_errors(query, code, engine):
    with pytest.raises(EvaluationError, match=code) as caught:
        spex.evaluate(query, DOCUMENT, engine=engine)
    assert caught.value.code == code


@ENGINES
@pytest.mark.parametrize(
    "query",
    [
        "/r/g[ok]/v[xs:integer(@n) = 1]",
        "//v[../ok][xs:integer(@n) = 1]",
        "/r/g[ok]/v[xs:integer(@n) = 1][1]",
        "/r/g[ok]/v[xs:integer(@n)]",
        "/r/g[ok]/v[1][xs:integer(@n) = 1][last()]",
        "//v[../ok][xs:integer(@n)]",
        "//v[../ok][1][xs:integer(@n) = 1][1]",
        "(/r/g[ok]/v)[xs:integer(@n) = 1][1]",
    ],
)
def test_a_formula_does_not_fail_at_a_node_that_is_never_selected(query, engine):
    pieces = [b"<r><g><v n='x'/>", b"</g><g><v n='1'/>", b"<ok/></g></r>"]
    for source in pieces, b"".join(pieces):
        assert [each.xml for each in spex.select(query, source, engine=engine)] == ['<v n="1"/>']


@ENGINES
def test_items_before_an_error_are_given_and_the_error_has_its_place(engine):
    items = spex.select("//b/xs:integer(.)", DOCUMENT, engine=engine)
    assert [next(items) for _ in range(3)] == [3, 1, 1]
    with pytest.raises(EvaluationError, match=f"at byte {DOCUMENT.index(b'<b>0.1')}"):
        next(items)


@ENGINES
def test_so_it_is_in_a_predicate(engine):
    nodes = spex.select("//b[xs:integer(.) = 3]", DOCUMENT, engine=engine)
    assert next(nodes).value == "3"
    with pytest.raises(EvaluationError, match=r"in xs:integer.*'0.1'") as caught:
        next(nodes)
    assert DOCUMENT.index(b"<b>0.1") < caught.value.offset <= DOCUMENT.index(b"</a></c>")


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("//a[@k = 1 || @k = 2]", "write 'or'"),
        ("//a[b and not(@k = 1 || b > 2)]", "write 'or'"),
        ("if (contains(., 'x') || b) then 1 else 2", "write 'or'"),
        ("//a[@k in (1, 2)]", r"write A = \("),
        ("for $a in //a where $a/b return $a", "write a predicate"),
        ("let $a := 1 let $b := 2 return $a", "write 'return' before it"),
        ("if (b) then c", r"else \(\)"),
    ],
)
def test_slips_from_other_languages(query, words):
    with pytest.raises(spex.QueryError, match=words):
        spex.compile(query)


def test_a_long_chain_of_choices_compiles():
    assert len(spex.evaluate("//a[" + "if (z) then c else " * 90 + "b]", DOCUMENT)) == 3


def test_a_long_chain_of_operators_runs_in_a_predicate():
    chain = "xs:integer(@k)" + " + 1" * 1200
    assert shown(spex.evaluate(f"//a[{chain} = 1202]", DOCUMENT)) == ["a2"]
