"""The vocabulary of XPath: axes, operators and functions."""

from __future__ import annotations

from .functions import ANY_NUMBER as ANY_NUMBER
from .functions import CORE_FUNCTIONS as CORE_FUNCTIONS
from .functions import FUNCTIONS as FUNCTIONS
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

READS_CONTEXT_NODE = frozenset(  # when called without their argument
    name for name, signature in FUNCTIONS.items() if signature.fewest == 0 < signature.most
)
TAKES_A_NUMBER = frozenset(("floor", "ceiling", "round", "abs", "number"))
