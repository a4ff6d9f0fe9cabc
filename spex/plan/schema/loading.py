"""From a file to a schema. Its content tells a DTD from an XSD, whatever its name."""

from __future__ import annotations

import os
from functools import lru_cache
from io import BytesIO
from urllib.parse import urlsplit

from lxml import etree

from spex.errors import SchemaError
from spex.plan.schema.dtd import read_dtd
from spex.plan.schema.model import Schema
from spex.plan.schema.xsd import XSD_NAMESPACE, read_xsd

_Version = tuple[int, int, int]


def load_schema(path: str | os.PathLike[str]) -> Schema:
    """A schema is read once for as long as its file and its modules stay the same."""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"schema is the path of a DTD or an XSD, not {type(path).__name__}")
    try:
        key = os.path.abspath(path), _version(path)
        schema, versions = _load(*key)
        if versions != _versions_of_modules(schema):
            _load.cache_clear()
        return _load(*key)[0]
    except OSError as error:
        reason = "only local files are read" if "://" in os.fspath(path) else error.strerror
    except SchemaError as error:
        reason = error.reason
    raise SchemaError(f"cannot read the schema {os.fspath(path)}: {reason}")


def _version(path: str | os.PathLike[str]) -> _Version:
    status = os.stat(path)
    return status.st_ino, status.st_mtime_ns, status.st_size


def _versions_of_modules(schema: Schema) -> list[_Version]:
    if not schema.modules:
        return []
    from urllib.request import url2pathname  # slow to import

    paths = (url2pathname(urlsplit(address).path) for address in schema.modules)
    return [_version(path) for path in paths if os.path.exists(path)]


@lru_cache(maxsize=16)
def _load(path: str, version: _Version) -> tuple[Schema, list[_Version]]:
    schema = _read(path)
    return schema, _versions_of_modules(schema)


def _read(path: str) -> Schema:
    with open(path, "rb") as file:
        data = file.read()
    if data.lstrip().startswith(b"<?xml"):
        data = data.lstrip()
    root = _root_element(data)
    if root == f"{{{XSD_NAMESPACE}}}schema" or (root is None and path.lower().endswith(".xsd")):
        return read_xsd(path, data)
    if root is not None:
        name = root.rpartition("}")[2]
        raise SchemaError(f"it is a document with the root <{name}>, not a DTD or an XSD")
    return read_dtd(path, data)


def _root_element(data: bytes) -> str | None:
    try:
        events = etree.iterparse(BytesIO(data), events=("start",), resolve_entities=False)
        return str(next(events)[1].tag)
    except (etree.XMLSyntaxError, StopIteration):
        return None
