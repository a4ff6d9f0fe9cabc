"""The live view: its server, and its page in Chromium."""

import json
import re
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from spex_viewer.monitor import Monitor
from spex_viewer.pages import static
from tests.cli.helpers import ROOT, read_until, spawned, spex
from tests.flow.shedding.overload import BOUND, Overload

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture
def run():
    """A flow on a simulated clock, which stands still unless the test plays it."""
    run = Overload()
    rated = run.costly(run.flow["s"], 0.004).quality(latency=BOUND, value=("v", {0: 0, 100: 1}))
    run.results = run.collect(rated, "checked")
    with Monitor(run.flow._program, HOSTILE) as run.monitor:
        yield run


@pytest.fixture
def expect():
    expect = pytest.importorskip("playwright.sync_api").expect
    expect.set_options(timeout=60_000)
    return expect


def ask(run, path, parameters=None, **body):
    address = urlsplit(run.monitor.url)
    connection = HTTPConnection(address.netloc, timeout=60)
    connection.request(
        "POST" if body else "GET",
        f"{path}?{address.query if parameters is None else parameters}",
        json.dumps(body) if body else None,
        {"Content-Type": "application/json"},
    )
    response = connection.getresponse()
    text = response.read().decode()
    connection.close()
    return response.status, text if path == "/" else json.loads(text)


@pytest.mark.parametrize("parameters", ["", "token=", "token=wrong", "token=%C3%A9%FF", "{}x"])
def test_every_request_needs_the_token(run, parameters):
    parameters = parameters.format(urlsplit(run.monitor.url).query)
    _, added = ask(run, "/add", query="SELECT n FROM s")
    before = run.labels()
    assert ask(run, "/", parameters) == (403, static("locked.html"))
    for path, body in [("/state", {}), ("/add", {"query": "SELECT v FROM s"}), ("/remove", added)]:
        status, answer = ask(run, path, parameters, **body)
        assert (status, list(answer)) == (403, ["error"])
    assert run.labels() == before


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ("SELECT m FROM s", "line 1, column 8: there is no column m"),
        ("", "give one SELECT, not 0"),
        ("SELECT n FROM s; SELECT v FROM s", "give one SELECT, not 2"),
        ("CREATE STREAM t (n INT); SELECT n FROM t", "reads the streams that are running"),
        ("SELECT n FROM unread", "this run does not read unread"),
        (5, "the query is missing"),
    ],
)
def test_a_refused_query_changes_nothing(run, query, reason):
    run.flow.execute("CREATE STREAM unread (n INT)")
    before = run.labels()
    status, answer = ask(run, "/add", query=query)
    assert (status, run.labels()) == (400, before)
    assert reason in answer["error"]


def test_only_ad_hoc_queries_can_be_removed_and_they_define_nothing(run):
    query = "CREATE VIEW w AS SELECT n FROM s; SELECT * FROM w"
    assert [ask(run, "/add", query=query)[0] for _ in range(17)] == [200] * 16 + [400]
    assert ask(run, "/remove", number=ask(run, "/state")[1]["outputs"][0]["number"])[0] == 404


def test_an_ad_hoc_query_that_fails_does_not_end_the_run(run):
    run.flow.view("broken", run.flow["s"].map(x=lambda row: 1 / (row["n"] - 5)))
    before = run.labels()
    _, added = ask(run, "/add", query="SELECT * FROM broken")
    run.play(1, 100)
    assert ask(run, "/state")[1]["outputs"][-1]["failure"] == "division by zero"
    assert run.labels() == before
    assert len(run.results) > 90
    assert ask(run, "/remove", **added)[0] == 200
    run.collect(run.flow["s"].map(x=lambda row: 1 / 0))
    with pytest.raises(ZeroDivisionError):
        run.play(1, 100)


def test_a_port_that_is_taken_overwrites_no_output(run, tmp_path):
    (output := tmp_path / "out.jsonl").write_text("kept")
    script, port = ROOT / "examples" / "hourly.sql", urlsplit(run.monitor.url).port
    status, _, message = spex("run", script, f"--output=q1={output}", "--monitor", "--port", port)
    assert (status, output.read_text()) == (2, "kept")
    assert f"cannot listen on port {port}" in message
    assert "--port is for --monitor" in spex("run", script, "--port", port).err


@pytest.mark.thorough
def test_the_page_follows_an_overload(run, page, expect):
    run.play(4, 100)
    page.goto(run.monitor.url)
    expect(page.locator("#status")).to_have_text("running")
    expect(page.locator("#title")).to_have_text(HOSTILE)
    expect(page.locator("#operator-2 .figures")).to_have_text(re.compile(r"^9\d→9\d/s · \d+ ms$"))
    expect(page.locator("#results td").first).to_have_text(str(run.results[-1]["n"]))
    expect(page.locator("#quality figure")).to_have_count(3)
    run.play(3, 1250)
    expect(page.locator("#status")).to_have_text("overload: dropping")
    (drop,) = run.drops().values()
    expect(page.locator("#drops")).to_contain_text(f"semantic, {drop['dropped']:,} so far")
    expect(page.locator("#drops .chip")).to_have_text(f"{drop['share']:.0%}")
    expect(page.locator("#graph .node", has_text="drop semantic")).to_have_count(1)
    expect(page.locator("#queue-0 .figures")).to_have_text(
        f"{run.flow.explain().queues[0].length} queued"
    )
    expect(page.locator("[data-chart=load] b")).to_have_text(re.compile(r"^[45](\.\d)?\xd7$"))
    assert page.evaluate("document.documentElement.scrollHeight") == 720
    run.play(3, 100)
    expect(page.locator("#drops .chip")).to_have_text("off")
    expect(page.locator("#graph .node")).to_have_count(5)


@pytest.mark.thorough
def test_an_ad_hoc_query_from_the_page_of_the_command(page, expect, tmp_path):
    (script := tmp_path / "s.sql").write_text("CREATE STREAM s (k TEXT, v INT); SELECT v FROM s")
    with spawned("run", script, "--monitor") as process:
        said = read_until(process.stderr.fileno(), b"\n").decode()
        address, token = re.search(r"(http://127.0.0.1:\d+/)\?token=(\S+)", said).groups()
        page.goto(address)
        page.fill("[name=token]", token)
        page.press("[name=token]", "Enter")
        expect(page.locator("#status")).to_have_text("running")
        page.reload()
        page.fill("#query", f"SELECT k, v * 2 AS twice FROM s [ROWS 2] WHERE k <> '{HOSTILE}!'")
        page.press("#query", "Control+Enter")
        expect(page.locator("#tabs .primary")).to_have_text("ad hoc 1")
        process.stdin.write(f"k,v\n{HOSTILE},21\n".encode())
        expect(page.locator("#results td").nth(0)).to_have_text(HOSTILE)
        expect(page.locator("#results td").nth(1)).to_have_text("42")
        expect(page.locator("#graph .node", has_text="ROWS 2")).to_contain_text("holds 1")
        page.click("#remove")
        expect(page.locator("#graph .node")).to_have_count(3)
        expect(page.locator("#results td").first).to_have_text("21")
        process.stdin.close()
        assert [json.loads(line)["v"] for line in process.stdout] == [21]
        assert process.wait() == 0
        expect(page.locator("#status")).to_have_text("ended")
    # The browser logs the refusal, and the poll that found the run ended.
    assert [each for each in page.problems if "Failed to load resource" not in each] == []
    page.problems.clear()
