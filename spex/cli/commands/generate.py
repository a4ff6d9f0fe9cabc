"""The declaration of `spex generate`."""

from spex.cli.options import GENERAL, Command

COMMAND = Command(
    "generate",
    "Print the man page, or the script that completes spex's words in a shell.",
    (GENERAL,),
    (
        ("spex generate bash", 'for ~/.bashrc: eval "$(spex generate bash)"'),
        ("spex generate man", "read it with: spex generate man | man -l -"),
    ),
    operand="WHAT",
    notes="WHAT is man, bash, zsh or fish.",
)
