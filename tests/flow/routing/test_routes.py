"""Cases small enough to check by eye."""

import json

import pytest

from spex import Flow
from spex.tables import reading
from tests.cli.helpers import read_until, spawned, spex

PAPER = """return stocks/stock/price >> stock_stream2
        from stocks/stock/price << stock_stream"""
STOCKS = (
    b'<stocks><stock s="A"><price>1</price></stock><stock s="B"><price>20</price></stock></stocks>'
    b'<stocks><stock s="A"><price>300</price></stock></stocks>'
)
PRICES = ["<price>1</price>", "<price>20</price>", "<price>300</price>"]


def test_the_example_of_the_paper(route, engine):
    outcome, prices = route(PAPER, "stock_stream2", "--engine", engine, stock_stream=STOCKS)
    assert (outcome, prices) == ((0, "", ""), PRICES)


@pytest.mark.parametrize("script", [PAPER, f"{PAPER}; return * >> t from * << stock_stream2"])
def test_an_element_is_written_when_it_closes(tmp_path, script):
    (tmp_path / "script").write_text(script)
    with spawned("run", tmp_path / "script") as process:
        process.stdin.write(b"<stocks><stock><price>1</price>")
        read_until(process.stdout.fileno(), b"<price>1</price>\n")


def test_an_element_stands_alone_on_one_line(route, engine):
    xml = b'<r xmlns="d" xmlns:p="u"><p:a k="&#10;">\n&lt;<![CDATA[&]]></p:a></r>'
    _, found = route("return r/* >> t from r << s", "t", "--engine", engine, s=xml)
    assert found == ['<p:a xmlns="d" xmlns:p="u" k="&#10;">&#10;&lt;&amp;</p:a>']


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("FROM //stock << S WHERE @s = $sym RETURN //price >> T;", [0, 2]),
        ("return $x/price >> t from //stock as $x << s where $x/price > 5", [1, 2]),
        ("return //price >> t where @s = 'B' return //price >> u from //stock << s", [1]),
        (
            "return //price >> t -- it's; so\n /* a ; */ from //stock << s where @s != ';'",
            [0, 1, 2],
        ),
        ("return //price >> t from //stock << s where not(from) and @s != ' within 5'", [0, 1, 2]),
        ("return //price >> t from //stock << s where @s = ('B', 'C')", [1]),
        ("return $x/price >> t from //stock as $x << s where $x/price/xs:decimal(.) gt 5", [1, 2]),
        ("return //(price | z) >> t from //stock[tokenize(@s) = 'B'] << s", [1]),
        ("return //stock/node() >> t from / << s", [0, 1, 2]),
        ("return price[2] >> t from * << u; return //price >> u from / << s", [1]),
        ("return price >> t from * << u; return //none >> u from / << s", []),
    ],
)
def test_spellings(route, script, expected):
    outcome, found = route(script, "t", "--arg", "sym", "A", s=STOCKS)
    assert (outcome.err, found) == ("", [PRICES[n] for n in expected])


def test_a_split_and_a_merge(route):
    script = """
        return //price[. < 10] >> low return //price[. > 100] >> high from //stock << s;
        return * >> t from * << low; return * >> t from * << high"""
    _, low, high, both = route(script, "low high t", s=STOCKS)
    assert (low, high, sorted(both)) == (PRICES[:1], PRICES[2:], PRICES[::2])


def test_a_chain_and_cql_run_in_the_one_network_of_their_input(route, monkeypatch):
    plans, load_engine = [], reading.load_engine
    monkeypatch.setattr(
        reading, "load_engine", lambda plan, *rest: plans.append(plan) or load_engine(plan, *rest)
    )
    script = """
        return stocks/stock >> u from stocks/stock << s where @s = 'A';
        return stock/price >> t from stock << u;
        CREATE STREAM t FROM '/price' COLUMNS (p INTEGER PATH '.');
        SELECT p FROM t WHERE p > 1"""
    outcome, found = route(script, s=STOCKS)
    assert found == PRICES[::2]
    assert json.loads(outcome.out)["p"] == 300
    (plan,) = plans
    assert all(table.record.startswith("/child::stocks") for table in plan.tables)


ORDERS = b'<o id="1" t="0"/><o id="2" t="10"/>'
PAYMENTS = b'<p of="2" t="15"/><p of="1" t="16"/>'


@pytest.mark.parametrize(
    ("window", "ids"),
    [
        ("within 5 seconds on $o/@t, $p/@t", "2"),
        ("within 16 on @t slack 1", "21"),
        ("within 4 on @t", ""),
        ("within 0", ""),
        ("within 1 hour", "12"),
    ],
)
def test_windows(route, window, ids):
    script = f"return o >> t from o << s as $o, p << u as $p where $o/@id = $p/@of {window}"
    outcome, found = route(script, s=ORDERS, u=PAYMENTS)
    assert outcome.status == 0
    assert sorted(line[7] for line in found) == sorted(ids)


TWO = "from a << s as $x from b << u as $y"


