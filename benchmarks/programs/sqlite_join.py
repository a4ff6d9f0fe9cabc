"""Loads two files of records into a temporary SQLite database, and joins them there."""

import csv
import sqlite3
import sys
from collections.abc import Iterator

from lxml import etree


def records(path: str) -> Iterator[tuple[str | None, ...]]:
    for _, record in etree.iterparse(path, tag="record"):
        yield record.get("key"), record.get("ts"), record.text
        record.clear()
        while record.getprevious() is not None:
            del record.getparent()[0]


def main(query: str, *paths: str) -> None:
    database = sqlite3.connect("")
    database.execute("PRAGMA cache_size = -62500")  # 64 MB
    for name, path in zip("ab", paths, strict=True):
        database.execute(f"CREATE TABLE {name} (key INTEGER, ts INTEGER, body TEXT)")
        database.executemany(f"INSERT INTO {name} VALUES (?, ?, ?)", records(path))
    database.execute("CREATE INDEX keys ON b (key)")
    csv.writer(sys.stdout, lineterminator="\n").writerows(database.execute(query))


if __name__ == "__main__":
    main(*sys.argv[1:])
