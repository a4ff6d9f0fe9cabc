"""The declaration of `spex split`."""

from spex.cli.options import (
    GENERAL,
    LANGUAGE,
    LIMITS,
    RUNNING,
    UNREPAIRED_INPUT,
    Command,
    Group,
    Option,
    parse_positive,
)
from spex.driver.settings import parse_size

PARTS = Group(
    "Parts",
    (
        Option("records", "the most records in a part", values=("N",), convert=parse_positive),
        Option(
            "bytes",
            "the largest part, before compression, unless one record is larger",
            values=("SIZE",),
            convert=parse_size,
        ),
        Option("by", "one part for each value that this has at a record", values=("EXPR",)),
        Option("keep", "repeat these elements in each part", values=("XPATH",), repeats=True),
        Option(
            "output",
            "the names of the parts, with %d for the number or %s for the value",
            short="o",
            values=("PATTERN",),
        ),
    ),
)

COMMAND = Command(
    "split",
    "Split XML into well-formed files of the same format, with the records byte for byte.",
    (PARTS, LANGUAGE, UNREPAIRED_INPUT, LIMITS, RUNNING, GENERAL),
    (
        ("spex split /orders/order orders.xml --records 3 -o part-%02d.xml", "by number"),
        ("spex split /orders/order orders.xml --bytes 1MB -o part-%d.xml.gz", "by size"),
        ("spex split /orders/order orders.xml --by @status -o %s.xml", "by value"),
    ),
    takes_files=True,
    notes=(
        "XPATH chooses the records. With no FILE, or with -, standard input is read.\n"
        "The exit status is 0 with a record, 1 with none, and 2 after an error."
    ),
)
