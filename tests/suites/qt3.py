"""The W3C's QT3 suite: its cases, which of them are in scope, and whether an answer passes.

A case is in scope if all of this holds, none of which depends on what spex makes of it:

1. It is for XPath 3.1, and needs no optional feature, schema, collation or second document.
2. Its text names only functions and types of the table, with arguments for their signatures, and
   has no map, array, function item, `instance of`, `treat as` or `Q{...}`.
3. Saxon-HE passes it in compatibility mode, with a document as its context.

Saxon also judges the assertions. As in the suite's own reports, any error passes for an error.
`python -m tests.suites.qt3 ../shared [NAME...]` shows the failures that are not listed.
"""

import posixpath
import re
import sys
import tomllib
import warnings
from collections import Counter
from functools import cache
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from lxml import etree
from saxonche import PySaxonApiError, PySaxonProcessor

import spex
from spex.plan import atomic
from spex.plan.atomic.items import TYPE_NAMES
from spex_rewriter.functions import ATOMIC_TYPES, FUNCTIONS, LATER_FUNCTIONS

from .archives import members

_SIGNATURES = FUNCTIONS | LATER_FUNCTIONS
_MET = {
    "feature": ("namespace-axis", "infoset-dtd"),
    "xsd-version": ("1.1",),
    "xml-version": ("1.0", "1.0:5+ 1.1"),
    "unicode-normalization-form": ("NFD", "NFKC", "NFKD"),
}
_NO_FUNCTIONS = {
    *("if", "then", "else", "return", "satisfies", "in", "to", "and", "or", "is"),
    *("div", "idiv", "mod", "union", "intersect", "except", "eq", "ne", "lt", "le", "gt", "ge"),
    *("node", "text", "comment", "processing-instruction", "element", "attribute"),
    *("document-node", "namespace-node"),
}
_REFUSED = re.compile(
    r"instance\s+of|treat\s+as|[{}#]|(^|[(,=]|return|in)\s*\[|=>\s*[$(]|\$[\w-]+\s*\(|\)\s*\("
    r"|(?<![a-zA-Z])\s*\?|^\s*/\s*\[|\$[\w-]+\s*\?|(element|attribute)\s*\([^()]*,"
)
_TOKEN = re.compile(r"(?P<call>(=>\s*)?[A-Za-z_][\w.:-]*\s*\()|[(\[\]),]|[^\s(\[\]),]")
NO_DOCUMENT = b"<no-document/>"
ERROR = object()


class Case(NamedTuple):
    name: str
    query: str
    document: bytes
    namespaces: dict[str, str]
    assertion: etree._Element


def cases_in_scope(shared, left_out=None):
    """`left_out` counts the others by the rule that they break."""
    left_out = Counter() if left_out is None else left_out
    for case in _cases(members(shared / "data/xpath/qt3.tar.xz")):
        if case is None:
            left_out["for XQuery, or needs more than a document"] += 1
        elif not _keeps_to_the_language(case.query):
            left_out["beyond the language"] += 1
        elif not _holds(case.assertion, _saxon_answer(case)):
            left_out["different in compatibility mode"] += 1
        else:
            yield case


def failure(case, engine):
    """None if spex passes the case, else what it gave."""
    try:
        # Python's own types would lose the zone of a date, and years beyond 9999.
        with mock.patch.object(atomic, "to_python", lambda item: item), warnings.catch_warnings():
            warnings.simplefilter("ignore", spex.SpexWarning)
            options = {"engine": engine, "namespaces": case.namespaces}
            answer = spex.evaluate(case.query, case.document, **options)
    except spex.UnsupportedQueryError as error:
        return f"refused: {error}"
    except spex.QueryError as error:
        return None if _holds(case.assertion, ERROR) else f"error: {error}"
    items = answer if isinstance(answer, list) else [] if answer is None else [answer]
    spelling = f"({', '.join(map(_spelling, items))})"
    result = _judge().evaluate(spelling, encoding="utf-8")
    return None if _holds(case.assertion, result) else spelling


