"""`spex view` and its server, without a browser."""

import json
import os
import re
import webbrowser
from http.client import HTTPConnection
from pathlib import Path

import pytest

from spex.driver.settings import Settings
from spex.plan import compile_query
from spex_viewer.page import sample_document
from spex_viewer.playground import Playground
from spex_viewer.server import LoopbackServer
from spex_viewer.window import Window
from tests.cli.helpers import BOOKS, ROOT, read_until, spawned, spex


def run_in(html):
    return json.loads(re.search(r'id="data">(.*?)</script>', html)[1])["view"]["run"]


def test_the_document_may_be_piped_in_or_left_out():
    assert run_in(spex("view", "//x", "-o", "-", stdin=b"<x/>").out)["frames"][1]["text"] == "<x>"
    assert "sample" in run_in(spex("view", "//x", "-o", "-").out)["notice"]


def test_a_window_is_announced():
    run = run_in(spex("view", "//a", BOOKS, "--from", "10", "--tokens", "5", "-o", "-").out)
    assert [frame["number"] for frame in run["frames"]] == [10, 11, 12, 13, 14]
    assert "tokens 10 to 14, and more follow" in run["notice"]
    assert run_in(spex("view", "//a", BOOKS, "-o", "-").out)["notice"] == ""


def test_the_run_up_to_an_error_is_kept(tmp_path):
    status, _, err = spex("view", "//a", "-o", tmp_path / "p.html", stdin=b"<r><a/></x>")
    run = run_in((tmp_path / "p.html").read_text(encoding="utf-8"))
    assert status == 2
    assert run["error"] in err
    assert run["frames"][-1]["results"] == ["<a/>"]


@pytest.mark.parametrize(
    ("display", "flags", "opens"), [(":1", [], 1), (":1", ["--no-open"], 0), ("", [], 0)]
)
def test_the_page_opens_where_there_is_a_display(monkeypatch, display, flags, opens):
    opened = []
    monkeypatch.setattr(webbrowser, "open", opened.append)
    monkeypatch.setenv("DISPLAY", display)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    path = Path(spex("view", "/", *flags).out.strip())
    assert path.stat().st_mode & 0o777 == 0o600
    path.unlink()
    assert opened == [path.resolve().as_uri()] * opens


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ([], "a query is missing"),
        (["//a", "one.xml", "two.xml"], "one query and one file"),
        (["//a", "--serve", "-o", "p.html"], "exclude each other"),
        (["//a", "--port", "1"], "for --serve"),
        (["--serve", "--port", "70000"], "cannot listen on port 70000"),
        ([BOOKS], "the query comes first"),
    ],
)
def test_mistakes(words, complaint):
    status, _, err = spex("view", *words)
    assert status == 2
    assert complaint in err


def test_the_input_is_never_overwritten(tmp_path):
    (path := tmp_path / "a.xml").write_text("<a/>")
    assert "overwrite" in spex("view", "//a", path, "-o", path).err
    assert path.read_text() == "<a/>"


@pytest.mark.posix
@pytest.mark.thorough
@pytest.mark.parametrize("command", ["view", "run"])
def test_no_link_in_a_terminal_has_the_token(command, tmp_path):
    """A terminal would put it on the command line of a browser."""
    script = ROOT / "examples" / "hourly.sql"
    words = {"view": ["--serve", "--no-open"], "run": [script, "--input=trades=-", "--monitor"]}
    screen, terminal = pytest.importorskip("pty").openpty()
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with spawned(command, *words[command], stdout=terminal, stderr=terminal, env=environment):
        printed = read_until(screen, b"with the token ").decode()
    os.close(screen)
    os.close(terminal)
    (file,) = tmp_path.glob("spex-*.html")
    address, token = re.search(r'href="(.*?)\?token=(.*?)"', file.read_text("utf-8")).groups()
    assert re.findall(r"\S+://\S+", printed) == [file.as_uri(), address]
    assert f"with the token {token}" in printed
    assert file.stat().st_mode & 0o777 == 0o600


@pytest.fixture(scope="module")
def ask():
    playground = Playground("//a", compile_query, sample_document(), Settings(), Window(1, 98))
    with LoopbackServer(playground.routes()) as server:

        def send(path="/view", headers=(), token=server.token, **fields):
            connection = HTTPConnection("127.0.0.1", server.port, timeout=60)
            body = json.dumps({"xpath": "//a", "from": 1, "tokens": 9} | fields)
            headers = {"Content-Type": "application/json", **dict(headers)}
            method = "GET" if path == "/" else "POST"
            connection.request(method, f"{path}?token={token}", body * (path != "/"), headers)
            response = connection.getresponse()
            answer = response.status, response.read().decode()
            connection.close()
            return answer

        yield send


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("/view", {}, 200),
        ("/view", {"Host": "elsewhere.example"}, 403),
        ("/view", {"Origin": "http://elsewhere.example"}, 403),
        ("/view", {"Origin": "null"}, 403),
        ("/view", {"Content-Type": "text/plain"}, 415),
        ("/../pyproject.toml", {}, 404),
    ],
)
def test_the_server_answers_only_its_own_page(ask, path, headers, status):
    assert ask(path, headers)[0] == status


@pytest.mark.parametrize("path", ["/", "/view"])
def test_the_document_is_given_only_for_the_token(ask, path):
    for token, status in [({}, 200), ({"token": ""}, 403), ({"token": "wrong"}, 403)]:
        answer = ask(path, **token)
        assert (answer[0], "book" in answer[1]) == (status, status == 200)


@pytest.mark.parametrize("goal", [{"result": 1}, {"peak": True}])
def test_a_goal_is_found_from_a_window_after_it(ask, goal):
    document = f"<r><a>{'x' * 99}</a>{'<b/>' * 40_000}</r>"
    answer = json.loads(ask(document=document, **goal, **{"from": 79_000})[1])
    assert answer["view"]["run"]["goal"] in (3, 4)


def test_a_request_reaches_no_file(ask, tmp_path):
    (tmp_path / "own.dtd").write_text('<!ENTITY e "from the disk">')
    (tmp_path / "own.xml").write_text("<a>from the disk</a>")
    assert "from the request" in ask(document="<a>from the request</a>")[1]
    for document in (
        f"{tmp_path}/own.xml",
        f'<!DOCTYPE a SYSTEM "{tmp_path}/own.dtd"><a>&e;</a>',
        f'<!DOCTYPE a [<!ENTITY e SYSTEM "{tmp_path}/own.xml">]><a>&e;</a>',
    ):
        assert "from the disk" not in ask(document=document)[1]
