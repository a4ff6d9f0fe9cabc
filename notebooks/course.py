"""What the notebooks share."""

from pathlib import Path

import spex
from spex.driver.settings import Settings
from spex.network.kinds import KINDS
from spex.plan import compile_query
from spex.plan.transducers import Step

ROOT = Path(__file__).resolve().parents[1]
CORPORA = ROOT / "corpora"


def swapped(xpath, label, own_class):
    """The query, with `own_class` running the steps of the main line that have this label."""
    compiled = compile_query(xpath)
    network = compiled.network
    steps = [each for each in network.transducers if isinstance(each, Step)]
    if label not in (labels := [each.label for each in steps]):
        raise ValueError(f"the main line of {xpath} has no step {label}, only {', '.join(labels)}")

    class OwnStep(Step):
        kind = f"own {len(KINDS)}"

    KINDS[OwnStep.kind] = own_class
    transducers = tuple(
        OwnStep(**vars(each)) if isinstance(each, Step) and each.label == label else each
        for each in network.transducers
    )
    network = network._replace(transducers=transducers)
    return spex.Query(compiled.replace(network=network), "python", Settings())


def check(exercise, answer, *needed):
    """Says whether an exercise is solved. An answer of `...` has not been given yet."""
    from checkers import CHECKERS
    from counterexamples import Wrong

    if answer is ...:
        return print("Not answered yet.")
    checker, hint = CHECKERS[exercise]
    try:
        checker(answer, *needed)
    except Wrong as wrong:
        print(f"✗ Not yet. {hint}\n{wrong}".strip())
    else:
        print("✓ Correct.")
