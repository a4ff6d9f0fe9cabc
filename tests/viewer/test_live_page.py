"""The live view in a browser."""

import json
import re
import signal
import socket
import subprocess
import sys

import pytest

from tests.browser import in_both_browsers
from tests.cli.helpers import ROOT
from tests.flow.shedding.overload import BOUND, Overload
from tests.viewer.live import HOSTILE, monitor_of, monitored

pytestmark = pytest.mark.thorough

STREAM = "CREATE STREAM s (k TEXT, v INT, ts TIMESTAMP) ORDER BY ts;"
HEADER = "k,v,ts\n"


@pytest.fixture
def expect(page):
    expect = pytest.importorskip("playwright.sync_api").expect
    expect.set_options(timeout=60_000)
    yield lambda selector, **options: expect(page.locator(selector, **options))
    page.goto("about:blank")
    # The browser logs each refusal, and each poll after the run has ended.
    page.problems[:] = [each for each in page.problems if "Failed to load resource" not in each]


@pytest.fixture
def script(tmp_path):
    def write(text):
        (tmp_path / "s.sql").write_text(STREAM + text)
        return tmp_path / "s.sql"

    return write


def add_query(page, expect, text, name="ad hoc 1"):
    expect("#add").to_be_enabled()
    page.fill("#query", text)
    page.press("#query", "Control+Enter")
    expect("#tabs .primary").to_have_text(name)


def feed(process, last):
    """It does not wait for the end, since Playwright may hold the page up while a test blocks."""
    process.stdin.write(last)
    process.stdin.close()


def is_in_view(page, selector, frame):
    inner, outer = (page.locator(each).bounding_box() for each in (selector, frame))
    return all(
        outer[start] - 1 <= inner[start] <= outer[start] + outer[size] - inner[size] + 1
        for start, size in (("x", "width"), ("y", "height"))
    )


def test_the_page_follows_an_overload(page, expect):
    run = Overload()
    rated = run.costly(run.flow["s"], 0.004).quality(latency=BOUND, value=("v", {0: 0, 100: 1}))
    results = run.collect(rated, "checked")
    with monitor_of(run.flow, HOSTILE) as monitor:
        run.play(4, 100)
        page.goto(monitor.url)
        expect("#status").to_have_text("running")
        expect("#title").to_have_text(HOSTILE)
        expect("#operator-2 .figures").to_have_text(re.compile(r"^100→100/s · \d+ ms$"))
        expect("#results tr:first-child td:first-child").to_have_text(str(results[-1]["n"]))
        expect("#quality figure").to_have_count(3)
        run.play(3, 1250)
        expect("#status").to_have_text("overload: dropping")
        (drop,) = run.drops().values()
        expect("#drops").to_contain_text(f"semantic, {drop['dropped']:,} so far")
        expect("#drops .chip").to_have_text(f"{drop['share']:.0%}")
        expect("#graph .node", has_text="drop semantic").to_have_count(1)
        expect("#queue-0 .figures").to_have_text(f"{run.flow.explain().queues[0].length} queued")
        expect("[data-chart=load] b").to_have_text(re.compile(r"^[45](\.\d)?\xd7$"))
        assert page.evaluate("document.documentElement.scrollHeight") == 720
        run.play(3, 100)
        expect("#drops .chip").to_have_text("off")
        expect("#graph .node").to_have_count(5)


def test_a_slow_stream_and_an_overload_with_no_quality(page, expect):
    run = Overload()
    run.collect(run.costly(run.flow["s"], 0.004))
    run.graph.intake.batch_size = 15
    with monitor_of(run.flow) as monitor:
        page.goto(monitor.url)
        for _ in range(3):
            run.play(0.02, 50)
            run.play(4.98)
        expect("#operator-0 .figures").to_contain_text("0.2/s")
        expect("#status").to_have_text("running")
        run.play(6, 750)
        expect("#status").to_have_text(re.compile(r"^overload: out is [34](\.\d)? s behind$"))
        expect("[data-chart=load] b").to_have_text(re.compile(r"^(3|2\.9|3\.1)\xd7$"))


