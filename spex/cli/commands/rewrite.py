"""The declaration of `spex rewrite`."""

from spex.cli.options import GENERAL, LANGUAGE, Command, Group, Option

COMMAND = Command(
    "rewrite",
    "Print the query with its reverse axes removed.",
    (Group("Rewriting", (Option("trace", "show each rule that is applied"),)), LANGUAGE, GENERAL),
    (
        ("spex rewrite //title/parent::book", "the forward form"),
        ("spex rewrite --trace //price/ancestor::shelf", "step by step"),
    ),
)
