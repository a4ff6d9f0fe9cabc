"""Random edits and splits: the same tree as lxml gives, and the very bytes that they should."""

import random
import re
from collections import defaultdict
from xml.sax.saxutils import escape

import pytest
from lxml import etree

import spex
from tests.cli.helpers import spex as run
from tests.editing import documents
from tests.editing.documents import CODECS, Element, Leaf, cut, encoded, spelling

ELEMENTS = (
    *("//a", "//b", "/r/*", "/r/*/c", "//*/*[@k = 1]", "/r//*[c]", "//b[2]", "/r/*[last()]"),
    *("//a[following::c]", "//c/parent::a", "/r[.//c/@m]/b", "/r//*[. = 'x']"),
)
ATTRIBUTES = ("//@k", "//a/@*", "//*[b]/@m")
TEXTS = ("//a/text()", "/r/text()[2]", "//text()[contains(., 'x')]", "//*[c]/text()")
CHILDREN = (*ELEMENTS, *TEXTS, "/r//comment()", "//b/node()")
CHOICES = {
    "delete": (*CHILDREN, *ATTRIBUTES, "//b | //@m"),
    "keep": (*ELEMENTS, *ATTRIBUTES),
    "set": (*ELEMENTS, *ATTRIBUTES, *TEXTS),
    "rename": (*ELEMENTS, "/r", "//@k"),
    "set_attribute": (*ELEMENTS, "/r"),
    "append": (*ELEMENTS, "/r"),
    "before": CHILDREN,
    "after": CHILDREN,
}
VALUE, NEW = "<'€&>", "<n v='é'>語</n>"
ARGUMENTS = {"set": VALUE, "rename": "z", "set_attribute": {"j": "J"}}
GONE, EDGE = "\1", "\2"  # a node that may take its lines along, and the edge of another change


def chosen_by(root, xpaths):
    verbs = defaultdict(set)
    for verb, xpath in xpaths.items():
        for result in root.xpath(xpath):
            verbs[documents.key_of(result)].add(verb)
    if "keep" in xpaths:
        keep = xpaths["keep"]
        kept = root.xpath(f"/r | ({keep})/ancestor::* | ({keep})/descendant-or-self::*")
        for element in set(root.iter("*")) - set(kept):
            verbs[element] = {"delete"}
    return verbs


def edit_tree(element, verbs):
    """With lxml's own means."""
    own = verbs[element]
    for name, value in element.items():
        del element.attrib[name]
        if "delete" not in (its := verbs[element, "@" + name]):
            element.set("z" if "rename" in its else name, VALUE if "set" in its else value)
    nodes = [(element.text, verbs[element, "text"])]
    for child in list(element):
        nodes += (child, verbs[child]), (child.tail, verbs[child, "tail"])
        child.tail = None
        element.remove(child)
    element.text, content = None, []
    for node, its in nodes:
        if isinstance(node, str) and "set" in its:
            node = VALUE
        elif etree.iselement(node) and isinstance(node.tag, str):
            edit_tree(node, verbs)
        content += [etree.XML(NEW)] * ("before" in its) + [node] * ("delete" not in its)
        content += [etree.XML(NEW)] * ("after" in its)
    for node in ([VALUE] if "set" in own else content) + [etree.XML(NEW)] * ("append" in own):
        if etree.iselement(node):
            element.append(node)
        elif len(element):
            element[-1].tail = (element[-1].tail or "") + (node or "")
        else:
            element.text = (element.text or "") + (node or "")
    element.tag = "z" if "rename" in own else element.tag
    element.attrib.update({"j": "J"} if "set_attribute" in own else {})


def edited_spelling(node, verbs):
    own = verbs[node]
    before, after = (NEW * (verb in own) for verb in ("before", "after"))
    if isinstance(node, Leaf) and node.is_text:
        text = "" if "delete" in own else escape(VALUE) if "set" in own else node.spelling
        return f"{before}{EDGE}{text}{EDGE}{after}" if own else text
    if "delete" in own:
        return before + after or GONE
    if isinstance(node, Leaf):
        return before + node.spelling + after
    name, attributes = "z" if "rename" in own else node.name, []
    for each in node.attributes:
        if "delete" not in (its := verbs[each]):
            value = escape(VALUE, {"'": "&apos;"} if each.quote == "'" else {})
            new_name, value = (
                "z" if "rename" in its else each.name,
                value if "set" in its else each.value,
            )
            attributes.append(
                documents.Attribute(each.blank, new_name, each.equals, each.quote, value)
            )
    if "set_attribute" in own:
        quote = node.attributes[-1].quote if node.attributes else '"'
        attributes.append(documents.Attribute(" ", "j", "=", quote, "J"))
    content = "".join(edited_spelling(child, verbs) for child in node.children)
    content = (escape(VALUE) if "set" in own else content) + NEW * ("append" in own)
    if content and not node.has_end_tag:
        tag = spelling(Element(name, attributes, node.blank, has_end_tag=False))
        return f"{before}{tag[:-2]}>{content}</{name}>{after}"
    new = Element(name, attributes, node.blank, [Leaf(content)], node.has_end_tag)
    return before + spelling(new) + after