@in_both_browsers
def test_an_ad_hoc_query_in_a_script_that_has_none(page, expect, script):
    with monitored(script("CREATE VIEW big AS SELECT v FROM s WHERE v > 9"), "--input=s=-") as run:
        address, token = run.url.split("?token=")
        page.goto(address)
        page.fill("[name=token]", token)
        page.press("[name=token]", "Enter")
        expect("#names li").to_have_text(["s stream (k, v, ts)", "big view (v)"])
        expect("#ad-hoc h2").to_contain_text("sees only the future")
        page.click("#names button:text('big')")
        expect("#query").to_have_value("SELECT * FROM big")
        add_query(page, expect, f"SELECT k, v * 2 AS twice FROM s [ROWS 2] WHERE k <> '{HOSTILE}!'")
        run.stdin.write(f"{HEADER}{HOSTILE},21,1\nb,1,2\n".encode())
        expect("#results td:nth-child(-n+2)").to_have_text([HOSTILE, "42"])
        expect("#graph .node", has_text="ROWS 2").to_contain_text("holds 2")
        page.reload()
        page.click("#remove")
        expect("#graph .node").to_have_count(2)
        expect("#refusal").to_be_hidden()


@pytest.mark.posix
def test_a_wide_join_holds_up_neither_the_script_nor_its_own_removal(page, expect, script):
    """It needs hours for these tuples, and the test waits for a minute at most."""

    def send(first):
        lines = "".join(f"a,{n},{n / 100}\n" for n in range(first, first + 20_000))
        run.stdin.write((HEADER * (not first) + lines).encode())

    wide = "SELECT a.v, b.v AS w FROM s [RANGE 1 HOUR] a, s [RANGE 1 HOUR] b"
    with monitored(script("SELECT v FROM s WHERE v % 20000 = 19999")) as run:
        page.goto(run.url)
        for number in (1, 2):
            add_query(page, expect, wide, f"ad hoc {number}")
            send(20_000 * (number - 1))
            assert json.loads(run.stdout.readline())["v"] == 20_000 * number - 1
            expect("#status").to_contain_text(f"overload: ad hoc {number} is")
            if number == 1:
                page.click("#remove")
                expect("#graph .node", has_text="join").to_have_count(0)
                expect("#status").to_have_text("running")
        run.send_signal(signal.SIGINT)
        expect("#status").to_have_text("interrupted")
        assert run.wait(60) in (130, -signal.SIGINT)


@pytest.mark.posix
@in_both_browsers
def test_the_page_tells_how_each_run_goes_and_finds_the_next(page, expect, script):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        words = script("SELECT v FROM s"), "--port", probe.getsockname()[1]
    with monitored(*words) as first:
        page.goto(first.url)
        expect("#status").to_have_text("running")
        page.fill("#query", "half a query")
        first.send_signal(signal.SIGSTOP)
        expect("#status").to_have_text("not answering")
        first.send_signal(signal.SIGCONT)
        expect("#status").to_have_text("running")
    expect("#status").to_have_text("not answering")
    expect("#add").to_be_disabled()
    with monitored(*words) as second:
        expect("#status").to_have_text("running")
        assert page.url == second.url != first.url
        feed(second, f"{HEADER}a,1,1\nb,2,2\n".encode())
        expect("#status").to_have_text("finished")
        expect("#about").to_have_text("2 so far")
        expect("#results td:first-child").to_have_text(["2", "1"])
    with monitored(*words) as third:
        expect("#status").to_have_text("running")
        feed(third, f"{HEADER}a,3,1\nb,{HOSTILE},2\n".encode())
        expect("#status").to_have_text("failed")
        expect("#notice").to_contain_text(HOSTILE)
        expect("#results td:first-child").to_have_text(["3"])
    expect("#query").to_have_value("half a query")


