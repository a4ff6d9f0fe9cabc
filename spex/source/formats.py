"""Telling compressed data and archives from documents by their first bytes, or by their names."""

import os
import re

from spex.errors import SourceError

HEAD_BYTES = 512  # always enough to tell
ARCHIVES = ("zip", "tar", "7z")
PLAIN = "plain"
DTD_SUFFIXES = (".dtd", ".ent", ".mod")
PLAIN_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson")
INDEX_SUFFIX = ".spex-index"
PARTIAL_SUFFIX = ".partial"  # of an output that is not complete
COMPRESSIONS = {".gz": "gzip", ".bz2": "bzip2", ".xz": "xz", ".zst": "zstd"}
ARCHIVE_SUFFIX = r"(?i)\.(?:zip|7z|jar|epub|kmz|od[tspg]|(?:doc|xls|ppt)x|tgz|tar(?:\.\w+)?)"

_MAX_LAYERS = 8
_SIGNATURES = (
    (b"\x1f\x8b", "gzip"),
    *((b"BZh%d" % level, "bzip2") for level in range(1, 10)),
    (b"\xfd7zXZ\0", "xz"),
    (b"\x28\xb5\x2f\xfd", "zstd"),
    *((b"%c\x2a\x4d\x18" % first, "zstd") for first in range(0x50, 0x60)),  # skippable frames
    (b"7z\xbc\xaf\x27\x1c", "7z"),
    (b"PK\x03\x04", "zip"),
    (b"PK\x05\x06", "zip"),  # with no members
)
_TAR_NAME_BYTES = 100
_TAR_SIGNATURE_OFFSET = 257
_TAR_SIGNATURES = (b"ustar\0", b"ustar  \0")
_TAR_CHECKSUM = slice(148, 156)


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
    if b"<" in name_field or b"\n" in name_field:
        return PLAIN
    if len(head) >= HEAD_BYTES:
        return "tar" if is_tar_header(head) else PLAIN
    return PLAIN if complete else None


def is_tar_header(block: bytes) -> bool:
    """Judges by the block's checksum, since old tars have no signature."""
    field = block[_TAR_CHECKSUM]
    checksum = sum(block[:HEAD_BYTES]) - sum(field) + ord(" ") * len(field)
    return len(block) >= HEAD_BYTES and field.strip(b" \0").lstrip(b"0") == b"%o" % checksum


def compression_of(name: str) -> str | None:
    return COMPRESSIONS.get(os.path.splitext(name)[1].lower())


def without_compression(name: str) -> str:
    return os.path.splitext(name)[0] if compression_of(name) else name


def looks_like_archive(name: str) -> bool:
    """Judges by the name, for an archive whose bytes are not at hand."""
    return bool(re.search(ARCHIVE_SUFFIX + "$", name))


def check_layers(layers: int) -> None:
    """An archive can be made to contain itself."""
    if layers > _MAX_LAYERS:
        raise SourceError(f"compression and archives are nested over the limit of {_MAX_LAYERS}")
