"""What `skip_broken` has left out."""

from __future__ import annotations

from typing import NamedTuple


class Reject(NamedTuple):
    """A broken record, a broken tag or text between records, or the rest of a broken file.

    Attributes:
        file: The name of its document, or None for nameless data.
        line: The line on which it starts.
        reason: What is wrong with it.
        data: Its text in UTF-8, with any bytes that are none. Empty for the rest of a file.
    """

    file: str | None
    line: int
    reason: str
    data: bytes

    @property
    def text(self) -> str:
        """`data`, with U+FFFD for bytes that are no text."""
        return self.data.decode(errors="replace")

    def to_json(self) -> str:
        """The line that `--rejects` writes. Where `text` loses bytes, "base64" has them all."""
        import base64
        import json

        file = self.file and self.file.encode(errors="surrogateescape").decode(errors="replace")
        fields = {"file": file, "line": self.line, "reason": self.reason, "text": self.text}
        if self.text.encode() != self.data:
            fields["base64"] = base64.b64encode(self.data).decode()
        return json.dumps(fields, ensure_ascii=False)
