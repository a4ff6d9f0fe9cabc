"""The words for bad input. Both tokenizers report a code and details, and this module says it."""

import re
from collections.abc import Mapping

from spex.errors import LimitError, OneOfMany, XMLError
from spex.options import Reading

XINCLUDE = "http://www.w3.org/2001/XInclude"

_LIMITS = {
    "depth": "elements are nested deeper than the limit of {0}; raise it with --max-depth",
    "name-bytes": "a name is longer than the limit of {0} bytes; raise it with --max-name-bytes",
    "attributes": "an element has more attributes than the limit of {0}; "
    "raise it with --max-attributes",
    "token-bytes": "{1} is longer than the limit of {0} bytes; raise it with --max-token-bytes",
    "expansion": "entities and attribute defaults expand beyond the limit of {0} times the input; "
    "raise it with --max-expansion",
}

_REASONS = {
    # Characters and references.
    "encoding": "the bytes {0} are not valid UTF-8; name the right encoding with --encoding, "
    "or read stray bytes as Windows-1252 with --recover",
    "character": "the character U+{0} is not allowed in XML; --recover replaces it",
    "character-reference": "{0} refers to U+{1}, which is not allowed in XML; "
    "--recover replaces it",
    "ampersand": "this '&' starts no reference; write it as &amp;, or keep it with --recover",
    "cdata-end": "']]>' is not allowed in text; write it as ]]&gt;",
    # Entities.
    "undeclared-entity": "the entity &{0}; is not declared; --recover reads HTML's entities "
    "and keeps others as they are written",
    "missing-dtd": "the entity &{0}; is not declared, and the DTD {1!r} was not read because {2}; "
    "name a local copy with --dtd, or go on without it with --recover",
    "external-entity": "the entity &{0}; stands for the file {1!r}; "
    "read it with --external-entities",
    "unread-entity": "the entity &{0}; stands for the file {1!r}, which is not read because {2}",
    "external-in-attribute": "an attribute value cannot refer to an external entity",
    "unparsed-entity": "the entity &{0}; is unparsed data, to which text cannot refer",
    "recursive-entity": "the entity &{0}; leads to an entity that contains itself",
    "standalone-entity": "the entity &{0}; is declared outside a document that says "
    'standalone="yes"',
    "unbalanced-entity": "markup crosses the boundary of the entity &{0};",
    "dtd": "the DTD is broken: {0}; --recover skips what cannot be read",
    # Markup.
    "syntax": "{0}",
    "expected": "expected {0}, found {1!r}",
    "name": "{0!r} is not a valid name",
    "mismatch": "the end tag </{0}> does not match the start tag <{1}>",
    "stray-end-tag": "this end tag closes no element",
    "duplicate-attribute": "the attribute {0} appears twice",
    "less-than": "'<' is not allowed in an attribute value; write it as &lt;",
    "double-hyphen": "'--' is not allowed inside a comment",
    "truncated": "the input ends inside {0}; it may be truncated",
    "unclosed": "the input ends before <{0}> is closed; it may be truncated",
    # Namespaces.
    "undeclared-prefix": "the prefix {0!r} of {1} is not declared; --recover declares it",
    "reserved-namespace": "{0}={1!r} misuses a prefix or namespace that XML reserves",
    "empty-namespace": "the prefix {0!r} cannot be bound to an empty namespace",
    # Outside the elements.
    "declaration": "the XML declaration is malformed; it should read like "
    '<?xml version="1.0" encoding="UTF-8"?>',
    "misplaced-declaration": "an XML declaration is only allowed at the start of a document",
    "misplaced-doctype": "a DOCTYPE is only allowed once, before the root element",
    "second-root": "a second top-level element is not allowed with --strict",
    "outside-text": "text outside any element: {0!r}; --recover skips it",
    "no-element": "the input has no element",
    "empty": "the input is empty",
}

_TYPICAL_OF_HTML = {
    "mismatch",
    "expected",
    "syntax",
    "dtd",
    "ampersand",
    "undeclared-entity",
    "less-than",
    "name",
    "double-hyphen",
    "duplicate-attribute",
}

