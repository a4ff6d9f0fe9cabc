"""Telling compressed data and archives from documents by their first bytes, or by their names."""

import os
import re

from spex.errors import SourceError

HEAD_BYTES = 512  # always enough to tell
ARCHIVES = ("zip", "tar")
PLAIN = "plain"
DTD_SUFFIXES = (".dtd", ".ent", ".mod")
INDEX_SUFFIX = ".spex-index"
PARTIAL_SUFFIX = ".partial"  # of an output that is not complete
COMPRESSIONS = {".gz": "gzip", ".bz2": "bzip2", ".xz": "xz", ".zst": "zstd"}
ARCHIVE_SUFFIX = r"(?i)\.(?:zip|jar|epub|kmz|od[tspg]|(?:doc|xls|ppt)x|tgz|tar(?:\.\w+)?)"

_MAX_LAYERS = 8
_SIGNATURES = (
    (b"\x1f\x8b", "gzip"),
    *((b"BZh%d" % level, "bzip2") for level in range(1, 10)),
    (b"\xfd7zXZ\0", "xz"),
    (b"\x28\xb5\x2f\xfd", "zstd"),
    (b"\x50\x2a\x4d\x18", "zstd"),  # pzstd opens with a skippable frame
    (b"PK\x03\x04", "zip"),
    (b"PK\x05\x06", "zip"),  # with no members
)
_TAR_NAME_BYTES = 100
_TAR_SIGNATURE_OFFSET = 257
_TAR_SIGNATURES = (b"ustar\0", b"ustar  \0")
_TAR_SIGNATURE_END = 265


def recognise(head: bytes, *, complete: bool) -> str | None:
    """The format of data that starts with `head`, or None if it takes more bytes to tell."""
    if head.startswith(_TAR_SIGNATURES, _TAR_SIGNATURE_OFFSET):
        return "tar"
    if head.startswith(b"<"):
        return PLAIN
    for signature, name in _SIGNATURES:
        if head.startswith(signature):
            return name
    # A tar opens with a file name, and those hold neither markup nor line ends.
    name_field = head[:_TAR_NAME_BYTES]
    if complete or len(head) >= _TAR_SIGNATURE_END or b"<" in name_field or b"\n" in name_field:
        return PLAIN
    return None


def compression_of(name: str) -> str | None:
    return COMPRESSIONS.get(os.path.splitext(name)[1].lower())


def without_compression(name: str) -> str:
    return os.path.splitext(name)[0] if compression_of(name) else name


def looks_like_archive(name: str) -> bool:
    """For where the bytes cannot tell."""
    return bool(re.search(ARCHIVE_SUFFIX + "$", name))


def check_layers(layers: int) -> None:
    """An archive can be made to contain itself."""
    if layers > _MAX_LAYERS:
        raise SourceError(f"compression and archives are nested over the limit of {_MAX_LAYERS}")
