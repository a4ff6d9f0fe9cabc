"""From lines of CSV or TSV to records."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import chain

DELIMITERS = ",;\t|"
_LONGEST_FIELD = 16 << 20
_MARK = "\ud800"  # ends the lines that the parser gets; no decoded text has it


class BadRecord(Exception):
    """A record that cannot be parsed. The argument says what its first line has."""


class Dialect:
    """A quote that wraps no whole cell is text. But in CSV, one that stays open is an error."""

    def __init__(self, delimiter: str, header: str) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_FIELD))
        self._delimiter = delimiter
        self._is_padded = any(f"{each} " in header for each in DELIMITERS)  # else spaces are text
        mark, padding = re.escape(delimiter), " *" * self._is_padded
        self._cell = re.compile(f'{padding}(?:"((?:[^"]|"")*+)" *|([^{mark}]*))({mark}|$)')

    def records(
        self, lines: Sequence[str], is_last: bool = False
    ) -> Iterator[tuple[list[str], int]]:
        """The records, each with the number of lines up to its end. An open one is left out."""
        done = 0
        while done < len(lines):
            start, rest = done, map(lines.__getitem__, range(done, len(lines)))
            parser = csv.reader(
                chain(rest, [_MARK]),
                delimiter=self._delimiter,
                skipinitialspace=self._is_padded,
                strict=True,
            )
            try:
                for record in parser:
                    if start + parser.line_num > len(lines):
                        return
                    done = start + parser.line_num
                    yield record, done
            except csv.Error as error:
                end = start + parser.line_num
                if end > len(lines) and not is_last:  # A quoted cell has taken in the mark.
                    return
                record, count = self._as_typed(lines[done:end], end > len(lines), error)
                done += count
                yield record, done

    def _as_typed(
        self, lines: Sequence[str], is_open: bool, error: csv.Error
    ) -> tuple[list[str], int]:
        """The cells and the line count of a record that `csv` has refused in the last line."""
        if "field limit" in str(error) and (len(lines) == 1 or self._delimiter != "\t"):
            what = "a quote that is not closed within" if lines[1:] else "a cell of more than"
            raise BadRecord(f"{what} {_LONGEST_FIELD >> 20} MB")
        text, cells, count = "".join(lines).rstrip("\r\n"), [], 1
        for found in self._cell.finditer(text):
            quoted, typed, delimiter = found.groups()
            if quoted is not None:
                cells.append(quoted.replace('""', '"'))
                count += len(re.findall(r"\r\n?|\n", quoted))
            else:
                cell, *beyond = re.split(r"[\r\n]", typed, maxsplit=1)
                if self._delimiter != "\t" and cell.startswith('"') and cell.count('"') % 2:
                    fate = "never closed" if is_open else "not closed at the end of a cell"
                    raise BadRecord(f"a quote that is {fate}: {cell[:40]}")
                cells.append(cell)
                delimiter = "" if beyond else delimiter
            if not delimiter:
                break
        return cells, count