# For these, the advice of --recover would mislead. Each is known by how the input starts.
_FOREIGN_OPENINGS = {
    r"bplist": "a binary property list, not XML; convert it with `plutil -convert xml1`",
    r"OFXHEADER": "OFX 1, which is SGML, not XML; convert it to OFX 2",
    r"<(SEC-|IMS-DOC|SUBMISSION>\s*<ACC|DOCUMENT>\s*<TYP)|-----BEGIN PRIVA": "an SGML envelope, "
    "not XML; take out what stands between <XML> and </XML>",
    r"HTTP/[12]|(POST|PUT) /": "a message of HTTP, whose body may have chunk framing; "
    "save only the decoded body, as curl does",
    r"[0-9a-fA-F]+(\r?\n\s*<|;\S+=)": "a body with HTTP's chunk framing; remove that first",
}
NETCONF_FRAMING = "NETCONF's chunk framing"

# In the order of `Repair` in the native scanner.
REPAIRS = {
    "encoding": "stray byte{s} read as Windows-1252",
    "character": "forbidden character{s} replaced",
    "ampersand": "bare ampersand{s} kept as text",
    "html-entity": "reference{s} to HTML entities resolved",
    "unknown-entity": "reference{s} to undeclared entities kept as text",
    "prefix": "missing namespace declaration{s} added",
    "dtd": "broken DTD{s} read in part",
    "outside-text": "run{s} of text outside the elements skipped",
}


class Problem(Exception):
    """Bad input on its way to the tokenizer, which turns `at` into a place."""

    def __init__(self, code: str, *details: object, at: int = 0) -> None:
        super().__init__(code, *details)
        self.code = code
        self.details = [str(detail) for detail in details]
        self.at = at

    @property
    def is_limit(self) -> bool:
        return self.code in _LIMITS

    def reason(self) -> str:
        return _reason(self.code, self.details)


def _reason(code: str, details: list[str]) -> str:
    shortened = [detail if len(detail) <= 200 else detail[:200] + "..." for detail in details]
    return (_LIMITS.get(code) or _REASONS[code]).format(*shortened)


def error_for(
    code: str, details: list[str], place: tuple[int, int, int, str | None], root: str, opening: str
) -> XMLError | LimitError:
    """`root` is the latest top-level element's name, `opening` the input's first non-blank text."""
    reason = _reason(code, details)
    if code in _LIMITS:
        return LimitError(reason, *place)
    foreign = (words for start, words in _FOREIGN_OPENINGS.items() if re.match(start, opening))
    if code == "outside-text" and re.fullmatch(r"#\d+|##", details[0]):
        reason = f"{details[0]!r} looks like {NETCONF_FRAMING}; remove that first"
    elif code == "outside-text" and details[0].startswith("]]>]]>"):
        reason = "']]>]]>' is NETCONF's framing; --recover skips it, but stops at chunk framing"
    elif (not root or opening.startswith("<")) and (words := next(foreign, None)):
        reason = f"the input looks like {words}"
    elif code == "encoding" and not root and not opening.startswith("<"):
        reason = f"the input looks like a binary file, not XML: {reason.partition(', or')[0]}"
    elif kind := _other_format(code, root, opening):
        fault = reason if kind == "HTML" else reason.partition("; --recover")[0]
        cause = "" if code in ("outside-text", "no-element") else f": {fault}"
        reason = f"the input looks like {kind}, not XML{cause}"
    elif code == "outside-text" and not root and not opening.startswith("<"):
        reason = f"the input looks like plain text, not XML: {reason}"
    return XMLError(reason, *place)


def _other_format(code: str, root: str, opening: str) -> str | None:
    if root.lower() == "html" or opening.lower().startswith("<!doctype html"):
        # XHTML has the other troubles of XML too.
        return "HTML" if code in _TYPICAL_OF_HTML else None
    if root or opening.startswith("<"):
        return None
    if code == "character" or opening.startswith("%PDF") or "\ufffd" in opening:
        return "a binary file"
    # A log line may start with a bracket too: [INFO], [2024-05-01].
    first_item = opening.lstrip("[ \t\r\n").split(",")[0].rstrip("] \t\r\n")
    is_json_item = first_item[:1] in '{"' or first_item.lstrip("-").replace(".", "").isdigit()
    return "JSON" if opening[:1] == "{" or (opening[:1] == "[" and is_json_item) else None


def include_warning(href: str, reading: Reading) -> OneOfMany:
    advice = "queries read that file with --xinclude"
    if reading.xinclude:
        advice = "--xinclude does not look into entities"
    return OneOfMany(f"the XInclude of {href[:200]!r} is left as it is; {advice}")


def repair_report(counts: Mapping[str, int]) -> str:
    """One line that counts the repairs of a run."""
    parts = [
        f"{counts[kind]:,} " + words.format(s="" if counts[kind] == 1 else "s")
        for kind, words in REPAIRS.items()
        if counts.get(kind)
    ]
    return "repaired the input: " + ", ".join(parts)
