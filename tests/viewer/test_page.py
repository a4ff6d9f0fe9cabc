"""The step-through page in a browser."""

import os
import re
import signal
from contextlib import ExitStack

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
    def open_page(xpath, source, link="", **options):
        spex.view(xpath, source, **options).save(tmp_path / "page.html")
        page.goto((tmp_path / "page.html").as_uri() + link)

    return open_page


@pytest.fixture
def serve(page):
    with ExitStack() as stack:

        def start(*words):
            server = stack.enter_context(spawned("view", "--serve", *words))
            page.goto(server.stdout.readline().decode().strip())

        yield start
        page.goto("about:blank")


def go(page, kind, number):
    page.select_option("#go-kind", kind)
    page.fill("#go-number", str(number))
    page.press("#go-number", "Enter")


def run_typed(page, **fields):
    for field, text in fields.items():
        page.fill(f"#{field}-input", text)
    page.click("#apply")
    expect(page.locator("#title")).to_have_text(fields["query"])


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
    expect(page).to_have_url(re.compile("#token=17$"))
    page.locator("#slider").fill("98")
    page.click("#play")
    expect(page.locator("#position")).to_have_text("Token 100")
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


@in_both_browsers
def test_text_stays_text_also_in_a_notebook_cell(page):
    markup = "</script><img src=x onerror=alert(1)>"
    document = f'<a k="\'; b -> c [label=&lt;"><![CDATA[{markup}]]><!--<img src=x>--></a>'
    page.set_content(f"<main hidden>{spex.view(HOSTILE, document.encode())._repr_html_()}")
    page.evaluate("document.querySelector('main').hidden = false")
    cell = page.frame_locator("iframe")
    expect(cell.locator("#play")).to_be_in_viewport()
    cell.locator(".token.text").click()
    expect(cell.locator(".cursor")).to_have_text(markup)
    cell.locator("#next-result").click()
    expect(cell.locator("#results li")).to_contain_text("<!--<img src=x>-->")
    cell.locator("#go-number").fill("1")
    cell.locator("#go-number").press("Enter")
    expect(cell.locator("#position")).to_contain_text("Token 1 of")
    cell.locator("#theme").click()
    assert cell.locator("#title").text_content() == HOSTILE
    assert cell.locator("img").count() == 0


def test_editing_under_serve(page, serve):
    serve(CHEAP, BOOKS)
    expect(page.locator("#document-input")).to_have_value(BOOKS.read_text(encoding="utf-8"))
    for fields, results in (
        ({"query": "//em/ancestor::book/@id"}, ['id="b3"']),
        ({"query": "count(//x)", "document": "<r><x/><x/></r>"}, ["2"]),
    ):
        run_typed(page, **fields)
        page.click("#next-result")
        expect(page.locator("#results li")).to_have_text(results)
    page.fill("#query-input", "//a[")
    page.press("#query-input", "Enter")
    expect(page.locator("#editor-error")).to_have_text(re.compile(r"//a\[\s+\^"))


@in_both_browsers
def test_a_reload_loses_nothing_and_a_link_has_the_whole_step(page, serve):
    serve()
    small, xpath = "<r>\n<x>a&amp;b #1 é+%</x><x>2</x></r>", "//x[. != '&#=']"
    run_typed(page, query=xpath, document=small, **{"from": "3", "tokens": "4"})
    page.click("#next-result")
    page.click("#theme")
    page.fill("#query-input", "//not[yet")
    expect(page).to_have_url(re.compile("token=5$"))
    link = page.locator("#position").evaluate("(link) => link.href")
    page.reload()
    expect(page.locator("#query-input")).to_have_value("//not[yet")
    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 19, 25)")
    other = page.context.new_page()
    other.goto(link)
    for tab in (page, other):
        expect(tab.locator("#results li")).to_have_text(["<x>a&amp;b #1 é+%</x>"])
        expect(tab.locator("#title")).to_have_text(xpath)
        expect(tab.locator("#document-input")).to_have_value(small)
        expect(tab.locator("#notice")).to_contain_text("tokens 3 to 6")
        expect(tab.locator("#position")).to_have_text("Token 5")

    other.goto(link.removesuffix("5") + "8")
    expect(other.locator("#results li")).to_have_text(["<x>2</x>"])
    other.goto(link.removesuffix("5") + "99")
    expect(other.locator("#message")).to_contain_text("only 9 tokens")

    large = f"<r><y>{'é' * 9000}</y></r>"
    run_typed(page, query="//y", document=large)
    expect(page).to_have_url(re.compile("pasted="))
    page.reload()
    expect(page.locator("#title")).to_have_text("//y")
    expect(page.locator("#document-input")).to_have_value(large)
    other.goto(page.url)
    expect(other.locator("#message")).to_contain_text("not the step of the link")
    other.close()


