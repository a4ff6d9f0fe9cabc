"""Reading a size, and cutting an endless supply of records to it."""

import re
from collections.abc import Iterable, Iterator

_UNITS = {"": 1, "K": 10**3, "M": 10**6, "G": 10**9, "T": 10**12}
_CHUNK_BYTES = 1 << 16


def parse_size(text: str) -> int:
    """A number of bytes, in decimal units.

    >>> parse_size("1.5MB"), parse_size("20k"), parse_size("512")
    (1500000, 20000, 512)
    """
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([KMGT]?)B?", text.upper())
    if not match:
        raise ValueError(f"{text!r} is not a size such as 300MB")
    return round(float(match[1]) * _UNITS[match[2]])


def up_to(size: float, records: Iterable[str]) -> Iterator[bytes]:
    """Chunks of whole records in UTF-8, ending with the record that reaches `size` bytes."""
    chunk = bytearray()
    for record in records:
        chunk += record.encode()
        if len(chunk) >= size:
            break
        if len(chunk) >= _CHUNK_BYTES:
            size -= len(chunk)
            yield bytes(chunk)
            chunk.clear()
    yield bytes(chunk)
