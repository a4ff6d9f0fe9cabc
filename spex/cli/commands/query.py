"""The declaration of `spex query`."""

from spex.cli.options import (
    BROKEN,
    CLUSTER,
    FILES_WITH_MATCHES,
    GENERAL,
    INPUT,
    LANGUAGE,
    LIMITS,
    LINE_NUMBER,
    MAX_COUNT,
    OUTPUT_FILE,
    RUNNING,
    SCHEMA,
    UNORDERED,
    WITH_FILENAME,
    Command,
    Group,
    Option,
)

OUTPUT = Group(
    "Output",
    (
        Option("text", "print string values, not XML", short="t"),
        Option("pretty", "indent elements by two spaces"),
        Option("json", "print JSON Lines"),
        Option("to-json", "convert each result to one line of JSON, as xmltodict would"),
        Option(
            "force-list",
            "with --to-json, make children of this name a list even if there is one",
            values=("NAME",),
            repeats=True,
        ),
        Option("count", "print only the number of results of each document", short="c"),
        Option("quiet", "print nothing, and stop at the first result", short="q"),
        FILES_WITH_MATCHES,
        MAX_COUNT,
        WITH_FILENAME,
        LINE_NUMBER,
        Option("null", "end each result with NUL, not a newline", short="0"),
        UNORDERED,
        OUTPUT_FILE,
        Option(
            "color",
            "when to colour XML and file names",
            values=("WHEN",),
            choices=("auto", "always", "never"),
            default="auto",
            implied="auto",
        ),
    ),
)

COMMAND = Command(
    "query",
    "Print what an XPath query finds in XML files or standard input, in one pass.",
    (LANGUAGE, OUTPUT, SCHEMA, INPUT, BROKEN, LIMITS, RUNNING, CLUSTER, GENERAL),
    (
        ("spex '//book[price < 10]/title' books.xml", "elements, as XML"),
        ("spex -t '//author/../title' books.xml", "their text"),
        ("spex 'sum(//price)' < books.xml", "a number, from standard input"),
        ("spex -m 1 --json //book/@id books.xml", "the first result only, as JSON"),
        ("spex --to-json //book books.xml", "each book as a JSON object"),
        ("spex -c -H //title .", "a count for each XML file in a directory"),
        ("spex --arg id b2 '//book[@id = $id]' books.xml", "with a variable"),
    ),
    takes_files=True,
    notes=(
        "A FILE is a file, a directory, a glob, an archive or a URL, and may be compressed.\n"
        "With none, or with -, standard input is read.\n"
        "The exit status is 0 with a result, 1 with none, and 2 after an error."
    ),
)
