"""The server of the live view."""

import re
import socket
import stat
import subprocess
import sys
import threading
from urllib.parse import urlsplit

import pytest

from spex.errors import SourceError, SpexError
from spex.output.outputs import NoReader
from spex_viewer.live_access import lasting_key, refuse_shared_port
from spex_viewer.live_ending import Audience, Ending
from spex_viewer.pages import static
from tests.cli.helpers import ROOT, spex
from tests.flow.shedding.overload import BOUND, Overload
from tests.viewer.live import ask, monitor_of, monitored


@pytest.fixture
def run():
    """A flow on a simulated clock, which stands still unless the test plays it."""
    run = Overload()
    rated = run.costly(run.flow["s"], 0.004).quality(latency=BOUND, value=("v", {0: 0, 100: 1}))
    run.results = run.collect(rated, "checked")
    with monitor_of(run.flow) as monitor:
        run.url = monitor.url
        yield run


@pytest.mark.parametrize("parameters", ["", "token=", "token=wrong", "token=%C3%A9%FF", "{}x"])
def test_every_request_needs_the_token(run, parameters):
    parameters = parameters.format(urlsplit(run.url).query)
    _, added = ask(run.url, "/add", query="SELECT n FROM s")
    before = run.labels()
    assert ask(run.url, "/", parameters) == (403, static("locked.html"))
    for path in ("/state", "/add", "/remove", "/check", "/leave"):
        status, answer = ask(run.url, path, parameters, query="SELECT v FROM s", **added)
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
    status, answer = ask(run.url, "/add", query=query)
    assert (status, run.labels()) == (400, before)
    assert reason in answer["error"]


def test_only_ad_hoc_queries_can_be_removed_and_they_define_nothing(run):
    query = "CREATE VIEW w AS SELECT n FROM s; SELECT * FROM w"
    assert [ask(run.url, "/add", query=query)[0] for _ in range(17)] == [200] * 16 + [400]
    assert (
        ask(run.url, "/remove", number=ask(run.url, "/state")[1]["outputs"][0]["number"])[0] == 404
    )


def test_an_ad_hoc_query_that_fails_does_not_end_the_run(run):
    run.flow.view("broken", run.flow["s"].map(x=lambda row: 1 / (row["n"] - 5)))
    before = run.labels()
    _, added = ask(run.url, "/add", query="SELECT * FROM broken")
    run.play(1, 100)
    assert ask(run.url, "/state")[1]["outputs"][-1]["failure"] == "division by zero"
    assert run.labels() == before
    assert len(run.results) > 90
    assert ask(run.url, "/remove", **added)[0] == 200
    run.collect(run.flow["s"].map(x=lambda row: 1 / 0))
    with pytest.raises(ZeroDivisionError):
        run.play(1, 100)


def test_a_port_that_is_taken_overwrites_no_output(run, tmp_path):
    (output := tmp_path / "out.jsonl").write_text("kept")
    script, port = ROOT / "examples" / "hourly.sql", urlsplit(run.url).port
    status, _, message = spex("run", script, f"--output=q1={output}", "--monitor", "--port", port)
    assert (status, output.read_text()) == (2, "kept")
    assert f"cannot listen on port {port}" in message
    assert "--port is for --monitor" in spex("run", script, "--port", port).err


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lists its connections")
def test_a_port_on_which_another_program_has_kept_a_connection_is_refused():
    with socket.create_server(("127.0.0.1", 0)) as earlier:
        port = earlier.getsockname()[1]
        browser = socket.create_connection(("127.0.0.1", port))
        refuse_shared_port(port)  # An open page may be quicker than the server's first accept.
        kept, _ = earlier.accept()
    flow = Overload().flow
    with browser:
        with kept, pytest.raises(SpexError, match="another program has a connection"):
            monitor_of(flow, port=port)
        with monitor_of(flow, port=port) as monitor:
            assert ask(monitor.url, "/state")[0] == 200


