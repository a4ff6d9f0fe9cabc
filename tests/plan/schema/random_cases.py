"""Random schemas, documents that follow them or nearly do, and queries that can use them.

For a long run from a seed: python -m tests.plan.schema.random_cases 10000 1
"""

import random
import sys
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path

from lxml import etree

import spex
from spex.errors import SchemaError
from spex.options import Delivery, Reading
from spex.plan import compile_query
from spex.plan.schema.assumptions import assumptions
from tests.engines.running import ENGINES, finish, take_all
from tests.strategies import NAMESPACES, random_query

NAMES = "rabcd"
_COUNTS = {"": (1,), "?": (0, 1), "*": (0, 1, 2, 3), "+": (1, 2)}
_WILDCARD = ("any", (), "*")
_FORMS = (
    *("//N[not(N)]", "//N[N]/N", "//N/N[last()]", "//N[last()]/@x", "/r/N/N", "/r/N[@x]/N/N"),
    *("//*[N]", "//*[N or N]/@x", "//*[not(N)]", "//N[1]", "//N[not(.//N)]", "//N//N", "/r//N/N"),
    *("//N[count(N) < 2]", "//N[not(following-sibling::N)]", "//N/preceding-sibling::N", "//N/.."),
    *("//N/ancestor::N", "//N[N = '1']", "//N[N[last()] != '1']", "//N[@x]/N/N", "count(/r/N/N)"),
    *("//N/following-sibling::N[last()]", "//N[string(N) = '']", "boolean(/r/N/N)", "//*/N"),
    *("not(/r[N])", "//N[N = N]", "//N/descendant::N[last()]", "//N[sum(.//N) < 2]", "/r/*/N"),
    *("//N[not(following-sibling::N[2])]", "//*[N/N][not(N)]", "/r[not(N)]/N", "//N[.//*[N]]"),
    *("/r/N[N = '1']/N/N", "//N[@x]//N", "/r/N/N[N = '1']"),
)


def random_schema(rng):
    """The content model of each name, as nested (operator, parts, repetition); None is text."""
    models = {}
    for index, name in enumerate(NAMES):
        below = list(NAMES[index + 1 :])
        names = rng.sample(below, rng.randint(bool(below) and index < 2, min(len(below), 3)))
        parts = [("name", each, rng.choice(("", "", "?", "?", "*", "+"))) for each in names]
        if rng.random() < 0.15:
            back = ("name", rng.choice(NAMES[: index + 1]), rng.choice("?*"))
            parts.insert(rng.randint(0, len(parts)), back)
        if len(parts) > 2 and rng.random() < 0.4:
            parts[:2] = [(rng.choice(",|"), parts[:2], rng.choice(("", "?", "*")))]
        repetition = rng.choice(("", "", "", "", "", "?", "+"))
        models[name] = (rng.choice(",,,|"), parts, repetition) if parts else None
    return models


def as_dtd(models):
    def text(model):
        operator, parts, repetition = model
        return (
            parts if operator == "name" else f"({operator.join(map(text, parts))})"
        ) + repetition

    return "".join(
        f"<!ELEMENT {name} {text(model) if model else '(#PCDATA)'}>"
        f"<!ATTLIST {name} x CDATA #IMPLIED>\n"
        for name, model in models.items()
    )


def as_xsd(models):
    def text(model):
        operator, parts, repetition = model
        most = "unbounded" if repetition in ("*", "+") else 1
        occurs = f'minOccurs="{_COUNTS[repetition][0]}" maxOccurs="{most}"'
        if operator == "any":
            return f'<sequence><any processContents="skip" {occurs}/></sequence>'
        if operator == "name":
            return f'<element name="{parts}" type="{parts}" {occurs}/>'
        group = "sequence" if operator == "," else "choice"
        return f"<{group} {occurs}>{''.join(map(text, parts))}</{group}>"

    types = "".join(
        f'<complexType name="{name}" mixed="true">{text(model) if model else ""}'
        '<attribute name="x"/></complexType>'
        for name, model in models.items()
    )
    body = f'<element name="r" type="r"/>{types}'.replace("<", "<s:").replace("<s:/", "</s:")
    return f'<s:schema xmlns:s="http://www.w3.org/2001/XMLSchema">{body}</s:schema>'


