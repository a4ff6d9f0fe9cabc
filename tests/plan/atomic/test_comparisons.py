"""Where comparisons depart from XPath 1.0, wherever spex takes an XPath."""

import random
import warnings

import pytest

import spex
from spex.matching.plan import SetPlan
from spex.plan.sequences import formulas
from tests.cli.helpers import spex as command
from tests.engines.running import finish, start
from tests.oracle import COMPARISONS, Document, evaluate

pytestmark = pytest.mark.filterwarnings("ignore::spex.SpexWarning")

BIG = 1234567890123456789
TEXTS = [
    *("2023-12-31", "2024-01-01", "2024-01-01T09:00", "", "é", "9", "10", "INF", "-INF", "Inf"),
    *(BIG - 1, BIG, BIG + 1, -BIG, -BIG - 1, f" 0{BIG}.0 ", f"{BIG}.5", f"{BIG}0e-1"),
    *("1e19", "9999999999999999999.5", "-9999999999999999999.5", 2**53, 2**53 + 1, "1e999"),
]
VALUES = "".join(f"<a n='{n}' v='{text}'><v>{text}</v></a>" for n, text in enumerate(TEXTS))
DOCUMENT = f"<r>{VALUES}<a n='none'/></r>".encode()
CONSTANTS = [
    *(
        "'2024-01-01'",
        "'é'",
        "'z'",
        "''",
        "'9'",
        "'2024'",
        "'2023'",
        "100",
        "'INF'",
        f"'{BIG}'",
        f"'-{BIG}'",
    ),
    *(BIG, BIG + 1, -BIG, 10**19, -(10**19), 2**53),
]
OPERATORS = ("=", "!=", "<", "<=", ">", ">=")


def texts(query, **options):
    return [match.value for match in spex.evaluate(f"{query}/v", DOCUMENT, **options)]


def expected(query):
    return [node.value for node in evaluate(query, Document(DOCUMENT))]


def test_a_constant_that_is_no_number_compares_as_text(engine):
    query, variables = "//a[@v >= '2024-01-01' and v < $end]", {"end": "2024-02"}
    assert texts(query, variables=variables, engine=engine) == ["2024-01-01", "2024-01-01T09:00"]
    assert texts(query, variables=variables, engine=engine, strict=True) == []
    assert texts("//a[v > '9' and v < '11']", engine=engine) == ["10"]


def test_whole_numbers_compare_exactly(engine):
    same = [str(BIG), f" 0{BIG}.0 ", f"{BIG}0e-1"]
    assert texts(f"//a[@v = {BIG}]", engine=engine) == same
    assert texts("//a[v = $id]", variables={"id": BIG}, engine=engine) == same
    assert str(BIG + 1) in texts(f"//a[@v = {BIG}]", engine=engine, strict=True)
    assert spex.evaluate(f"{BIG} < {BIG + 1}", DOCUMENT, engine=engine) is True


def test_infinities_are_numbers(engine):
    assert texts("//a[v > 1e300 or @v < -1e300]", engine=engine) == ["INF", "-INF", "1e999"]
    assert spex.evaluate("number(//a[8]/v) > 1", DOCUMENT, engine=engine, strict=True) is False


@pytest.mark.parametrize("form", ["v {} {}", "not({1} {0} @v)", "concat(v, '') {} {}"])
def test_answers_are_those_of_the_oracle(engine, form):
    chance = random.Random(form)
    for constant in CONSTANTS:
        query = f"//a[{form.format(chance.choice(OPERATORS), constant)}]/@n"
        for size in (len(DOCUMENT), 7):  # on the tape, and with futures
            chunks = (DOCUMENT[at : at + size] for at in range(0, len(DOCUMENT), size))
            assert [each.value for each in finish(start(engine, query), *chunks)] == expected(query)


