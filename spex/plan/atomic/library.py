"""The code of each function and operator, and how its arguments are converted.

The signatures are those of `spex_rewriter.functions`. Code gets a tuple for a parameter with `*`,
and else one item. It may give a tuple or one item.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

from spex.plan.atomic import arithmetic, casts, comparisons, sequences, strings
from spex.plan.atomic.arithmetic import Total
from spex.plan.atomic.items import (
    NUMBERS,
    TYPE_NAMES,
    Item,
    Items,
    Untyped,
    atomized,
    described,
    fail,
    number,
    text,
    truth,
)
from spex.plan.atomic.times import MINUTE, Duration, Moment
from spex.plan.functions import COMPARISONS
from spex.plan.functions import FUNCTIONS as OF_SCALARS
from spex_rewriter.functions import FUNCTIONS, LATER_FUNCTIONS

Code = Callable[..., Any]


def _concat(*items: Item) -> str:
    return "".join([text(item) for item in items if item is not None])


def _sum(items: Items, zero: Item = 0) -> Item:
    return Total("sum").of(items) if items else () if zero is None else zero


def _selects(value: Items, position: Item) -> bool:
    is_number = len(value) == 1 and type(value[0]) in NUMBERS
    return bool(value[0] == position) if is_number else truth(value)


def _zone(moment: Moment) -> Item:
    return () if moment.zone is None else Duration(moment.zone * MINUTE)


def _part(parts: Callable[[Any], Items], place: int) -> Code:
    return lambda value: parts(value)[place]


def _parts(parts: Callable[[Any], Items], names: str, *types: str) -> dict[str, Code]:
    places = list(enumerate(names.split()))
    return {f"{name}-from-{each}": _part(parts, at) for at, name in places for each in types}


# The functions that give nothing if an argument is empty.
_OF_ITEMS: dict[str, Code] = {
    "abs": arithmetic.absolute,
    "floor": arithmetic.floor,
    "ceiling": arithmetic.ceiling,
    "round": arithmetic.rounded,
    "round-half-to-even": partial(arithmetic.rounded, to_even=True),
    "compare": lambda left, right: (left > right) - (left < right),
    **_parts(Moment.calendar, "year month day", "date", "dateTime"),
    **_parts(Moment.clock, "hours minutes seconds", "dateTime"),
    **_parts(Duration.parts, "days hours minutes seconds", "duration"),
    "timezone-from-date": _zone,
    "timezone-from-dateTime": _zone,
}
# For an empty argument, these get "" in place of a string, and else None.
_OTHERS: dict[str, Code] = {
    "true": lambda: True,
    "false": lambda: False,
    "boolean": truth,
    "not": lambda items: not truth(items),
    "string": _concat,
    "number": lambda item: math.nan if item is None else number(item),
    "concat": _concat,
    "string-length": len,
    "string-join": lambda items, separator="": separator.join(map(text, items)),
    "tokenize": strings.tokenize,
    "contains-token": strings.contains_token,
    "normalize-unicode": strings.normalize_unicode,
    "encode-for-uri": strings.encode_for_uri,
    "codepoints-to-string": strings.from_codepoints,
    "string-to-codepoints": lambda string: tuple(map(ord, string)),
    "count": len,
    "exists": bool,
    "empty": lambda items: not items,
    "sum": _sum,
    "avg": lambda items: Total("avg").of(items),
    "min": lambda items: Total("min").of(items),
    "max": lambda items: Total("max").of(items),
    "data": lambda items: tuple(map(atomized, items)),
    "distinct-values": sequences.distinct_values,
    "subsequence": sequences.subsequence,
    "reverse": lambda items: items[::-1],
    "index-of": sequences.index_of,
    "insert-before": sequences.insert_before,
    "remove": sequences.remove,
    "head": lambda items: items[:1],
    "tail": lambda items: items[1:],
    "deep-equal": sequences.deep_equal,
    "exactly-one": partial(sequences.counted, "exactly-one", "FORG0005", 1, 1),
    "zero-or-one": partial(sequences.counted, "zero-or-one", "FORG0003", 0, 1),
    "one-or-more": partial(sequences.counted, "one-or-more", "FORG0004", 1, math.inf),
    "sort": sequences.sort,
}
_ARITHMETIC = ("+", "-", "*", "div", "idiv", "mod")
_OPERATORS: dict[str, tuple[str, Code]] = {
    **{
        name: ("item* item*", partial(code, name))
        for code, names in (
            (arithmetic.calculate, _ARITHMETIC),
            (comparisons.compare_general, tuple(COMPARISONS)),
            (comparisons.compare_values, tuple(comparisons.VALUE_COMPARISONS)),
        )
        for name in names
    },
    **{
        f"exact {name}": ("item* item*", partial(arithmetic.calculate_exactly, name))
        for name in _ARITHMETIC
    },
    "negate": ("item*", arithmetic.negative),
    "exact negate": ("item*", arithmetic.negative_exactly),
    "to": ("integer? integer?", sequences.integers),
    "||": ("atomic? atomic?", _concat),
    "cast": ("item* string", casts.cast),
    "castable": ("item* string", casts.castable),
    "predicate": ("item* item", _selects),
}


def call(name: str, *arguments: Item | Items) -> Items:
    """
    >>> call("tokenize", Untyped("a, b"), ", *"), call("+", Untyped("1"), (2, 3))
    (('a', 'b'), (3.0,))
    """
    return function(name)(*arguments)


@cache
def function(name: str) -> Callable[..., Items]:
    """A function or an operator. It takes items or tuples of them, and gives a tuple."""
    if name.startswith("xs:"):
        return casts.constructor(name)
    if name in _OPERATORS:
        types, code = _OPERATORS[name]
        parameters, user = types.split(), f"'{name}'"
    else:
        code = _OF_ITEMS.get(name) or _OTHERS.get(name) or OF_SCALARS[name]
        parameters, user = (FUNCTIONS.get(name) or LATER_FUNCTIONS[name]).parameters, f"{name}()"
    needs_items = name in _OF_ITEMS
    converters = [_converter(user, each, None if needs_items else "") for each in parameters]
    last = len(converters) - 1  # concat() repeats it

    def run(*arguments: Item | Items) -> Items:
        values: Sequence[Any]
        if len(arguments) == 2:  # Calls with one or two arguments are spelt out for speed.
            values = converters[0](arguments[0]), converters[1](arguments[1])
        elif len(arguments) == 1:
            values = (converters[0](arguments[0]),)
        else:
            values = [converters[min(place, last)](each) for place, each in enumerate(arguments)]
        if needs_items and (values[0] is None or values[-1] is None):
            return ()
        result = code(*values)
        return result if type(result) is tuple else (result,)

    return run


def _converter(user: str, parameter: str, no_string: str | None) -> Callable[[Any], Any]:
    """The function conversion rules of compatibility mode (XPath 3.1, section 3.1.5.2)."""
    wanted = parameter.rstrip("?*")
    convert = _CONVERSIONS.get(wanted) or partial(_typed, user, wanted)

    def every(argument: Item | Items) -> Items:
        items = argument if type(argument) is tuple else (argument,)
        if wanted == "item":
            return items
        if wanted == "string":  # Only a single string is made of a value of another type.
            return tuple(_typed(user, wanted, item) for item in items)
        return tuple(map(convert, items))

    def first(argument: Item | Items) -> Item:
        if type(argument) is not tuple:
            return convert(argument)
        if argument:
            return convert(argument[0])
        if wanted in ("string", "double"):
            return no_string if wanted == "string" else math.nan
        if not parameter.endswith("?"):
            raise fail("XPTY0004", f"{user} needs a value, and got the empty sequence")
        return None

    return every if parameter.endswith("*") else first


_CONVERSIONS: dict[str, Callable[[Item], Item]] = {
    "item": lambda item: item,
    "atomic": atomized,
    "string": text,
    "double": number,
    "numeric": lambda item: item if type(item) in NUMBERS else number(item),
}


def _typed(user: str, wanted: str, item: Item) -> Item:
    item = atomized(item)
    if TYPE_NAMES[type(item)] == wanted:
        return item
    # Arithmetic gives doubles, so a whole one must serve as an integer: `1 to $n - 1`.
    is_whole = wanted == "integer" and type(item) is float and item.is_integer()
    if is_whole or type(item) is Untyped:
        return casts.cast_item(item, wanted)
    raise fail("XPTY0004", f"{user} needs an xs:{wanted}, not {described(item)}")
