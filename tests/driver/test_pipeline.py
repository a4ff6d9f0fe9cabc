"""A second thread reads ahead after two chunks here, and chunks are a hundred bytes."""

import os
import threading
import warnings

import pytest

import spex
from spex.driver import pipeline, reading, splitting
from spex.errors import SpexError
from spex.source import chunks, plain_file

RECORDS = "".join(f"<a k='{number}'>é{number}</a>\n" for number in range(300))
LATIN1 = f"<?xml version='1.0' encoding='latin-1'?><r>{RECORDS}</r>"
DOCUMENTS = {
    "rootless": RECORDS.encode(),
    "latin-1": LATIN1.encode("latin-1"),
    "two encodings": f"<r>{RECORDS}</r>".encode() + LATIN1.encode("latin-1"),
    "mislabelled late": LATIN1.replace("é", "e", 200).encode(),
    "utf-16": f"<r>{RECORDS}</r>".encode("utf-16"),
    "undecodable": f"<r>{RECORDS}".encode("utf-16") + b"\x00\xdc<\x00",
    "malformed": f"<r>{RECORDS}</b>{RECORDS}</r>".encode(),
}


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(pipeline, "PIPELINE_AFTER_CHUNKS", 2)
    monkeypatch.setattr(reading, "SMALLEST_PIPELINED_BYTES", 0)
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 100)
    monkeypatch.setattr(chunks, "BATCH_BYTES", 300)
    monkeypatch.setattr(plain_file, "CHUNK_BYTES", 100)
    monkeypatch.setattr(splitting, "BATCH_BYTES", 100)
    monkeypatch.setattr(splitting, "PART_BYTES", 1000)


def is_reading_ahead():
    return any(thread.name == "spex-read" for thread in threading.enumerate())


def outcome(path, threads):
    found, has_read_ahead = [], False
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        try:
            for match in spex.select("//a[@k > 2]", path, threads=threads):
                found.append(match)
                has_read_ahead |= is_reading_ahead()
        except SpexError as error:
            found.append(str(error))
    return found, [(str(each.message), each.filename) for each in warned], has_read_ahead


@pytest.mark.parametrize("tries_splitting", [False, True])
@pytest.mark.parametrize("name", DOCUMENTS)
def test_results_warnings_and_errors_are_those_of_one_thread(
    tmp_path, monkeypatch, name, tries_splitting
):
    if tries_splitting:
        monkeypatch.setattr(reading, "SMALLEST_SPLIT_BYTES", 0)
    path = tmp_path / "input.xml"
    path.write_bytes(DOCUMENTS[name])
    *one, one_reads_ahead = outcome(path, 1)
    *two, two_read_ahead = outcome(path, 2)
    assert two == one
    assert len(one[0]) >= 297
    assert not one_reads_ahead
    assert two_read_ahead or tries_splitting
    assert not is_reading_ahead()


def test_a_pipe_is_answered_without_delay_and_released(tmp_path):
    path = tmp_path / "pipe"
    os.mkfifo(path)
    writer = os.open(path, os.O_RDWR)
    try:
        with spex.select("//a", path, threads=2) as matches:
            for number in range(10):
                os.write(writer, b"<a>%d</a>" % number)
                assert next(matches).value == str(number)
            assert is_reading_ahead()
        assert not is_reading_ahead()
    finally:
        os.close(writer)
