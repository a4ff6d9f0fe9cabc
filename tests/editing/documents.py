"""Random documents that know how each of their nodes is spelled."""

from dataclasses import dataclass, field

TEXTS = ("x", "7", "é", "語", "a &amp; b", "&#65;", "&e;", "1 > 0", "<![CDATA[</b>&]]>", "q\r\nr")
BLANKS = (" ", "\n", "\n  ", "\r\n\t", " \n\n ")
REMARKS = ("<!-- <a> -->", "<!--> -->", "<?p </a>?>")
VALUES = ("", "1", "2", "é", "a>b", "/>", "&lt;", "&e;")
CODECS = ("utf-8", "utf-8-sig", "iso-8859-1", "shift_jis", "utf-16", "us-ascii")


@dataclass(eq=False)
class Leaf:
    spelling: str
    is_text: bool = True


@dataclass(eq=False)
class Attribute:
    blank: str
    name: str
    equals: str
    quote: str
    value: str


@dataclass(eq=False)
class Element:
    name: str
    attributes: list
    blank: str  # at the end of each of its tags
    children: list = field(default_factory=list)
    has_end_tag: bool = True


def random_element(chance, depth=0):
    pick = chance.choice
    attributes = [
        Attribute(pick(BLANKS), name, pick(("=", " = ")), pick("\"'"), pick(VALUES))
        for name in chance.sample("km", chance.randrange(3))
    ]
    element = Element(
        pick(("a", "b", "c", "a", "b", "aa")) if depth else "r",
        attributes,
        pick(("", "", " ", "\n")),
    )
    children = element.children
    for _ in range(chance.randrange(3 * (not depth), max(1, 8 - 2 * depth))):
        if chance.random() < 0.7:
            pieces = (
                chance.choices(TEXTS + BLANKS, k=2) if chance.random() < 0.4 else [pick(BLANKS)]
            )
            children.append(Leaf("".join(pieces)))
        is_remark = chance.random() < 0.15
        children.append(
            Leaf(pick(REMARKS), False) if is_remark else random_element(chance, depth + 1)
        )
    if chance.random() < 0.6:
        children.append(Leaf(pick(TEXTS + BLANKS)))
    element.has_end_tag = bool(children) or chance.random() < 0.5
    return element


def encoded(root, codec):
    """A document around the spelling of a root. No CDATA section holds more than ASCII."""
    name = codec.removesuffix("-sig")
    prolog = f"<?xml version='1.0' encoding='{name}'?>\n<!DOCTYPE r [<!ENTITY e 'E>'>]>\n"
    return (prolog + root + "\n").encode(codec, "xmlcharrefreplace")


def spelling(node):
    if isinstance(node, Leaf):
        return node.spelling
    attributes = (
        f"{a.blank}{a.name}{a.equals}{a.quote}{a.value}{a.quote}" for a in node.attributes
    )
    tag = f"<{node.name}{''.join(attributes)}{node.blank}"
    if not node.has_end_tag:
        return tag + "/>"
    return f"{tag}>{''.join(map(spelling, node.children))}</{node.name}{node.blank}>"


def twins(element, node):
    """Pairs of lxml's nodes and ours. A text or an attribute is known by a pair, as in `key_of`."""
    yield element, node
    if isinstance(node, Element):
        yield from (((element, "@" + each.name), each) for each in node.attributes)
        theirs, place = iter(element), (element, "text")
        for child in node.children:
            if isinstance(child, Leaf) and child.is_text:
                yield place, child
            else:
                yield from twins(their := next(theirs), child)
                place = their, "tail"


def key_of(result):
    if not isinstance(result, str):
        return result
    which = "@" + result.attrname if result.is_attribute else "tail" if result.is_tail else "text"
    return result.getparent(), which


def cut(data, chance):
    most, pieces = chance.choice((1, 7, 60)), []
    while data:
        size = chance.randint(1, most)
        pieces.append(data[:size])
        data = data[size:]
    return pieces
