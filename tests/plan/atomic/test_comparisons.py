"""Where comparisons depart from XPath 1.0, wherever spex takes an XPath."""

import random
import warnings

import pytest

import spex
from spex.matching.plan import SetPlan
from spex.plan.sequences import formulas
from tests.cli.helpers import spex as command
from tests.engines.running import finish, start
from tests.oracle import Document, evaluate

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
    *("'2024-01-01'", "'é'", "'z'", "''", "'9'", "100", "'INF'", f"'{BIG}'", f"'-{BIG}'"),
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
        ("//a[@from < @to]", "'2024-01-01' is used as a number"),
        ("//a[@from >= '2024']", "'2024-01-01' is used as a number"),
        ("max(//@from)", "'2024-01-01' is used as a number"),
        ("//a[@id < @ref]", f"'{BIG}' is too long"),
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
