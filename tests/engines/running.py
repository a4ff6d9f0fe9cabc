"""Runs a query on an engine directly, beneath the public interface."""

from spex.native import NativeEngine
from spex.network import PythonEngine
from spex.options import Delivery, Reading
from spex.plan import compile_query

ENGINES = {"native": NativeEngine, "python": PythonEngine}


def start(engine, xpath, warn=print, **delivery):
    return ENGINES[engine](compile_query(xpath)).start(Reading(), Delivery(**delivery), warn)


def take_all(run):
    return [match for batch in iter(run.take_matches, []) for match in batch]


def finish(run, *chunks):
    """Feeds the chunks and closes. The answer is a scalar or a list of matches."""
    matches = []
    for chunk in chunks:
        run.feed(chunk)
        matches += take_all(run)
    run.close()
    return matches + take_all(run) if run.value() is None else run.value()
