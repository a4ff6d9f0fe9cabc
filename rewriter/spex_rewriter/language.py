"""The vocabulary of XPath: axes, operators and functions."""

from __future__ import annotations

import sys
from collections import namedtuple

REVERSE_AXES = frozenset(
    ("parent", "ancestor", "ancestor-or-self", "preceding-sibling", "preceding")
)
# From many context nodes, these reach the same nodes again and again, however flat the document.
FAR_AXES = frozenset(("following-sibling", "preceding-sibling", "following", "preceding"))
AXES = REVERSE_AXES | {
    "self",
    "child",
    "descendant",
    "descendant-or-self",
    "following-sibling",
    "following",
    "attribute",
    "namespace",
}
NODE_TYPES = frozenset(("node", "text", "comment", "processing-instruction"))

COMPARISONS = frozenset(("=", "!=", "<", "<=", ">", ">="))
ARITHMETIC = frozenset(("+", "-", "*", "div", "mod"))
SET_OPERATORS = frozenset(("|", "intersect", "except"))

# Higher binds tighter. Every binary operator associates to the left.
NEGATION_PRECEDENCE = 7
PRECEDENCE = {
    "or": 1,
    "and": 2,
    **dict.fromkeys(("=", "!="), 3),
    **dict.fromkeys(("<", "<=", ">", ">="), 4),
    **dict.fromkeys(("+", "-"), 5),
    **dict.fromkeys(("*", "div", "mod"), 6),
    "|": 8,
    **dict.fromkeys(("intersect", "except"), 9),
}

# `takes_nodes`: the first argument must be a node-set.
Signature = namedtuple("Signature", "result fewest most takes_nodes", defaults=(False,))
ANY_NUMBER = sys.maxsize

CORE_FUNCTIONS = {
    "last": Signature("number", 0, 0),
    "position": Signature("number", 0, 0),
    "count": Signature("number", 1, 1, takes_nodes=True),
    "id": Signature("node-set", 1, 1),
    "local-name": Signature("string", 0, 1, takes_nodes=True),
    "namespace-uri": Signature("string", 0, 1, takes_nodes=True),
    "name": Signature("string", 0, 1, takes_nodes=True),
    "string": Signature("string", 0, 1),
    "concat": Signature("string", 2, ANY_NUMBER),
    "starts-with": Signature("boolean", 2, 2),
    "contains": Signature("boolean", 2, 2),
    "substring-before": Signature("string", 2, 2),
    "substring-after": Signature("string", 2, 2),
    "substring": Signature("string", 2, 3),
    "string-length": Signature("number", 0, 1),
    "normalize-space": Signature("string", 0, 1),
    "translate": Signature("string", 3, 3),
    "boolean": Signature("boolean", 1, 1),
    "not": Signature("boolean", 1, 1),
    "true": Signature("boolean", 0, 0),
    "false": Signature("boolean", 0, 0),
    "lang": Signature("boolean", 1, 1),
    "number": Signature("number", 0, 1),
    "sum": Signature("number", 1, 1, takes_nodes=True),
    "floor": Signature("number", 1, 1),
    "ceiling": Signature("number", 1, 1),
    "round": Signature("number", 1, 1),
}
LENIENT_FUNCTIONS = {
    "ends-with": Signature("boolean", 2, 2),
    "lower-case": Signature("string", 1, 1),
    "upper-case": Signature("string", 1, 1),
    "matches": Signature("boolean", 2, 3),
    "replace": Signature("string", 3, 4),
    "string-join": Signature("string", 1, 2, takes_nodes=True),
    "min": Signature("number", 1, 1, takes_nodes=True),
    "max": Signature("number", 1, 1, takes_nodes=True),
    "avg": Signature("number", 1, 1, takes_nodes=True),
    "abs": Signature("number", 1, 1),
    "exists": Signature("boolean", 1, 1, takes_nodes=True),
    "empty": Signature("boolean", 1, 1, takes_nodes=True),
}
FUNCTIONS = CORE_FUNCTIONS | LENIENT_FUNCTIONS
READS_CONTEXT_NODE = frozenset(  # when called without their argument
    name for name, signature in FUNCTIONS.items() if signature.fewest == 0 < signature.most
)
TAKES_A_NUMBER = frozenset(("floor", "ceiling", "round", "abs", "number"))
