"""Decoding the blocks of a bzip2 file on several cores, with indexed_bzip2."""

from __future__ import annotations

import io
import os
from collections.abc import Iterable
from importlib.util import find_spec

from spex.errors import SourceError
from spex.source.chunks import CHUNK_BYTES, Stream, read_descriptor
from spex.source.compression import PADDING, decompress

_WORTHWHILE_BYTES = 256 << 10
_END_OF_STREAM = 0x177245385090
_HEADER_BITS = 80  # a block and the end of a stream both open with 48 bits of magic and a CRC
_CRC_MASK = 0xFFFFFFFF


def pays_for(file: io.FileIO) -> bool:
    large = os.fstat(file.fileno()).st_size >= _WORTHWHILE_BYTES
    return large and find_spec("indexed_bzip2") is not None


def decompress_in_parallel(file: io.FileIO, threads: int) -> Stream:
    import indexed_bzip2

    delivered = 0
    try:
        with indexed_bzip2.open(file.name, parallelization=threads) as reader:
            while piece := reader.read(CHUNK_BYTES):
                delivered += len(piece)
                file.seek(reader.tell_compressed() // 8)  # where progress is read from
                yield piece
            blocks = sorted(reader.block_offsets())
    except (RuntimeError, ValueError):
        # Its errors say little and drop good blocks, so the serial decoder goes over it again.
        file.seek(0)
        for chunk in decompress("bzip2", read_descriptor(file)):
            if len(chunk) > delivered:
                yield chunk[delivered:]
            delivered = max(0, delivered - len(chunk))
        return
    if not _is_whole(file, blocks):
        raise SourceError(
            "the bzip2 data is corrupt or truncated: its blocks do not add up to its checksum, "
            "so results may be missing; --threads 1 stops at the damage"
        )


def _is_whole(file: io.FileIO, bit_offsets: Iterable[int]) -> bool:
    """indexed_bzip2 silently skips a block with damaged magic, and whatever follows the end."""
    combined = end = 0
    for offset in bit_offsets:
        file.seek(offset // 8)
        header = int.from_bytes(file.read(11).ljust(11, b"\0")) >> (8 - offset % 8)
        magic, crc = (header >> 32) & ((1 << 48) - 1), header & _CRC_MASK
        if magic != _END_OF_STREAM:
            combined = ((combined << 1 | combined >> 31) & _CRC_MASK) ^ crc
        elif crc == combined:
            combined, end = 0, (offset + _HEADER_BITS + 7) // 8
        else:
            return False
    file.seek(end)
    return not any(bytes(chunk).strip(PADDING) for chunk in read_descriptor(file))
