"""The step-through page in Chromium."""

import os
import re
import signal

import pytest
from playwright.sync_api import expect

import spex
from tests.browser import in_both_browsers
from tests.cli.helpers import BOOKS, read_until, spawned
from tests.viewer.queries import CHEAP, HOSTILE, JOIN, LARGE

pytestmark = pytest.mark.thorough
expect.set_options(timeout=60_000)

SHOWN = """() => ({
  sentence: document.querySelector("#sentence").textContent,
  cursor: Number(document.querySelector(".cursor").dataset.token),
  stacks: [...document.querySelectorAll(".stack:has(.entry)")].map((stack) => [
    Number(stack.dataset.transducer),
    [...stack.querySelectorAll(".entry")].map(({ dataset }) => [dataset.node, dataset.value]),
  ]),
  results: [...document.querySelectorAll("#results li")].map((item) => item.textContent),
})"""
BOXES = "(parts) => parts.map((part) => part.getBoundingClientRect().toJSON())"


@pytest.fixture
def visit(page, tmp_path):
    def go(xpath, source, link="", **options):
        spex.view(xpath, source, **options).save(tmp_path / "page.html")
        page.goto((tmp_path / "page.html").as_uri() + link)

    return go


@in_both_browsers
def test_stepping_both_ways_shows_what_the_engine_did(page, visit):
    xpath, document = "//a[b]/c", b"<a><c>1</c><a><c>2</c></a><b/><c/></a>"
    trace = spex.trace(xpath, document)
    visit(xpath, document)
    forward = [(position, "#forward") for position in range(1, len(trace))]
    back = [(position, "ArrowLeft") for position in reversed(range(len(trace) - 1))]
    for position, control in forward + back:
        page.click(control) if control[0] == "#" else page.keyboard.press(control)
        frame = trace[position]
        assert page.evaluate(SHOWN) == {
            "sentence": frame.sentence,
            "cursor": position,
            "stacks": [[stack.transducer, list(map(list, stack.top))] for stack in frame.stacks],
            "results": [match.xml for each in trace[: position + 1] for match in each.results],
        }
    page.keyboard.press("End")
    assert page.evaluate(SHOWN)["results"] == [match.xml for match in spex.select(xpath, document)]
    states = page.locator("#candidates .chip:first-child").all_inner_texts()
    assert sorted(states) == ["accepted", "accepted", "dropped"]


def test_links_controls_and_lights(page, visit):
    visit(CHEAP, BOOKS, "#token=7", tokens=100)
    expect(page.locator("#notice")).to_contain_text("tokens 1 to 100, and more follow")
    expect(page.locator("#candidates li")).to_have_text("waiting<title> #7 for c1")
    expect(page.locator(".annotation")).to_have_text(["c1"])
    page.click("#next-result")
    assert page.url.endswith("#token=17")
    page.locator("#slider").fill("98")
    page.click("#play")
    expect(page.locator("#position")).to_have_text("Token 100 of 100")
    expect(page.locator("#play")).to_have_text("Play")

    page.locator("#title").get_by_text("price").hover()
    for stage, lit in (("query", 2), ("logical", 1), ("network", 1), ("run", 1)):
        expect(page.locator(f"#{stage} .lit")).to_contain_text(["price"] * lit)
    page.click("#theme")
    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 19, 25)")


@pytest.mark.parametrize(("xpath", "token"), [(LARGE, 5), (JOIN, 29)])
def test_the_run_fits_the_screen(page, visit, xpath, token):
    visit(xpath, BOOKS, f"#token={token}")
    for box in page.locator("#run .panel, #run .node, .cursor").evaluate_all(BOXES):
        assert 0 <= box["left"] <= box["right"] <= 1280
        assert 40 <= box["top"] <= box["bottom"] <= 720
    labels = page.locator(".annotation rect").evaluate_all(BOXES)
    assert labels
    for number, one in enumerate(labels):
        assert not any(
            max(one["left"], other["left"]) < min(one["right"], other["right"])
            and max(one["top"], other["top"]) < min(one["bottom"], other["bottom"])
            for other in labels[:number]
        )


def test_text_stays_text_also_in_a_notebook_cell(page):
    markup = "</script><img src=x onerror=alert(1)>"
    document = f'<a k="\'; b -> c [label=&lt;"><![CDATA[{markup}]]><!--<img src=x>--></a>'
    page.set_content(spex.view(HOSTILE, document.encode())._repr_html_())
    cell = page.frame_locator("iframe")
    cell.locator(".token.text").click()
    expect(cell.locator(".cursor")).to_have_text(markup)
    cell.locator("#next-result").click()
    expect(cell.locator("#results li")).to_contain_text("<!--<img src=x>-->")
    assert cell.locator("#title").text_content() == HOSTILE
    assert cell.locator("img").count() == 0


@in_both_browsers
def test_editing_under_serve(page):
    with spawned("view", "--serve", CHEAP, BOOKS) as server:
        page.goto(read_until(server.stdout.fileno(), b"\n").decode().strip())
        page.click("#forward")
        page.reload()
        expect(page.locator("#document-input")).to_have_value(BOOKS.read_text(encoding="utf-8"))
        for xpath, document, results in (
            ("//em/ancestor::book/@id", None, ['id="b3"']),
            ("count(//x)", "<r><x/><x/></r>", ["2"]),
        ):
            if document:
                page.fill("#document-input", document)
            page.fill("#query-input", xpath)
            page.click("#apply")
            expect(page.locator("#title")).to_have_text(xpath)
            page.click("#next-result")
            expect(page.locator("#results li")).to_have_text(results)
        page.fill("#query-input", "//a[")
        page.press("#query-input", "Enter")
        expect(page.locator("#editor-error")).to_have_text(re.compile(r"//a\[\s+\^"))


def test_the_token_reaches_the_browser_by_a_private_file(page, tmp_path):
    desktop = {"DISPLAY": ":1", "BROWSER": "echo %s", "TMPDIR": str(tmp_path)}
    with spawned("view", "--serve", CHEAP, BOOKS, env=os.environ | desktop) as server:
        address, opened = read_until(server.stdout.fileno(), b".html\n").decode().split()
        (file,) = tmp_path.glob("spex-*.html")
        assert (opened, file.stat().st_mode & 0o777) == (file.as_uri(), 0o600)
        page.goto(opened, wait_until="commit")
        expect(page.locator("#title")).to_have_text(CHEAP)
        assert page.url.startswith(address)
        assert page.context.cookies() == []
        assert page.reload().headers["referrer-policy"] == "same-origin"
        server.send_signal(signal.SIGINT)
        server.wait()
    assert not file.exists()
