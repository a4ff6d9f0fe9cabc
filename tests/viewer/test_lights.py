"""What a step of the query lights in the later stages."""

import random

import pytest

from spex.plan import compile_query
from spex_viewer.lights import fates, links
from spex_viewer.pieces import as_written, changes
from spex_viewer.trees import logical_tree
from tests import strategies
from tests.viewer.queries import QUERIES, SEQUENCES


def lit_by_step(xpath):
    """For each written step: its text, the operators and transducers that light, and its note."""
    compiled = compile_query(xpath)
    rules = changes(compiled.rewrite)
    keys = links(compiled, rules)
    notes = fates(compiled, rules, keys)
    stages = {"o": logical_tree(compiled.logical), "t": compiled.network.transducers}
    for piece in as_written(xpath, compiled.rewrite.original):
        if piece.place is not None:
            key = f"p{piece.place}"
            lit = (
                [each.label for n, each in enumerate(nodes) if key in keys[f"{letter}{n}"]]
                for letter, nodes in stages.items()
            )
            yield piece.text, *lit, notes[key].note if key in notes else ""


@pytest.mark.parametrize(
    ("xpath", "step", "became", "note"),
    [
        ("//title[../price > 10]", "..", [], "Rule 4, unfold_tested_self, removes"),
        ("/a/b/..", "..", ["child::a"], "merge_self_step, merges this step into child::a"),
        ("//b/ancestor::a", "//", ["descendant::b"], "fuse_double_slash, merges"),
        ("/a | /parent::b", "parent::b", [], "drop_impossible_step, removes"),
        ("//a[. = 1]", ".", [], "needs no operator"),
        (SEQUENCES[0], "price", ["child::price"], ""),
        (SEQUENCES[0], "title", ["child::title"], ""),
        ("//a", "//", ["descendant::a"], ""),
    ],
)
def test_a_step_that_is_gone(xpath, step, became, note):
    ((operators, transducers, found),) = [
        each[1:] for each in lit_by_step(xpath) if each[0] == step
    ]
    assert sorted(operators) == sorted(became)
    assert set(became) <= {label.split()[0] for label in transducers}
    assert note in found
    assert bool(found) == bool(note)


def test_every_step_lights_a_transducer_or_is_accounted_for():
    rng = random.Random(23)
    for xpath in [
        *QUERIES,
        *SEQUENCES,
        *(strategies.random_query(rng, depth=1) for _ in range(100)),
    ]:
        for step, operators, transducers, note in lit_by_step(xpath):
            is_explained = "removes" in note or "needs no" in note
            assert bool(operators and transducers) != is_explained, (xpath, step, note)
