"""The declaration of `spex run`."""

from spex.cli.commands.rows import ON_ERROR, RAW_CELLS
from spex.cli.options import (
    CLUSTER,
    EXPLAIN,
    GENERAL,
    INPUT,
    LANGUAGE,
    LIMITS,
    MAX_COUNT,
    PORT,
    RUNNING,
    SCHEMA,
    Command,
    Group,
    Option,
    format_option,
    named_output,
    parse_positive,
)
from spex.options import (
    CHECKPOINT_INTERVAL,
    CLEANUP_INTERVAL,
    MAX_PARTIAL_MATCHES,
    PLAN_FORMATS,
    TABLE_FORMATS,
)


def _named(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not name or not value:
        raise ValueError(f"write it as NAME=SOURCE, not {text!r}")
    return name, value


def _seconds(text: str) -> float:
    if not (text.isascii() and text.replace(".", "", 1).isdigit()):
        raise ValueError(f"{text!r} is no number of seconds")
    return float(text)


STREAMS = Group(
    "Streams",
    (
        Option(
            "input",
            "read a stream or a table from a source; - is standard input",
            values=("NAME=SOURCE",),
            convert=_named,
            repeats=True,
        ),
        named_output("write a view, a stream, or q1 for the first query; - is standard output"),
        format_option(
            "how to write results or the plan, by default as the PATH ends, else jsonl or text",
            TABLE_FORMATS + PLAN_FORMATS,
        ),
        MAX_COUNT._replace(help="stop once each output has N results"),
        RAW_CELLS,
        ON_ERROR,
        Option("history", "store what streams KEEP here, for later runs", values=("DIRECTORY",)),
        Option(
            "checkpoint",
            "commit the run here, so that the same command goes on after a crash",
            values=("DIRECTORY",),
        ),
        Option(
            "checkpoint-every",
            f"how often; by default {CHECKPOINT_INTERVAL}, or more if the state is large",
            values=("SECONDS",),
            convert=_seconds,
        ),
        Option(
            "scheduling",
            "which operator runs next; chain keeps queues short in a burst",
            values=("NAME",),
            choices=("fifo", "chain"),
            default="fifo",
        ),
        Option(
            "max-wait",
            "how long chain lets an operator wait",
            values=("SECONDS",),
            convert=_seconds,
            default=1,
        ),
        EXPLAIN,
    ),
)

JOINS = Group(
    "Joins",
    (
        Option(
            "cleanup-interval",
            "how long a busy join that has spilled may put off results",
            values=("SECONDS",),
            convert=_seconds,
            default=CLEANUP_INTERVAL,
        ),
    ),
)

PATTERNS = Group(
    "Patterns",
    (
        Option(
            "max-partial-matches",
            "how many a pattern may have in one partition",
            values=("N",),
            convert=parse_positive,
            default=MAX_PARTIAL_MATCHES,
        ),
    ),
)


def _speed(text: str) -> float:
    number = text.removesuffix("x")
    if not (number.isascii() and number.replace(".", "", 1).isdigit() and 0 < float(number) < 1e15):
        raise ValueError(f"{text!r} is no speed; 1 is real time, and 60 plays a minute each second")
    return float(number)


OVERLOAD = Group(
    "Overload",
    (
        Option(
            "replay",
            "play the sources by their timestamps, at so many times real time",
            values=("SPEED",),
            convert=_speed,
        ),
        Option("no-shedding", "measure the QUALITY that outputs declare, but drop nothing"),
    ),
)

LIVE_VIEW = Group(
    "Live view",
    (
        Option("monitor", "serve a page on loopback that shows the running graph"),
        PORT,
    ),
)

COMMAND = Command(
    "run",
    "Run a script of standing queries in CQL over streams of XML, CSV or JSON Lines.",
    (
        STREAMS,
        JOINS,
        PATTERNS,
        OVERLOAD,
        LIVE_VIEW,
        LANGUAGE,
        SCHEMA,
        INPUT,
        LIMITS,
        RUNNING,
        CLUSTER,
        GENERAL,
    ),
    (
        ("spex run hourly.sql --input trades=trades.xml", "hourly averages"),
        ("spex run hourly.sql --format table < trades.xml", "from a pipe"),
        ("spex run hourly.sql --explain", "its graph"),
    ),
    operand="SCRIPT",
    notes=(
        "SCRIPT is a file. A SOURCE is whatever spex query reads, or CSV or JSON Lines.\n"
        "If only one stream is used and it has no --input, it reads standard input.\n"
        "The exit status is 0, or 2 after an error."
    ),
)