ASCENDING = [
    [
        *("0001-01-01T00:00+14:00", "1969-12-31", "2024-01-01T01:00+02:00", "2023-12-31 23:30 Z"),
        *(" 2024-01-01 ", "2024-01-01T00:00:00.000000001Z", "2024-01-01T00:00:00.5", "2024-02-29"),
        *("2024-02-29-05:00", "2024-02-29T00:00-0530", "2024-02-29T07:00+01", "9999-12-31"),
    ],
    [
        *("-INF", "-1e19", "-9999999999999999999.5", -BIG - 1, -BIG, -(2**53) - 1, -(2**53), -1),
        *(9, 10, 2**53 - 1, 2**53, 2**53 + 1, f"0.0{BIG}e20", f"+0{BIG}.5", BIG + 1, "1e19", "INF"),
    ],
    *(["2024-02-30"], ["2024-01-01T09"], ["0000-01-01"], ["n/a"], [""]),  # in order with nothing
]
RANKED = [
    (str(text), group, rank if texts[1:] else float("nan"))
    for group, texts in enumerate(ASCENDING)
    for rank, text in enumerate(texts)
]


@pytest.mark.parametrize(
    ("form", "symbol"),
    [
        ("@x {} @y", "<"),
        ("x {} y", "<="),
        ("concat(x, '') {} @y", ">="),
        ("@x {} y[last()]", ">"),
        ("some $y in reverse(y) satisfies x[1] {} $y", "<="),
    ],
)
def test_two_texts_are_ordered_as_dates_or_as_exact_numbers(engine, form, symbol):
    pairs = [
        (one, other)
        for one in RANKED
        for other in RANKED
        if engine == "native" or abs(one[2] - other[2]) <= 1
    ]
    rows = (
        f"<a n='{n}' x='{x}' y='{y}'><x>{x}</x><y>{y}</y></a>"
        for n, ((x, *_), (y, *_)) in enumerate(pairs)
    )
    document, query = f"<r>{''.join(rows)}</r>".encode(), f"//a[{form.format(symbol)}]/@n"
    in_order = [
        str(n)
        for n, ((_, group, rank), (_, other_group, other_rank)) in enumerate(pairs)
        if group == other_group and COMPARISONS[symbol](rank, other_rank)
    ]
    for size in (len(document), 13):  # on the tape, and with futures
        chunks = (document[at : at + size] for at in range(0, len(document), size))
        assert [each.value for each in finish(start(engine, query), *chunks)] == in_order


@pytest.mark.parametrize(
    "query",
    [
        "//a[x < y]",
        "//a[x >= .//y]",
        "//a[x[1] > ../a/y]",
        "//a[y <= preceding::x]",
        "/r[//x > //y]/a",
    ],
)
def test_some_pair_of_many_is_in_order(engine, query):
    chance = random.Random(query)

    def some(name, texts):
        chosen = chance.sample([*texts, "n/a", "5"], chance.randrange(4))
        return "".join(f"<{name}>{text}</{name}>" for text in chosen)

    for texts in (*ASCENDING[:2], [*ASCENDING[0], *ASCENDING[1]]):
        rows = "".join(f"<a n='{n}'>{some('x', texts)}{some('y', texts)}</a>" for n in range(25))
        document = f"<r>{rows}</r>".encode()
        wanted = [node.value for node in evaluate(f"{query}/@n", Document(document))]
        for chunks in ([document], (document[at : at + 9] for at in range(0, len(document), 9))):
            found = finish(start(engine, f"{query}/@n"), *chunks)
            assert [each.value for each in found] == wanted != []


def test_a_year_in_quotes_compares_with_dates(engine):
    wanted = ["2024-01-01", "2024-01-01T09:00"]
    assert texts("//a[@v >= '2024'][v < '2025']", engine=engine) == wanted
    assert (
        texts(
            "//a[every $y in reverse(('2023', '2024')) satisfies v > $y][v < '2025']", engine=engine
        )
        == wanted
    )


