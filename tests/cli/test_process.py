"""What takes a real process: open pipes, signals, terminals and locales."""

import os
import re
import signal
import subprocess
import sys
import zlib

import pytest

from spex.cli import main
from tests.cli.helpers import BOOKS, PATIENCE_SECONDS, SPEX, read_until, redirected, spawned


@pytest.mark.parametrize("compressed", [False, True])
def test_results_appear_while_the_pipe_is_open(engine, compressed):
    compressor = zlib.compressobj(wbits=31)
    with spawned("--engine", engine, "--threads", "2", "-m2", "//a[b]/@k") as process:
        for data, answer in ((b'<r><a k="1"><b>', b"1\n"), (b'<a k="2"><b>', b"2\n")):
            packed = compressor.compress(data) + compressor.flush(zlib.Z_SYNC_FLUSH)
            process.stdin.write(packed if compressed else data)
            assert read_until(process.stdout.fileno(), b"\n") == answer
        assert process.wait(PATIENCE_SECONDS) == 0


def test_a_closed_output_ends_it_quietly_even_with_nothing_to_write():
    with spawned("//@k") as process:
        process.stdin.write(b'<r k="1">')
        read_until(process.stdout.fileno(), b"1\n")
        process.stdout.close()
        assert process.wait(PATIENCE_SECONDS) == 0
        assert process.stderr.read() == b""


def test_following_until_ctrl_c(tmp_path):
    log = tmp_path / "log.xml"
    log.write_bytes(b"<e>1</e>\n")
    # A test runner in the background inherits an ignored SIGINT.
    with spawned(
        "-Ft", "/e", log, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        read_until(process.stdout.fileno(), b"1\n")
        with log.open("ab") as file:
            file.write(b"<e>2</e>\n")
        read_until(process.stdout.fileno(), b"2\n")
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE_SECONDS) == -signal.SIGINT
        assert process.stderr.read() == b""


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_is_one_line():
    with open("/dev/full", "wb") as full, spawned("//a | /*", BOOKS, BOOKS, stdout=full) as process:
        assert process.wait(PATIENCE_SECONDS) == 2
        assert process.stderr.read() == b"spex: cannot write the output: No space left on device\n"


def test_utf8_under_an_ascii_locale():
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    words = ["-t", "//title[contains(., 'ä')]", BOOKS]
    done = subprocess.run([*SPEX, *words], env=os.environ | locale, capture_output=True)
    assert (done.stdout.decode(), done.stderr) == ("Bäche und Flüsse\n", b"")


@pytest.mark.parametrize(
    "words", [[b"//a[. = '\xe4']"], ["--arg", "v", b"\xe4", "$v"], ["-N", b"p=\xe4", "//p:a"]]
)
def test_an_argument_that_is_no_text_is_refused(words):
    environment = os.environ | {"PYTHONUTF8": "1"}
    done = subprocess.run([*SPEX, *words, BOOKS], env=environment, capture_output=True)
    assert (done.returncode, done.stdout) == (2, b"")
    assert b"is not valid UTF-8" in done.stderr


@pytest.fixture
def terminal():
    screen, device = os.openpty()
    yield screen, device
    os.close(screen)
    os.close(device)


@pytest.mark.parametrize(("no_color", "colored"), [("", True), ("1", False)])
def test_color_at_a_terminal(terminal, no_color, colored):
    screen, device = terminal
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": no_color}
    with spawned("-m1", "//title", BOOKS, stdout=device, env=environment):
        assert (b"\x1b[" in read_until(screen, b"\n")) is colored


@pytest.mark.parametrize("words", [("-H", "-t", "/a"), ("-l", "/a"), ("edit", "--dry-run")])
def test_a_terminal_obeys_no_name_and_no_value(terminal, tmp_path, words):
    screen, device = terminal
    (tmp_path / "\x1b]0;x\a.xml").write_text("<?xml version='1.1'?><a k=''>&#x9B;2J&#13;b</a>")
    operation = ("--delete", "//@k") * ("edit" in words)
    with redirected(1, device):
        assert main([*words, *operation, str(tmp_path)]) == 0
    shown = re.sub(rb"\x1b\[\d+m", b"", read_until(screen, b"\n")).decode().rstrip()
    assert shown.isprintable()
    assert r"\u001b]0;x\u0007.xml" in shown
    assert shown.endswith(r":\u009b2J\u000db") is ("-t" in words)


def test_progress_at_a_terminal_is_erased_at_the_end(terminal):
    screen, device = terminal
    with spawned("--stats", "/r", stderr=device, env=os.environ | {"TERM": "xterm"}) as process:
        process.stdin.write(b"<r>")
        read_until(screen, b"MB/s  (standard input)")
        process.stdin.write(b"</r>")
        process.stdin.close()
        assert b'\r\x1b[K{"engine"' in read_until(screen, b"}")


def test_a_plain_run_imports_nothing_heavy():
    script = "import sys, spex.cli; spex.cli.main(sys.argv[1:]); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script, "//title", BOOKS], capture_output=True)
    modules = set(done.stdout.decode().split())
    assert "spex.native" in modules
    assert not modules & {
        "lxml",
        "graphviz",
        "json",
        "tempfile",
        "asyncio",
        "spex.network",
        "spex.engine",
        "threading",
        "weakref",
    }