def valid_tree(rng, models, name="r", depth=0):
    def names(model):
        operator, parts, repetition = model
        for _ in range(rng.choice(_COUNTS[repetition][: 1 if depth > 3 else 4 - depth // 2])):
            if operator == "name":
                yield parts
            else:
                for part in parts if operator == "," else [rng.choice(parts)]:
                    yield from names(part)

    element = etree.Element(name, {"x": rng.choice("12")} if rng.random() < 0.5 else {})
    if models[name] == _WILDCARD:
        element.append(valid_tree(rng, random_schema(rng), rng.choice(NAMES), depth + 1))
    elif models[name]:
        element.extend([valid_tree(rng, models, each, depth + 1) for each in names(models[name])])
    else:
        element.text = rng.choice(("1", "2", None))
    return element


def damage(rng, models, tree):
    for _ in range(rng.randint(1, 3)):
        element = rng.choice(list(tree.iter()))
        if len(element) and rng.random() < 0.3:
            del element[rng.randrange(len(element))]
        else:
            extra = valid_tree(rng, models, rng.choice(NAMES), depth=3)
            element.insert(rng.randint(0, len(element)), extra)


def random_xpath(rng):
    if rng.random() < 0.25:
        return random_query(rng)
    return "".join(rng.choice("aabbccdr") if c == "N" else c for c in rng.choice(_FORMS))


class Case:
    def __init__(self, rng, folder, language="dtd"):
        self.rng, self.language = rng, language
        self.models = random_schema(rng)
        if language == "xsd" and rng.random() < 0.5:
            self.models["d"] = _WILDCARD
        self.text = (as_dtd if language == "dtd" else as_xsd)(self.models)
        self.path = Path(folder) / f"{abs(hash(self.text))}.{language}"
        self.path.write_text(self.text)

    def plans(self, count):
        """Pairs of plans, without and with the schema. Most of them assume something."""
        for _ in range(count):
            for _ in range(4):
                xpath = random_xpath(self.rng)
                informed = compile_query(xpath, schema=self.path)
                if assumptions(informed.network):
                    break
            yield compile_query(xpath), informed

    def valid_document(self):
        # A DTD allows any element as the root.
        root = self.rng.choice("rrrrab") if self.language == "dtd" else "r"
        tree = valid_tree(self.rng, self.models, root)
        judge = etree.DTD(self.path) if self.language == "dtd" else etree.XMLSchema(file=self.path)
        judge.assertValid(tree)
        return etree.tostring(tree)

    def damaged_document(self):
        tree = valid_tree(self.rng, self.models)
        damage(self.rng, self.models, tree)
        return etree.tostring(tree)

    def check_valid(self):
        documents = [self.valid_document() for _ in range(2)]
        documents.append(b"".join(documents))
        for plain, informed in self.plans(4):
            for document in documents:
                expected = outcome("native", plain, document)
                for engine in ENGINES:
                    found = outcome(engine, informed, document)
                    assert found == expected, (engine, plain.xpath, self.text, document, found)

    def check_invalid(self):
        documents = [self.damaged_document() for _ in range(3)]
        for plain, informed in self.plans(4):
            for document in documents:
                about = plain.xpath, self.text, document
                native, python = (outcome(engine, informed, document) for engine in ENGINES)
                assert native == python, (*about, native, python)
                for limit in (None, 1):
                    expected = outcome("native", plain, document, limit)
                    for engine in ENGINES:
                        found = outcome(engine, informed, document, limit)
                        assert found == expected or "assumption" in found, (engine, limit, *about)

    def check_set(self):
        xpaths = [random_xpath(self.rng) for _ in range(5)]
        # These differ from others only in a constant, and so become look-ups.
        xpaths += [x.replace("'1'", "'2'").replace("[@x]", "[@x = 1]") for x in xpaths]
        xpaths += [x.replace("[@x = 1]", "[@x = 2]") for x in xpaths]
        valid, damaged = self.valid_document() + self.valid_document(), self.damaged_document()
        plain = spex.QuerySet(xpaths, namespaces=NAMESPACES)
        for engine in ENGINES:
            with warnings.catch_warnings(action="ignore", category=spex.SpexWarning):
                informed = spex.QuerySet(
                    xpaths, namespaces=NAMESPACES, schema=self.path, engine=engine
                )
            assert answers(informed, valid) == answers(plain, valid), (xpaths, self.text, valid)
            with suppress(SchemaError):
                assert answers(informed, damaged) == answers(plain, damaged), (
                    xpaths,
                    self.text,
                    damaged,
                )


def answers(queries, document):
    pairs = sorted(queries.select(document), key=lambda pair: pair[0])
    return repr(pairs), list(queries.filter(document))


def outcome(engine, compiled, document, max_count=None):
    run = ENGINES[engine](compiled).start(Reading(), Delivery(max_count=max_count), print)
    try:
        answer = finish(run, document)
    except SchemaError as error:
        take_all(run)
        return str(error)
    return repr([(each.offset, each.xml) for each in answer] if type(answer) is list else answer)


if __name__ == "__main__":
    count, first = map(int, sys.argv[1:])
    for seed in range(first, first + count):
        with tempfile.TemporaryDirectory() as folder:
            case = Case(random.Random(seed), folder, "dtd" if seed % 3 else "xsd")
            case.check_valid()
            case.check_invalid()
            case.check_set()
