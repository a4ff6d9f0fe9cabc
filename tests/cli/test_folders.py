"""Many files on several cores give what one core gives."""

import gzip
import json
import os
import subprocess
import threading

import pytest

import spex
from spex.driver import folders
from tests.cli.helpers import PATIENCE_SECONDS, SPEX, read_until, spawned
from tests.source.helpers import zipped


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("many")
    for number in range(400):
        xml = b"<r>\n%s</r>" % (b"<a k='%d'><b/></a>\n" % number * 50)
        (folder / f"{number:03}.xml").write_bytes(xml[:-2] if number % 150 == 149 else xml)
    (folder / "100.txt").write_text("no XML")
    (folder / "200.zip").write_bytes(zipped({"m.xml": b"<r><a k='0'/></r>"}))
    return folder


@pytest.mark.heavy
@pytest.mark.parametrize(
    "words",
    [
        ("-H", "-n", "//a/@k"),
        ("sum(//@k)",),
        ("rows", "//a", "-H"),
        ("paths",),
        ("creek", "-e", "| * | a |"),
    ],
    ids=lambda words: words[0],
)
def test_processes_change_no_byte(folder, words):
    one, three = (
        subprocess.run([*SPEX, *words, folder, "--threads", count], capture_output=True)
        for count in "13"
    )
    assert (three.returncode, three.stdout, three.stderr) == (2, one.stdout, one.stderr)
    assert one.stderr.count(b"truncated") == 2 and b"100.txt" in one.stderr


@pytest.mark.heavy
def test_small_files_are_read_by_children_that_end_with_the_command(folder):
    with spawned("--threads", "2", "--json", "-H", "//node()", folder) as process:
        read_until(process.stdout.fileno(), b"050.xml")
        with open(f"/proc/{process.pid}/task/{process.pid}/children") as listing:
            children = listing.read().split()
        process.stdout.close()
        assert process.wait(PATIENCE_SECONDS) == 0
    assert len(children) == 2
    assert not any(os.path.exists(f"/proc/{child}") for child in children)


@pytest.mark.heavy
def test_children_read_a_file_that_is_named_by_its_descriptor(folder, tmp_path):
    (tmp_path / "open.xml").write_text("<r><c>found</c></r>")
    files = sorted(folder.glob("0*.xml"))
    words = [*SPEX, "--threads", "2", "-t", "//c", *files, "/dev/fd/3", *files]
    done = subprocess.run(
        ["sh", "-c", '"$@" 3<open.xml', "sh", *words], cwd=tmp_path, capture_output=True
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, b"found\n", b"")


def test_large_files_are_read_by_threads(tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "TASK_WORK", 1000)
    monkeypatch.setattr(folders, "_WORK_OF_OPENING", 10)
    monkeypatch.setattr("spex.driver.ahead.MOST_HELD_BYTES", 5000)
    started = []
    start = threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda each: started.append(start(each)))
    for number in range(12):
        xml = "".join(f"<a>{json.dumps([number, n])}</a>" for n in range(200))
        (tmp_path / f"{number:02}.xml.gz").write_bytes(gzip.compress(f"<r>{xml}</r>".encode()))
    alone = list(spex.select("//a", tmp_path, threads=1))
    assert not started
    assert list(spex.select("//a", tmp_path, threads=2)) == alone
    assert len(started) == 2


def test_the_next_path_of_an_iterator_is_not_waited_for(folder):
    def paths():
        yield folder / "000.xml"
        raise AssertionError("asked too early")

    assert next(spex.select("//@k", paths(), threads=2)).value == "0"
