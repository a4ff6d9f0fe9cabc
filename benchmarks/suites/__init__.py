"""Each suite measures its cases and reports them. Its docstring is the caption.

A module here names its suites in `SUITES`, and sets `NEEDS_SHARED_DATA` if they read ../shared.
"""

import pkgutil
from collections.abc import Callable
from importlib import import_module

from benchmarks.bench import Bench
from benchmarks.suites.report import Report

SUITES: dict[str, Callable[[Bench], Report]] = {}
NEED_SHARED_DATA: set[str] = set()
WITH_TARGETS = (
    "real",
    "generated",
    "threads",
    "folders",
    "rows",
    "records",
    "nested",
    "startup",
    "commands",
    "editing",
    "language",
    "viewing",
)

for _found in pkgutil.iter_modules(__path__):
    _module = import_module(f"{__name__}.{_found.name}")
    SUITES |= getattr(_module, "SUITES", {})
    if getattr(_module, "NEEDS_SHARED_DATA", False):
        NEED_SHARED_DATA.update(_module.SUITES)
