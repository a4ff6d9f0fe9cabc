"""The cases of tests/inputs: from a file, through a pipe, and cut at every byte."""

import json
from pathlib import Path

import pytest

import spex
from spex.plan.values import to_string
from tests.cli import helpers
from tests.source.helpers import cuts

FOLDERS = sorted(path.parent for path in (Path(__file__).parents[1] / "inputs").glob("*/case.json"))
MAX_CUT_BYTES = 1000


class Case:
    def __init__(self, folder):
        self.expected = json.loads((folder / "case.json").read_text(encoding="utf-8"))
        self.xpath = self.expected["xpath"]
        self.namespaces = self.expected.get("namespaces", {})
        [self.path] = folder.glob("input.*")
        self.dtd = next(folder.glob("*.dtd"), None)  # which a stream has no folder to find

    def check(self, values, error):
        assert values == self.expected.get("values", values)
        assert bool(error) == ("error_names" in self.expected), error
        for word in self.expected.get("error_names", []):
            assert word.lower() in error.lower()


@pytest.fixture(params=FOLDERS, ids=lambda folder: folder.name)
def case(request):
    return Case(request.param)


@pytest.mark.parametrize("piped", [False, True])
def test_on_the_command_line(case, engine, piped):
    words = ["--engine", engine, "-t0", case.xpath]
    words += [f"-N{prefix}={uri}" for prefix, uri in case.namespaces.items()]
    if piped:
        words += ["--dtd", case.dtd] if case.dtd else []
        status, out, err = helpers.spex(*words, stdin=case.path.read_bytes())
    else:
        status, out, err = helpers.spex(*words, case.path)
    case.check(out.split("\0")[:-1], err.replace(str(case.path), ""))
    assert status == (2 if err else 0)


def test_cut_at_every_byte(case, engine):
    query = spex.compile(case.xpath, namespaces=case.namespaces, engine=engine, dtd=case.dtd)
    data = case.path.read_bytes()
    bytewise = [data[place : place + 1] for place in range(len(data))]
    outcomes = [
        fed(query, each) for each in (cuts(data) if len(data) < MAX_CUT_BYTES else [bytewise])
    ]
    case.check(*outcomes[0])
    assert all(outcome == outcomes[0] for outcome in outcomes)


def fed(query, chunks):
    run, matches, message = query.start(), [], ""
    try:
        for chunk in chunks:
            matches += run.feed(chunk)
        matches += run.close()
    except spex.XMLError as error:
        matches += run.undelivered
        message = str(error)
    if query.result_type != "node-set":
        return [to_string(run.value)], message
    return [match.value for match in matches], message
