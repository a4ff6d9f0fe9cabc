"""Decoding the blocks of a bzip2 file on several cores.

A block starts at any bit, with 48 bits of magic and its CRC. Each is cut out and made into a stream
of its own, which decodes only if the block is intact and ends just where the next one starts. So
no damaged block is delivered, and none is skipped.
"""

from __future__ import annotations

import bz2
import io
import os
import re
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing

from spex.source.chunks import Stream, read_descriptor, split
from spex.source.compression import PADDING, decompress

_WORTHWHILE_BYTES = 256 << 10
_READ_BYTES = 1 << 20
_LONGEST_BLOCK_BYTES = 4 << 20  # 900,000 symbols of 20 bits, and room to spare
_BLOCK, _END_OF_STREAM = 0x314159265359, 0x177245385090
_MAGIC_BITS, _CRC_BITS = 48, 32
_MARK_BITS = _MAGIC_BITS + _CRC_BITS
_HEADER = re.compile(rb"BZh[1-9]")
_HEADER_BYTES = 4


class _Irregular(Exception):
    """Damage, or a rarity such as magic that occurs by chance."""


def pays_for(file: io.FileIO) -> bool:
    return os.fstat(file.fileno()).st_size >= _WORTHWHILE_BYTES


def decompress_in_parallel(file: io.FileIO, threads: int) -> Stream:
    delivered = 0
    try:
        with closing(_decoded_blocks(file, threads)) as blocks:
            for block in blocks:
                delivered += len(block)
                yield from split(block)
    except _Irregular:
        # The serial decoder tells damage from rarity, and has the words for it.
        file.seek(0)
        for chunk in decompress("bzip2", read_descriptor(file)):
            if len(chunk) > delivered:
                yield chunk[delivered:]
            delivered = max(0, delivered - len(chunk))


def _decoded_blocks(file: io.FileIO, threads: int) -> Generator[bytes, None, None]:
    pool = ThreadPoolExecutor(threads, "spex-bzip2")
    pending: deque[Future[bytes]] = deque()
    try:
        for stream in _blocks_as_streams(file):
            pending.append(pool.submit(_decode, stream))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _decode(stream: bytes) -> bytes:
    decompressor = bz2.BZ2Decompressor()
    try:
        block = decompressor.decompress(stream)
    except OSError as error:
        raise _Irregular from error
    if not decompressor.eof or decompressor.unused_data:
        raise _Irregular
    return block


def _blocks_as_streams(file: io.FileIO) -> Iterator[bytes]:
    combined = 0
    for data, start, end, is_last in _stretches(file):
        # A stream ends only before the header of another, or the end of the file.
        if is_last or (end % 8 == 0 and _HEADER.fullmatch(data[-_HEADER_BYTES:])):
            end = min(_find_magic(data, _END_OF_STREAM), default=0)
            rest = data[(end + _MARK_BITS + 7) // 8 : None if is_last else -_HEADER_BYTES]
            if not end or end + _MARK_BITS > 8 * len(data) or rest.strip(PADDING):
                raise _Irregular
            expected = _bits(data, end + _MAGIC_BITS, end + _MARK_BITS)
        else:
            expected = None
        crc = _bits(data, start + _MAGIC_BITS, start + _MARK_BITS)
        combined = (combined << 1 | combined >> 31) & 0xFFFFFFFF ^ crc
        if expected is not None:
            if expected != combined:
                raise _Irregular
            combined = 0
        bits = _bits(data, start, end) << _MARK_BITS | _END_OF_STREAM << _CRC_BITS | crc
        length = end - start + _MARK_BITS
        yield b"BZh9" + (bits << -length % 8).to_bytes((length + 7) // 8)


def _stretches(file: io.FileIO) -> Iterator[tuple[bytes, int, int, bool]]:
    """From each block to the next: the bytes, the bits within them, and if the file ends there."""
    file.seek(0)
    data = file.read(_HEADER_BYTES + _MAGIC_BITS // 8)
    if not _HEADER.match(data) or int.from_bytes(data[_HEADER_BYTES:]) != _BLOCK:
        raise _Irregular
    start = 8 * _HEADER_BYTES
    while more := file.read(_READ_BYTES):
        if len(data) > _LONGEST_BLOCK_BYTES:
            raise _Irregular
        searched = len(data) - _MAGIC_BITS // 8
        data += more
        for end in sorted(_find_magic(data, _BLOCK, searched)):
            if end > start:
                yield data[start // 8 : (end + 7) // 8], start % 8, end - start // 8 * 8, False
                start = end
        data, start = data[start // 8 :], start % 8
    yield data, start, 8 * len(data), True


def _find_magic(data: bytes, magic: int, first_byte: int = 0) -> Iterator[int]:
    """The bits where it starts. At any shift, five of its bytes are whole and can be searched."""
    for shift in range(8):
        middle = (magic << 8 - shift).to_bytes(7)[1:6]
        place = first_byte
        while (place := data.find(middle, place + 1)) >= 0:
            bit = 8 * (place - 1) + shift
            if bit + _MAGIC_BITS <= 8 * len(data) and _bits(data, bit, bit + _MAGIC_BITS) == magic:
                yield bit


def _bits(data: bytes, start: int, end: int) -> int:
    whole_bytes = int.from_bytes(data[start // 8 : (end + 7) // 8])
    return whole_bytes >> -end % 8 & (1 << end - start) - 1
