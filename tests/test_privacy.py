"""What spex stores for itself is for its owner alone, whatever the umask."""

import os
import shutil
import tempfile
import zipfile
from pathlib import Path

import pytest

import spex
from spex.flow.spilling.spool import Spool
from tests.flow.running import STREAM, Simulation

SCRIPT = STREAM.format("s", "KEEP 10 SECONDS") + "SELECT v FROM s;"


@pytest.fixture(autouse=True)
def _open_umask():
    before = os.umask(0)
    yield
    os.umask(before)


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return folder


def mode(path):
    return path.stat().st_mode & 0o777


def modes_in(folder):
    return {path.name: mode(path) for path in folder.iterdir()}


def modes_of_open_files(folder):
    """Spill files have no name, and so are found by their descriptors."""
    if not (descriptors := Path("/proc/self/fd")).is_dir():
        pytest.skip("needs /proc")
    return [mode(each) for each in descriptors.iterdir() if each.resolve().parent == folder]


def running_with_history(folder):
    run = Simulation(SCRIPT, history=str(folder))
    run.push("s", ("a", 1, 1))
    return run


def test_a_new_history(tmp_path):
    run = running_with_history(folder := tmp_path / "kept")
    assert (mode(folder), modes_in(folder)) == (0o700, {"s.sqlite": 0o600, "s.sqlite-wal": 0o600})
    run.end()


def test_an_open_history_is_tightened_but_not_its_folder(tmp_path):
    first = running_with_history(tmp_path / "first")
    (folder := tmp_path / "left by a crash").mkdir(0o755)
    for path in (tmp_path / "first").iterdir():
        shutil.copyfile(path, folder / path.name)
    first.end()
    assert set(modes_in(folder).values()) == {0o666}
    run = running_with_history(folder)
    assert (mode(folder), modes_in(folder)) == (0o755, {"s.sqlite": 0o600, "s.sqlite-wal": 0o600})
    run.end()
    assert run.results == [[(1, 1), (1, 1)]]


def test_a_history_that_cannot_be_tightened_is_refused(tmp_path, monkeypatch):
    def refuse(path, mode):
        raise PermissionError(1, "Operation not permitted")

    (tmp_path / "s.sqlite").touch()
    monkeypatch.setattr(os, "chmod", refuse)
    with pytest.raises(spex.SourceError, match=r"s\.sqlite: other accounts can use this history"):
        running_with_history(tmp_path)


def test_results_that_are_spilled(temporary, engine):
    seen = []

    def chunks():
        yield from [b"<r>", *[b"<a>%s</a>" % (b"x" * 50_000)] * 60]
        seen.extend(modes_of_open_files(temporary))
        yield b"<b/></r>"

    matches = spex.select("/r[b]/a", chunks(), engine=engine, max_memory=500_000)
    assert (sum(1 for _ in matches), set(seen)) == (60, {0o600})


def test_tuples_that_are_spilled(temporary):
    spool = Spool()
    spool.append([1])
    assert modes_of_open_files(temporary) == [0o600]
    spool.close()


def test_the_dtds_of_an_archive(tmp_path, temporary):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.dtd", '<!ENTITY e "text">')
        archive.writestr("a.xml", '<!DOCTYPE a SYSTEM "a.dtd"><a>&e;</a>')
    matches = spex.select("/a", tmp_path / "a.zip")
    seen = [(match.value, *modes_in(temporary).values()) for match in matches]
    assert (seen, modes_in(temporary)) == ([("text", 0o700)], {})
