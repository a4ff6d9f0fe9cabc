"""A recorded window of a run."""

from __future__ import annotations

from collections.abc import Iterator
from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spex.errors import SpexError
    from spex.match import Match
    from spex.plan import Compiled
    from spex.plan.values import Scalar
    from spex_viewer.frames import Frame
    from spex_viewer.window import Window

_ROWS_IN_JUPYTER = 60


class Trace:
    """A sequence of frames: the state of a run after each token of a window.

    Attributes:
        ancestors: The names of the elements that are open before the window.
        earlier_results: How many results came before the window.
        total_results: How many the whole document has, if that is known.
        goal: The number of the token that `at_result` or `at_peak` led to.
        has_more: Whether the document goes on after the window.
        error: What ended the run early, if anything did.
    """

    def __init__(self, compiled: Compiled, window: Window, name: str | None) -> None:
        self._compiled, self._window, self.name = compiled, window, name
        self.frames: list[Frame] = []
        self.ancestors: list[str] = []
        self.earlier_results = 0
        self.total_results: int | None = None
        self.goal: int | None = None
        self.has_more = False
        self.error: SpexError | None = None

    @property
    def results(self) -> list[Match | Scalar]:
        return [result for frame in self.frames for result in frame.results]

    def _narrow(self, tokens: range) -> None:
        """To those of its frames. The start and the end of the document go with a neighbour."""
        frames, self.frames = self.frames, []
        for frame in frames:
            token = frame.token
            if max(token.number, 1) < tokens.start:
                self.earlier_results += len(frame.results)
            elif token.number - (token.kind == "end-of-document") < tokens.stop:
                self.frames.append(frame)
                continue
            else:
                self.has_more, self.error = True, None
                break
            if token.kind == "start":
                self.ancestors.append(token.name)
            elif token.kind == "end":
                self.ancestors.pop()

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, index: int) -> Frame:
        return self.frames[index]

    def __iter__(self) -> Iterator[Frame]:
        return iter(self.frames)

    def __str__(self) -> str:
        return "\n".join(f"{frame.token.number:>3}  {frame.sentence}" for frame in self)

    def __repr__(self) -> str:
        first, last = self[0].token.number, self[-1].token.number
        return f"<Trace of {self._compiled.xpath}, tokens {first:,} to {last:,}>"

    def _repr_html_(self) -> str:
        transducers = self._compiled.network.transducers
        rows = [_row("th", "Token", "What it does", "Stacks, top first", "Bytes held")]
        for frame in self.frames[:_ROWS_IN_JUPYTER]:
            stacks = "\n".join(
                f"{transducers[stack.transducer].label}: {', '.join(map(' '.join, stack.top))}"
                for stack in frame.stacks
            )
            number, held = str(frame.token.number), f"{frame.held_bytes:,}"
            rows.append(_row("td", number, frame.sentence, stacks, held))
        if len(self) > _ROWS_IN_JUPYTER:
            rows.append(_row("td", "…", f"{len(self) - _ROWS_IN_JUPYTER:,} more", "", ""))
        return f'<table class="tex2jax_ignore mathjax_ignore">{"".join(rows)}</table>'


def _row(tag: str, *cells: str) -> str:
    texts = (escape(cell).replace("\n", "<br>") for cell in cells)
    return "<tr>" + "".join(f'<{tag} style="text-align:left">{t}</{tag}>' for t in texts) + "</tr>"
