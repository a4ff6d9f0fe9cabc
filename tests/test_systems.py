"""What has other code on macOS or on Windows. This file runs on every build, and in each wheel."""

import os
import random
import signal
import subprocess
import sys
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

import spex
from spex import native, system
from tests.cli.helpers import BOOKS, PATIENCE_SECONDS, SPEX, read_until, spawned
from tests.cli.helpers import spex as command


def test_the_native_engine_was_built():
    assert native.unavailable_reason() is None


def floats_of(texts):
    query = spex.compile("number(/n)")
    return [query.evaluate(f"<n>{text}</n>".encode()) for text in texts]


def test_a_number_is_the_nearest_double():
    rng = random.Random(0)
    texts = ["1.5e999", "1.5e-999", "4.9e-324", "2.4e-324", "1.E+2", ".5e1", "9007199254740993"]
    texts += ["1e" + "9" * 30, "0e" + "9" * 30, f"0.{'0' * 500}15e501", f"15{'0' * 500}e-501"]
    for _ in range(300):
        whole, fraction = (rng.randrange(10 ** rng.randrange(1, 22)) for _ in range(2))
        texts += f"{whole}.{fraction}", f"-{whole}.{fraction}e{rng.randrange(-340, 300)}"
    assert floats_of(texts) == list(map(float, texts))


def test_what_only_c_takes_for_a_number_is_none():
    texts = ["0x10", "0x1p3", "1e", "1e+", "1e+-2", "1e 2", "1e2e3", "1e2.5", "1.2.3", "1.5f"]
    assert list(map(str, floats_of(texts))) == ["nan"] * len(texts)


@pytest.mark.parametrize("end", ["", "b", "b" + "a" * 40, "b" + "a" * 9 + "b" + "a" * 99])
def test_searching_a_repetitive_text(end):
    text, part = "a" * 5000 + end, "a" * 9 + "b" + "a" * 40
    found = spex.evaluate(f"substring-before(/r, '{part}')", f"<r>{text}</r>".encode())
    assert found == text[: max(text.find(part), 0)]


def test_results_spill_into_a_folder_of_any_name(tmp_path, monkeypatch):
    document = b"<r>%s<z/></r>" % b"".join(b"<a>%1000d\n</a>" % n for n in range(2000))
    (source := tmp_path / "in.xml").write_bytes(document)
    monkeypatch.setenv("TMPDIR", str(folder := tmp_path / "Zoë 雪"))
    words = "--max-memory", "6000", "/r[z]", source
    assert f"temporary file for waiting results in {folder} " in command(*words).err
    folder.mkdir()
    assert command(*words).out == document.decode() + "\n"
    assert not list(folder.iterdir())


def test_bytes_pass_unchanged(tmp_path):
    """In text mode, Windows would add a CR to each LF, and end the input at the byte 0x1A."""
    document, expected = "<r>\u011a\n</r>".encode("utf-16"), "\u011a\n\n".encode()
    done = subprocess.run([*SPEX, "-t", "/r"], input=document, capture_output=True)
    assert done.stdout == expected
    (source := tmp_path / "雪.xml").write_bytes(document)
    for words, stdin in (([source], b""), ([], document)):  # a whole file, and one that grows
        assert command("-t", "/r", *words, "-o", tmp_path / "out", stdin=stdin).status == 0
        assert (tmp_path / "out").read_bytes() == expected


def test_patterns_are_expanded_without_a_shell(tmp_path):
    (tmp_path / "below").mkdir()
    (tmp_path / "below" / "a.xml").write_text("<r>1</r>")
    with zipfile.ZipFile(tmp_path / "b.zip", "w") as archive:
        archive.writestr("in/b.xml", "<r>2</r>")
        archive.writestr("in/c.xml", "<r>3</r>")
    sources = tmp_path / "**" / "*.xml", tmp_path / "*.zip" / "in" / "b.xml"
    assert [match.value for match in spex.select("/r", sources)] == ["1", "2"]
    assert command("-t", "/r", tmp_path, "--glob", os.path.join("below", "*")).out == "1\n"


