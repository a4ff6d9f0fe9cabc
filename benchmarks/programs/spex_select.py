"""Usage: XPATH FILE. Prints the value of each match from a Python loop."""

import sys

import spex


def main(query: str, path: str) -> None:
    sys.stdout.writelines(f"{match.value}\n" for match in spex.select(query, path))


if __name__ == "__main__":
    main(*sys.argv[1:])
