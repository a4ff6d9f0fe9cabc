"""The Python engine: the readable definition of every transducer.

Read `futures`, `conditions` and `folds` first, then `base`, `behind` and `ahead`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from spex.network.automaton import Automaton
from spex.network.machine import Machine

if TYPE_CHECKING:
    from spex.engine import Batch, Column, Converted, FirstNumber, Plan, Unconverted
    from spex.options import Delivery, Reading

__all__ = ["PythonEngine"]


class PythonEngine:
    name = "python"
    can_resume = False

    def __init__(self, compiled: Plan) -> None:
        self._compiled = compiled
        self._automaton = Automaton(compiled.network)

    def start(self, reading: Reading, delivery: Delivery, warn: Callable[[str], None]) -> Machine:
        return Machine(self._compiled, self._automaton, reading, delivery, warn)

    def convert_rows(
        self, rows: Unconverted, tables: Sequence[Sequence[Column]]
    ) -> list[Converted] | FirstNumber:
        from spex.network.batches import convert_packed

        return convert_packed(rows.packed, tables, rows.delivery)

    def arrow_stream(self, columns: Sequence[Column], batches: Iterable[Batch]) -> object:
        from spex.output.arrow import batch_reader

        return batch_reader(columns, batches).__arrow_c_stream__()
