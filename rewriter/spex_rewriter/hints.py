"""The wording of syntax errors: likely slips, and what is refused."""

from __future__ import annotations

from collections.abc import Iterable

from .errors import XPathError
from .language import ALL_FUNCTIONS, ANY_NUMBER, AXES, LATER_NODE_TYPES, NODE_TYPES
from .lexer import Token

_SLIPS = {
    "==": "=",
    "===": "=",
    "!==": "!=",
    "<>": "!=",
    "&&": "and",
    "&": "and",
    "%": "mod",
    "\\": "/",
    "AND": "and",
    "OR": "or",
    "And": "and",
    "Or": "or",
    "DIV": "div",
    "MOD": "mod",
}
# By the word that was due, and the one that came.
_CLAUSES = {
    ("'return'", "where"): "'where' is XQuery; write a predicate, as in for $a in A[B] return C",
    ("'return'", "order"): "'order by' is XQuery; sort() orders values",
    ("'return'", "let"): "a 'let' cannot follow directly; write 'return' before it",
    ("'return'", "for"): "a 'for' cannot follow directly; write 'return' before it",
    ("'in'", "at"): "'at' is XQuery; in A ! B, position() numbers the items of A",
    ("'else'", ""): "expected 'else', which every 'if' needs; write 'else ()' for no item",
}
_CURLY_QUOTES = frozenset("\u2018\u2019\u201c\u201d\u201e\u00ab\u00bb\u00b4`")

_REFUSED_CALLS = {
    "function": "a function item",
    **dict.fromkeys(("map", "array"), "a map or an array"),
    **dict.fromkeys(("schema-element", "schema-attribute"), "a schema type"),
}
_REFUSED_FUNCTIONS = {
    "node-name": "write name(A)",
    "outermost": "write //a[not(ancestor::a)] for the outermost of //a",
    "innermost": "write //a[not(.//a)] for the innermost of //a",
    "doc": "name the file as the input",
    "collection": "name the files as the input",
    "for-each": "write A ! B",
    "filter": "write A[B]",
    **dict.fromkeys(
        (
            *("unordered", "base-uri", "document-uri", "idref", "trace", "resolve-uri", "error"),
            *("format-number", "current-date", "current-time", "current-dateTime", "format-date"),
            *("generate-id", "analyze-string", "fold-left", "fold-right", "in-scope-prefixes"),
            *("namespace-uri-for-prefix", "serialize", "parse-xml"),
        ),
        "",
    ),
}
_XSLT_FUNCTIONS = frozenset(("current", "document", "key", "system-property"))
_FOREIGN_FUNCTIONS = {
    "length": "string-length",
    "len": "string-length",
    "trim": "normalize-space",
    "lower": "lower-case",
    "upper": "upper-case",
    "size": "count",
    "average": "avg",
}


def refused(what: str, at: int, instead: str = "") -> XPathError:
    reason = f"{what} is outside the part of XPath 3.1 that spex has"
    return XPathError(f"{reason}; {instead}" if instead else reason, at, unsupported=True)


def unknown_type(token: Token) -> XPathError:
    types = ", ".join(name for name in ALL_FUNCTIONS if name.startswith("xs:"))
    return refused(f"the schema type {token.text}", token.at, f"its types are {types}")


def not_strict(what: str, at: int) -> XPathError:
    return XPathError(f"{what} is not XPath 1.0; it works without --strict", at, unsupported=True)


def missing_operand(token: Token, previous: Token | None, wanted: str) -> XPathError:
    if token.kind == "end" and previous is None:
        return XPathError("the query is empty", 0)
    if token.text == "!":
        return XPathError("'!' is not an XPath operator; write not(...)", token.at)
    if token.text == "[" and previous is not None and previous.text in ("/", "//"):
        return XPathError("a predicate needs a step before it, as in '*[...]'", token.at)
    if token.text == "[" and (previous is None or previous.text in ("(", ",", ":=", "in")):
        return refused("an array", token.at)
    if clause := _CLAUSES.get((wanted, token.text)):
        return XPathError(clause, token.at)
    after = f" after {_describe(previous)}" if previous else ""
    return _stray(token) or XPathError(
        f"expected {wanted}{after}, found {_describe(token)}", token.at
    )


