"""The command line: one module for each subcommand, imported only when it runs."""

import gc


def main(words: list[str] | None = None) -> int:
    """Runs a command line, by default that of the process, and returns its exit status."""
    if words is None:
        gc.disable()  # Searching modules for garbage would be a sixth of start-up.
    from spex.cli.dispatch import run

    return run(words)
