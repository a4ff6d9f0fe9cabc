"""Charts that suites draw with matplotlib, into build/."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


@contextmanager
def plot(name: str) -> Iterator[Any]:
    """Gives the axes to draw on."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    yield figure.subplots()
    path = Path(__file__).parents[1] / "build" / name
    path.parent.mkdir(exist_ok=True)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
    print(f"drew {path}", file=sys.stderr)
