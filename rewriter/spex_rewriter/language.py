"""The vocabulary of XPath: axes, operators and functions."""

from __future__ import annotations

from .functions import ANY_NUMBER as ANY_NUMBER
from .functions import CORE_FUNCTIONS as CORE_FUNCTIONS
from .functions import FUNCTIONS as FUNCTIONS
from .functions import LATER_FUNCTIONS
from .functions import LENIENT_FUNCTIONS as LENIENT_FUNCTIONS
from .functions import Signature as Signature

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
LATER_NODE_TYPES = frozenset(("element", "attribute", "document-node", "namespace-node"))

COMPARISONS = frozenset(("=", "!=", "<", "<=", ">", ">="))
ARITHMETIC = frozenset(("+", "-", "*", "div", "mod"))
SET_OPERATORS = frozenset(("|", "intersect", "except"))
VALUE_COMPARISONS = {"eq": "=", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
NODE_COMPARISONS = frozenset(("is", "<<", ">>"))
LATER_OPERATORS = NODE_COMPARISONS | {*VALUE_COMPARISONS, "||", "to", "idiv"}

# Higher binds tighter. Every binary operator associates to the left.
CAST_PRECEDENCE, NEGATION_PRECEDENCE = 9, 10
PRECEDENCE = {
    "or": 1,
    "and": 2,
    **dict.fromkeys(("=", "!=", *VALUE_COMPARISONS, *NODE_COMPARISONS), 3),
    **dict.fromkeys(("<", "<=", ">", ">="), 4),
    "||": 5,
    "to": 6,
    **dict.fromkeys(("+", "-"), 7),
    **dict.fromkeys(("*", "div", "mod", "idiv"), 8),
    **dict.fromkeys(("|", "union"), 11),
    **dict.fromkeys(("intersect", "except"), 12),
}

ALL_FUNCTIONS = FUNCTIONS | LATER_FUNCTIONS
READS_CONTEXT_NODE = frozenset(  # when called without their argument
    name for name, signature in ALL_FUNCTIONS.items() if signature.fewest == 0 < signature.most
)
TAKES_A_NUMBER = frozenset(("floor", "ceiling", "round", "abs", "number"))
