"""The kinds of box that the live view offers, and how their forms become arguments of `Stream`.

What a form holds is only ever text, a number or a name. No function can come out of one.
"""

from __future__ import annotations

from collections.abc import Callable
from math import isfinite
from typing import Any, Literal, NamedTuple

from spex.errors import ScriptError


class Field(NamedTuple):
    keyword: str  # of the method, unless the values are positional or have names of their own
    type: Literal["stream", "expression", "expressions", "named", "columns", "number", "order"]
    label: str
    hint: str = ""
    offers: Literal["first", "second", "common", "joined"] = "first"  # whose columns
    missing: str = ""  # what to say if it is empty, where that is an error


class Form(NamedTuple):
    about: str
    inputs: int  # A union can have more.
    fields: tuple[Field, ...] = ()


_ORDER = Field("order", "order", "Order", "the time of the stream")
_BAND = Field("band", "number", "Band", "seconds, or units of the order")
_BANDED = (
    Field("on", "columns", "Equal columns", offers="common"),
    _ORDER,
    Field("other_order", "order", "Order of input 2", "the same", offers="second"),
)
_AGGREGATES = Field("functions", "named", "Aggregates", "AVG(price)", missing="give an aggregate")

FORMS = {
    "input": Form(
        "A stream or a view of the script.",
        0,
        (Field("name", "stream", "Stream", missing="choose a stream"),),
    ),
    "filter": Form(
        "Sends each tuple to the first condition that holds, or else to the rest.",
        1,
        (
            Field(
                "predicates", "expressions", "Conditions", "price > 10", missing="give a condition"
            ),
        ),
    ),
    "map": Form(
        "Keeps some columns, and computes others.",
        1,
        (Field("kept", "columns", "Keep"), Field("computed", "named", "Compute", "price * 2")),
    ),
    "union": Form("Merges streams that have the same columns, in time order.", 2),
    "bsort": Form(
        "Sorts as far as a buffer of so many tuples of slack can.",
        1,
        (_ORDER._replace(missing="choose a column to sort by"),),
    ),
    "aggregate": Form(
        "Gives a tuple for each window and group.",
        1,
        (
            Field("size", "number", "Size", _BAND.hint, missing="give the size of a window"),
            Field("advance", "number", "Advance", "the size"),
            Field("timeout", "number", "Timeout", "seconds"),
            _AGGREGATES,
            Field("group_by", "columns", "Group by"),
            _ORDER,
        ),
    ),
    "join": Form(
        "Pairs tuples that lie within a band of each other, or that have equal columns.",
        2,
        (
            _BAND,
            Field("window", "number", "Or window", "seconds; spills to disk"),
            Field("where", "expression", "Condition", "price < other_price", "joined"),
            *_BANDED,
        ),
    ),
    "resample": Form(
        "Gives each tuple of input 1 aggregates of those of input 2 within a band around it.",
        2,
        (_BAND._replace(missing="give a band"), _AGGREGATES._replace(offers="second"), *_BANDED),
    ),
    "output": Form("What arrives here is the result of the query.", 1),
}
_POSITIONAL = ("predicates", "kept")
_MOST_OVERLAP = 1000  # Each tuple goes into that many windows, in a step that cannot be paused.


def arguments_of(kind: str, values: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    """The positional arguments and the keywords. A field that is left empty gives none."""
    positional: list[Any] = []
    keywords: dict[str, Any] = {}
    form = FORMS[kind]
    for field in form.fields:
        given = values.get(field.keyword)
        try:
            value = None if given is None else _READERS[field.type](given)
        except (ValueError, TypeError) as error:
            raise ScriptError(f"{field.label}: {error}") from None
        if value in (None, "", []):
            if field.missing:
                raise ScriptError(field.missing)
        elif field.keyword in _POSITIONAL:
            positional += value
        elif field.type == "named":
            own = ["self"] + ["other", *(each.keyword for each in form.fields)] * (kind != "map")
            for name, expression in value:
                if name in keywords or name in own:
                    raise ScriptError(f"{field.label}: the name {name} is taken")
                keywords[name] = expression
        else:
            keywords[field.keyword] = value
    size, advance = keywords.get("size"), keywords.get("advance")
    if kind == "aggregate" and size and advance and size > _MOST_OVERLAP * advance > 0:
        raise ScriptError(f"the size may be at most {_MOST_OVERLAP:,} times the advance")
    return positional, keywords


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError("this must be text")
    return value


def _list(value: object) -> list[Any]:
    if not isinstance(value, list):
        raise TypeError("this must be a list")
    return value


def _names(value: object) -> list[str]:
    return list(map(_text, _list(value)))


def _expression(value: object) -> str:
    return _text(value).strip()


def _expressions(value: object) -> list[str]:
    """None may be left out, since each has an output."""
    expressions = list(map(_expression, _list(value)))
    if any(expressions) and not all(expressions):
        raise ValueError(f"number {expressions.index('') + 1} is empty")
    return expressions if any(expressions) else []


def _named(value: object) -> list[tuple[str, str]]:
    pairs = [(_expression(name), _expression(text)) for name, text in map(_list, _list(value))]
    for name, expression in pairs:
        if bool(name) != bool(expression):
            raise ValueError(
                f"{name} needs an expression" if name else f"{expression} needs a name"
            )
    return [pair for pair in pairs if all(pair)]


def _number(value: object) -> float | None:
    if not (text := _expression(value)):
        return None
    try:
        number = float(text)
    except ValueError:
        raise ValueError(f"{text} is no number") from None
    if not isfinite(number):
        raise ValueError(f"{text} is no finite number")
    return int(number) if number.is_integer() else number


def _order(value: object) -> tuple[str, float, list[str]] | None:
    column, slack, groups = _list(value)
    return (column, _number(slack) or 0, _names(groups)) if _text(column) else None


_READERS: dict[str, Callable[[object], Any]] = {
    "stream": _text,
    "expression": _expression,
    "expressions": _expressions,
    "named": _named,
    "columns": _names,
    "number": _number,
    "order": _order,
}
