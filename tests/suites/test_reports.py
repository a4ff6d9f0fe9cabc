"""Kinds of input that users of other tools have reported, from the shared test data."""

import json

import pytest

from tests.cli.helpers import spex

NAMES = """
compare-with-true date-range-predicate decimal-comma
decimal-amounts epoch-milliseconds event-log-named-data external-entity-chapters
mime-headers-before-xml odf-empty-member optional-child-shifts-list presence-flag-element
row-position-column rss-zone-cet same-namespace-other-prefix sevenzip-dump sms-surrogate-pairs
xinclude-not-expanded xml11-control-references xmltv-compact-timestamp xmltv-twelve-digits
"""


@pytest.mark.parametrize("name", NAMES.split())
def test_report(shared, engine, name):
    if name.startswith("sevenzip"):
        pytest.importorskip("py7zr")
    folder = shared / "reports" / name
    case, [path] = json.loads((folder / "case.json").read_bytes()), folder.glob("input.*")
    words = [path if word == "INPUT" else word for word in case["args"]]
    status, out, err = spex(*words, "--engine", engine)
    if "stdout" in case:
        assert (status, out) == (0, case["stdout"]), err
    else:
        assert [word for word in case["stderr_names"] if word not in err] == [], err
