"""The declaration of `spex explain`."""

from spex.cli.options import GENERAL, LANGUAGE, Command

COMMAND = Command(
    "explain",
    "Print each stage from the query to its network, and the memory that it needs.",
    (LANGUAGE, GENERAL),
    (("spex explain '//book[price < 10]/title'", "the plan of a query"),),
)
