"""The declaration of `spex match`."""

from spex.cli.options import GENERAL, INPUT, LANGUAGE, LIMITS, RUNNING, Command, Group, Option

MATCHING = Group(
    "Matching",
    (
        Option("count", "print each query's name and its number of results", short="c"),
        Option("filter", "for each top-level element, print the queries that it satisfies"),
        Option("json", "print JSON Lines also for --count and --filter"),
        Option("with-filename", "name the file in each line", short="H"),
        Option("unordered", "give up document order, so that decided results never wait"),
        Option("no-share", "give each query transducers of its own"),
        Option("explain", "print the merged network, and read no input"),
        Option(
            "format",
            "how --explain prints or draws; by default as the name of -o ends, else text",
            values=("FORMAT",),
            choices=("text", "json", "dot", "svg", "png", "pdf"),
        ),
        Option("output", "where --explain writes", short="o", values=("FILE",)),
    ),
)

COMMAND = Command(
    "match",
    "Run a file of queries in one pass, and print their results as JSON Lines.",
    (MATCHING, LANGUAGE, INPUT, LIMITS, RUNNING, GENERAL),
    (
        ("spex match queries.tsv books.xml", "each result, with the name of its query"),
        ("spex match --count queries.tsv books.xml", "how many results each query has"),
        ("spex match --explain queries.tsv", "the one network that runs them all"),
    ),
    operand="QUERIES",
    takes_files=True,
    notes=(
        "QUERIES has one query a line: NAME, a tab and the XPath, or the XPath alone.\n"
        "Blank lines, and lines that start with #, are skipped.\n"
        "With no FILE, or with -, standard input is read."
    ),
)