def listed_failures():
    reasons = tomllib.loads(Path(__file__).with_name("qt3_failures.toml").read_text("utf-8"))
    return {name for group in reasons["group"] for name in group["cases"].split()}


def _cases(files):
    top = next(name for name in files if name.endswith("catalog.xml"))
    catalog = etree.fromstring(files[top])
    common = {each.get("name"): (each, top) for each in catalog.iterfind("{*}environment")}

    def beside(base, element):
        return posixpath.normpath(posixpath.join(posixpath.dirname(base), element.get("file")))

    for path in (beside(top, each) for each in catalog.iterfind("{*}test-set")):
        if path not in files:
            continue
        tests = etree.fromstring(files[path])
        named = common | {e.get("name"): (e, path) for e in tests.iterfind("{*}environment")}
        for case in tests.iterfind("{*}test-case"):
            needs = [*tests.iterfind("{*}dependency"), *case.iterfind("{*}dependency")]
            own = case.find("{*}environment")
            parts, base = ((), path) if own is None else named.get(own.get("ref"), (own, path))
            document, namespaces, is_met = NO_DOCUMENT, {}, all(map(_is_met, needs))
            for part in parts:
                kind = etree.QName(part).localname if isinstance(part.tag, str) else "description"
                if kind == "namespace":
                    namespaces[part.get("prefix")] = part.get("uri")
                elif kind == "source" and part.get("role") == "." and not part.get("validation"):
                    document = files.get(beside(base, part))
                else:
                    is_met &= kind in ("description", "created", "modified")
            test, assertion = case.find("{*}test"), case.find("{*}result/*")
            for holder in (test, *assertion.iter()):
                if holder.get("file"):
                    holder.text = files.get(beside(path, holder), b"").decode()
            is_met = is_met and document and test.text
            name = f"{tests.get('name')}/{case.get('name')}"
            yield Case(name, test.text, document, namespaces, assertion) if is_met else None


def _is_met(dependency):
    kind, value = dependency.get("type"), dependency.get("value")
    if kind == "spec":
        return bool(re.search(r"XP31|XP[23]0\+", value))
    return (value in _MET.get(kind, ())) == (dependency.get("satisfied") != "false")


def _keeps_to_the_language(query):
    bare = re.sub(r"""(?s)"[^"]*"|'[^']*'|\(:.*?:\)""", lambda m: "'" * (m[0][0] != "("), query)
    if _REFUSED.search(bare) or not set(re.findall(r"\bxs:(\w+)", bare)) <= set(ATOMIC_TYPES):
        return False
    open_calls = []  # each with its name and its number of commas
    for token in _TOKEN.finditer(bare):
        if token["call"]:
            name = token[0].lstrip("=> \t\n").rstrip("( \t\n").split("::")[-1].removeprefix("fn:")
            if name not in _SIGNATURES and name not in _NO_FUNCTIONS:
                return False
            open_calls.append([name, token[0].startswith("=>")])
        elif token[0] in "([":
            open_calls.append(["", 0])
        elif token[0] == "," and open_calls:
            open_calls[-1][1] += 1
        elif token[0] in ")]" and open_calls:
            name, commas = open_calls.pop()
            if name in _COLLATION_AT and commas >= _COLLATION_AT[name]:
                return False
    return True


_COLLATION_AT = {
    **dict.fromkeys(("min", "max", "distinct-values", "sort", "id", "lang"), 1),  # or a node
    **dict.fromkeys(("compare", "contains", "starts-with", "ends-with", "contains-token"), 2),
    **dict.fromkeys(("substring-before", "substring-after", "index-of", "deep-equal"), 2),
}


@cache
def _saxon():
    return PySaxonProcessor(license=False)


def _processor(namespaces=()):
    processor = _saxon().new_xpath_processor()
    prefixes = {"fn": "http://www.w3.org/2005/xpath-functions", **dict(namespaces)}
    for prefix, uri in prefixes.items():
        processor.declare_namespace(prefix, uri)
    return processor


