"""Usage: FILE. PubMed's articles as nested Parquet, by an lxml `iterparse` loop and pyarrow."""

import sys
from typing import Any

import pyarrow
import pyarrow.parquet
from lxml import etree

_ROWS_IN_A_GROUP = 10_000
_TEXT = pyarrow.string()
_AUTHOR = pyarrow.struct({"last": _TEXT, "fore": _TEXT, "affiliations": pyarrow.list_(_TEXT)})
_HEADING = pyarrow.struct({"id": _TEXT, "name": _TEXT, "qualifiers": pyarrow.list_(_TEXT)})
_SCHEMA = pyarrow.schema(
    {
        "pmid": pyarrow.int64(),
        "title": _TEXT,
        "journal": _TEXT,
        "abstract": pyarrow.list_(_TEXT),
        "authors": pyarrow.list_(_AUTHOR),
        "mesh": pyarrow.list_(_HEADING),
        "ids": pyarrow.list_(pyarrow.struct({"type": _TEXT, "id": _TEXT})),
    }
)


def _text(element: Any) -> str | None:
    if element is None:
        return None
    return "".join(element.itertext()) if len(element) else element.text or ""


def _row(record: Any) -> dict[str, Any]:
    citation = record.find("MedlineCitation")
    article = citation.find("Article")
    return {
        "pmid": int(citation.findtext("PMID")),
        "title": _text(article.find("ArticleTitle")),
        "journal": article.findtext("Journal/Title"),
        "abstract": list(map(_text, article.iterfind("Abstract/AbstractText"))),
        "authors": [
            {
                "last": author.findtext("LastName"),
                "fore": author.findtext("ForeName"),
                "affiliations": list(map(_text, author.iterfind("AffiliationInfo/Affiliation"))),
            }
            for author in article.iterfind("AuthorList/Author")
        ],
        "mesh": [
            {
                "id": (descriptor := heading.find("DescriptorName")).get("UI"),
                "name": descriptor.text,
                "qualifiers": [each.text for each in heading.iterchildren("QualifierName")],
            }
            for heading in citation.iterfind("MeshHeadingList/MeshHeading")
        ],
        "ids": [
            {"type": each.get("IdType"), "id": _text(each)}
            for each in record.iterfind("PubmedData/ArticleIdList/ArticleId")
        ],
    }


def main(path: str) -> None:
    rows = []
    with pyarrow.parquet.ParquetWriter(sys.stdout.buffer, _SCHEMA) as writer:
        record: Any
        for _, record in etree.iterparse(path, tag="PubmedArticle"):
            rows.append(_row(record))
            record.clear()
            while record.getprevious() is not None:
                del record.getparent()[0]
            if len(rows) == _ROWS_IN_A_GROUP:
                writer.write_table(pyarrow.Table.from_pylist(rows, _SCHEMA))
                rows.clear()
        writer.write_table(pyarrow.Table.from_pylist(rows, _SCHEMA))


if __name__ == "__main__":
    main(*sys.argv[1:])
