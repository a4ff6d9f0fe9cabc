"""`spex explain`."""

from spex.cli.compiling import compile_arguments
from spex.cli.console import write
from spex.cli.parser import Arguments
from spex_viewer.text import explain


def run(arguments: Arguments) -> int:
    write(explain(compile_arguments(arguments)).rstrip("\n").encode() + b"\n")
    return 0
