"""The native engine: a vector scanner and the same network, fused."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from spex.engine import Batch, Column, Converted, FirstNumber, Pass, Plan, Unconverted
    from spex.options import Delivery, Reading

__all__ = ["NativeEngine", "byte_searches", "kernel_name", "twin_of", "unavailable_reason"]

_F = TypeVar("_F", bound=Callable[..., Any])

_FAILED_BUILD = (
    "the native one failed to build; to see why, install spex with SPEX_REQUIRE_NATIVE=ON"
)


def unavailable_reason() -> str | None:
    """Why this installation has no native engine, or None if it has one."""
    try:
        import spex.native._core  # noqa: F401
    except ImportError as error:
        from pathlib import Path

        notes = (Path(folder, "unavailable.txt") for folder in __path__)
        cause = _FAILED_BUILD if isinstance(error, ModuleNotFoundError) else str(error)
        return next((note.read_text("utf-8").strip() for note in notes if note.is_file()), cause)
    return None


def kernel_name() -> str:
    """The vector instructions that the scanner uses."""
    from spex.native._core import kernel_name

    return kernel_name()


def byte_searches() -> tuple[Callable[..., int], Callable[..., int], Callable[..., int]]:
    """The fields of `spex.source.declarations.Search`, with vector instructions."""
    from spex.native._core import find_bytes, find_last_bytes, find_rare_markup

    return find_bytes, find_last_bytes, find_rare_markup


def twin_of(function: _F) -> _F:
    """The native function of the same name, or itself if there is no native engine."""
    if unavailable_reason():
        return function
    from spex.native import _core

    twin: _F = getattr(_core, function.__name__)
    return twin


class NativeEngine:
    name = "native"
    can_resume = True

    def __init__(self, compiled: Plan, *, is_metered: bool = False) -> None:
        """The passes of a metered engine have `loads`, and use no programs."""
        from spex.native._core import Engine

        self._engine = Engine(compiled, is_metered)

    def start(self, reading: Reading, delivery: Delivery, warn: Callable[[str], None]) -> Pass:
        return self._engine.start(reading, delivery, warn)

    def convert_rows(
        self, rows: Unconverted, tables: Sequence[Sequence[Column]]
    ) -> list[Converted] | FirstNumber:
        from spex.native._core import convert_rows

        return convert_rows(rows.packed, tables, rows.delivery)

    def arrow_stream(self, columns: Sequence[Column], batches: Iterable[Batch]) -> object:
        from spex.native._core import arrow_stream

        return arrow_stream(columns, batches)
