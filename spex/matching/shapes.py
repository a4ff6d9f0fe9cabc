"""The text of a query, apart from its constants. Queries of one shape are parsed only once."""

from __future__ import annotations

import re
from typing import NamedTuple

from spex.plan.ranks import Exact, number_constant, rank_function

Constants = tuple[Exact, ...]

# A literal, or a number that stands alone. A minus counts as its sign only after a comparison.
_CONSTANT = re.compile(
    r"""("[^"]*"|'[^']*'|(?:(?<=[=<>])-|(?<=[=<>]\s)-|(?<=[=<>\s(\[,]))[0-9]+(?:\.[0-9]+)?(?![\w.]))"""
)


class Shape(NamedTuple):
    pieces: tuple[str, ...]  # what stands around the constants
    types: tuple[type | str, ...]  # or the rank function that `<` would compare a string by

    def with_slots(self) -> str:
        slots = (f" ${slot_name(slot)} " for slot in range(len(self.types)))
        return "".join(a + b for a, b in zip(self.pieces, (*slots, ""), strict=True))


def slot_name(slot: int) -> str:
    return f"constant-of-shape.{slot}"


def split_constants(xpath: str) -> tuple[Shape, Constants]:
    """Empty literals stay in the shape, since the planner makes more of them.

    >>> shape, constants = split_constants("//h1[@id = '17'][@n > -2.5][. != '']")
    >>> shape.pieces, constants
    (('//h1[@id = ', '][@n > ', "][. != '']"), ('17', -2.5))
    """
    parts = _CONSTANT.split(xpath)
    pieces, constants = [parts[0]], list[Exact]()
    for text, after in zip(parts[1::2], parts[2::2], strict=True):
        if text in ("''", '""'):
            pieces[-1] += text + after
        else:
            constants.append(text[1:-1] if text[0] in "'\"" else number_constant(text))
            pieces.append(after)
    type_of = _type_in_order if "<" in xpath or ">" in xpath else type
    return Shape(tuple(pieces), tuple(map(type_of, constants))), tuple(constants)


def _type_in_order(constant: Exact) -> type | str:
    return (isinstance(constant, str) and rank_function("<", constant)) or type(constant)
