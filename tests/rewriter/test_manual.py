"""The manual says what the rewriter does."""

import doctest
import re
from pathlib import Path

from spex_rewriter import RULES, parse, rewrite, unparse

MANUAL = Path(__file__).parents[2] / "docs" / "rewriting.md"
TEXT = MANUAL.read_text(encoding="utf-8")


def test_lists_every_rule():
    listed = TEXT.partition("| Rule | Why it holds |\n|---|---|\n")[2].splitlines()
    assert listed == [f"| `{rule.name}` | {rule.why} |" for rule in RULES]


def test_forward_forms():
    rows = re.findall(r"^\| `(/.*?)` \| `(.*?)`", TEXT.replace("\\|", "|"), re.MULTILINE)
    assert rows
    for query, forward in rows:
        assert unparse(rewrite(parse(query)).forward, abbreviate=True) == forward


def test_python_example():
    failed, attempted = doctest.testfile(str(MANUAL), module_relative=False, encoding="utf-8")
    assert attempted
    assert not failed
