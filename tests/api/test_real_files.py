"""Other people's files, as they lie: compressed, in old encodings, beside their DTDs."""

import gzip

from lxml import etree

import spex


def test_the_text_of_every_file_is_that_of_lxml(shared):
    paths = [path for path in (shared / "data" / "real").iterdir() if path.suffix != ".dtd"]
    assert len(paths) > 20
    query = spex.compile("string(/*)")
    for path in paths:
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        parser = etree.XMLParser(load_dtd=b"https://dtd" not in data, resolve_entities=True)
        expected = etree.fromstring(data, parser, base_url=str(path)).xpath("string(/*)")
        assert query.evaluate(path) == expected, path.name
