"""The declaration of `spex creek`."""

from spex.cli.options import (
    CLUSTER,
    EXPLAIN,
    GENERAL,
    INPUT,
    LANGUAGE,
    LIMITS,
    PLAN_FORMAT,
    RUNNING,
    SCHEMA,
    Command,
    Group,
    Option,
    named_output,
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
        named_output("where a query goes; - is standard output"),
        Option("join", "the second stream of a join", values=("FILE",)),
        Option(
            "sync-every",
            "send one open or close message for every N tags",
            values=("N",),
            convert=parse_positive,
            default=1,
        ),
        EXPLAIN,
        PLAN_FORMAT,
    ),
)

COMMAND = Command(
    "creek",
    "Filter, total and join XML level by level, and write XML.",
    (CREEKS, LANGUAGE, SCHEMA, INPUT, LIMITS, RUNNING, CLUSTER, GENERAL),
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
