"""The atomic types of XPath 3.1, and the functions and operators on sequences of items.

A sequence is a flat tuple. Queries of XPath 1.0 never import this.
"""

from spex.plan.atomic.arithmetic import Total
from spex.plan.atomic.comparisons import distinct_key
from spex.plan.atomic.items import Item, Items, Untyped, pack, text, to_python, unpack
from spex.plan.atomic.library import call, function
from spex.plan.atomic.times import Date, DateTime, Duration

__all__ = [
    "Date",
    "DateTime",
    "Duration",
    "Item",
    "Items",
    "Total",
    "Untyped",
    "call",
    "distinct_key",
    "function",
    "pack",
    "text",
    "to_python",
    "unpack",
]