def test_a_strict_query_orders_only_doubles(engine):
    document = f"<r><a x='2024-01-01' y='2024-01-02'/><a x='{BIG}' y='{BIG + 1}'/></r>".encode()
    assert spex.evaluate("count(//a[@x < @y])", document, engine=engine) == 2
    assert spex.evaluate("count(//a[@x < @y])", document, engine=engine, strict=True) == 0


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ("xs:decimal(/a/@x) + xs:decimal(/a/@y)", "0.3"),
        ("-(/a/@x cast as xs:decimal) * 3", "-0.3"),
        ("xs:integer(/a/@id) + 1", str(BIG + 1)),
        ("xs:integer(/a/@id) idiv -10 mod 100", "-78"),
        ("xs:integer(/a/@id) div 0", "Infinity"),
        ("for $p in /a/@x/xs:decimal(.) return $p + 0.2", "0.3"),
        ("let $p := sum(/a/@x/xs:decimal(.)) return $p + 0.2", "0.3"),
        ("/a/@x ! xs:decimal(.) ! (. + 0.2)", "0.3"),
        ("count(/a[xs:decimal(@x) + xs:decimal(@y) = 0.3])", "1"),
        ("xs:decimal(/a/@x) + /a/@y", "0.30000000000000004"),
        ("for $p in 0.1 return $p + 0.2", "0.30000000000000004"),
    ],
)
def test_arithmetic_after_a_cast_is_exact(query, answer):
    document = f"<a x='0.1' y='0.2' id='{BIG}'/>".encode()
    assert spex.evaluate(f"string({query})", document) == answer


def test_a_set_of_queries_stays_indexed(engine):
    queries = {f"{op}{each}": f"//a[v {op} {each}]/@n" for op in OPERATORS for each in CONSTANTS}
    queries |= {f"day {n}": f"//a[@v >= '2024-01-0{n}'][@v < '2024-{n}']/@n" for n in range(9)}
    subscriptions = spex.QuerySet(queries, engine=engine)
    found = {name: [] for name in queries}
    for name, match in subscriptions.select(DOCUMENT):
        found[name].append(match.value)
    assert found == {name: expected(query) for name, query in queries.items()}
    for shape in ("//a[@v > 'x{}']", f"//a[@v = {BIG}{{}}]"):
        plan = SetPlan([*"0123456789"], [shape.format(n) for n in range(10)], {})
        assert sum(each.kind == "lane" for each in plan.network.transducers) == 1


LOOKALIKES = ["1500,75", " 1,234.5 ", "1\xa0234,5\u202f€", "-$3", "£ 3", "5%", "1'000", "1.234.567"]
LOOKALIKES += ["2024-01-01", "2024-01-01T09:00:00.5Z"]
OTHERS = [
    "n/a",
    "2024-01-011",
    "2024-01-01 x",
    "1.2.3",
    "1 2",
    "1,",
    "1,2345,678",
    "$",
    "5 %%",
    "1," + "0" * 40,
]


@pytest.mark.parametrize("text", LOOKALIKES + OTHERS)
@pytest.mark.parametrize("query", ["//a[. > 100]", f"//a[@v = {BIG}]", "sum(//a)"])
def test_one_warning_quotes_what_only_looks_like_a_number(engine, query, text):
    document = f"""<r><a v="x">x</a>{f'<a v="{text}">{text}</a>' * 2}</r>""".encode()
    for source in (document, (bytes([byte]) for byte in document)):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            spex.evaluate(query, source, engine=engine)
        said = [str(each.message) for each in caught]
        assert len(said) == (text in LOOKALIKES)
        assert all(repr(text.strip()) in each for each in said)


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("//a[@from >= 2024]", "'2024-01-01' is used as a number"),
        ("//a[@sum < @id]", "'1,5' looks like"),
        ("//a[@from < @to][@from >= '2024'][@id < @ref][not(@ref <= @id)]", None),
        ("max(//@from)", "'2024-01-01' is used as a number"),
        ("max(//@id)", f"'{BIG}' is too long"),
        ("for $n in (1, 2) return //a[@sum > $n]", "'1,5' looks like"),
        ("//a[@sum > xs:integer(@id)]", "'1,5' looks like"),
        ("//a[@from lt @to][xs:date(@from) < @to][xs:integer(@id) < @ref]", None),
        (f"//a[@id != @ref][@id = {BIG}][@below = -{BIG}][@from >= '2024-01']", None),
    ],
)
def test_doubles_are_not_silent_where_they_fail(engine, query, said):
    row = f"from='2024-01-01' to='2024-02-01' id='{BIG}' ref='{BIG + 1}' below='-{BIG}' sum='1,5'"
    document = f"<r><a {row}/></r>".encode()
    for source in (document, (bytes([byte]) for byte in document)):
        formulas._remembered.cache_clear()
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            answer = spex.evaluate(query, source, engine=engine)
        assert len(caught) == bool(said)
        assert said in str(caught[0].message) if said else len(answer) == 1


