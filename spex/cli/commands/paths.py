"""The declaration of `spex paths`."""

from spex.cli.options import (
    CLUSTER,
    GENERAL,
    INPUT,
    LIMITS,
    OUTPUT_FILE,
    RUNNING,
    STRICT,
    Command,
    Group,
    Option,
)

OUTLINE = Group("Outline", (Option("json", "print one JSON object"), OUTPUT_FILE, STRICT))

COMMAND = Command(
    "paths",
    "Outline unknown XML: each path with its count and a sample, and a command for a table.",
    (OUTLINE, INPUT, LIMITS, RUNNING, CLUSTER, GENERAL),
    (
        ("spex paths books.xml", "a first look"),
        ("spex paths --json < books.xml", "for a program"),
    ),
    operand=None,
    takes_files=True,
    notes="Several documents make one outline. After an error or Ctrl-C, it covers what was read.",
)
