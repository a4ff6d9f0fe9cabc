"""Which files of folders and archives are read."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from spex.source.document import Origin
from spex.source.formats import DTD_SUFFIXES, PARTIAL_SUFFIX, PLAIN_SUFFIXES, without_compression
from spex.system import with_slashes
from spex.tuples import NamedTuple


class Choice(NamedTuple):
    globs: tuple[str, ...] = ()  # as the lines of a .gitignore, but a match chooses
    hidden: bool = False
    outputs: frozenset[tuple[int, int]] = frozenset()  # the run's own, by device and inode
    is_plain: bool = False  # whether the documents are CSV and JSON Lines, in the place of XML

    def leaves_out(self, name: str) -> bool:
        """Whether an entry of a folder is passed over without a word, whatever the globs say."""
        is_hidden = name.startswith(".") or name == "__MACOSX"
        return (is_hidden and not self.hidden) or name.lower().endswith(_NO_DOCUMENTS)

    def takes_as_plain(self, name: str) -> bool:
        """Whether a file that `verdict` lets pass is read as rows. Only its name can tell."""
        has_suffix = without_compression(name).lower().endswith(PLAIN_SUFFIXES)
        return has_suffix or not all(glob.startswith("!") for glob in self.globs)

    def verdict(self, origin: Origin, *, is_folder: bool = False) -> bool | None:
        """True to read it, and False to leave it out with all inside it.

        With None, no glob has chosen it, but one may choose something inside it.
        """
        if not self.globs or origin.named:
            return True
        paths = (origin.below, origin.name or "")
        checks = (matcher(self.globs).check_file(path + "/" * is_folder) for path in paths)
        last = max(checks, key=lambda check: -1 if check.index is None else check.index)
        if last.include is None and all(glob.startswith("!") for glob in self.globs):
            return True
        return None if last.include is None else bool(last.include)


_NO_DOCUMENTS = (*DTD_SUFFIXES, PARTIAL_SUFFIX)


@lru_cache
def matcher(globs: tuple[str, ...]) -> Any:
    """Raises ValueError for a glob that is none."""
    from pathspec import PathSpec

    return PathSpec.from_lines("gitignore", map(with_slashes, globs))
