"""Writing Python code with SQL's nulls."""

from __future__ import annotations

import re
from collections.abc import Sequence

from spex.flow.columns import Type
from spex.flow.formula import Formula

NUMBERS = (Type.INTEGER, Type.DOUBLE)
NULL = Formula("None", Type.ANY, "NULL")
_is_literal = re.compile(r"[0-9.e+-]+|'[^'\\]*'|True|False").fullmatch


def literal(value: object, type: Type) -> Formula:
    return Formula(repr(value), type)


def strict(template: str, type: Type, *operands: Formula) -> Formula:
    """Null if any operand is. Otherwise the template, whose `{0}` is the first operand."""
    first, again = _named(operands)
    tests = [f"{code} is None" for code in first if not _is_literal(code)]
    body = template.format(*again)
    return Formula(f"(None if {' or '.join(tests)} else {body})" if tests else f"({body})", type)


def connected(decisive: bool, operands: Sequence[Formula]) -> Formula:
    """OR if True decides, and AND if False does."""
    first, again = _named(operands, always=True)
    decided = " or ".join(f"{code} == {decisive}" for code in first)
    unknown = " or ".join(f"{name} is None" for name in again)
    code = f"({decisive} if {decided} else None if {unknown} else {not decisive})"
    return Formula(code, Type.BOOLEAN)


def coalesced(type: Type, operands: Sequence[Formula]) -> Formula:
    first, again = _named(operands, always=True)
    branches = (
        f"{name} if {code} is not None else " for code, name in zip(first, again, strict=True)
    )
    return Formula(f"({''.join(branches)}None)", type)


def common_type(types: Sequence[Type]) -> Type | None:
    known = set(types) - {Type.ANY}
    if known == set(NUMBERS):
        return Type.DOUBLE
    return None if len(known) > 1 else next(iter(known), Type.ANY)


def widened(formula: Formula, type: Type) -> Formula:
    if (formula.type, type) == (Type.INTEGER, Type.DOUBLE):
        return Formula(strict("float({0})", type, formula).code, type, formula.text)
    return formula


def _named(operands: Sequence[Formula], always: bool = False) -> tuple[list[str], list[str]]:
    """Code for the first use of each operand, and for later ones.

    A name has the length of the code in it. So it differs from all names inside the operands, and
    equal expressions still have equal code.
    """
    size = sum(len(operand.code) for operand in operands)
    first, again = [], []
    for number, operand in enumerate(operands):
        is_plain = not always and (operand.index is not None or _is_literal(operand.code))
        name = f"v{size}_{number}"
        first.append(operand.code if is_plain else f"({name} := {operand.code})")
        again.append(operand.code if is_plain else name)
    return first, again
