"""From a file to a schema. Its content tells a DTD from an XSD, whatever its name."""

from __future__ import annotations

import os
from functools import lru_cache
from io import BytesIO

from lxml import etree

from spex.errors import SchemaError
from spex.plan.schema.dtd import read_dtd
from spex.plan.schema.model import Schema
from spex.plan.schema.xsd import XSD_NAMESPACE, read_xsd


def load_schema(path: str | os.PathLike[str]) -> Schema:
    """A file is read once for as long as it stays the same."""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"schema is the path of a DTD or an XSD, not {type(path).__name__}")
    try:
        status = os.stat(path)
        return _load(os.path.abspath(path), status.st_ino, status.st_mtime_ns, status.st_size)
    except OSError as error:
        reason = "only local files are read" if "://" in os.fspath(path) else error.strerror
    except SchemaError as error:
        reason = error.reason
    raise SchemaError(f"cannot read the schema {os.fspath(path)}: {reason}")


@lru_cache(maxsize=16)
def _load(path: str, *version: int) -> Schema:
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