def test_an_output_is_not_read_as_part_of_its_folder(tmp_path):
    (tmp_path / "a.xml").write_text("<r/>")
    with (tmp_path / "z.xml").open("wb") as output:
        done = subprocess.run([*SPEX, "/r", tmp_path], stdout=output, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (0, b"")
    assert (tmp_path / "z.xml").read_text().count("<r/>") == 1


def test_the_null_device_is_no_terminal():
    assert command("//title", BOOKS, "-o", os.devnull) == (0, "", "")
    with open(os.devnull, "wb") as null:
        assert system.terminal_width(null.fileno()) is None


def test_a_reader_that_leaves_ends_the_run_quietly():
    with spawned("//@k") as process:
        process.stdin.write(b'<r k="1">')
        read_until(process.stdout.fileno(), b"1\n")
        process.stdout.close()
        process.stdin.write(b'<r k="2">')
        assert (process.wait(PATIENCE_SECONDS), process.stderr.read()) == (0, b"")


@pytest.mark.parametrize("name", system.ENDING_SIGNALS)
def test_a_signal_ends_a_blocked_run_in_python(name):
    """The run never comes to a check, so the signal is sent again from a thread."""
    script = f"""if True:
        import signal, time
        from spex.output.signals import Interrupted, Signals
        signal.signal(signal.{name}, signal.SIG_DFL)
        Signals(are_fatal=False)
        try:
            signal.raise_signal(signal.{name})
            while True:
                time.sleep(0.01)
        except Interrupted as error:
            print(error.number)"""
    output = subprocess.check_output([sys.executable, "-c", script], timeout=PATIENCE_SECONDS)
    assert int(output) == getattr(signal, name)


@pytest.mark.parametrize("pushes", [1, 40], ids=["wait", "push"])
def test_a_wait_for_a_flow_hears_ctrl_c(pushes):
    """A signal that another thread gets wakes no lock, and on Windows none does."""
    flow, heard, verdicts = spex.Flow(), threading.Event(), []

    def interrupt_and_block(_):
        if not verdicts:
            time.sleep(0.2)  # so that the main thread has begun to wait
            signal.raise_signal(signal.SIGINT)
            verdicts.append(heard.wait(PATIENCE_SECONDS / 2))

    flow.execute("CREATE STREAM s (n INTEGER); SELECT n FROM s")[0].to(interrupt_and_block)
    usual = signal.signal(signal.SIGINT, lambda *_: heard.set())
    try:
        with flow.start():
            for _ in range(pushes):
                flow.push("s", [(1,)] * 1000)
    finally:
        signal.signal(signal.SIGINT, usual)
    assert verdicts == [True]


@pytest.mark.parametrize("words", [[], ["rows", "--column", "p=."], ["explain", "--analyze"]])
def test_a_query_is_not_looked_for_as_a_share_on_the_network(words, monkeypatch):
    asked, is_file = [], os.path.isfile
    monkeypatch.setattr(os.path, "isfile", lambda path: asked.append(path) or is_file(path))
    query = "//book/price[. < 9]"
    assert command(*words[:1], query, *words[1:], BOOKS).status == 0
    assert query not in asked


def test_a_followed_file_can_be_rotated(tmp_path):
    (log := tmp_path / "log.xml").write_bytes(b"<e>1</e>\n")
    with spawned("-Ft", "/e", log) as process:
        read_until(process.stdout.fileno(), b"1\n")
        log.rename(tmp_path / "old.xml")
        log.write_bytes(b"<e>2</e>\n")
        assert read_until(process.stdout.fileno(), b"\n") == b"2\n"


def test_threads_read_one_descriptor_by_position(tmp_path):
    (path := tmp_path / "file").write_bytes(content := random.Random(0).randbytes(500))

    def piece(offset):
        buffer = bytearray(9)
        return buffer[: system.read_at(file.fileno(), buffer, offset)]

    with system.open_to_read(str(path)) as file, ThreadPoolExecutor(4) as pool:
        assert list(pool.map(piece, range(510))) == [content[n : n + 9] for n in range(510)]
        assert file.read() == content


def test_a_lock_has_one_holder_and_keeps_no_reader_out(tmp_path):
    (path := tmp_path / "file").write_bytes(b"content")
    first, second = (system.open_descriptor(str(path), os.O_RDWR) for _ in range(2))
    assert (system.try_lock(first), system.try_lock(second)) == (True, False)
    assert path.read_bytes() == b"content"
    os.close(first)
    assert system.try_lock(second)
    os.close(second)


@pytest.mark.windows
def test_no_part_is_named_like_a_device():
    from spex.editing.part_names import as_name

    assert list(map(as_name, ["AUX", "nul.x", "aux1"])) == ["%41UX", "%6Eul.x", "aux1"]


@pytest.mark.windows
def test_a_console_shows_any_text_whatever_its_code_page():
    script = r"""if True:
        import ctypes, msvcrt, os, sys
        from spex import system
        console = system.open_descriptor("CONOUT$", os.O_RDWR)
        for byte in "Bäche, реки".encode():
            system.write_all(console, bytes([byte]))
        screen, count = ctypes.create_unicode_buffer(12), ctypes.c_ulong()
        handle = ctypes.c_void_p(msvcrt.get_osfhandle(console))
        ctypes.windll.kernel32.ReadConsoleOutputCharacterW(
            handle, screen, 11, 0, ctypes.byref(count)
        )
        sys.stdout.buffer.write(screen.value.encode())"""
    flags = subprocess.CREATE_NO_WINDOW
    shown = subprocess.check_output([sys.executable, "-c", script], creationflags=flags)
    assert shown.decode() == "Bäche, реки"
