"""The only files that a document can make spex read: a DTD in its folder, and that DTD's parts."""

import codecs
import os
import re
from typing import NamedTuple

from spex.errors import SourceError
from spex.source.characters import normalize_line_ends
from spex.source.problems import Problem

_SUFFIXES = (".dtd", ".ent", ".mod")
_ADDRESS = re.compile(r"[A-Za-z][A-Za-z0-9+.\-]+:")
_ABSOLUTE_PATH = re.compile(r"[/\\]|[A-Za-z]:|file:")
_DECLARED_ENCODING = re.compile(rb"""<\?xml\s[^>]*?encoding\s*=\s*["']([\w.\-]+)["']""")
# [77] TextDecl, and what is meant as one.
_TEXT_DECLARATION = re.compile(r"\A<\?xml\s[^>]*\?>")
_SIGNATURES = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (b"<\0", "utf-16-le"),
    (b"\0<", "utf-16-be"),
)


class Unreadable(Exception):
    """A file is not there, or may not be read. The argument completes "because ..."."""


class Location(NamedTuple):
    """Where a relative name is looked up, and the folder that it may not leave."""

    folder: str
    boundary: str


class DtdFile(NamedTuple):
    name: str
    text: str
    location: Location  # of the names in it


def open_named_by_user(path: str, max_bytes: int) -> DtdFile:
    folder = os.path.dirname(os.path.abspath(path))
    try:
        return DtdFile(path, _read(path, max_bytes), Location(folder, folder))
    except OSError as error:
        raise SourceError(f"cannot read the DTD {path}: {error.strerror}") from None


def open_named_by_document(system: str, location: Location | None, max_bytes: int) -> DtdFile:
    if _ABSOLUTE_PATH.match(system):
        raise Unreadable("an absolute path is never followed")
    if _ADDRESS.match(system):
        raise Unreadable("an address is never fetched")
    if location is None:
        raise Unreadable("this input has no folder to look in")
    relative = system
    if "%" in system:
        from urllib.parse import unquote

        relative = unquote(system).replace("\0", "")
    boundary = os.path.realpath(location.boundary)
    path = os.path.realpath(os.path.join(location.folder, relative))
    # Only a module in a subfolder has a reason to go up.
    goes_up = ".." in relative.split("/") and os.path.realpath(location.folder) == boundary
    if goes_up or os.path.isabs(relative) or os.path.commonpath([boundary, path]) != boundary:
        raise Unreadable("its path leaves the folder")
    if not path.lower().endswith(_SUFFIXES):
        raise Unreadable("its name does not end in .dtd, .ent or .mod")
    if not os.path.isfile(path):
        raise Unreadable("there is no such file")
    try:
        return DtdFile(system, _read(path, max_bytes), Location(os.path.dirname(path), boundary))
    except OSError as error:
        raise Unreadable(f"opening it failed ({error.strerror})") from None


def _read(path: str, max_bytes: int) -> str:
    data = bytearray()
    with open(path, "rb") as file:
        while piece := file.read(1 << 20):
            data += piece
            if len(data) > max_bytes:
                raise Problem("token-bytes", max_bytes, f"the DTD {os.path.basename(path)}")
    return text_of(data, os.path.basename(path))


def text_of(data: bytes | bytearray, name: str) -> str:
    """The declarations in the bytes of a DTD file."""
    text = normalize_line_ends(_decode(data, name))
    return _TEXT_DECLARATION.sub("", text)


def _decode(data: bytes | bytearray, name: str) -> str:
    """Undecodable bytes become surrogates, which matter only outside comments."""
    encoding = next((codec for start, codec in _SIGNATURES if data.startswith(start)), None)
    if encoding is None:
        declared = _DECLARED_ENCODING.match(data)
        encoding = declared[1].decode() if declared else "utf-8"
        if encoding.lower().startswith(("utf-16", "utf-32")):  # but the bytes were ASCII
            encoding = "utf-8"
    try:
        return data.decode(encoding, "surrogateescape")
    except (LookupError, UnicodeError):
        raise Problem("dtd", f"{name} cannot be decoded as {encoding}") from None
