"""The options of the data source. Spark hands all of them over as text."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, cast

from spex.api.rows import layout_for, rows_job
from spex.cluster.planning import checked_split_bytes
from spex.driver.job import Job
from spex.driver.keywords import Options
from spex.driver.settings import positive, suggestion
from spex.source.listing import local_path
from spex.tables.fields import Layout
from spex.tables.reading import Records

_OWN = (
    *("path", "paths", "record", "columns", "on_error", "with_filename", "line_number"),
    *("nested", "infer_types", "trim", "split_bytes", "index_folder", "max_files_per_trigger"),
)
_SHARED = tuple(
    name
    for name in Options.__annotations__
    if name not in ("follow", "threads", "unordered", "rejects")
)


class Request(NamedTuple):
    paths: list[str]
    job: Job[Records]
    layout: Layout
    split_bytes: int
    index_folder: str | None
    max_files_per_trigger: int | None


def parse_request(options: Mapping[str, str]) -> Request:
    given: dict[str, Any] = {}
    for spelled, text in options.items():
        name = spelled.lower()
        if name not in (*_OWN, *_SHARED):
            hint = "; did you mean record?" if name == "rowtag" else ""
            raise ValueError(f"unknown option {name!r}{hint or suggestion(name, _OWN + _SHARED)}")
        given[name] = _CONVERTERS.get(name, _number if "max_" in name else _text)(name, text)
    if "record" not in given:
        raise ValueError('name the records with an XPath: .option("record", "/bib/article")')
    paths = given.pop("paths", []) + ([given.pop("path")] if "path" in given else [])
    if not paths:
        raise ValueError("name a file, a folder, a glob or a URL: .load(path)")
    most_files = given.pop("max_files_per_trigger", None)
    own = (
        checked_split_bytes(given.pop("split_bytes", None)),
        given.pop("index_folder", None),
        None if most_files is None else positive("max_files_per_trigger", most_files),
    )
    wishes = given.pop("nested", False), given.pop("infer_types", False)
    job = rows_job(
        given.pop("record"),
        given.pop("columns", None),
        given.pop("on_error", "error"),
        given.pop("trim", False),
        given.pop("with_filename", False),
        given.pop("line_number", False),
        cast(Options, given | {"threads": 1}),
    )
    layout = layout_for(job, *wishes)
    return Request(list(map(without_file_scheme, paths)), job, layout, *own)


def without_file_scheme(path: str) -> str:
    """
    >>> without_file_scheme("file:/data/a.xml"), without_file_scheme("file:///data/a.xml")
    ('/data/a.xml', '/data/a.xml')
    """
    return local_path(re.sub("^file:(//)?(?=/)", "file://", path))


def _text(name: str, text: str) -> str:
    return text


def _number(name: str, text: str) -> int | str:
    """Anything else, such as a size with its unit, is left to the option's own check."""
    return int(text) if text.isascii() and text.isdigit() else text


def _flag(name: str, text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise ValueError(f"the option {name} is true or false, not {text!r}")
    return text.lower() == "true"


def _json(name: str, text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError as error:
        raise ValueError(
            f"the option {name} is JSON, as json.dumps writes it; {error}: {text}"
        ) from None


_CONVERTERS: dict[str, Callable[[str, str], Any]] = {
    **dict.fromkeys(("paths", "columns", "namespaces", "variables"), _json),
    **dict.fromkeys(("strict", "trim", "recover", "hidden", "with_filename", "line_number"), _flag),
    **dict.fromkeys(
        ("nested", "infer_types", "skip_broken", "external_entities", "xinclude"), _flag
    ),
    "glob": lambda name, text: _json(name, text) if text.startswith('["') else text,
    "split_bytes": _number,
}
