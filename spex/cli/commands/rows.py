"""The declaration of `spex rows`."""

from spex.cli.options import (
    BROKEN,
    CLUSTER,
    GENERAL,
    INPUT,
    LANGUAGE,
    LIMITS,
    LINE_NUMBER,
    MAX_COUNT,
    OUTPUT_FILE,
    RUNNING,
    SCHEMA,
    WITH_FILENAME,
    Command,
    Group,
    Option,
    format_option,
)
from spex.options import TABLE_FORMATS

ON_ERROR = Option(
    "on-error",
    "what a value that does not convert leads to, or several nodes for one value",
    values=("WHAT",),
    choices=("error", "null", "skip"),
    default="error",
)
RAW_CELLS = Option("raw-cells", "put no apostrophe before text that a spreadsheet would run")

TABLE = Group(
    "Table",
    (
        Option(
            "column",
            "add a column; NAME:TYPE makes it int, float, decimal(P,S), bool, date, timestamp,"
            " xml, list, rows, struct or map",
            short="f",
            values=("NAME=XPATH",),
            repeats=True,
        ),
        Option("nested", "without -f: keep the structure, with the names of --to-json"),
        Option("infer-types", "without -f: type each column whose values all convert without loss"),
        Option(
            "related",
            "write a table for each level of repetition, into the folder or the .sqlite file of -o",
        ),
        Option("trim", "strip the space around each text"),
        ON_ERROR,
        format_option("how to write the rows", TABLE_FORMATS),
        MAX_COUNT,
        WITH_FILENAME._replace(help="add a first column _file, with the name of the document"),
        LINE_NUMBER._replace(help="add a column _line, with the line on which the record starts"),
        OUTPUT_FILE,
        RAW_CELLS,
    ),
)

COMMAND = Command(
    "rows",
    "Make a table with one row for each record that an XPath selects.",
    (TABLE, LANGUAGE, SCHEMA, INPUT, BROKEN, LIMITS, RUNNING, CLUSTER, GENERAL),
    (
        ("spex rows //book books.xml", "every attribute and leaf"),
        ("spex rows //book books.xml -f title=title -f year:int=@year", "chosen columns"),
        ("spex rows //book books.xml -f topic=../@topic --format jsonl", "from the parent"),
        ("spex rows //book books.xml -f authors:list=author", "all matches"),
        ("spex rows //shelf books.xml -f b:rows=book -f b.title -f b.@year:int", "a nested column"),
        ("spex rows //book books.xml --nested --infer-types --format jsonl", "the whole structure"),
    ),
    takes_files=True,
    notes=(
        "XPATH selects the records, and the XPath of a column starts at its record.\n"
        "date and timestamp take a format: strptime's codes, or s, ms, us or excel, as in\n"
        "date(%d.%m.%Y) and timestamp(ms). list takes the type of its items, as in list(int).\n"
        "rows, struct and map have fields, named NAME.FIELD, which start at each matched node.\n"
        "The format of the rows follows the extension of -o, or is table at a terminal, else csv.\n"
        "The exit status is 0 with a row, 1 with none, and 2 after an error."
    ),
)
