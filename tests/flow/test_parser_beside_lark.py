import re
from pathlib import Path
from random import Random

import lark
import pytest

from spex.flow.cql import parser
from spex.flow.cql.grammar import tabulate

ROOT = Path(__file__).parents[2]
FILES = [*ROOT.glob("examples/*.sql"), *ROOT.glob("tests/release/stored/checkpoint-1/*/script")]
STATEMENTS = [each for file in sorted(FILES) for each in file.read_text("utf-8").split(";")]


@pytest.fixture(scope="module")
def reference():
    return tabulate.lark_parser()


def test_the_tables_are_those_of_the_grammar(reference):
    stored = (tabulate.FOLDER / "tables.json").read_text("utf-8")
    is_current = stored == tabulate.tables_text(reference)
    assert is_current, "run make grammar"


def shape(part):
    if isinstance(part, str):
        return part.type, str(part), getattr(part, "meta", part).start_pos
    if part is None:
        return None
    span = getattr(part.meta, "start_pos", 0), getattr(part.meta, "end_pos", 0)
    return part.data, span, [shape(child) for child in part.children]


def ours(text, start):
    try:
        return shape(parser.parse(text, start))
    except parser.UnexpectedError as error:
        return error.offset, error.accepted


def larks(reference, text, start):
    try:
        return shape(reference.parse(text, start))
    except lark.UnexpectedInput as error:
        is_at_end = getattr(error, "token", None) == ""
        offset = (error.token.end_pos or 0) if is_at_end else error.pos_in_stream
        return offset, error.interactive_parser.accepts()


def test_scripts_and_their_misspellings_give_larks_trees_and_errors(reference):
    random, outcomes = Random(0), set()
    split = [re.findall(r"\w+\s*|\W\s*", each) for each in STATEMENTS]
    vocabulary = [word for words in split for word in words] + [*parser.LITERALS.values()]
    for words in split * 3:
        at = random.randrange(len(words) + 1)
        changed = words[:at] + random.sample(vocabulary, random.randrange(2)) + words[at + 1 :]
        for text, start in ((words, "start"), (changed, "start"), (words[at:][:5], "expression")):
            outcome = ours("".join(text), start)
            assert outcome == larks(reference, "".join(text), start), text
            outcomes.add((start, len(outcome)))
    assert len(outcomes) == 4
