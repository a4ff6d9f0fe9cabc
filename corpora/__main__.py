"""The command `python -m corpora SHAPE SIZE`."""

import argparse
import signal
import sys

from corpora import SHAPES, generate, parse_size


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m corpora", description="Write a generated XML document."
    )
    parser.add_argument("shape", choices=SHAPES, metavar="SHAPE", help=", ".join(SHAPES))
    parser.add_argument("size", type=parse_size, metavar="SIZE", help="such as 500, 20KB or 1.5GB")
    parser.add_argument("-o", "--output", metavar="FILE", help="default: standard output")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")
    options = parser.parse_args()

    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # `| head` ends the command quietly
    try:
        with open(options.output or sys.stdout.fileno(), "wb") as output:
            output.writelines(generate(options.shape, options.size, options.seed))
    except OSError as error:
        parser.exit(2, f"{parser.prog}: {error}\n")


if __name__ == "__main__":
    main()
