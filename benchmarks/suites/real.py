"""Queries as people write them, on real documents with the content of their root repeated."""

from benchmarks import tables, targets, tools
from benchmarks.bench import Bench, Row
from benchmarks.suites.report import Report

FILES = {
    "DBLP": "dblp-services.xml.gz",
    "MediaWiki": "mediawiki-ltgwiki.xml.gz",
    "OpenStreetMap": "osm-austin.osm.gz",
    "PubMed": "pubmed.xml.gz",
    "Stack Exchange": "stackexchange-beer-posts.xml.gz",
    "Treebank": "treebank-greek-romans.xml.gz",
    "Mondial": "mondial.xml.gz",
    "Hamlet": "hamlet.xml",
    "XMark": "xmark-2mb.xml.gz",
}
# pugixml reads no DTD and drops blank text, so no answer may depend on either.
QUERIES = {
    "DBLP": [
        "/dblp/*[year > 2015]/@key",
        "//inproceedings[booktitle = 'ICWS' and year >= 2010 and count(author) > 3]/ee[1]",
        "//article[contains(title, 'Cloud') or contains(title, 'Grid')]/@key",
        "count(//author[last()][@orcid])",
    ],
    "MediaWiki": [
        "//page[ns = 0 and not(redirect)]/title",
        "//page[contains(revision/text, 'Latgola')]/id",
        "//revision[contributor[username and id < 1000]][minor]/../title",
    ],
    "OpenStreetMap": [
        "//node[@lat > 30.275 and @lon < -97.74]/@id",
        "//way[tag[@k = 'highway' and @v = 'residential']]/tag[@k = 'name']/@v",
        "//tag[@k = 'amenity']/parent::node/@id",
        "//way[count(nd) > 10][nd[1]/@ref = nd[last()]/@ref]/@id",
    ],
    "PubMed": [
        "//PubmedArticle[.//PubDate/Year >= 2018][.//Language = 'eng']//ArticleTitle",
        "//AuthorList/Author[last()]/LastName",
        "//DescriptorName[. = 'Humans']/ancestor::MedlineCitation/PMID",
        "//MeshHeading[QualifierName[@MajorTopicYN = 'Y']]/DescriptorName",
    ],
    "Stack Exchange": [
        "/posts/row[@PostTypeId = 1 and @Score > 10 and @AnswerCount > 2]/@Title",
        "//row[contains(@Body, 'fermentation')]/@Id",
        "count(//row[contains(@Tags, '<ipa>') or contains(@Title, 'IPA')])",
    ],
    "Treebank": [
        "//Node[@Cat = 'verb'][@Tense = 'Aorist'][@Mood = 'Indicative']/@UnicodeLemma",
        "count(//Node[@Cat = 'noun'][ancestor::Node/@Cat = 'pp'])",
        "//Node[@Cat = 'CL'][Node[@Cat = 'V']/following-sibling::Node[@Cat = 'S']]/@nodeId",
    ],
    "Mondial": [
        "//city[population > 5000000]/ancestor::country/name",
        "//city[population[last()] < population[1]]/name[1]",
        "/mondial/country[count(border) >= 5 and encompassed/@continent = 'europe']/@car_code",
    ],
    "Hamlet": [
        "//SPEECH[SPEAKER = 'HAMLET']/LINE[1]/text()",
        "//LINE[contains(., 'king')]/preceding-sibling::SPEAKER",
        "//SPEECH[count(LINE) > 10]/LINE[last()]",
        "count(//SPEECH[SPEAKER = 'HORATIO'][preceding-sibling::SPEECH[1]/SPEAKER = 'HAMLET'])",
    ],
    "XMark": [
        "//person[profile/@income > 50000 and address/country = 'United States']/name",
        "//open_auction[bidder[1]/increase * 2 <= bidder[last()]/increase]/@id",
        "//open_auction[current > 2 * initial]/seller/@person",
        "//item[quantity = 1][contains(payment, 'Creditcard')][mailbox/mail]/name",
    ],
}


def real(bench: Bench) -> Report:
    """Real documents, repeated to the size, beside pugixml and the release."""
    one: list[Row] = []
    two: list[Row] = []
    for label, query in bench.chosen(QUERIES):
        job = tools.Job(query, bench.datasets.real(FILES[label], bench.size))
        ours = {"spex": bench.query(job), "release": tools.spex(job, bench.release)}
        commands = ours | bench.peer_commands(job, ["pugixml"])
        on_two = {f"{name}, two cores": each._replace(cores=2) for name, each in ours.items()}
        row = bench.compare(label, job, commands | on_two)
        one.append(row.part({name: name for name in commands}))
        two.append(row.part(dict(zip(ours, on_two, strict=True))))
    text = f"### One core\n\n{tables.comparison(one)}\n### Two cores\n\n{tables.comparison(two)}"
    reached = [
        targets.speedup("Real files, one core, beside the release", one, "release", 1.8),
        targets.speedup("Real files, the least beside pugixml", one, "pugixml", 2, min),
        targets.speedup("Real files, two cores, beside the release", two, "release", 2.3),
        targets.memory("Real files, one core", one, threads=1),
        targets.memory("Real files, two cores", two, threads=2),
    ]
    return Report(one, text, reached)


SUITES = {"real": real}
NEEDS_SHARED_DATA = True
