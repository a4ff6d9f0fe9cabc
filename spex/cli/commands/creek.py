"""The declaration of `spex creek`."""

from spex.cli.options import (
    GENERAL,
    INPUT,
    LANGUAGE,
    LIMITS,
    RUNNING,
    Command,
    Group,
    Option,
    parse_positive,
)

CREEKS = Group(
    "Creeks",
    (
        Option(
            "expression",
            "apply this after the ones before; with NAME: in front, only in the query NAME",
            short="e",
            values=("EXPR",),
            repeats=True,
        ),
        Option(
            "output",
            "where the query NAME goes; - is standard output",
            values=("NAME=PATH",),
            repeats=True,
        ),
        Option("join", "the second stream of a join", values=("FILE",)),
        Option(
            "sync-every",
            "send one open or close message for every N tags",
            values=("N",),
            convert=parse_positive,
            default=1,
        ),
        Option("explain", "draw the lanes and operators, and read no input"),
        Option(
            "format",
            "what --explain draws",
            values=("NAME",),
            choices=("text", "dot", "svg", "png", "pdf"),
        ),
    ),
)

COMMAND = Command(
    "creek",
    "Filter, total and join XML level by level, and write XML.",
    (CREEKS, LANGUAGE, INPUT, LIMITS, RUNNING, GENERAL),
    (
        ("spex creek -e '| * | * | receipt.till = 2 | + |' shop.xml", "the receipts of one till"),
        ("spex creek -e '| * | * | - | sum(item.price) |' shop.xml", "a total in each receipt"),
        (
            "spex creek -e '| * | - | + | sum(item.price) by item.group |' shop.xml",
            "each day's revenue by product group",
        ),
    ),
    operand=None,
    takes_files=True,
    notes=(
        "An expression has one cell for each level, the first for the top-level elements.\n"
        "* passes all, a name passes those elements, + is spanned, and - gives context.\n"
        "With no FILE, or with -, standard input is read."
    ),
)
