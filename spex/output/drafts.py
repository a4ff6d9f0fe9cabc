"""Whole files that a run opens as it goes. One at a time is open, so there may be any number."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Self
from unicodedata import normalize

from spex.output.files import OutputError, WholeFile, is_replaced, open_file


class Drafts:
    """The end of its `with` block puts the finished ones into their places, and drops the rest."""

    def __init__(self) -> None:
        self._files: dict[str, WholeFile] = {}
        self._finished: dict[str, None] = {}
        self._by_place: dict[str, str] = {}  # by real path, without regard to case
        self._awake: WholeFile | None = None

    def __contains__(self, path: str) -> bool:
        return path in self._files

    def open(self, path: str, compression: str | None = None) -> None:
        if not is_replaced(path):
            raise OutputError(f"cannot write {path}: it is no regular file")
        file = open_file(path, grows=False, compression=compression)
        assert isinstance(file, WholeFile)
        self._files[path] = file
        self._woken(path)
        self._refuse_namesake(file)

    def draft_of(self, path: str) -> str:
        """The name under which a library can write it."""
        return self._files[path].draft

    def write(self, path: str, data: bytes) -> None:
        self._woken(path).write(data)

    def finish(self, path: str) -> None:
        (file := self._woken(path)).complete()
        file.rest()
        self._finished[path] = None

    def finish_together(self, paths: Sequence[str]) -> None:
        """Finishes all of these files, or none if one fails."""
        try:
            for path in paths:
                self.finish(path)
        except BaseException:
            for path in paths:
                self.drop(path)
            raise

    def commit(self, path: str) -> None:
        """Puts a finished file into its place before the block ends."""
        del self._finished[path]
        try:
            self._files[path].commit()
        finally:
            self.drop(path)

    def drop(self, path: str) -> None:
        if file := self._files.pop(path, None):
            self._finished.pop(path, None)
            if file is self._awake:
                self._awake = None
            file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with ExitStack() as stack:
            for path in self._files:
                stack.callback(self.drop, path)
            for path in list(self._finished):
                self.commit(path)

    def _refuse_namesake(self, file: WholeFile) -> None:
        place = os.path.realpath(file.path)
        other = self._by_place.setdefault(normalize("NFC", place).casefold(), file.path)
        is_rival = other != file.path and other in self._files
        if is_rival and (place == os.path.realpath(other) or file.ignores_case()):
            raise OutputError(f"{other} and {file.path} are the same file here")

    def _woken(self, path: str) -> WholeFile:
        file, earlier = self._files[path], self._awake
        if file is not earlier:
            self._awake = file
            if earlier:
                earlier.rest()
        file.wake()
        return file