def test_the_longest_figures_of_two_queues_side_by_side_have_room(page, expect):
    run = Overload()
    run.collect(run.flow.execute("SELECT a.v FROM s [ROWS 9] a, s [ROWS 9] b")[0])
    with monitor_of(run.flow) as monitor:
        page.goto(monitor.url)
        expect("#status").to_have_text("running")
        page.click("#pause")
        boxes = page.locator("#graph .edge .figures").evaluate_all(
            """texts => texts.map((text) => {
                text.closest(".edge").classList.add("waiting");
                text.textContent = "88.8k queued";
                return text.getBoundingClientRect().toJSON();
            })"""
        )
        pairs = [(a, b) for a in boxes for b in boxes if a["y"] == b["y"] and a["x"] < b["x"]]
        assert pairs and all(a["right"] <= b["left"] for a, b in pairs)


def test_a_query_that_is_listed_before_it_is_drawn_comes_into_view(page, expect, monkeypatch):
    run = Overload()
    run.flow.execute((ROOT / "examples" / "nexmark.sql").read_text(encoding="utf-8"))
    for number in range(1, 9):
        run.collect(run.flow[f"q{number}"], f"question {number}")
    with monitor_of(run.flow) as monitor, monkeypatch.context() as patch:
        page.goto(monitor.url)
        page.locator("#tabs button").nth(7).dispatch_event("click")
        graph = monitor._program.graph
        before = graph.describe()
        patch.setattr(graph, "describe", lambda: before)
        add_query(page, expect, "SELECT COUNT(*) FROM bid [ROWS 5]")
        page.evaluate("graph.scrollTo(graph.scrollWidth, 0)")
        patch.undo()
        assert is_in_view(page, "#graph .node.chosen", "#graph")


def test_a_large_graph_is_readable_and_the_chosen_query_is_in_view(page, expect):
    run = Overload()
    run.flow.execute((ROOT / "examples" / "nexmark.sql").read_text(encoding="utf-8"))
    for number in range(1, 9):
        run.collect(run.flow[f"q{number}"], f"the answer to question {number}")

    def figure_pixels():
        return page.locator("#graph .figures").first.evaluate(
            "text => text.getScreenCTM().a * parseFloat(getComputedStyle(text).fontSize)"
        )

    def is_chosen_in_view():
        in_graph = is_in_view(page, "#graph .node.chosen", "#graph")
        return in_graph and is_in_view(page, "#tabs .primary", "#tabs")

    with monitor_of(run.flow) as monitor:
        page.goto(monitor.url)
        expect("#tabs button").to_have_count(8)
        assert figure_pixels() >= 11
        for tab in page.locator("#tabs button").all():
            tab.dispatch_event("click")
            assert is_chosen_in_view()
        add_query(page, expect, "SELECT COUNT(*) FROM bid [ROWS 5]")
        assert is_chosen_in_view()
        page.click("#fit")
        assert is_in_view(page, "#graph > svg", "#graph")
        fitted = figure_pixels()
        page.click("#zoom-in")
        page.press("#graph", "+")
        assert figure_pixels() == pytest.approx(fitted * 1.25**2, rel=0.01)


def drag(page, source, target):
    """To an element, or by so many pixels."""

    def middle(selector):
        box = page.locator(selector).bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    x, y = middle(source)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(*middle(target) if isinstance(target, str) else (x + target[0], y + target[1]))
    page.mouse.up()


