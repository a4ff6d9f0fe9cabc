"""The declaration of `spex explain`."""

from spex.cli.options import (
    GENERAL,
    INPUT,
    LANGUAGE,
    LIMITS,
    NO_SHARE,
    OUTPUT_FILE,
    PLAN_FORMAT,
    SCHEMA,
    Command,
    Group,
    Option,
)
from spex.options import STAGES

EXPLAINING = Group(
    "Explaining",
    (
        PLAN_FORMAT,
        Option(
            "stage",
            "only this stage; a picture has the network by default",
            values=("NAME",),
            choices=STAGES,
        ),
        OUTPUT_FILE,
        Option(
            "analyze",
            "run the query on this file, and report what each transducer saw and held",
            values=("FILE",),
        ),
        Option(
            "engine",
            "the one that --analyze measures",
            values=("NAME",),
            choices=("native", "python"),
            default="native",
        ),
        NO_SHARE,
    ),
)

COMMAND = Command(
    "explain",
    "Print or draw each stage from the query to its network, and the memory that it needs.",
    (EXPLAINING, LANGUAGE, SCHEMA, INPUT, LIMITS, GENERAL),
    (
        ("spex explain '//book[price < 10]/title'", "the plan of a query"),
        ("spex explain //title/.. --stage rewrite --format dot", "its rules, for Graphviz"),
        ("spex explain //title/.. --analyze books.xml", "where it holds memory"),
    ),
    notes="In place of the XPATH, a file of queries as for `spex match` gives their one network.",
)
