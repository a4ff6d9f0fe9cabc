"""The manual says what the rewriter does."""

import re
from pathlib import Path

from spex_rewriter import parse, rewrite, unparse

MANUAL = Path(__file__).parents[2] / "docs" / "reference" / "explaining.md"
TEXT = MANUAL.read_text(encoding="utf-8")


def test_forward_forms():
    rows = re.findall(r"^\| `(/.*?)` \| `(.*?)`", TEXT.replace("\\|", "|"), re.MULTILINE)
    assert rows
    for query, forward in rows:
        assert unparse(rewrite(parse(query)).forward, abbreviate=True) == forward
