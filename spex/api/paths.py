"""`spex.paths`."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import Any, Unpack

from spex.api.functions import split_options
from spex.driver.job import Job, load_engine
from spex.driver.keywords import Options
from spex.driver.loop import Driver, warn_in_python
from spex.driver.settings import Settings
from spex.output.markup import leaf_xml
from spex.output.writers import shortened, visible
from spex.source.listing import Source
from spex.source.urls import without_secrets
from spex.tables.outline import OutlinePlan, Outlines, Path, Survey
from spex.tables.proposal import declarations, likeliest_table, rows_command

_WIDEST_COLUMN, _SHORTEST_SAMPLE = 110, 20


def paths(source: Source, **options: Unpack[Options]) -> Outline:
    """The outline of all documents of a source, in one pass. The keywords are those of `compile`.

    >>> [(each.path, each.count) for each in paths(b'<a><b k="1"/><b/></a>')]
    [('/a', 1), ('/a/b', 2), ('/a/b/@k', 1)]
    """
    _, engine, settings = split_options(options)
    plan, survey = OutlinePlan(), Survey()
    job = Job(plan, load_engine(plan, engine, warn_in_python), Outlines(survey), settings)
    Driver(job).run_through(source)
    files = [os.fsdecode(source)] if isinstance(source, str | os.PathLike) else []
    return Outline(survey, files, settings)


class Outline(Sequence[Path]):
    """Every element and attribute path, depth first. It prints as `spex paths` does.

    Attributes:
        namespaces: Each pair of a prefix and a URI that was declared. The default prefix is "".
        record: The XPath of the likeliest record.
        columns: Its commonest fields, as `spex.rows` takes them.
        command: The `spex rows` command for both.
    """

    def __init__(self, survey: Survey, files: Sequence[str], settings: Settings) -> None:
        self._paths = tuple(survey.root.paths())
        self.namespaces = sorted(survey.namespaces)
        table = likeliest_table(survey.root)
        self.record = table.record if table else None
        self.columns = dict(declarations(table.columns)) if table else {}
        self.command = rows_command(table, _input_words(files, settings)) if table else None

    def __len__(self) -> int:
        return len(self._paths)

    def __getitem__(self, index: Any) -> Any:
        return self._paths[index]

    def __iter__(self) -> Iterator[Path]:
        return iter(self._paths)

    def to_dict(self) -> dict[str, Any]:
        """What `spex paths --json` prints."""
        return {
            "paths": [path._asdict() for path in self],
            "namespaces": [{"prefix": prefix, "uri": uri} for prefix, uri in self.namespaces],
            "record": self.record,
            "columns": self.columns,
            "command": self.command,
        }

    def __str__(self) -> str:
        return outline_text(self, None)

    __repr__ = __str__


def outline_text(outline: Outline, width: int | None) -> str:
    """Samples are cut to the width. Paths never are."""
    rows = [("path", "count", "occurs", "sample")]
    for path in outline:
        occurs = ["optional"] * path.optional + ["repeats"] * path.repeats
        rows.append((path.path, str(path.count), ", ".join(occurs), visible(path.sample or "")))
    widths = [min(max(len(row[index]) for row in rows), _WIDEST_COLUMN) for index in range(3)]
    lines = []
    for xpath, count, notes, sample in rows:
        line = f"{xpath:{widths[0]}}  {count:>{widths[1]}}  {notes:{widths[2]}}  "
        room = max(width - len(line), _SHORTEST_SAMPLE) if width else 2 * len(sample)
        lines.append((line + shortened(sample, room)).rstrip())
    sections = ["\n".join(lines)]
    if unlisted := sum(path.unlisted for path in outline):
        sections.append(
            f"{unlisted:,} more nodes lie on paths that are too deep or too many to list."
        )
    if outline.namespaces:
        declarations = (leaf_xml("namespace", *pair) for pair in outline.namespaces)
        sections.append("\n  ".join(["Namespaces:", *map(visible, declarations)]))
    if outline.command:
        sections.append(f"The likeliest record, as a table:\n{outline.command}")
    return "\n\n".join(sections)


def _input_words(files: Sequence[str], settings: Settings) -> list[str]:
    words = [f"./{file}" if file.startswith("-") and file != "-" else file for file in files]
    words = list(map(without_secrets, words))
    words += ["--external-entities"] * settings.reading.external_entities
    words += ["--xinclude"] * settings.reading.xinclude
    if settings.encoding:
        words += "--encoding", settings.encoding
    if settings.reading.dtd:
        words += "--dtd", settings.reading.dtd
    for glob in settings.choice.globs:
        words += "--glob", glob
    return words + ["--hidden"] * settings.choice.hidden + ["--recover"] * settings.reading.recover
