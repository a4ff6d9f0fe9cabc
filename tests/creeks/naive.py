"""Creek operators on a tree in memory, one after the other, with strategies that draw them."""

import operator
from copy import deepcopy
from typing import NamedTuple

from hypothesis import strategies as st
from lxml import etree

from spex.plan.values import to_number, to_string
from tests.oracle import OF_NUMBERS

COMPARE = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Drawn(NamedTuple):
    text: str
    apply: object  # changes the tree under an element that stands for the stream


def stream_of(xml):
    stream = etree.fromstring(b"<stream>" + xml + b"</stream>")
    for child in stream:
        child.tail = None
    return stream


def canonical(stream):
    return etree.tostring(stream, method="c14n")


def on_level(top, level):
    return top.xpath("." + "/*" * level)


def named(element, name):
    return name in ("*", element.tag)


def values(element, name, field):
    if not named(element, name):
        return []
    if (attribute := element.get(field.lstrip("@"))) is not None:
        return [attribute]
    return ["".join(each.xpath(".//text()")) for each in element if each.tag == field]


def value(element, name, field):
    return next(iter(values(element, name, field)), None)


def remove(element):
    """The text after it stays."""
    parent, before = element.getparent(), element.getprevious()
    if before is None:
        parent.text = (parent.text or "") + (element.tail or "")
    else:
        before.tail = (before.tail or "") + (element.tail or "")
    parent.remove(element)


def compare(lefts, sign, rights, as_text):
    convert = str if as_text else to_number
    return any(COMPARE[sign](convert(left), convert(right)) for left in lefts for right in rights)


def fold(function, texts):
    numbers = [to_number(text) for text in texts]
    if function == "count":
        return float(len(numbers))
    return OF_NUMBERS[function](numbers)


names = st.sampled_from(["A", "B", "A", "B", "*", "sum"])
attributes = st.sampled_from("xy")
fields = st.sampled_from(["x", "y", "@x", "x", "B", "sum"])
levels = st.integers(1, 3)


@st.composite
def elements(draw, depth=3, least=0, names_of_elements="AB"):
    parts = []
    for _ in range(draw(st.integers(least, 3)) if depth else 0):
        name = draw(st.sampled_from(names_of_elements))
        values = st.sampled_from(["1", "2", "2.0", "-0.5", "", "a&amp;&quot;", "é"])
        pairs = draw(st.dictionaries(attributes, values))
        other = draw(st.sampled_from(["", "", " t&lt;", "<!--c-->", "<?p q?>"]))
        if name == "x":
            other += draw(values)
        tag = name + "".join(f' {key}="{text}"' for key, text in pairs.items())
        parts.append(f"<{tag}>{draw(elements(depth - 1, 0, names_of_elements))}{other}</{name}>")
        parts.append("u" * (depth < 3 and draw(st.booleans())))
    return "".join(parts)


streams = elements(least=1).map(str.encode)
streams_with_text = elements(least=1, names_of_elements="ABx").map(str.encode)


@st.composite
def conditions(draw, name, levels_up, depth=2):
    kind = draw(
        st.sampled_from(["name", "number", "text", "field", "and", "or", "not"][: 4 + 3 * depth])
    )
    attribute, sign = draw(fields), draw(st.sampled_from(list(COMPARE)))
    if kind == "name":
        return name if name != "*" else "(*)", lambda e: named(e, name)
    if kind in ("number", "text"):
        literal = draw(st.sampled_from(["1", "2", "-1"] if kind == "number" else ["b", "", "é"]))
        text = f"{name}.{attribute} {sign} " + (literal if kind == "number" else f"'{literal}'")
        return text, lambda e: compare(values(e, name, attribute), sign, [literal], kind == "text")
    if kind == "field":
        other, its = draw(names) if levels_up else name, draw(fields)

        def holds(e):
            holder = e if other in (name, "*") else list(e.iterancestors())[levels_up - 1]
            sides = values(e, name, attribute), values(holder, other, its)
            return compare(sides[0], sign, sides[1], sign in ("=", "!="))

        return f"{name}.{attribute} {sign} {other}.{its}", holds
    if kind != "and" and depth == 2:
        name = draw(names)
    left, left_holds = draw(conditions(name, levels_up, 0))
    if kind == "not":
        return f"not({left})", lambda e: not left_holds(e)
    right, right_holds = draw(conditions(name if kind == "and" else draw(names), levels_up, 0))
    combine = all if kind == "and" else any
    return f"{left} {kind} ({right})", lambda e: combine([left_holds(e), right_holds(e)])


def expression(level, context, cell):
    above = ["-" if n == context else "+" if n > context else "*" for n in range(1, level)]
    return f"| {' | '.join([*above, cell])} |"


@st.composite
def selections(draw):
    level = draw(levels)
    context = draw(st.integers(0, level - 1))
    text, holds = draw(conditions(draw(names), context and level - context))

    def apply(stream):
        for element in [each for each in on_level(stream, level) if not holds(each)]:
            remove(element)

    return Drawn(expression(level, context, text), apply)


@st.composite
def aggregations(draw):
    level, name, attribute = draw(levels), draw(names), draw(fields)
    context = draw(st.integers(0, level - 1))
    function = draw(st.sampled_from(["count", "sum", "min", "max", "avg"]))
    is_bare = function == "count" and draw(st.booleans())
    of = name if is_bare else f"{name}.{attribute}"
    by = draw(st.none() | st.tuples(names, fields))

    def key_of(element):
        holders = [element] if by[0] == name else [element, *element.iterancestors()]
        return next((value(each, *by) for each in holders if named(each, by[0])), None)

    def apply(stream):
        additions = []
        for parent in on_level(stream, context):
            groups = {} if by else {None: []}
            for element in on_level(parent, level - context):
                if named(element, name) and (is_bare or values(element, name, attribute)):
                    key = key_of(element) if by else None
                    groups.setdefault(key, []).append(value(element, name, attribute) or "")
            additions.append((parent, groups))
        for parent, groups in additions:
            for key, texts in groups.items():
                pairs = {"of": of, "by": by and ".".join(by), "key": key}
                added = etree.SubElement(parent, function)
                added.attrib.update({k: text for k, text in pairs.items() if text is not None})
                added.text = to_string(fold(function, texts))

    cell = f"{function}({of})" + (f" by {'.'.join(by)}" if by else "")
    return Drawn(expression(level, context, cell), apply)


@st.composite
def joins(draw, other_xml):
    level, window, is_left = draw(levels), draw(st.integers(0, 3)), draw(st.booleans())
    (ours, our_key), (theirs, their_key) = (draw(st.tuples(names, fields)) for _ in range(2))

    def apply(stream):
        others = [each for each in on_level(stream_of(other_xml), level) if named(each, theirs)]
        for place, element in enumerate([e for e in on_level(stream, level) if named(e, ours)]):
            partners = [
                each
                for its_place, each in enumerate(others)
                if abs(place - its_place) <= window
                and compare(
                    values(element, ours, our_key)[:1],
                    "=",
                    values(each, theirs, their_key)[:1],
                    True,
                )
            ]
            for partner in map(deepcopy, partners):
                partner.tail = None
                element.append(partner)
            if not partners and not is_left:
                remove(element)

    cell = f"{'left ' * is_left}join({ours}.{our_key} = {theirs}.{their_key}) within {window}"
    return Drawn(expression(level, 0, cell), apply)


def chains(least=1):
    return st.lists(selections() | aggregations(), min_size=least, max_size=3)


def expected(chain, xml):
    stream = stream_of(xml)
    for each in chain:
        each.apply(stream)
    return canonical(stream)
