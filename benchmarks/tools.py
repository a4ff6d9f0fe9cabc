"""How spex and each peer is asked a query."""

import html
import os
import re
import shutil
import subprocess
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from benchmarks.process import Command

PEERS = ("pugixml", "lxml", "iterparse", "xmllint", "saxon")
DEFAULT_PEERS = PEERS[:-1]
INSTALLED_SPEX = Path(sys.executable).with_name("spex")
_PROGRAMS = Path(__file__).with_name("programs")


class Job(NamedTuple):
    query: str
    path: Path
    as_xml: bool = False  # print markup instead of string values
    needs_whitespace: bool = False  # text that is only whitespace is part of the answer


class MissingToolError(Exception):
    """Something must be installed first. The message says what."""


def python_program(name: str, *arguments: str | Path) -> Command:
    return Command([sys.executable, "-P", _PROGRAMS / f"{name}.py", *arguments])


def spex(job: Job, program: Path) -> Command:
    options = ["--engine", "native"] + ([] if job.as_xml else ["--text"])
    return Command([program, *options, job.query, job.path], good_exits=(0, 1))


def peer(name: str, job: Job, build_folder: Path) -> Command:
    flags = ["--xml"] if job.as_xml else []
    match name:
        case "pugixml":
            flags += ["--whitespace"] if job.needs_whitespace else []
            return Command([_built_pugixml(build_folder), job.query, job.path, *flags])
        case "lxml":
            return python_program("lxml_tree", job.query, job.path, *flags)
        case "iterparse":
            return python_program("lxml_iterparse", job.query, job.path)
        case "saxon":
            return python_program("saxon", job.query, job.path)
        case "xmllint":
            # It would print a number with six digits.
            query = f"string({job.query})" if job.query.startswith("count(") else job.query
            arguments = ["xmllint", "--huge", "--nonet", "--xpath", query, str(job.path)]
            return Command(arguments, to_answer=_without_markup, good_exits=(0, 10))  # 10: empty
    raise ValueError(f"no peer is called {name}")


def require(peers: list[str], build_folder: Path) -> None:
    """Fail now, rather than an hour into the run."""
    if not shutil.which("time"):
        raise MissingToolError("measuring needs GNU time (Debian: time)")
    if "xmllint" in peers and not shutil.which("xmllint"):
        raise MissingToolError("the peer xmllint is not installed (Debian: libxml2-utils)")
    if "saxon" in peers and not find_spec("saxonche"):
        raise MissingToolError("the peer saxon is not installed (pip install saxonche)")
    if "pugixml" in peers:
        _built_pugixml(build_folder)


def bare_scanner(name: str, path: Path, build_folder: Path) -> Command:
    """Counts the elements of a name."""
    program = _built("bare_scanner", build_folder, "-march=native", "a C++20 compiler")
    return Command([program, name, path])


def _built_pugixml(folder: Path) -> Path:
    return _built("pugixml", folder, "-lpugixml", "Debian: libpugixml-dev")


@cache
def _built(name: str, folder: Path, option: str, needed: str) -> Path:
    program, source = folder / name, _PROGRAMS / f"{name}.cpp"
    options = ["-std=c++20", "-O3", "-DNDEBUG", "-Wall", "-Wextra"]
    compiler = os.environ.get("CXX", "c++")
    if subprocess.call([compiler, *options, source, option, "-o", program]):
        raise MissingToolError(f"the peer {name} did not compile ({needed})")
    return program


def _without_markup(output: bytes) -> bytes:
    r"""xmllint can print nodes only as XML.

    >>> _without_markup(b'<a>1 &amp; <b>2</b></a>\n k="3"\n')
    b'1 & 2\n3\n'
    """
    text = re.sub(r'(?m)<[^>]*>|^ [\w:]+="([^"]*)"$', r"\1", output.decode())
    return html.unescape(text).encode()
