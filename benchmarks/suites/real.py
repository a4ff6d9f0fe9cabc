"""Real documents, with the content of their root element repeated to the size."""

from benchmarks.bench import Bench
from benchmarks.suites.report import Report, side_by_side
from benchmarks.tools import Job

QUERIES = {
    "dblp-services.xml.gz": ["/dblp/*[year > 2015]/@key", "count(//author)"],
    "mediawiki-ltgwiki.xml.gz": ["//page/title", "//page[contains(revision/text, 'Latgola')]/id"],
    "osm-austin.osm.gz": ["//tag[@k = 'amenity']/parent::node/@id", "count(//nd)"],
    "pubmed.xml.gz": ["//DescriptorName[. = 'Humans']/ancestor::MedlineCitation/PMID"],
    "stackexchange-beer-posts.xml.gz": ["/posts/row[@Score > 10]/@Title"],
    "treebank-greek-romans.xml.gz": ["count(//Node[@Cat = 'noun'][ancestor::Node/@Cat = 'pp'])"],
    "mondial.xml.gz": ["//city[population > 5000000]/ancestor::country/name"],
    "hamlet.xml": ["//LINE[contains(., 'king')]/preceding-sibling::SPEAKER"],
}
# The same query text finds nothing in lxml under a default namespace, and DBLP needs its DTD.
_NOT_FOR_LXML = {"dblp-services.xml.gz", "mediawiki-ltgwiki.xml.gz"}


def repeated_files(bench: Bench) -> Report:
    """Real documents, repeated to the size."""
    return side_by_side(
        [
            bench.beside_peers(
                name.partition(".")[0],
                Job(query, bench.datasets.real(name, bench.size)),
                ["pugixml"] if name in _NOT_FOR_LXML else ["pugixml", "lxml"],
            )
            for name, queries in QUERIES.items()
            for query in queries
        ]
    )


SUITES = {"real": repeated_files}
NEEDS_SHARED_DATA = True
