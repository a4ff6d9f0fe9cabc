"""Nested records to Parquet."""

import io
import json

from benchmarks import targets, tools
from benchmarks.bench import Bench
from benchmarks.process import Command
from benchmarks.suites.real import FILES
from benchmarks.suites.report import Report, side_by_side
from benchmarks.suites.tables import rows_words

_MOST_BYTES = 256_000_000
RECORD = "/*/PubmedArticle"
COLUMNS = (
    "pmid:int=MedlineCitation/PMID",
    "title=MedlineCitation/Article/ArticleTitle",
    "journal=MedlineCitation/Article/Journal/Title",
    "abstract:list=MedlineCitation/Article/Abstract/AbstractText",
    "authors:rows=MedlineCitation/Article/AuthorList/Author",
    "authors.last=LastName",
    "authors.fore=ForeName",
    "authors.affiliations:list=AffiliationInfo/Affiliation",
    "mesh:rows=MedlineCitation/MeshHeadingList/MeshHeading",
    "mesh.id=DescriptorName/@UI",
    "mesh.name=DescriptorName",
    "mesh.qualifiers:list=QualifierName",
    "ids:rows=PubmedData/ArticleIdList/ArticleId",
    "ids.type=@IdType",
    "ids.id=.",
)


def nested(bench: Bench) -> Report:
    """PubMed's articles with their authors, headings and IDs as nested Parquet, beside an lxml
    `iterparse` loop with pyarrow."""
    job = tools.Job(RECORD, bench.datasets.real(FILES["PubMed"], bench.size))
    words = [*rows_words(RECORD, COLUMNS), "--format=parquet"]
    commands = {
        "spex": Command([tools.INSTALLED_SPEX, *words, job.path], to_answer=_values),
        "iterparse": tools.python_program("nested_parquet", job.path)._replace(to_answer=_values),
    }
    measured = [bench.compare("nested Parquet", job, commands)]
    return side_by_side(
        measured,
        targets.speedup("Nested Parquet, beside an `iterparse` loop", measured, "iterparse", 10),
        targets.memory("Nested Parquet", measured, threads=1)._replace(wanted=_MOST_BYTES / 1e6),
    )


def _values(parquet: bytes) -> bytes:
    import pyarrow.parquet

    return json.dumps(pyarrow.parquet.read_table(io.BytesIO(parquet)).to_pylist()).encode()


SUITES = {"nested": nested}
NEEDS_SHARED_DATA = True