@in_both_browsers
def test_boxes_by_mouse_give_what_their_python_gives(page, expect, script):
    def control(label):
        return page.get_by_label(label, exact=True)

    tuples = f"{HEADER}a,1,1\n{HOSTILE},20,2\n{HOSTILE},3,3\na,40,4\na,5,9\n".encode()
    with monitored(script(""), "--input=s=-") as run:
        page.goto(run.url)
        page.click("#build")
        control("Add filter").click()
        control("Conditions 1").fill(f"w > 10 OR k = '{HOSTILE}!'")
        expect("#box-3 .error").to_contain_text("there is no column w")
        expect("#box-error").to_contain_text(HOSTILE)
        page.click("#run-boxes")
        expect("#boxes-refusal").to_contain_text("box 3, filter")
        control("Conditions 1").fill("")
        control("Insert v, INTEGER").click()
        page.keyboard.type(" > 10")
        control("Add join").click()
        expect("#box-4 .error").to_have_text("input 2 is not wired")
        before = page.locator("#box-4").bounding_box()
        drag(page, "#box-4", (120, 20))
        assert page.locator("#box-4").bounding_box()["x"] == pytest.approx(before["x"] + 120, abs=1)
        drag(page, "#box-3 .port.out:text('rest')", "#box-4")
        control("Band").fill("3")
        control("Equal columns k").check()
        expect("#box-columns").to_contain_text("other_v INTEGER")
        page.reload()
        page.click("#build")
        expect("#arrows path").to_have_count(4)
        page.click("#copy-python")
        expect("#copied").not_to_be_empty()
        python = page.text_content("#python")
        page.click("#run-boxes")
        expect("#about").to_contain_text("input → filter → join → output")
        feed(run, tuples)
        expect("#status").to_have_text("finished")
        pairs = [["a", "40", "1"], [HOSTILE, "20", "3"]]
        expect("#results td:is(:nth-child(1), :nth-child(2), :nth-child(5))").to_have_text(
            [cell for pair in pairs for cell in pair]
        )
    printed = subprocess.check_output([sys.executable, "-c", python], input=tuples).decode()
    found = re.findall(r"'k': '(.*?)', 'v': (\d+),.*'other_v': (\d+)", printed)
    assert [list(each) for each in reversed(found)] == pairs


@in_both_browsers
def test_boxes_by_keyboard(page, expect):
    def tab_to(selector, key="Tab"):
        for _ in range(40):
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
            page.keyboard.press(key)
        raise AssertionError(f"the keyboard does not reach {selector}")

    def add(kind):
        tab_to(f"[aria-label='Add {kind}']", "Tab" if kind == "bsort" else "Shift+Tab")
        page.keyboard.press("Enter")
        expect("#builder").to_have_attribute("aria-busy", "false")

    run = Overload()
    with monitor_of(run.flow) as monitor:
        page.goto(monitor.url)
        expect("#build").to_be_enabled()
        tab_to("#build")
        page.keyboard.press("Space")
        add("bsort")
        page.keyboard.press("Escape")
        top = page.locator("#box-3").bounding_box()["y"]
        page.keyboard.press("ArrowDown")
        assert page.locator("#box-3").bounding_box()["y"] == pytest.approx(top + 16)
        page.keyboard.press("Delete")
        expect(".box b").to_have_text(["1 input", "2 output"])
        add("union")
        page.keyboard.press("ArrowDown")  # wires its second input
        expect("#arrows path").to_have_count(3)
        add("aggregate")
        page.keyboard.type("1")
        tab_to("[aria-label='Aggregates 1 name']")
        page.keyboard.type("tuples")
        page.keyboard.press("Tab")
        page.keyboard.type("COUNT(*)")
        expect("#box-columns").to_have_text("Gives start TIMESTAMP, tuples INTEGER")
        page.keyboard.press("Control+Enter")
        expect("#tabs .primary").to_have_text("ad hoc 1")
        run.play(2.5, 50)
        expect("#results tr:first-child td:nth-child(2)").to_have_text("100")
        tab_to("#copy-python")
        page.goto("about:blank")
        audience = monitor._audience  # The end of the run must not wait for a page that has gone.
        with audience._changed:
            assert audience._changed.wait_for(lambda: not audience._last_seen, 60)
