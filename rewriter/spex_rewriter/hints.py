"""The wording of syntax errors: likely slips, and the 1.0 spelling of later XPath."""

from __future__ import annotations

from collections.abc import Iterable

from .errors import XPathError
from .language import ANY_NUMBER, AXES, FUNCTIONS, LENIENT_FUNCTIONS, NODE_TYPES, Signature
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
_CURLY_QUOTES = frozenset("\u2018\u2019\u201c\u201d\u201e\u00ab\u00bb\u00b4`")

_LATER_OPERATORS = {
    "eq": "write '='",
    "ne": "write '!='",
    "lt": "write '<'",
    "le": "write '<='",
    "gt": "write '>'",
    "ge": "write '>='",
    "is": "write count(A | B) = 1",
    "idiv": "write floor(A div B) for positive numbers",
    "union": "write '|'",
    "to": "write position() >= A and position() <= B",
    "||": "write concat(A, B) to join strings, or 'or' for either condition",
    "!": "write '/' between steps",
    "=>": "write f(A) for A => f()",
    "<<": "use the following axis",
    ">>": "use the preceding axis",
    "instance": "test the kind of a node with the self axis, as in self::text()",
    "cast": "write number(A), string(A) or boolean(A)",
    "castable": "number(A) = number(A) tests for a number",
    "treat": "leave it out",
}
LATER_KEYWORDS = {
    "for": "write a path: A/B for 'for $x in A return $x/B'",
    "let": "write the value in place of the variable",
    "some": "write A[C] for 'some $x in A satisfies C'",
    "every": "write not(A[not(C)]) for 'every $x in A satisfies C'",
}
_LATER_CALLS = {
    "if": "write A[C] | B[not(C)] to choose between nodes",
    "element": "write '*' or the element's name",
    "attribute": "write '@*' or '@name'",
    "document-node": "write '/'",
    "namespace-node": "write 'namespace::*'",
    "data": "write the path alone, or string(A)",
    "root": "write '/'",
    "head": "write (A)[1]",
    "tail": "write (A)[position() > 1]",
    "subsequence": "write (A)[position() >= START and position() < START + LENGTH]",
    "remove": "write (A)[position() != N]",
    "distinct-values": "write //a[not(. = preceding::a)] for the distinct values of //a",
    "tokenize": "use substring-before() and substring-after()",
    "contains-token": "write contains(concat(' ', normalize-space(A), ' '), ' TOKEN ')",
    "compare": "write A = B to test for equality",
    "node-name": "write name(A)",
    "has-children": "write boolean(node())",
    "outermost": "write //a[not(ancestor::a)] for the outermost of //a",
    "innermost": "write //a[not(.//a)] for the innermost of //a",
    "doc": "name the file as the input",
    "collection": "name the files as the input",
    **dict.fromkeys(
        (
            *("reverse", "index-of", "insert-before", "deep-equal", "unordered", "sort", "path"),
            *("exactly-one", "zero-or-one", "one-or-more", "base-uri", "document-uri", "idref"),
            *("string-to-codepoints", "codepoints-to-string", "normalize-unicode", "trace"),
            *("encode-for-uri", "resolve-uri", "round-half-to-even", "format-number", "error"),
            *("current-date", "current-time", "current-dateTime", "format-date", "generate-id"),
            *("year-from-date", "month-from-date", "day-from-date", "year-from-dateTime"),
            *("analyze-string", "for-each", "filter", "fold-left", "fold-right", "function"),
            *("in-scope-prefixes", "namespace-uri-for-prefix", "serialize", "parse-xml"),
        ),
        "",
    ),
}
_XSLT_FUNCTIONS = frozenset(("current", "document", "key", "system-property"))
_CONSTRUCTORS = {
    **dict.fromkeys(("integer", "int", "long", "decimal", "double", "float"), "write number(A)"),
    "string": "write string(A)",
    "boolean": "write boolean(A)",
}
_FOREIGN_FUNCTIONS = {
    "length": "string-length",
    "len": "string-length",
    "trim": "normalize-space",
    "lower": "lower-case",
    "upper": "upper-case",
    "size": "count",
    "average": "avg",
}


