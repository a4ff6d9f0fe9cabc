"""CRC-32, to tell whether bytes are those that an earlier run has seen."""

try:
    from isal.isal_zlib import crc32  # several times as fast
except ImportError:  # ISA-L is installed only on x86-64 and ARM64.
    from zlib import crc32

__all__ = ["crc32"]