def test_threads_and_files_share_that_warning(tmp_path):
    for name in "ab":
        rows = "".join(f"<a>{n},5</a>" for n in range(200_000))
        (tmp_path / f"{name}.xml").write_text(f"<r>{rows}</r>")
    with pytest.warns(spex.SpexWarning, match="'0,5'") as caught:
        assert list(spex.select("//a[. > 1]", tmp_path, threads=2)) == []
    assert len(caught) == 1


USERS = b"<r><user active='true'/><user active='false'/></r>"


@pytest.mark.parametrize(
    "use",
    [
        lambda query: spex.compile(query),
        lambda query: list(spex.QuerySet({"q": query}).select(USERS)),
        lambda query: list(spex.rows(query, USERS, {"active": "@active"})),
        lambda query: list(spex.rows("/r", USERS, {"n": f"count({query})"})),
        lambda query: spex.edit(USERS, delete=query),
    ],
)
def test_a_comparison_with_true_gets_a_warning(use):
    with pytest.warns(spex.SpexWarning, match=r"@active = true\(\) .* write @active = 'true'"):
        use("//user[@active = true()]")


def test_strict_queries_get_no_warnings(engine):
    warnings.simplefilter("error")
    options = {"engine": engine, "strict": True, "variables": {"n": "2"}}
    assert spex.evaluate("count(//user[@active = true()][$n])", USERS, **options) == 2
    assert spex.evaluate("/a > 1", b"<a>1,5</a>", **options) is False


def test_a_string_is_no_position():
    with pytest.raises(spex.QueryError, match=r"number\(\$n\)"):
        spex.compile("//user[$n]", variables={"n": "2"})
    assert spex.evaluate("count(//user[number($n)])", USERS, variables={"n": "2"}) == 1
    assert spex.evaluate("count(//user[$all])", USERS, variables={"all": "yes"}) == 2


@pytest.mark.parametrize(
    ("words", "out", "said"),
    [
        (["-c", "//a[@day >= '2024-01-01']"], "1\n", ""),
        (["-c", "//a[. > 100]"], "1\n", "'1500,75' looks like a number"),
        (["-c", "//a[@on = true()]"], "2\n", "write @on = 'true'"),
        (["--arg", "n", "2", "//a[$n]"], "", "number($n)"),
    ],
)
def test_the_command_line_says_so(tmp_path, words, out, said):
    rows = '<a day="2023-12-30" on="false">1500,75</a><a day="2024-01-02" on="true">200</a>'
    (tmp_path / "a.xml").write_text(f"<r>{rows}</r>")
    outcome = command(*words, tmp_path / "a.xml")
    assert (outcome.out, said in outcome.err, bool(outcome.err)) == (out, True, bool(said))


def test_a_creek_compares_whole_numbers_exactly(engine):
    kept = b"".join(spex.creek(f"| * | a.v = {BIG + 1} | + |", DOCUMENT, engine=engine))
    assert kept.count(b"<a ") == 1
