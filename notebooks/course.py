"""What the notebooks share."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CORPORA = ROOT / "corpora"


def check(answer, expected, hint=""):
    """Says whether an exercise is solved. `expected` is the right value, or a test of the answer.

    An answer of `...` has not been given yet.
    """
    if answer is ...:
        print("Not answered yet.")
    elif expected(answer) if callable(expected) else answer == expected:
        print("✓ Correct.")
    else:
        print(f"✗ Not yet. {hint}".strip())
