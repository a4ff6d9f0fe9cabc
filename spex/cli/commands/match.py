"""The declaration of `spex match`."""

from spex.cli.options import (
    CLUSTER,
    EXPLAIN,
    FILES_WITH_MATCHES,
    GENERAL,
    INPUT,
    LANGUAGE,
    LIMITS,
    LINE_NUMBER,
    MAX_COUNT,
    NO_SHARE,
    OUTPUT_FILE,
    PLAN_FORMAT,
    RUNNING,
    SCHEMA,
    UNORDERED,
    WITH_FILENAME,
    Command,
    Group,
    Option,
)

MATCHING = Group(
    "Matching",
    (
        Option("count", "print each query's name and its number of results", short="c"),
        Option("filter", "for each top-level element, print the queries that it satisfies"),
        Option("json", "print JSON Lines also for --count and --filter"),
        FILES_WITH_MATCHES,
        MAX_COUNT,
        WITH_FILENAME,
        LINE_NUMBER,
        UNORDERED,
        NO_SHARE,
        OUTPUT_FILE,
        EXPLAIN,
        PLAN_FORMAT,
    ),
)

COMMAND = Command(
    "match",
    "Run a file of queries in one pass, and print their results as JSON Lines.",
    (MATCHING, LANGUAGE, SCHEMA, INPUT, LIMITS, RUNNING, CLUSTER, GENERAL),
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
