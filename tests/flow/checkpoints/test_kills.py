"""Real processes, killed at seeded moments or stopped by a full disk."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.cli.helpers import PATIENCE_SECONDS, ROOT, spawned, spex
from tests.flow.checkpoints.cases import CASES, COLUMNS, OF_XML, as_csv, as_xml, outputs, rows

pytestmark = [pytest.mark.thorough, pytest.mark.posix]


@pytest.mark.parametrize("name", CASES)
def test_the_files_end_as_those_of_an_unbroken_run(name):
    words = CASES[name].prepare()
    assert spex(*words, "--checkpoint=unbroken").status == 0
    expected = outputs()
    shutil.rmtree("out")
    os.mkdir("out")
    program = [sys.executable, "-m", "tests.flow.checkpoints.crashing", name]
    done = subprocess.run(
        [*program, *words, "--checkpoint=C", "--checkpoint-every=0"],
        env=os.environ | {"PYTHONPATH": str(ROOT), "PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
    )
    endings = json.loads(done.stdout)
    assert endings["last"] == 0, done.stderr
    assert endings["killed"] >= 2
    assert endings["failed"] <= done.stderr.count("File too large")
    assert outputs() == expected


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize(("columns", "spell"), [(COLUMNS, as_csv), (OF_XML, as_xml)])
def test_a_followed_file_counts_each_tuple_once(columns, spell):
    Path("script").write_text(f"CREATE STREAM s {columns}; SELECT ISTREAM(COUNT(*) AS n) FROM s")
    words = ["run", "script", "--input=s=in", "-F", "-o", "out.csv", "--checkpoint=C"]
    content, draw = spell(rows(300)), random.Random(0)

    def counts():
        lines = Path("out.csv").read_text().splitlines()[1:] if os.path.exists("out.csv") else []
        return [int(line.split(",")[0]) for line in lines]

    def grow_to(end):
        with open("in", "ab") as file:
            file.write(content[file.tell() : end])
        known = content[:end].count(b"</e>" if spell is as_xml else b"\n") - 2 * (spell is as_csv)
        return lambda: counts()[-1:] == [known]

    for end in [*sorted(draw.sample(range(500, len(content)), 3)), len(content)]:
        has_all = grow_to(end)
        with spawned(*words, "--checkpoint-every=0.02") as process:
            wait_for(has_all)
            time.sleep(draw.random() * 0.04)
    assert counts() == list(range(1, 301))
    with spawned(*words) as process:
        Path("new").write_bytes(spell(rows(5)))
        with open("in", "ab") as file:
            file.write(b'<e k="a"/>' if spell is as_xml else b"a,1,1,1\n")
        wait_for(lambda: counts()[-1:] == [301])
        os.replace("new", "in")
        wait_for(lambda: counts()[-1:] == [306])
        process.send_signal(signal.SIGTERM)
        assert process.wait(PATIENCE_SECONDS) == 143
    with open("in", "ab") as file:
        file.write(b'<e k="a"/>' if spell is as_xml else b"a,1,1,1\n")
    with spawned(*words):
        wait_for(lambda: counts()[-1:] == [307])
    assert counts() == list(range(1, 308))


def test_a_signal_commits_what_a_pipe_has_given():
    Path("script").write_text(f"CREATE STREAM s {COLUMNS}; SELECT ISTREAM(SUM(v) AS n) FROM s")
    words = ["run", "script", "-o", "out.csv", "--checkpoint=C"]
    with spawned(*words) as process:
        process.stdin.write(b"k,v,x,ts\na,5,,\n")
        wait_for(lambda: os.path.exists("out.csv") and "5," in Path("out.csv").read_text())
        assert "another run is using this checkpoint" in spex(*words).err
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE_SECONDS) == 130
    assert spex(*words, stdin=b"k,v,x,ts\na,2,,\n").status == 0
    assert [line.split(",")[0] for line in Path("out.csv").read_text().split()] == ["n", "5", "7"]