@pytest.mark.parametrize(
    ("script", "at", "message"),
    [
        ("return a >> t from a << t", "t", "cycle: t >> t"),
        ("return a >> t from a << u; return a >> u from b << t", "t", "cycle: t >> u >> t"),
        ("return a >> t", "return a >> t", "lacks a clause: from"),
        ("return a > t from a << s", "a > t from a << s", "return PATH >> STREAM"),
        ("return a >> from a << s", "from a << s", "name of a stream"),
        ("return a >> t form a << s", "form a << s", "did you mean from"),
        ("retrun a >> t from a << s", "retrun a >> t from a << s", "did you mean RETURN"),
        ("return a >> t from a[ << s", " << s", ""),
        ("return a/@k >> t from a << s", "a/@k >> t from a << s", "holds elements"),
        ("return a >> t from count(a) << s", "count(a) << s", "gives a number"),
        ("return a >> t from a << s where . = $v", "$v", "--arg v"),
        ("return a >> t from a << s within 5", "within 5", "several from clauses"),
        ("return a >> t from a << s where position() = 2", "position() = 2", "from a/b[2]"),
        (
            "return a >> t from a << s return b >> u from b << s",
            "return b >> u from b << s",
            "semicolon",
        ),
        (f"return $x >> t {TWO}", "b << u as $y", "need a window"),
        (f"return $x >> t {TWO} within 1 where $x = $z", "$z", "no from clause"),
        (f"return $x >> t {TWO} within 1 where $x = k", "k", "starts at a variable"),
        (f"return $x >> t {TWO} within 1 where namespace-uri()", "namespace-uri()", "a variable"),
        (f"return $x >> t {TWO} within 1 where $x[. = $y]", "$y]", "inside"),
        (f"return $x >> t {TWO} within 1 where $x ! $y", "$y", "after '!'"),
        (f"return $x >> t {TWO} within 1 where $x eq $y", "$x eq $y", "XPath 1.0"),
        ("return a >> t from reverse(a) << s", "reverse(a) << s", "gives a sequence"),
        (f"return $x >> t {TWO} within 1 on $x/@t", "$x/@t", "one time for each"),
        (f"{TWO} within 1 return c >> t", "c >> t", "one variable"),
    ],
)
def test_mistakes_are_pointed_at(route, script, at, message):
    outcome, _ = route(script)
    assert outcome.status == 2
    assert f"line 1, column {len(script) - len(at) + 1}: " in outcome.err
    assert message in outcome.err


def test_what_came_before_an_error_is_written(route):
    outcome, found = route("return a >> t from a << s", s=b"<a/><a></b>")
    assert (outcome.status, found) == (2, ["<a/>"])


def test_routes_from_python():
    flow = Flow()
    script = "return //stock >> u from / << s; return stock/price >> t from stock << u"
    flow.execute(script, {"s": STOCKS})
    flow["u"]  # Nothing reads it, and that must not hold up the input.
    prices = flow["t"].collect()
    flow.run()
    assert [each["xml"] for each in prices] == PRICES


def test_the_input_is_not_overwritten(tmp_path):
    (tmp_path / "script").write_text("return a >> t from a << s")
    (path := tmp_path / "a.xml").write_text("<a/>")
    done = spex("run", tmp_path / "script", "--input", f"s={path}", "--output", f"t={path}")
    assert "would overwrite" in done.err
    assert path.read_text() == "<a/>"


@pytest.mark.parametrize("rest", ["", "; return * >> u from * << t"])
def test_strict_restricts_only_what_the_script_says(route, rest):
    script = f"return //price >> t from //stock << s where @s = 'A' {rest}"
    outcome, found = route(script, "t", "--strict", s=b"<r>%s</r>" % STOCKS)
    assert (outcome.err, found) == ("", PRICES[::2])


@pytest.mark.parametrize("condition", [">= '9007199254740993x'", "= 9007199254740993"])
def test_a_condition_on_two_streams_compares_text_and_long_numbers(route, condition):
    script = f"""return $b/v >> t from //a as $a << s, //b as $b << u
        where concat($a/@k, $b/v) {condition} within 10"""
    endings = ["2", "3", "3x"]
    u = "<r>" + "".join(f"<b><v>{each}</v></b>" for each in endings) + "</r>"
    _, found = route(script, s=b'<r><a k="900719925474099"/></r>', u=u.encode())
    assert found == ["<v>3x</v>" if "x" in condition else "<v>3</v>"]


@pytest.mark.parametrize(
    ("condition", "found"),
    [
        ("not($a/@k = $b/v)", "23"),
        ("boolean(substring-after($b/v, $a/@k))", "3"),
        ("$a/@k = $b/v or $a/@k * 2 = $b/v", "12"),
        ("($a/@k = $b/v and $b/v) = $b/@on", "13"),
        ("$b/v div $a/@k != $b/v", "3"),
    ],
)
def test_a_condition_on_two_streams_follows_xpath(route, condition, found):
    script = f"return $b >> t from a as $a << s, b as $b << u where {condition} within 10"
    u = b'<b n="1" on=""><v>1</v></b><b n="2" on=""><v>2</v></b><b n="3"><v>1x</v></b>'
    assert "".join(line[6] for line in route(script, s=b'<a k="1"/>', u=u)[1]) == found


def test_a_condition_on_two_streams_orders_dates(route):
    script = "return $b/v >> t from //a as $a << s, //b as $b << u where $a/@k < $b/v within 10"
    u = b"<r><b><v>2024-01-01T01:00+02:00</v></b><b><v>2024-01-02</v></b></r>"
    assert route(script, s=b'<r><a k="2024-01-01"/></r>', u=u)[1] == ["<v>2024-01-02</v>"]


@pytest.mark.parametrize(
    ("predicate", "said"),
    [("v[$n]", "number($n)"), ("@on = true()", "warning: "), ("v > 1", "'1,5' looks like")],
)
@pytest.mark.parametrize("form", ["//a[{}] << s", "//a as $a << s where $a/{}"])
def test_a_route_names_the_pitfalls_of_its_paths(route, form, predicate, said):
    script, document = f"return //v >> t from {form.format(predicate)}", b"<a on=''><v>1,5</v></a>"
    outcome, _ = route(script, "t", "--arg", "n", "2", s=b"<r>%s</r>" % document)
    assert said in outcome.err
