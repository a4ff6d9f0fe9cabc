"""The XPath suite of libxml2, whose expected answers are dumps in its debugging format."""

import re

import pytest

import spex

from .archives import members
from .context import fold_context

RESULTS = "libxml2-xpath/result/XPath/"
DOCUMENTS = "libxml2-xpath/test/XPath/docs/"
REFUSED = "Object is empty (NULL)"

# Where the recommendation wants an error and libxml2 an answer. spex must refuse these.
EXCEPTIONS = {r"^[\d.]+e-?\d+$": "3.7, production 30: a Number has no exponent"}

# 4.2: an integer is written in decimal form, where libxml2 uses an exponent.
CORRECTIONS = {
    "string(12345678901234567890)": "Object is a string : 12345678901234567000",
    "string(-12345678901234567890)": "Object is a string : -12345678901234567000",
}


def read_cases(results):
    for block in results.decode().split("\n========================\nExpression: ")[1:]:
        query, _, expected = block.partition("\n")
        if any(re.search(pattern, query) for pattern in EXCEPTIONS):
            expected = REFUSED
        # A dump shows what the data model does not have: CDATA, and where prefixes are declared.
        expected = re.sub(r"\n    namespace .*", "", expected.replace("CDATA_SECTION", "TEXT"))
        yield query, CORRECTIONS.get(query, expected.removesuffix("\n"))


def dump(query, document, engine, context):
    try:
        spex.compile(query, strict=True, engine=engine)
    except spex.QueryError:
        return REFUSED
    match spex.evaluate(fold_context(context, query), document, strict=True, engine=engine):
        case bool(truth):
            return f"Object is a Boolean : {str(truth).lower()}"
        case float(number):
            digits = f"{number + 0:g}".replace("inf", "Infinity").replace("nan", "NaN")
            return f"Object is a number : {digits}"
        case str(text):
            return f"Object is a string : {_shown(text)}"
        case nodes:
            lines = [f"\n{place}  {_dump_node(node)}" for place, node in enumerate(nodes, 1)]
            return f"Object is a Node Set :\nSet contains {len(nodes)} nodes:{''.join(lines)}"


def _dump_node(node):
    content = f"\n    content={_shown(node.value)}"
    match node.kind:
        case "document":
            return " /"
        case "element":
            attributes = [f"\n    {_dump_attribute(*item, '    ')}" for item in node.attrib.items()]
            return f"ELEMENT {_shown(node.name)}{''.join(attributes)}"
        case "attribute":
            return _dump_attribute(node.name, node.value, "  ")
        case "namespace":
            return f"namespace {node.name} href={node.value}"
        case "processing-instruction":
            return f"PI {node.name}{content}"
    return node.kind.upper() + content


def _dump_attribute(name, value, indent):
    local_name = name.rpartition(":")[2]
    return f"ATTRIBUTE {local_name}\n{indent}  TEXT\n{indent}    content={_shown(value)}"


def _shown(text):
    spaced = re.sub(r"[\t\r\n]", " ", text).encode()
    return "".join(chr(byte) if byte < 128 else f"#{byte:X}" for byte in spaced)


@pytest.mark.parametrize(("folder", "count"), [("expr", 243), ("tests", 84)])
def test_every_case_gives_the_stated_answer(shared, engine, folder, count):
    files = members(shared / "data/xpath/libxml2-xpath.tar.gz")
    expected, found = {}, {}
    for path in filter(lambda path: path.startswith(RESULTS + folder), files):
        name = path.rpartition("/")[2]
        document, context = b"<r/>", "/"
        if folder == "tests":  # on the document whose name begins the file's, at its root element
            [document] = [files[each] for each in files if (DOCUMENTS + name).startswith(each)]
            context = "/*"
        for number, (query, answer) in enumerate(read_cases(files[path])):
            expected[name, number, query] = answer
            found[name, number, query] = dump(query, document, engine, context)
    assert len(expected) == count
    assert found == expected