def later_syntax(what: str, spelling: str, at: int) -> XPathError:
    reason = f"{what} belongs to XPath 2.0 or later and is not supported"
    return XPathError(f"{reason}; {spelling}" if spelling else reason, at, unsupported=True)


def not_strict(what: str, at: int) -> XPathError:
    return XPathError(f"{what} is not XPath 1.0; it works without --strict", at, unsupported=True)


def sequence(at: int) -> XPathError:
    return later_syntax("a sequence", "write A | B for nodes, or X = A or X = B for values", at)


def missing_operand(token: Token, previous: Token | None, wanted: str) -> XPathError:
    if token.kind == "end" and previous is None:
        return XPathError("the query is empty", 0)
    if token.text == "!":
        return XPathError("'!' is not an XPath operator; write not(...)", token.at)
    if token.text == "[" and previous is not None and previous.text in ("/", "//"):
        return XPathError("a predicate needs a step before it, as in '*[...]'", token.at)
    after = f" after {_describe(previous)}" if previous else ""
    return _stray(token) or XPathError(
        f"expected {wanted}{after}, found {_describe(token)}", token.at
    )


def missing_operator(token: Token, previous: Token, opener: Token | None) -> XPathError:
    """`token` follows a whole expression, but neither continues it nor closes `opener`."""
    if token.text in _LATER_OPERATORS:
        return later_syntax(f"'{token.text}'", _LATER_OPERATORS[token.text], token.at)
    if token.text == ",":
        return sequence(token.at)
    if token.text == "{" and previous.text in ("map", "array", "Q"):
        return later_syntax(f"'{previous.text}{{...}}'", "", previous.at)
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
    elif token.text == "@":
        reason += "; write '/@name' to select an attribute, or '[@name]' to test for one"
    elif token.text in FUNCTIONS:
        reason += f"; write {token.text}(A, B)"
    return XPathError(reason, token.at)


def unknown_axis(token: Token) -> XPathError:
    return XPathError(f"unknown axis '{token.text}'{_nearest(token.text, AXES, '::')}", token.at)


def unknown_function(token: Token) -> XPathError:
    name = token.text
    prefix, _, local = name.rpartition(":")
    if name in LENIENT_FUNCTIONS:
        return not_strict(f"{name}()", token.at)
    if name in _LATER_CALLS:
        return later_syntax("'if'" if name == "if" else f"{name}()", _LATER_CALLS[name], token.at)
    if prefix == "fn" and local in FUNCTIONS:
        return later_syntax("the prefix 'fn:'", f"write {local}()", token.at)
    if prefix in ("xs", "fn", "math", "map", "array"):
        return later_syntax(f"{name}()", _CONSTRUCTORS.get(local, ""), token.at)
    if name in _XSLT_FUNCTIONS:
        return XPathError(f"{name}() belongs to XSLT and is not supported", token.at, True)
    guess = _nearest(_FOREIGN_FUNCTIONS.get(local, local), [*FUNCTIONS, *NODE_TYPES], "()")
    return XPathError(f"unknown function {name}(){guess}", token.at)


def call_as_step(token: Token) -> XPathError:
    if token.text not in FUNCTIONS:
        return unknown_function(token)
    spelling = f"write {token.text}(PATH) for the first node, or select the nodes themselves"
    if token.text == "id":
        spelling = "write id(A/B) for A/id(B)"
    return later_syntax("a function call as a step", spelling, token.at)


def wrong_arity(token: Token, signature: Signature, given: int) -> XPathError:
    if signature.most == ANY_NUMBER:
        wanted = f"at least {signature.fewest} arguments"
    elif signature.fewest != signature.most:
        wanted = f"{signature.fewest} or {signature.most} arguments"
    else:
        wanted = {0: "no arguments", 1: "1 argument"}.get(
            signature.most, f"{signature.most} arguments"
        )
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
        return later_syntax("a comment", "leave it out", token.at)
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
