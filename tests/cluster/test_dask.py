"""On a real Dask cluster of two worker processes."""

import os
import signal
import threading
import time

import pytest

import spex
from tests.cli.helpers import spex as command
from tests.cluster.documents import bibliography

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.thorough


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def path(tmp_path):
    (tmp_path / "bib.xml").write_bytes(bibliography(400))
    return tmp_path / "bib.xml"


def test_the_command_line_prints_the_same(client, path):
    (broken := path.with_name("broken.xml")).write_bytes(bibliography(150)[:-20])
    cluster = ["--scheduler", client.scheduler.address, "--split-bytes", "16KB"]
    for words in (
        ["--json", "-H", "//article[year = 1907]", broken, path.with_name("missing.xml"), path],
        ["-c", "//author", path],
        ["sum(//year)", path],
        ["rows", "//article", "-f", "year:int", path],
    ):
        assert command(*words, *cluster) == command(*words)
    assert "standard input" in command("//a", *cluster).err


def test_no_row_is_lost_or_doubled_when_a_worker_is_killed(client, path):
    address, process = next(iter(client.run(os.getpid).items()))
    keys = []
    rows = spex.rows(
        "//article", path, {"key:int": "@key"}, executor=client.get_executor(), split_bytes=2000
    )
    for row in rows:
        keys.append(row["key"])
        if len(keys) == 100:
            # Stopped, it collects tasks that it will never finish.
            os.kill(process, signal.SIGSTOP)
            timer = threading.Timer(1, os.kill, (process, signal.SIGKILL))
            timer.start()
    timer.join()
    assert keys == list(range(400))
    deadline = time.monotonic() + 30
    while address in client.nthreads() and time.monotonic() < deadline:
        time.sleep(0.1)
    assert address not in client.nthreads()
