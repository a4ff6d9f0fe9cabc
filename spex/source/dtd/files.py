"""The only files that a document can make spex read: those in its folder or below."""

import os
import re
from typing import NamedTuple

from spex.errors import SourceError
from spex.options import Reading
from spex.source import charsets
from spex.source.characters import FORBIDDEN, normalize_line_ends
from spex.source.document import DtdFolder
from spex.source.encoding import codec_of_whole
from spex.source.formats import DTD_SUFFIXES
from spex.source.problems import Problem
from spex.system import with_slashes

_ADDRESS = re.compile(r"[A-Za-z][A-Za-z0-9+.\-]+:")
_ABSOLUTE_PATH = re.compile(r"[/\\]|[A-Za-z]:|file:")
# [77] TextDecl, and what is meant as one.
_TEXT_DECLARATION = re.compile(r"\A<\?xml\s[^>]*\?>")


class Unreadable(Exception):
    """A file is not there, or may not be read. The argument completes "because ..."."""


class Missing(Unreadable):
    """The name is allowed, but no file has it."""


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
        return DtdFile(path, _read_dtd(path, max_bytes), Location(folder, folder))
    except OSError as error:
        raise SourceError(f"cannot read the DTD {path}: {error.strerror}") from None


def open_named_by_document(system: str, location: Location | None, reading: Reading) -> DtdFile:
    path, own = _resolve(system, location)
    takes_any_name = reading.external_entities and not isinstance(own.boundary, DtdFolder)
    if not (takes_any_name or path.lower().endswith(DTD_SUFFIXES)):
        raise Unreadable("its name does not end in .dtd, .ent or .mod")
    _require_file(path, reading)
    try:
        return DtdFile(system, _read_dtd(path, reading.max_token_bytes), own)
    except OSError as error:
        raise Unreadable(f"opening it failed ({error.strerror})") from None


def find_content(
    system: str, location: Location | None, reading: Reading, *, is_entity: bool = False
) -> tuple[str, Location]:
    """The path of an external entity or an included file, and the location of the names in it."""
    path, own = _resolve(system, location)
    is_part_of_dtd = is_entity and path.lower().endswith(DTD_SUFFIXES)
    if isinstance(own.boundary, DtdFolder) and not is_part_of_dtd:
        raise Unreadable("a member of an archive finds only its DTD; unpack the archive")
    _require_file(path, reading)
    return path, own


def read_entity(name: str, system: str, location: Location | None, reading: Reading) -> bytes:
    """[78] extParsedEnt, as a replacement text."""
    try:
        path, _ = find_content(system, location, reading, is_entity=True)
        data = _read(path, reading.max_token_bytes, f"the entity &{name};")
        text = _text(data, strict=reading.strict)
    except OSError as error:
        raise Problem(
            "unread-entity", name, system, f"opening it failed ({error.strerror})"
        ) from None
    except Unreadable as why:
        raise Problem("unread-entity", name, system, why) from None
    if bad := FORBIDDEN.search(text):
        line = text.count("\n", 0, bad.start()) + 1
        fault = f"its line {line} has a forbidden character or an undecodable byte"
        raise Problem("unread-entity", name, system, fault)
    return text.encode()


def text_of(data: bytes | bytearray, name: str) -> str:
    """The declarations in the bytes of a DTD file."""
    try:
        return _text(data, strict=False)
    except Unreadable as why:
        raise Problem("dtd", f"{name} cannot be decoded: {why}") from None


def _resolve(system: str, location: Location | None) -> tuple[str, Location]:
    relative = system
    if "%" in system:
        from urllib.parse import unquote

        relative = unquote(system).replace("\0", "")
    if _ABSOLUTE_PATH.match(relative):  # On Windows, even `realpath` could contact a host.
        raise Unreadable("an absolute path is never followed")
    if _ADDRESS.match(system):
        raise Unreadable("an address is never fetched")
    if location is None:
        raise Unreadable("this input has no folder to look in")
    boundary = os.path.realpath(location.boundary)
    path = os.path.realpath(os.path.join(location.folder, relative))
    # Only a file in a subfolder has a reason to go up.
    is_at_top = os.path.realpath(location.folder) == boundary
    goes_up = is_at_top and ".." in with_slashes(relative).split("/")
    if goes_up or not os.path.join(path, "").startswith(os.path.join(boundary, "")):
        raise Unreadable("its path leaves the folder")
    return path, Location(os.path.dirname(path), location.boundary)


def _require_file(path: str, reading: Reading) -> None:
    if not os.path.isfile(path):
        raise Missing("there is no such file")
    if ((status := os.stat(path)).st_dev, status.st_ino) in reading.outputs:
        raise Unreadable("it is also the output")


def _read_dtd(path: str, max_bytes: int) -> str:
    name = os.path.basename(path)
    return text_of(_read(path, max_bytes, f"the DTD {name}"), name)


def _read(path: str, max_bytes: int, what: str) -> bytearray:
    data = bytearray()
    with open(path, "rb") as file:
        while piece := file.read(1 << 20):
            data += piece
            if len(data) > max_bytes:
                raise Problem("token-bytes", max_bytes, what)
    return data


def _text(data: bytes | bytearray, *, strict: bool) -> str:
    """Undecodable bytes become surrogates, which in a DTD matter only outside comments."""
    if (codec := codec_of_whole(data, strict=strict)) is None:
        raise Unreadable("its encoding is unknown")
    text = data.decode(codec, charsets.SUPERSET_OR_MARK).removeprefix("\ufeff")
    return _TEXT_DECLARATION.sub("", normalize_line_ends(text))
