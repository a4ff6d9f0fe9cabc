"""Ways to pack, cut and read test data."""

import bz2
import gzip
import io
import lzma
import random
import sys
import tarfile
import zipfile

from spex.errors import SourceError
from spex.source.choice import Choice
from spex.source.listing import Lister

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

COMPRESSORS = {
    "gzip": lambda data: gzip.compress(data, 1),
    "bzip2": lambda data: bz2.compress(data, 1),
    "xz": lambda data: lzma.compress(data, preset=0),
    "zstd": zstd.compress,
}


def cuts(data):
    """The data whole, byte by byte, and in two at every place."""
    yield [data]
    yield [data[place : place + 1] for place in range(len(data))]
    for place in range(1, len(data)):
        yield [data[:place], data[place:]]


def records(count):
    """A document that does not compress well."""
    numbers = random.Random(1)
    return b"<r>%s</r>" % b"".join(b"<a>%x</a>" % numbers.getrandbits(128) for _ in range(count))


def zipped(members, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def open_documents(source, *, threads=1, follow=False, warnings=None):
    warn = _unexpected if warnings is None else warnings.append
    return Lister(Choice(), follow=follow, threads=threads, warn=warn).documents(source)


def read_all(source, **options):
    """For each document: its name, its bytes, and the message of the error that ended it."""
    found = []
    for document in open_documents(source, **options):
        content, message = bytearray(), None
        try:
            for chunk in document.take_chunks():
                content += chunk
        except SourceError as error:
            message = str(error)
        found.append((document.name, bytes(content), message))
    return found


def _unexpected(message):
    raise AssertionError(f"unexpected warning: {message}")
