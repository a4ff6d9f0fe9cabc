"""Queries of XPath 3.1 on real documents: beside their 1.0 spelling, and beside Saxon-HE."""

from benchmarks import tables, targets, tools
from benchmarks.bench import Bench, Row
from benchmarks.suites.real import FILES
from benchmarks.suites.report import Report

# For each file, queries with one of XPath 1.0 that prints the same.
SPELLINGS = {
    "DBLP": {
        "/dblp/*[if (journal) then year > 2015 else year > 2010]/@key": (
            "/dblp/*[journal and year > 2015 or not(journal) and year > 2010]/@key"
        ),
        "/dblp/*[some $a in author satisfies contains($a, 'Zhang')]/@key": (
            "/dblp/*[author[contains(., 'Zhang')]]/@key"
        ),
        "/dblp/*[year = (2008, 2012, 2016)]/@key": (
            "/dblp/*[year = 2008 or year = 2012 or year = 2016]/@key"
        ),
    },
    "OpenStreetMap": {
        "/osm/(way | relation)/string(@id)": "/osm/way/@id | /osm/relation/@id",
        "/osm/node/string(@id)": "/osm/node/@id",
        "//tag[@k = ('amenity', 'shop')]/@v": "//tag[@k = 'amenity' or @k = 'shop']/@v",
    },
    "Stack Exchange": {
        "/posts/row/(if (@Title) then @Title else @Id)": (
            "/posts/row/@Title | /posts/row[not(@Title)]/@Id"
        ),
    },
}
STREAMING_FOR = "for $w in /osm/way[count(nd) > 60] return string-join($w/nd/@ref, ',')"
# These have no spelling in XPath 1.0.
OTHERS = {
    "DBLP": [
        "distinct-values(/dblp/*/author)",
        "/dblp/*[year > 2015]/concat(@key, ' ', count(author))",
    ],
    "OpenStreetMap": [STREAMING_FOR, "sum(/osm/node/xs:decimal(@lat))"],
    "Stack Exchange": [
        "distinct-values(/posts/row/tokenize(@Tags, '[<>]+'))",
        "/posts/row[xs:dateTime(@CreationDate) ge xs:dateTime('2016-01-01T00:00:00')]/@Id",
    ],
    "PubMed": ["//Author/(LastName || ', ' || Initials)"],
}
QUERIES = {label: [*SPELLINGS.get(label, ()), *OTHERS[label]] for label in OTHERS}
_OLD = "spex, in XPath 1.0"


def language(bench: Bench) -> Report:
    """XPath 3.1 on one core, beside spex on the same question in XPath 1.0 and beside Saxon-HE."""
    rows: list[Row] = []
    for label, query in bench.chosen(QUERIES):
        job = tools.Job(query, bench.datasets.real(FILES[label], bench.size))
        commands = {"spex": bench.query(job)}
        if spelling := SPELLINGS.get(label, {}).get(query):
            commands[_OLD] = bench.query(job._replace(query=spelling))
        commands["saxon"] = tools.peer("saxon", job, bench.datasets.folder)
        rows.append(bench.compare(label, job, commands))
    spelt = [row for row in rows if _OLD in row.outcomes]
    case = "XPath 3.1, the most time beside its 1.0 spelling"
    slowest = targets.speedup(case, spelt, _OLD, 1.5, lambda speedups: 1 / min(speedups))
    streaming = [row for row in rows if row.query == STREAMING_FOR]
    reached = [
        slowest._replace(is_upper_bound=True),
        targets.speedup("XPath 3.1, beside Saxon-HE", rows, "saxon", 10),
        targets.memory("A streaming `for`", streaming, threads=1),
    ]
    return Report(rows, tables.comparison(rows), reached)


SUITES = {"language": language}
NEEDS_SHARED_DATA = True
