"""What a source held besides documents, to tell the user once it is read."""

from __future__ import annotations

from collections.abc import Callable

from spex.errors import SourceError
from spex.source.document import Document, Origin, unreadable
from spex.source.formats import PLAIN_SUFFIXES

_SKIPPED_NAMES_SHOWN = 3
_OF_XML = "no XML document is in it", "not XML"
_OF_PLAIN = (
    "no CSV or JSON Lines is in it, and XML needs a FROM",
    f"not named {', '.join(PLAIN_SUFFIXES)}",
)


class Note:
    """An item among the documents, so that it keeps its place in any thread or worker."""

    def __init__(self, name: str | None) -> None:
        self.name = name


class Skipped(Note):
    """A file of a folder, or a member, that is no XML."""


class SourceEnd(Note):
    """All of what the user gave this name has come."""

    def __init__(
        self, name: str | None, *, may_be_empty: bool = False, may_stall: bool = False
    ) -> None:
        """With `may_stall`, the next name may be long in coming."""
        self.name, self.may_be_empty, self.may_stall = name, may_be_empty, may_stall


class Census:
    def __init__(self, warn: Callable[[str], None], is_plain: bool = False) -> None:
        self._warn = warn
        self._absence, self._lack = _OF_PLAIN if is_plain else _OF_XML
        self._skipped = 0
        self._names: list[str] = []
        self.has_document = False

    def note(self, note: Note) -> Document | None:
        """At the end of a source that had no document, gives the failure in the place of one."""
        if not isinstance(note, SourceEnd):
            self._skipped += 1
            self._names = [*self._names, note.name or ""][:_SKIPPED_NAMES_SHOWN]
            return None
        skipped, has_document = self._skipped_text(), self.has_document
        self._skipped, self._names, self.has_document = 0, [], False
        if not (has_document or note.may_be_empty):
            reason = self._absence + (f"; {skipped}" if skipped else "")
            return unreadable(Origin(note.name), SourceError(reason))
        if skipped:
            self._warn(skipped)
        return None

    def _skipped_text(self) -> str:
        if not self._skipped:
            return ""
        more = ", ..." * (self._skipped > len(self._names))
        files = "1 file that is" if self._skipped == 1 else f"{self._skipped:,} files that are"
        return f"skipped {files} {self._lack}: {', '.join(self._names)}{more}"