def canonical(element):
    return etree.tostring(element, method="c14n", with_tail=False)


@pytest.mark.parametrize("seed", range(3))
def test_edits(engine, seed):
    chance = random.Random(f"{engine} {seed}")
    for _ in range(5 if engine == "python" else 25 if seed % 3 else 60):
        node, codec = documents.random_element(chance), chance.choice(CODECS)
        chosen = chance.sample(list(CHOICES), chance.randint(1, 4))
        if seed % 3 == 0:  # for the shortcut of the native engine
            codec, chosen = "utf-8", chance.sample(list(CHOICES), chance.randint(1, 2))
        source = encoded(spelling(node), codec)
        xpaths = {verb: chance.choice(CHOICES[verb]) for verb in chosen}
        operations = {
            verb: xpath if verb in ("delete", "keep") else {xpath: ARGUMENTS.get(verb, NEW)}
            for verb, xpath in xpaths.items()
        }
        root = etree.fromstring(source)
        verbs = chosen_by(root, xpaths)
        text = edited_spelling(node, {n: verbs[key] for key, n in documents.twins(root, node)})
        edit_tree(root, verbs)
        with_lines = encoded(re.sub(f"[{GONE}{EDGE}]", "", text), codec)
        assert canonical(etree.fromstring(with_lines)) == canonical(root)

        text = re.sub(f"(?<=\n)[ \t]*{GONE}[ \t]*\r?\n", "", text)
        wanted = encoded(re.sub(f"[{GONE}{EDGE}]", "", text), codec)
        for chunks in (source, cut(source, chance)):
            got = b"".join(spex.edit(chunks, engine=engine, **operations))
            assert got == wanted, (source, operations)


def test_damaged_input_gives_a_start_of_the_result(engine):
    chance = random.Random(engine)
    for _ in range(80 if engine == "native" else 10):
        source = encoded(spelling(documents.random_element(chance)), "utf-8").decode()
        verb = chance.choice(("delete", "set"))
        xpath = chance.choice(CHOICES[verb])
        operations = {verb: xpath if verb == "delete" else {xpath: VALUE}, "engine": engine}
        whole, got = b"".join(spex.edit(source.encode(), **operations)), bytearray()
        at = chance.randrange(source.index("<r"), len(source))
        with pytest.raises(spex.XMLError):
            for piece in spex.edit(f"{source[:at]}\1{source[at:]}".encode(), **operations):
                got += piece
        assert whole.startswith(got), (source, at, operations)


@pytest.mark.parametrize("seed", range(2))
def test_splits(engine, seed, tmp_path):
    chance = random.Random(f"{engine} {seed}")
    for trial in range(15 if engine == "native" else 4):
        node, codec = documents.random_element(chance), chance.choice(CODECS)
        source, xpath = encoded(spelling(node), codec), chance.choice(ELEMENTS)
        root, size = etree.fromstring(source), chance.randint(1, 3)
        found = root.xpath(xpath)
        records = [each for each in found if not set(each.iterancestors()) & set(found)]
        words = ("split", xpath, "--records", size, "--engine", engine)
        done = run(*words, "-o", tmp_path / f"{trial}-%02d.xml", stdin=source)
        assert done.status == (0 if records else 1), done.err

        parts, ours = sorted(tmp_path.glob(f"{trial}-*")), dict(documents.twins(root, node))
        groups = [records[start : start + size] for start in range(0, len(records), size)]
        for path, group in zip(parts, groups, strict=True):
            text = path.read_bytes().decode(codec)
            assert text.startswith(source.decode(codec).partition("<r")[0] + "<r")
            for record in group:
                assert (
                    spelling(ours[record]).encode(codec, "xmlcharrefreplace").decode(codec) in text
                )
            ancestors = {each for record in group for each in record.iterancestors()}
            assert_thinned(etree.parse(path).getroot(), root, group, ancestors)


def assert_thinned(got, original, records, ancestors):
    if original in records:
        assert canonical(got) == canonical(original)
        return
    assert (got.tag, got.attrib) == (original.tag, original.attrib)
    wanted = [child for child in original if child in records or child in ancestors]
    for pair in zip(got, wanted, strict=True):
        assert_thinned(*pair, records, ancestors)
