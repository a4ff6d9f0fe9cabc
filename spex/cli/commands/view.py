"""The declaration of `spex view`."""

from spex.cli.options import (
    GENERAL,
    INPUT,
    LANGUAGE,
    LIMITS,
    PORT,
    SCHEMA,
    Command,
    Group,
    Option,
    parse_positive,
)
from spex.options import TRACED_TOKENS

VIEWING = Group(
    "Viewing",
    (
        Option(
            "output", "write the page here, not to a temporary file", short="o", values=("FILE",)
        ),
        Option(
            "from", "the first token to trace", values=("N",), convert=parse_positive, default=1
        ),
        Option(
            "tokens",
            "how many tokens to trace",
            values=("N",),
            convert=parse_positive,
            default=TRACED_TOKENS,
        ),
        Option(
            "at-result",
            "trace the tokens around this result, and count all results",
            values=("N",),
            convert=parse_positive,
        ),
        Option("at-peak", "trace the tokens around the peak of held memory"),
        Option("serve", "serve the page on loopback, with the query and the document editable"),
        PORT,
        Option("no-open", "do not open a browser"),
    ),
)

COMMAND = Command(
    "view",
    "Write a page that shows each stage of a query, and steps through its run.",
    (VIEWING, LANGUAGE, SCHEMA, INPUT, LIMITS, GENERAL),
    (
        ("spex view '//book[price < 10]/title' books.xml -o page.html", "a page to keep"),
        ("spex view //title/.. books.xml --from 20 --tokens 50 -o page.html", "a window"),
        ("spex view //title books.xml --at-result 5 -o page.html", "where a result comes from"),
    ),
    operand=None,
    takes_files=True,
    positionals="XPATH [FILE]",
    notes=(
        "With no FILE, the document is what is piped in, or else a small sample.\n"
        "With --serve, the XPATH may be left out as well."
    ),
)
