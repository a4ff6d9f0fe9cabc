"""Usage: TOOL RECORD FILE NAME[:int]=XPATH... A table as CSV, in the way that each tool offers.

A column is the first child of a name or an attribute, and the record is `/root/name` or `/root/*`.
"""

import csv
import json
import sys
import tempfile
from collections.abc import Iterator
from typing import Any

Columns = list[tuple[str, str, str]]  # name, type, XPath


def _looped(record: str, path: str, columns: Columns) -> Iterator[list[object]]:
    from lxml import etree

    wanted = record.rpartition("/")[2]
    readers = [(xpath.lstrip("@"), xpath[0] == "@", type == "int") for _, type, xpath in columns]
    element: Any
    for _, element in etree.iterparse(path, tag=("article", "inproceedings", "book")):
        if wanted in ("*", element.tag):
            row: list[object] = []
            for name, is_attribute, is_int in readers:
                if is_attribute:
                    text = element.get(name)
                elif (child := next(element.iterchildren(name), None)) is None:
                    text = None
                else:
                    text = "".join(child.itertext()) if len(child) else child.text
                row.append(int(text) if is_int and text else text)
            yield row
        element.clear()
        while element.getprevious() is not None:
            del element.getparent()[0]


def iterparse(record: str, path: str, columns: Columns) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(name for name, _, _ in columns)
    writer.writerows(_looped(record, path, columns))


def read_xml(record: str, path: str, columns: Columns) -> None:
    import pandas

    names = [xpath.lstrip("@") for _, _, xpath in columns]
    frame = pandas.read_xml(path, xpath=record)[names]
    frame.to_csv(sys.stdout, index=False, header=[name for name, _, _ in columns])


def xml2arrow(record: str, path: str, columns: Columns) -> None:
    import pyarrow.csv
    from xml2arrow import XmlToArrowParser

    fields = [
        {
            "name": name,
            "xml_path": f"{record}/{xpath}",
            "data_type": "Int64" if type == "int" else "Utf8",
            "nullable": True,
        }
        for name, type, xpath in columns
    ]
    table = {"name": "rows", "xml_path": record.rpartition("/")[0], "levels": [], "fields": fields}
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as configuration:
        print(json.dumps({"tables": [table]}), file=configuration, flush=True)
        reader = XmlToArrowParser(configuration.name).parse_single_table(path)
    print(",".join(reader.schema.names), flush=True)
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
    with pyarrow.csv.CSVWriter(sys.stdout.buffer, reader.schema, write_options=options) as writer:
        for batch in reader:  # It may make an empty row of every other child of the root.
            writer.write_batch(batch.filter(batch.column(0).is_valid()))


def main(tool: str, record: str, path: str, *declared: str) -> None:
    pairs = (each.partition("=") for each in declared)
    columns = [
        (*heading.partition(":")[::2], xpath.removesuffix("[1]")) for heading, _, xpath in pairs
    ]
    {"iterparse": iterparse, "read_xml": read_xml, "xml2arrow": xml2arrow}[tool](
        record, path, columns
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