def test_a_saved_page_never_shows_another_step_silently(page, visit):
    visit("//title", BOOKS, "#token=90", from_=10, tokens=30)
    expect(page.locator("#message")).to_contain_text("Token 90 is outside this window")
    empty = page.locator("#results").get_attribute("data-empty")
    assert empty == "All so far came before this window."
    go(page, "result", 5)
    expect(page.locator("#message")).to_contain_text("--at-result 5")
    go(page, "result", 2)
    expect(page.locator("#results .wanted")).to_have_attribute("value", "2")
    expect(page.locator("#message")).to_be_empty()
    page.click("#to-peak")
    expect(page.locator("#message")).to_contain_text("the window's peak")


def test_going_far_with_progress_and_a_way_out(page, serve, tmp_path):
    book = "<book><title>{}</title><author>a</author><price>5</price></book>"
    books = [book.format(n) for n in range(1, 200_001)]
    books[150_000] = book.format("<em>150001</em>" * 9)
    (path := tmp_path / "books.xml").write_text(f"<r>{''.join(books)}</r>", encoding="utf-8")
    serve(CHEAP, path, "--at-result=199999", "--tokens=40")
    expect(page.locator("#results .wanted")).to_have_text("<title>199999</title>")
    expect(page.locator("#results-count")).to_have_text("199,999 of 200,000")
    go(page, "token", "1,100,004")
    expect(page.locator(".cursor")).to_have_text("100001")
    page.click("#first")
    page.click("#back")
    expect(page.locator("#position")).to_have_text("Token 1,099,993")
    page.click("#to-peak")
    expect(page.locator("#document")).to_contain_text("<em>150001</em>")
    go(page, "result", 3)
    expect(page.locator("#results .wanted")).to_have_text("<title>3</title>")

    run_typed(page, query=JOIN, **{"from": "1"})
    go(page, "token", 2_000_000)  # A join must run from the start, which takes a minute.
    expect(page.locator("#activity")).to_contain_text("Running from the start")
    page.click("#cancel")
    expect(page.locator("#message")).to_have_text("Cancelled.")
    go(page, "token", 2_000_000)
    expect(page.locator("#working")).to_be_visible()
    page.reload()
    expect(page.locator("#title")).to_have_text(JOIN)
    go(page, "result", 7)
    expect(page.locator("#results .wanted")).to_have_text("<title>8</title>")


def test_a_rewritten_step_and_the_words_for_it(page, visit):
    visit("//title[../price > 10]/preceding::a[1]", BOOKS, tokens=9)
    page.locator("#title").get_by_text("..", exact=True).hover()
    expect(page.locator("#tip")).to_contain_text("unfold_tested_self, removes this step")
    expect(page.locator("#rules .cause")).to_contain_text("unfold_tested_self")
    page.locator("#title").get_by_text("//", exact=True).hover()
    expect(page.locator("#tip")).to_contain_text("merges this step into descendant::title")
    for stage in ("logical", "network", "run-drawing"):
        expect(page.locator(f"#{stage} .lit").first).to_contain_text("title")
    expect(page.locator("#methods li")).to_contain_text(["symmetry: rules", "registers: a short"])