def missing_operator(token: Token, previous: Token, opener: Token | None) -> XPathError:
    """`token` follows a whole expression, but neither continues it nor closes `opener`."""
    if token.text in ("instance", "treat"):
        what = "'instance of'" if token.text == "instance" else "'treat as'"
        return refused(what, token.at, "'castable as' tests a value, and self::text() a node")
    if token.text == "{" and previous.text in ("map", "array", "Q"):
        what = {"map": "a map", "array": "an array", "Q": "'Q{uri}name'"}[previous.text]
        return refused(what, previous.at)
    if token.text == "#" or (token.text == "(" and previous.kind == "variable"):
        return refused("a function item", token.at)
    if token.text == "?":
        return refused("a look-up in a map or an array", token.at)
    if stray := _stray(token):
        return stray
    if opener is None:
        if token.text in (")", "]"):
            return XPathError(f"this '{token.text}' closes nothing", token.at)
        expected = "an operator or the end of the query"
    else:
        closer = ")" if opener.text == "(" else "]"
        if token.kind == "end":
            return XPathError(f"this '{opener.text}' is never closed; add '{closer}'", opener.at)
        expected = f"'{closer}'" if token.text in (")", "]") else f"an operator or '{closer}'"
    reason = f"expected {expected}, found {_describe(token)}"
    if previous.text == "/":
        reason += "; write (/) for the document node as an operand"
    elif previous.text == "not":
        reason += "; write not(...)"
    elif token.text == "in":
        reason += "; write A = ('x', 'y') to test for one of several values"
    elif token.text == "@":
        reason += "; write '/@name' to select an attribute, or '[@name]' to test for one"
    elif token.text in ALL_FUNCTIONS:
        reason += f"; write {token.text}(A, B)"
    return XPathError(reason, token.at)


def unknown_axis(token: Token) -> XPathError:
    return XPathError(f"unknown axis '{token.text}'{_nearest(token.text, AXES, '::')}", token.at)


def unknown_function(token: Token) -> XPathError:
    name = token.text.removeprefix("fn:")
    prefix, _, local = name.rpartition(":")
    if name in ALL_FUNCTIONS or name in LATER_NODE_TYPES:
        return not_strict(f"{token.text}()", token.at)
    if name == "if":
        return XPathError("an 'if' must stand in parentheses here", token.at)
    if name in _REFUSED_CALLS or prefix in ("map", "array"):
        return refused(_REFUSED_CALLS[prefix or name], token.at)
    if prefix == "xs":
        return unknown_type(token)
    if name in _REFUSED_FUNCTIONS or prefix == "math":
        return refused(f"{name}()", token.at, _REFUSED_FUNCTIONS.get(name, ""))
    if name in _XSLT_FUNCTIONS:
        return XPathError(f"{name}() belongs to XSLT and is not supported", token.at, True)
    guess = _nearest(_FOREIGN_FUNCTIONS.get(local, local), [*ALL_FUNCTIONS, *NODE_TYPES], "()")
    return XPathError(f"unknown function {name}(){guess}", token.at)


def wrong_arity(token: Token, fewest: int, most: int, given: int) -> XPathError:
    if most == ANY_NUMBER:
        wanted = f"at least {fewest} arguments"
    elif fewest != most:
        wanted = f"{fewest} {'or' if most == fewest + 1 else 'to'} {most} arguments"
    else:
        wanted = {0: "no arguments", 1: "1 argument"}.get(most, f"{most} arguments")
    return XPathError(f"{token.text}() takes {wanted}, not {given}", token.at)


def _stray(token: Token) -> XPathError | None:
    """The error for a token that is wrong wherever it stands."""
    text = token.text
    if text in _SLIPS:
        return XPathError(f"'{text}' is not an XPath operator; write '{_SLIPS[text]}'", token.at)
    if text in _CURLY_QUOTES:
        return XPathError(f"{text} is not an XPath quote; write a straight ' or \"", token.at)
    if text in ("'", '"'):
        return XPathError(f"this string is never closed; add {text}", token.at)
    if text == "(:":
        return XPathError("this comment is never closed; add ':)'", token.at)
    if text == "{":
        reason = "'{uri}name' is not XPath; bind a prefix with -N prefix=uri and write prefix:name"
        return XPathError(reason, token.at)
    if token.kind == "symbol" and not (text.isascii() and text.isprintable()):
        return XPathError(f"unexpected character U+{ord(text):04X}", token.at)
    return None


def _describe(token: Token) -> str:
    if token.kind == "end":
        return "the end of the query"
    if token.kind == "literal":
        return "a string"
    return f"'{token.text}'" if len(token.text) <= 40 else f"'{token.text[:37]}...'"


def _nearest(word: str, known: Iterable[str], suffix: str) -> str:
    from difflib import get_close_matches

    close = get_close_matches(word.lower(), sorted(known), n=1, cutoff=0.7)
    return f"; did you mean {close[0]}{suffix}?" if close else ""
