"""Dense markup: short records of short fields, in three spellings of the same data."""

from collections.abc import Iterator
from itertools import count
from random import Random

from corpora.sizes import up_to
from corpora.vocabulary import DECLARATION, Vocabulary, days, drawer, pooled

_KINDS = ["article"] * 11 + ["inproceedings"] * 8 + ["book"]
_AUTHOR_COUNTS = [1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 8]
_TITLE_JOINTS = [" "] * 30 + [": "] * 6 + [" &amp; ", " <i>in situ</i> ", " O<sub>2</sub> "]

# The other accented letters stay raw Latin-1 bytes, so that a reader needs both mechanisms.
_ENTITIES = {"ä": "auml", "ö": "ouml", "ü": "uuml", "é": "eacute", "å": "aring"}

_PREFIXED = {"dc": ("author", "title", "publisher"), "pub": ("year", "pages", "volume", "journal")}


def plain(size: int, rng: Random) -> Iterator[bytes]:
    yield DECLARATION + b"<bib>\n"
    yield from up_to(size, _records(rng))
    yield b"</bib>\n"


def latin1(size: int, rng: Random) -> Iterator[bytes]:
    """The records of `plain` in ISO-8859-1, with entities of an internal DTD."""
    entities = "".join(f'<!ENTITY {name} "&#{ord(char)};">\n' for char, name in _ENTITIES.items())
    yield b'<?xml version="1.0" encoding="ISO-8859-1"?>\n'
    yield f"<!DOCTYPE bib [\n{entities}]>\n<bib>\n".encode()
    for chunk in up_to(size, _records(rng)):
        text = chunk.decode()
        for char, name in _ENTITIES.items():
            text = text.replace(char, f"&{name};")
        yield text.encode("latin-1")
    yield b"</bib>\n"


def namespaced(size: int, rng: Random) -> Iterator[bytes]:
    """The records of `plain` with every element in a namespace, and declarations on each record."""
    respellings = [(" mdate=", ' xmlns:dc="urn:example:dc" xmlns:m="urn:example:meta" m:mdate=')]
    respellings += [
        (f"{bracket}{name}>", f"{bracket}{prefix}:{name}>")
        for prefix, names in _PREFIXED.items()
        for name in names
        for bracket in ("<", "</")
    ]
    yield DECLARATION + b'<bib xmlns="urn:example:bib" xmlns:pub="urn:example:pub">\n'
    for chunk in up_to(size, _records(rng)):
        for old, new in respellings:
            chunk = chunk.replace(old.encode(), new.encode())
        yield chunk
    yield b"</bib>\n"


def _records(rng: Random) -> Iterator[str]:
    words = Vocabulary(rng)
    kind_of, author_count = drawer(rng, _KINDS), drawer(rng, _AUTHOR_COUNTS)
    given_name, family_name = pooled(rng, 500, words.name), pooled(rng, 3000, words.name)
    opening = pooled(rng, 3000, lambda: words.phrase(2, 5).capitalize())
    joint, closing = drawer(rng, _TITLE_JOINTS), pooled(rng, 3000, lambda: words.phrase(2, 6))
    year = pooled(rng, 1000, lambda: str(2025 - min(int(rng.expovariate(1 / 12)), 65)))
    pages = drawer(rng, [f"{first}-{first + rng.randint(1, 30)}" for first in range(1, 900)])
    venue_of, volume = pooled(rng, 400, words.rare_word), drawer(rng, range(1, 80))
    modified, has_link = days(rng), drawer(rng, [True, True, False])

    for number in count():
        kind, venue = kind_of(), venue_of()
        authors = ""
        for _ in range(author_count()):
            authors += f"  <author>{given_name()} {family_name()}</author>\n"
        if kind == "article":
            source = f"<journal>J. {venue.title()}</journal>\n  <volume>{volume()}</volume>"
        elif kind == "inproceedings":
            source = f"<booktitle>{venue.upper()}</booktitle>"
        else:
            source = f"<publisher>{venue.title()} Press</publisher>"
        link = f"  <ee>https://example.org/{venue}/{number}</ee>\n" if has_link() else ""
        yield (
            f'<{kind} key="{venue}/{number}" mdate="{modified()}">\n{authors}'
            f"  <title>{opening()}{joint()}{closing()}.</title>\n"
            f"  <pages>{pages()}</pages>\n  <year>{year()}</year>\n  {source}\n{link}</{kind}>\n"
        )
