"""The declaration of `spex edit`."""

from spex.cli.options import (
    GENERAL,
    LANGUAGE,
    LIMITS,
    OUTPUT_FILE,
    RUNNING,
    UNREPAIRED_INPUT,
    Command,
    Group,
    Option,
)


def _operation(name: str, help: str, *values: str) -> Option:
    return Option(name, help, values=("XPATH", *values), repeats=True)


OPERATIONS = Group(
    "Operations",
    (
        _operation("delete", "remove these nodes"),
        _operation("keep", "keep these nodes and their ancestors, and drop all other elements"),
        _operation("set", "set the value of these elements, attributes or texts", "TEXT"),
        _operation("set-to", "the same with an expression that is asked at each node", "EXPR"),
        _operation("rename", "rename these elements or attributes", "NAME"),
        _operation("set-attribute", "add or replace an attribute", "NAME", "TEXT"),
        _operation("append", "add XML as the last content of these elements", "XML"),
        _operation("before", "add XML before these nodes", "XML"),
        _operation("after", "add XML after these nodes", "XML"),
    ),
)

RESULT = Group(
    "Result",
    (
        OUTPUT_FILE,
        Option("in-place", "replace each file that changes", short="i"),
        Option("dry-run", "list the changes with their lines, and make none"),
    ),
)

COMMAND = Command(
    "edit",
    "Change XML of any size in one pass, and keep all its other bytes.",
    (OPERATIONS, RESULT, LANGUAGE, UNREPAIRED_INPUT, LIMITS, RUNNING, GENERAL),
    (
        ("spex edit --delete //note orders.xml", "without some elements"),
        ("spex edit --keep '//order[total > 100]' orders.xml", "cut down to some records"),
        ("spex edit --set-to //@quantity '. * 2' orders.xml", "with computed values"),
        ("spex edit -i --dry-run --set //customer hidden orders.xml", "what -i would change"),
    ),
    operand=None,
    takes_files=True,
    notes=(
        "Operations repeat and combine, and every XPath sees the original.\n"
        "With no FILE, or with -, standard input is read.\n"
        "The exit status is 0 with a match, 1 with none, and 2 after an error."
    ),
)
