"""Reading the packed suites in place."""

import tarfile
from functools import cache


@cache
def members(archive):
    """The content of each file in a tar archive, by its path."""
    with tarfile.open(archive) as tar:
        return {entry.name: tar.extractfile(entry).read() for entry in tar if entry.isfile()}
