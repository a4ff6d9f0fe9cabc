"""What `spex creek --explain` gives."""

from __future__ import annotations

from typing import Any

from spex.creeks.explanation import boxes_of, explanation, level_count
from spex.creeks.program import Program
from spex_viewer.creek_drawing import draw_creeks
from spex_viewer.drawing import Drawing
from spex_viewer.rendering import Renderable


class CreekExplanation(Renderable):
    def __init__(self, program: Program) -> None:
        self._program = program

    def _content(self) -> dict[str, Any]:
        operators = [
            {
                "number": box.number,
                "label": str(box.operator),
                "level": box.operator.level,
                "follows": box.follows,
                "queries": box.queries,
            }
            for box in boxes_of(self._program)
        ]
        return {"levels": level_count(self._program), "operators": operators}

    def _drawing(self) -> Drawing:
        return draw_creeks(self._program)

    def __repr__(self) -> str:
        return explanation(self._program).rstrip("\n")
