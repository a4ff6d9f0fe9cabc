"""Usage: FILE. Decompresses with ISA-L, which is faster than gzip, and keeps nothing."""

import sys

from isal import igzip


def main(path: str) -> None:
    with igzip.open(path) as file:  # type: ignore[no-untyped-call]
        while file.read(1 << 18):
            pass


if __name__ == "__main__":
    main(*sys.argv[1:])