def test_holders_are_ranked_at_the_peak(page, visit):
    trace = spex.trace(JOIN, BOOKS)
    peak = max(trace, key=lambda frame: frame.held_bytes)
    visit(JOIN, BOOKS)
    page.keyboard.press("m")
    expect(page.locator("#position")).to_contain_text(f"Token {peak.token.number} of")
    ranked = [f"t{index}" for index, _ in sorted(peak.held_by, key=lambda each: -each[1])]
    rows = page.locator("#holders li")
    assert rows.evaluate_all("(rows) => rows.map((row) => row.dataset.name)") == ranked
    rows.first.hover()
    expect(page.locator(f"#run-drawing [data-name='{ranked[0]}']")).to_have_class(re.compile("lit"))


@in_both_browsers
def test_by_keyboard_alone(page, visit):
    visit(CHEAP, BOOKS, tokens=40)
    press, position = page.keyboard.press, page.locator("#position")

    def tab_to(selector):
        for _ in range(40):
            press("Tab")
            if page.evaluate("(selector) => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"Tab does not reach {selector}")

    tab_to("#title span")
    press("ArrowRight")
    press("ArrowRight")
    expect(page.locator("#network .lit")).to_contain_text(["price"])
    press("Enter")
    tab_to("#theme")
    expect(page.locator("#network .lit")).to_contain_text(["price"])
    for group in ("spelt-out", "syntax-drawing", "logical-drawing", "network-drawing"):
        tab_to(f"#{group} [data-keys]")
    expect(page.locator("#tip")).to_contain_text("Hands each token")
    press("End")
    expect(page.locator("#tip")).to_contain_text("Holds candidates")
    expect(position).to_have_text("Token 0")

    tab_to("#forward")
    press("Space")
    expect(position).to_have_text("Token 1")
    expect(page.locator("#play")).to_have_text("Play")
    press("End")  # which switches the focused button off
    tab_to("#slider")
    press("ArrowDown")
    expect(position).to_have_text("Token 39")
    tab_to("#run-drawing .node")
    press("ArrowRight")
    expect(page.locator("#tip")).to_contain_text("Holds ")
    expect(position).to_have_text("Token 39")


UNUSABLE = """() => {
  const isCovered = (control) => {
    const { x, y, width, height } = control.getBoundingClientRect();
    const at = (left) => document.elementFromPoint(left, y + height / 2);
    return width && ![x + 2, x + width - 2].every((left) => control.contains(at(left)));
  };
  const within = scrollY ? "header, .controls" : "header, #editor";
  const controls = document.querySelectorAll(`:is(${within}) :is(button, input, select, textarea)`);
  const size = (text) =>
    parseFloat(getComputedStyle(text).fontSize) * (text.getScreenCTM?.().a ?? 1);
  const texts = [...document.querySelectorAll("text, small, li, a")];
  return [
    ...[...controls].filter(isCovered).map((control) => `covered: ${control.outerHTML}`),
    ...texts.filter((text) => size(text) < 9.9).map((text) => `tiny: ${text.textContent}`),
    ...(document.documentElement.scrollWidth > innerWidth ? ["too wide"] : []),
  ];
}"""


@in_both_browsers
def test_narrow_windows(page, serve):
    serve(LARGE, BOOKS)
    for width in (420, 560, 700):
        page.set_viewport_size({"width": width, "height": 720})
        page.click("#edit")
        assert page.evaluate(UNUSABLE) == []
        page.locator("#theme").focus()
        page.keyboard.press("ArrowRight")
        expect(page.locator("#run-network")).to_be_in_viewport()
        assert page.evaluate(UNUSABLE) == []
        page.locator("#results").scroll_into_view_if_needed()
        page.keyboard.press("ArrowRight")
        expect(page.locator("#results")).to_be_in_viewport()
        assert page.evaluate(UNUSABLE) == []


@pytest.mark.posix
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
