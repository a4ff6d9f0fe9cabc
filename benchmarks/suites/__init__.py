"""Each suite measures its cases and reports them. Its docstring is the caption."""

from collections.abc import Callable

from benchmarks.bench import Bench
from benchmarks.suites import auctions, core, formats, library, real
from benchmarks.suites.report import Report

SUITES: dict[str, Callable[[Bench], Report]] = {
    "core": core.speed,
    "memory": core.memory,
    "threads": core.threads,
    "xpathmark": auctions.xpathmark,
    "real": real.repeated_files,
    "printing": formats.printing,
    "compressed": formats.compressed,
    "spellings": formats.spellings,
    "select": library.select,
    "messages": library.messages,
    "startup": library.startup,
}
NEED_SHARED_DATA = {"xpathmark", "real"}
