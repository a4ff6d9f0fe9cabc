"""What `spex run --explain` and `Flow.explain` give."""

from __future__ import annotations

from typing import Any

from spex.flow.description import Description
from spex_viewer.drawing import Drawing
from spex_viewer.flow_drawing import draw_flow
from spex_viewer.rendering import Renderable


class FlowExplanation(Renderable):
    """The graph at one moment.

    Attributes:
        operators: Each with its synopses, counters and measures.
        queues: Each with its two ends and its length.
        warnings: Of state that grows without bound.
    """

    def __init__(self, description: Description) -> None:
        self._description = description
        self.operators, self.queues = description.operators, description.queues
        self.warnings = description.warnings

    def _content(self) -> dict[str, Any]:
        return self._description.as_json()

    def _drawing(self) -> Drawing:
        return draw_flow(self._description)

    def __repr__(self) -> str:
        return str(self._description)