def test_the_copied_python_has_the_options_that_change_results(tmp_path):
    script = tmp_path / "s.sql"
    script.write_text("CREATE STREAM s FROM '/p:r' (v INT PATH '@v'); SELECT v FROM s")
    boxes = [
        {"number": 1, "kind": "input", "inputs": [], "values": {"name": "s"}},
        {"number": 2, "kind": "output", "inputs": [[1, 0]], "values": {}},
    ]
    options = "--on-error=skip", "-Np=urn:p", "--history", tmp_path / "history"
    with monitored(script, *options) as process:
        python = ask(process.url, "/check", boxes=boxes)[1]["python"]
    assert "history" not in python
    document = b'<r xmlns="urn:p" v="x"/><r xmlns="urn:p" v="7"/>'
    ran = subprocess.run([sys.executable, "-c", python], input=document, capture_output=True)
    assert re.findall(rb"'v': (\w+)", ran.stdout) == [b"7"], ran.stderr


def test_it_offers_the_streams_and_views_that_the_run_reads(run):
    run.flow.execute(
        "CREATE STREAM unread (n INT); CREATE VIEW far AS SELECT n FROM unread;"
        "CREATE VIEW near AS SELECT v FROM s; CREATE VIEW total AS SELECT COUNT(*) AS c FROM s"
    )
    assert [tuple(each.values()) for each in ask(run.url, "/state")[1]["names"]] == [
        ("s", "stream", True, ["n", "v", "ts"]),
        ("near", "view", True, ["v"]),
        ("total", "view", False, ["c"]),
    ]


@pytest.mark.parametrize(
    ("error", "survived", "ending"),
    [
        (None, None, ("finished", None)),
        (NoReader(False), None, ("finished", None)),
        (None, "a.xml is broken", ("failed", "a.xml is broken")),
        (SourceError("the disk is full"), None, ("failed", "the disk is full")),
        (KeyError("k"), None, ("failed", "KeyError('k')")),
        (KeyboardInterrupt(), "a.xml is broken", ("interrupted", None)),
    ],
)
def test_each_ending_has_its_word(error, survived, ending):
    assert Ending.of(error, survived) == ending


def test_the_server_stays_until_an_open_page_has_heard_of_the_end(monkeypatch):
    monkeypatch.setattr("spex_viewer.live_ending._FORGOTTEN_SECONDS", 600)
    monitor = monitor_of(Overload().flow).__enter__()
    state = ask(monitor.url, "/state", page="a")[1]
    (closing := threading.Thread(target=monitor.__exit__, args=[None] * 3, daemon=True)).start()
    while not state["ending"]:
        state = ask(monitor.url, "/state", page="a", run=state["run"])[1]
    assert (state["ending"]["word"], closing.is_alive()) == ("finished", True)
    ask(monitor.url, "/leave", page="a")
    closing.join(60)
    assert not closing.is_alive()


def test_the_end_does_not_wait_for_a_page_whose_farewell_overtook_its_poll(monkeypatch):
    monkeypatch.setattr("spex_viewer.live_ending._FORGOTTEN_SECONDS", 600)
    audience = Audience()
    audience.leave("a")
    audience.attend("a", waits=False)
    ending = threading.Thread(target=audience.announce, args=[Ending("finished")], daemon=True)
    ending.start()
    ending.join(60)
    assert not ending.is_alive()


@pytest.mark.posix
def test_a_key_lasts_for_one_user_script_and_port(tmp_path, monkeypatch):
    def key(port=8040, script="a.sql", home="mine"):
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / home))
        return lasting_key(port, script, warnings.append)

    warnings = []
    assert (key(port=None), list(tmp_path.iterdir())) == (None, [])
    assert len({key(), key(), key(port=8041), key(script="b.sql"), key(home="theirs")}) == 4
    secret = tmp_path / "mine" / "spex" / "live-view.key"
    assert stat.S_IMODE(secret.stat().st_mode) == 0o600
    assert (key(home=secret), len(warnings)) == (None, 1)