@cache
def _judge():
    return _processor()


@cache
def _compatible(document, namespaces):
    processor = _processor(namespaces)
    processor.set_backwards_compatible(True)
    root = etree.fromstring(document, etree.XMLParser(attribute_defaults=True)).getroottree()
    text = etree.tostring(root, encoding="unicode")
    processor.set_context(xdm_item=_saxon().parse_xml(xml_text=text, encoding="utf-8"))
    return processor


def _saxon_answer(case):
    try:
        processor = _compatible(case.document, tuple(case.namespaces.items()))
        return processor.evaluate(case.query, encoding="utf-8")
    except PySaxonApiError:
        return ERROR


def _literal(text):
    return "'" + text.replace("'", "''") + "'"


def _spelling(item):
    """An expression that gives the item, or a copy of the node."""
    if not isinstance(item, spex.Match):
        text = repr(item).replace("inf", "INF").replace("nan", "NaN")
        text = text if type(item) is float else atomic.text(item)
        return f"xs:{TYPE_NAMES[type(item)]}({_literal(text)})"
    if item.kind in ("attribute", "namespace"):
        return f"parse-xml({_literal(f'<a {item.xml}/>')})/a/{item.kind}::*[last()]"
    return f"parse-xml-fragment({_literal(item.xml)})" + "/node()" * (item.kind != "document")


_CHECKS = {
    "assert": "{text}",
    "assert-true": "deep-equal($result, true())",
    "assert-false": "deep-equal($result, false())",
    "assert-empty": "empty($result)",
    "assert-count": "count($result) = {text}",
    "assert-type": "$result instance of {text}",
    "assert-eq": "count($result) = 1 and (deep-equal($result, ({text})) or $result eq ({text}))",
    "assert-deep-eq": "deep-equal($result, ({text}))",
    "assert-permutation": "let $all := ({text}) return count($result) = count($all) and (every $x"
    " in $all satisfies count($result[deep-equal(., $x)]) = count($all[deep-equal(., $x)]))",
    "assert-string-value": "{tidy}(string-join($result ! string(), ' ')) = {tidy}({literal})",
    "assert-xml": "deep-equal(parse-xml-fragment(serialize($result)),"
    " parse-xml-fragment({literal}))",
}


def _holds(assertion, result):
    kind = etree.QName(assertion).localname
    if kind in ("any-of", "all-of", "not"):
        parts = (_holds(each, result) for each in assertion.iterfind("*"))
        return all(parts) if kind == "all-of" else any(parts) == (kind == "any-of")
    if result is ERROR or kind not in _CHECKS:
        return result is ERROR and kind == "error"
    text = assertion.text or ""
    tidy = "normalize-space" if assertion.get("normalize-space") == "true" else "string"
    check = _CHECKS[kind].format(text=text, literal=_literal(text), tidy=tidy)
    judge = _processor()
    if result is None:
        check = f"let $result := () return ({check})"
    else:
        judge.declare_variable("result")
        judge.set_parameter("result", result)
    try:
        return judge.effective_boolean_value(check, encoding="utf-8")
    except PySaxonApiError:
        return False


def main(shared, *names):
    left_out, listed, counts = Counter(), listed_failures(), Counter()
    for case in cases_in_scope(Path(shared), left_out):
        if names and not any(name in case.name for name in names):
            continue
        found = failure(case, "native")
        counts["passed" if found is None else "failed"] += 1
        if (found is None) == (case.name in listed):
            wanted = f"{etree.QName(case.assertion).localname} {''.join(case.assertion.itertext())}"
            lines = case.query, f"gives {found}", f"wants {wanted}"
            print(case.name, *(" ".join(line.split())[:200] for line in lines), sep="\n  ")
    print(dict(counts), dict(left_out))


if __name__ == "__main__":
    main(*sys.argv[1:])
