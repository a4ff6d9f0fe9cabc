"""What declarations of subcommands are made of, and the options that several of them share."""

from __future__ import annotations

import re
from collections.abc import Callable

from spex.driver.settings import parse_encoding, parse_glob, parse_size
from spex.options import MAX_QUERY_DEPTH, PLAN_FORMATS, SPLIT_BYTES, Delivery, Reading
from spex.tuples import NamedTuple


class Option(NamedTuple):
    name: str  # without dashes; the same as the Python keyword where there is one
    help: str
    short: str | None = None
    values: tuple[str, ...] = ()  # what it takes, as the help calls it
    convert: Callable[[str], object] = str
    choices: tuple[str, ...] = ()
    default: object = None
    implied: str | None = None  # makes the value optional
    repeats: bool = False

    @property
    def key(self) -> str:
        return self.name.replace("-", "_")


class Group(NamedTuple):
    title: str
    options: tuple[Option, ...]


class Command(NamedTuple):
    name: str  # `spex.cli.NAME` has its `run(arguments) -> int`
    summary: str
    groups: tuple[Group, ...]
    examples: tuple[tuple[str, str], ...]
    operand: str | None = "XPATH"  # the first positional word; in lower case, its key
    takes_files: bool = False
    notes: str = ""
    positionals: str = ""  # for the usage line of a command that sorts out `files` itself

    @property
    def options(self) -> list[Option]:
        return [option for group in self.groups for option in group.options]


def parse_count(text: str) -> int:
    if not (text.isascii() and text.isdigit()):
        raise ValueError(f"{text!r} is not a whole number")
    return min(int(text), 1 << 62)


def parse_positive(text: str) -> int:
    if (number := parse_count(text)) == 0:
        raise ValueError("it must be at least 1")
    return number


def _binding(text: str) -> tuple[str, str]:
    prefix, _, uri = text.partition("=")
    if not prefix or not uri:
        raise ValueError(f"write it as PREFIX=URI, not {text!r}")
    return prefix, uri


def _destination(text: str) -> tuple[str, str]:
    """The name is empty for a path alone."""
    found = re.fullmatch(r"(?:([^=/]*)=)?(.*)", text, re.DOTALL)
    if not found or found[1] == "" or not found[2]:
        raise ValueError(f"write it as NAME=PATH or as PATH, not {text!r}")
    return found[1] or "", found[2]


def _limit(name: str, help: str, value: str = "N") -> Option:
    default = {**Reading._field_defaults, **Delivery._field_defaults}[name.replace("-", "_")]
    convert = parse_size if value == "SIZE" else parse_positive
    return Option(name, help, values=(value,), convert=convert, default=default)


def named_output(help: str) -> Option:
    return Option("output", help, "o", ("[NAME=]PATH",), _destination, repeats=True)


def format_option(help: str, choices: tuple[str, ...]) -> Option:
    return Option("format", help, values=("FORMAT",), choices=choices)


OUTPUT_FILE = Option("output", "write to this file", short="o", values=("FILE",))
EXPLAIN = Option("explain", "print or draw the plan, and read no input")
PLAN_FORMAT = format_option("how to show the plan, by default as -o ends, else text", PLAN_FORMATS)
WITH_FILENAME = Option("with-filename", "put the file name in front of each result", short="H")
LINE_NUMBER = Option(
    "line-number", "put the line on which it starts in front of each result", short="n"
)
FILES_WITH_MATCHES = Option(
    "files-with-matches", "print only the names of the documents that have a result", short="l"
)
MAX_COUNT = Option("max-count", "stop reading a document after N results", "m", ("N",), parse_count)
UNORDERED = Option("unordered", "give up document order, so that decided results never wait")
NO_SHARE = Option("no-share", "give each query of a file transducers of its own")
PORT = Option(
    "port", "the port of the page; by default a free one", values=("N",), convert=parse_count
)
STRICT = Option("strict", "follow the W3C recommendations to the letter")
_QUERY_DEPTH = Option(
    "max-query-depth",
    "how deeply a query may nest",
    values=("N",),
    convert=parse_positive,
    default=MAX_QUERY_DEPTH,
)

LANGUAGE = Group(
    "Query",
    (
        Option(
            "namespace",
            "make a prefix match by URI, not as it is written",
            short="N",
            values=("PREFIX=URI",),
            convert=_binding,
            repeats=True,
        ),
        Option("arg", "set the variable $NAME to a string", values=("NAME", "VALUE"), repeats=True),
        STRICT,
        _QUERY_DEPTH,
    ),
)

SCHEMA = Group(
    "Schema",
    (Option("schema", "plan with a DTD or an XSD that the input follows", values=("FILE",)),),
)

INPUT = Group(
    "Input",
    (
        Option(
            "encoding",
            "read this encoding, whatever the input declares",
            values=("NAME",),
            convert=parse_encoding,
        ),
        Option("dtd", "use this DTD, not the one that the document names", values=("FILE",)),
        Option(
            "external-entities", "read the files that entities stand for, in the document's folder"
        ),
        Option("xinclude", "replace each xi:include by its file, in the document's folder"),
        Option("recover", "repair common damage, and count the repairs"),
        Option("follow", "keep reading a file as it grows, like tail -F", short="F"),
        Option(
            "glob",
            "in folders and archives, read only what matches; with ! in front, leave that out",
            short="g",
            values=("GLOB",),
            convert=parse_glob,
            repeats=True,
        ),
        Option("hidden", "also read the hidden files of a folder"),
    ),
)

BROKEN = Group(
    "Broken records",
    (
        Option("skip-broken", "leave out the records that are not well-formed, and count them"),
        Option("rejects", "do that, and write each to this file as JSON", values=("FILE",)),
    ),
)

# For the commands that copy their input, which must be well-formed and must end.
UNREPAIRED_INPUT = Group(
    "Original",
    tuple(
        option
        for option in INPUT.options
        if option.name not in ("recover", "follow", "external-entities", "xinclude")
    ),
)

LIMITS = Group(
    "Limits",
    (
        _limit("max-memory", "what a run may hold; waiting results spill to disk", "SIZE"),
        _limit("max-depth", "how deeply elements may nest"),
        _limit("max-name-bytes", "the longest name", "SIZE"),
        _limit("max-attributes", "the most attributes on one element"),
        _limit("max-token-bytes", "the longest attribute value, comment or instruction", "SIZE"),
        _limit("max-expansion", "how many times the input entities may expand to"),
    ),
)

RUNNING = Group(
    "Running",
    (
        Option(
            "engine",
            "the fast engine or the readable one",
            values=("NAME",),
            choices=("native", "python"),
            default="native",
        ),
        Option(
            "threads",
            "the most threads to use; by default one for each usable core",
            values=("N",),
            convert=parse_positive,
        ),
        Option("stats", "end with one line of JSON about the run on standard error"),
    ),
)

CLUSTER = Group(
    "Cluster",
    (
        Option(
            "scheduler", "let the workers of a Dask cluster read the files", values=("ADDRESS",)
        ),
        Option(
            "split-bytes",
            "how much one task of the cluster reads",
            values=("SIZE",),
            convert=parse_size,
            default=SPLIT_BYTES,
        ),
    ),
)

GENERAL = Group(
    "General",
    (
        Option("help", "show the help of the command", short="h"),
        Option("version", "show the version and the engine", short="V"),
    ),
)
