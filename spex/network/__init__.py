"""The Python engine: the readable definition of every transducer.

Read `futures`, `conditions` and `folds` first, then `base`, `behind` and `ahead`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from spex.network.automaton import Automaton
from spex.network.stream import Stream

if TYPE_CHECKING:
    from spex.engine import Plan
    from spex.options import Delivery, Reading

__all__ = ["PythonEngine"]


class PythonEngine:
    def __init__(self, compiled: Plan) -> None:
        self._compiled = compiled
        self._automaton = Automaton(compiled.network)

    def start(self, reading: Reading, delivery: Delivery, warn: Callable[[str], None]) -> Stream:
        return Stream(self._compiled, self._automaton, reading, delivery, warn)
