"""Fuzzes the XPath parser, the compiler and both engines. `xpath.sh` runs it.

An input is a query, and perhaps a document after a NUL. A query must be refused with a SpexError
or print back to itself. The engines must agree on whether an ASCII document is well-formed, and on
the answer.
"""

import gc
import random
import sys
from pathlib import Path
from types import FunctionType

import atheris

import spex
from spex.errors import SpexError
from spex.options import Delivery, Reading
from spex.plan import compile_query
from spex_rewriter import deep_recursion, parse, unparse
from spex_viewer.text import explain
from tests.engines.running import ENGINES, finish
from tests.oracle import same_value
from tests.strategies import random_document, random_query

DOCUMENT = b'<a x="1" xml:id="i"><b>2<!--c--><a y="2"/></b>x<p:c xmlns:p="u">1<?t d?></p:c></a>'


def answer(engine, document):
    try:
        return finish(engine.start(Reading(), Delivery(), lambda warning: None), document)
    except SpexError as error:
        return type(error)


def items(engine, xpath, document):
    """An engine alone gives only the rows that a sequence is made of."""
    try:
        return repr(spex.evaluate(xpath, document, engine=engine))
    except SpexError as error:
        return type(error)


def check(data):
    text, has_document, document = data.partition(b"\0")
    xpath = text.decode(errors="surrogateescape")
    try:
        compiled = compile_query(xpath)
    except SpexError:
        return
    with deep_recursion():
        printed = unparse(parse(xpath))  # which may nest deeper: `+1` is printed as `--1`
        assert unparse(parse(printed, max_query_depth=10_000)) == printed
        assert parse(unparse(compiled.rewrite.forward), max_query_depth=10_000)
    assert "network" in explain(compiled)
    if not has_document or not document.isascii():
        document = DOCUMENT
    if compiled.sequence:
        native, python = (items(engine, xpath, document) for engine in ENGINES)
        assert native == python, (native, python)
    else:
        native, python = (answer(make(compiled), document) for make in ENGINES.values())
        assert same_value(native, python), (native, python)


def write_seeds(folder):
    rng = random.Random(0)
    for number in range(120):
        document = b"\0" + random_document(rng, elements=3) if number % 2 else b""
        query = random_query(rng, lenient=True, depth=1)
        Path(folder, f"seed-{number}").write_bytes(query.encode() + document)


def instrument_spex():
    """Atheris's import hook does not see through an editable install."""
    for query in b"//a/ancestor::b[matches(., 'x')]", b"//a ! (b, 1)":
        check(query)  # Loads what is imported on demand.
    for each in gc.get_objects():
        if isinstance(each, FunctionType) and str(each.__module__).startswith("spex"):
            atheris.instrument_func(each)


if __name__ == "__main__":
    write_seeds(sys.argv[-1])
    instrument_spex()
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
