"""What the explanations of queries, creeks and flows share: text, JSON and pictures."""

from __future__ import annotations

import json
import os
from abc import ABC, abstractmethod
from typing import Any

from spex.options import PLAN_FORMATS
from spex.output.files import write_whole
from spex.source.formats import without_compression
from spex_viewer.drawing import PICTURE_FORMATS, Drawing

JSON_VERSION = 1


class Renderable(ABC):
    """Prints as text, and shows itself as a picture in Jupyter."""

    def render(self, format: str = "text") -> bytes:
        """The content in one of the formats text, json, dot, svg, png and pdf."""
        if format not in PLAN_FORMATS:
            raise ValueError(f"format must be one of {', '.join(PLAN_FORMATS)}, not {format!r}")
        if format in PICTURE_FORMATS:
            return self._drawing().render(format)
        if format == "json":
            return f"{json.dumps(self.to_dict(), ensure_ascii=False, indent=2)}\n".encode()
        return f"{self}\n".encode()

    def save(self, path: str | os.PathLike[str], format: str | None = None) -> None:
        """The format defaults to the ending of the file's name."""
        ending = os.path.splitext(without_compression(os.fspath(path)))[1][1:].lower()
        write_whole(path, self.render(format or ("text" if ending in ("", "txt") else ending)))

    def to_dict(self) -> dict[str, Any]:
        """What the format json holds."""
        return {"version": JSON_VERSION, **self._content()}

    def _repr_svg_(self) -> str | None:
        return self._drawing()._repr_svg_()

    @abstractmethod
    def _content(self) -> dict[str, Any]: ...

    @abstractmethod
    def _drawing(self) -> Drawing: ...

    @abstractmethod
    def __repr__(self) -> str: ...
