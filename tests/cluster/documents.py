"""Small documents that are full of false boundaries, and ways to run splits in this process."""

import pickle
from concurrent.futures import Executor, Future

RECORDS = [
    "<a k='1'><b>0.1</b></a>",
    "\n<a k='2'><b>2.7</b><b>1e9</b><c>twö ÿ</c></a>",
    "\r\n <a/>",
    "<!-- x><a k='comment'><b/></a> </g> <![CDATA[ -->",
    "<![CDATA[x> </a></g><a k='cdata'><b/> <!-- <?xml version='1.0'?>]]>",
    "<?p x><a k='instruction'> ]]> ?>",
    "<a k='3'><a k='nested'><b>3</b>&e;</a> <a><c/></a></a>",
    """<a xmlns:p='inner' k="/>'" j='">'><p:b/></a >""",
    "text> --> é",
    "<a k='4'><c><![CDATA[</c></a><a k='inner'><c>]]></c></a>",
]
_RARE = ["</g><g n='2'>", "<c/>", "<h>header</h>", "</g><h>late</h><g n='é'>"]
_DOCTYPE = """<!DOCTYPE r [<!-- ' <a> --><!ENTITY e '<c>{}</c>]>'><!ATTLIST a d CDATA "[{}>">]>"""
SHAPES = ("rooted", "rootless", "concatenated", "mixed encodings")
ENCODINGS = ("utf-8", "utf-8-sig", "iso-8859-1", "windows-1252")


def document(rng, shape="rooted", encoding="utf-8", size=40):
    def prolog(number, encoding):
        name = encoding.removesuffix("-sig")
        return f"<?xml version='1.0' encoding='{name}'?>\n" + _DOCTYPE.format(number, number)

    def rooted(number, encoding, size):
        pieces = (rng.choice(_RARE if rng.random() < 0.05 else RECORDS) for _ in range(size))
        text = f"<r xmlns:p='u'><h>first</h>\n<g n='1' gt='>'>{''.join(pieces)}</g></r>\n"
        if encoding == "windows-1252":
            text = text.replace("ÿ", "€")
        return (prolog(number, encoding) + text).encode(encoding)

    if shape == "rooted":
        return rooted(0, encoding, size)
    if shape == "rootless":
        outside = [each for each in RECORDS if not each.startswith(("text", "<![CDATA["))]
        records = "".join(rng.choice(outside) for _ in range(size))
        return f"{prolog(0, encoding)}{records}<a/>".encode(encoding)
    encodings = [rng.choice(ENCODINGS) if shape != "concatenated" else encoding for _ in range(5)]
    return b"".join(rooted(number, each, size // 5) for number, each in enumerate(encodings))


def bibliography(count, first=0):
    records = (
        f"<article key='{n}'><!-- </article><article key='x'> --><title>T{n} é</title>"
        f"<year>{1900 + n % 100}</year><author>A</author><author>B{n}</author></article>\n"
        for n in range(first, first + count)
    )
    return f"<bib topic='all'>\n{''.join(records)}</bib>".encode()


class Inline(Executor):
    """Runs each call at once. Its result comes back as a pickle, as from another machine."""

    def __init__(self):
        self.results = []

    def submit(self, call):
        future = Future()
        future.set_result(pickle.loads(pickle.dumps(call())))
        self.results.append(future.result())
        return future

    @property
    def tasks(self):
        """Those that ran the query, as opposed to summaries."""
        return sum(isinstance(each, list) for each in self.results)
