"""Whether creek expressions can fit the documents of a schema."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain

from spex.creeks.lexer import refuse
from spex.creeks.operators import (
    Aggregation,
    Comparison,
    Condition,
    Expression,
    Field,
    Join,
    Junction,
    Selection,
    fields_of,
)
from spex.driver.settings import suggestion
from spex.plan.nodes import ATTRIBUTE, DOCUMENT, ELEMENT
from spex.plan.paths import PathLowering
from spex.plan.schema.model import ANY_ELEMENT, Declaration, Schema
from spex_rewriter import parse, syntax


class _Misfit(Exception):
    pass


def check_fit(expressions: Sequence[Expression], schema: Schema, xpath: PathLowering) -> None:
    """Refuses the first operator of a chain that names what cannot occur on its level."""
    # A stream may consist of any declared element, but only if the chain says which.
    names_the_top = any(
        each.operator.level == 1 for expression in expressions for each in expression.operators
    )
    levels = _Levels(schema.document.content.children if names_the_top else schema.roots, xpath)
    for expression in expressions:
        for operator, at in expression.operators:
            try:
                levels.apply(operator)
            except _Misfit as misfit:
                refuse(expression.text, at, f"this cannot fit the schema: {misfit}")


class _Levels:
    """What can be on each level, after the operators so far."""

    def __init__(self, top: list[Declaration], xpath: PathLowering) -> None:
        self._xpath = xpath
        self._levels: dict[int, set[Declaration]] = {0: {Declaration(DOCUMENT)}, 1: set(top)}
        self._added: dict[tuple[int, Declaration], list[Declaration]] = {}

    def apply(self, operator: Selection | Aggregation | Join) -> None:
        level = operator.level
        if isinstance(operator, Selection):
            self._select(level, operator.condition)
        elif isinstance(operator, Aggregation):
            self._require(operator.of, [level])
            if by := operator.by:
                is_own = by.element in (operator.of.element, "*")
                self._require(by, [level] if is_own else range(level, 0, -1))
            self._add(operator.context, self._on(operator.context), _result_of(operator))
        else:
            key = operator.keys[0]
            if operator.times:
                self._require(operator.times[0], [level])
            self._add(level, self._require(key, [level]), ANY_ELEMENT)

    def _select(self, level: int, condition: Condition) -> None:
        for field, levels_up in _fields(condition):
            self._require(field, [level - levels_up])
        kept = {each for each in self._on(level) if self._may_meet(each, condition)}
        if not kept:
            raise _Misfit(f"no element on level {level} can meet the whole condition")
        self._levels[level] = kept
        self._narrow_below(level)

    def _on(self, level: int) -> set[Declaration]:
        if level not in self._levels:
            self._levels[level] = self._children(level - 1)
        return self._levels[level]

    def _children(self, level: int) -> set[Declaration]:
        return {
            child
            for parent in self._on(level)
            for child in (*parent.content.children, *self._added.get((level, parent), ()))
        }

    def _narrow_below(self, level: int) -> None:
        for deeper in range(level + 1, len(self._levels)):
            self._levels[deeper] &= self._children(deeper - 1)

    def _add(self, level: int, parents: set[Declaration], child: Declaration) -> None:
        for parent in parents:
            self._added.setdefault((level, parent), []).append(child)
        news = {child}
        for deeper in range(level + 1, len(self._levels)):
            self._levels[deeper] |= news
            news = {inner for each in news for inner in each.content.children}

    def _require(self, field: Field, levels: Sequence[int]) -> set[Declaration]:
        present = {each for level in levels for each in self._on(level)}
        place = f"level {levels[0]}" + " or above" * (len(levels) > 1)
        named = {each for each in present if self._has(each, Field(field.element))}
        if not named:
            raise _Misfit(
                f"{place} has no element {field.element}{_choice(field.element, present)}"
            )
        found = {each for each in named if self._has(each, field)}
        if not found:
            parts = {attribute for each in named for attribute in each.content.attributes}
            if field.may_be_child:
                parts.update(child for each in named for child in each.content.children)
            kind = "attribute or child" if field.may_be_child else "attribute"
            choice = _choice(str(field.attribute), parts)
            raise _Misfit(f"{field.element} on {place} has no {kind} {field.attribute}{choice}")
        return found

    def _may_meet(self, element: Declaration, condition: Condition) -> bool:
        if isinstance(condition, Field):
            return self._has(element, condition)
        if isinstance(condition, Comparison):
            return self._has(element, condition.left)
        if condition.operator == "not":
            return True
        combine = all if condition.operator == "and" else any
        return combine(self._may_meet(element, part) for part in condition.parts)

    def _has(self, element: Declaration, field: Field) -> bool:
        added = (
            new for (_, parent), news in self._added.items() if parent is element for new in news
        )
        children = chain(element.content.children, added)
        return self._may_be(element, field.element) and (
            field.attribute is None
            or any(self._may_be(each, f"@{field.attribute}") for each in element.content.attributes)
            or (
                field.may_be_child and any(self._may_be(each, field.attribute) for each in children)
            )
        )

    def _may_be(self, node: Declaration, step: str) -> bool:
        path = parse(step)
        assert isinstance(path, syntax.Path)
        return node.may_pass((self._xpath.test(path.steps[0]),))


def _fields(condition: Condition) -> Iterator[tuple[Field, int]]:
    """The fields that a condition needs, each with the number of levels up to its element."""
    if not isinstance(condition, Junction):
        yield from fields_of(condition)
    elif not condition.is_ambiguous_name:
        for part in condition.parts:
            yield from _fields(part)


def _result_of(aggregation: Aggregation) -> Declaration:
    result = Declaration(ELEMENT, aggregation.function)
    names = ("of", "by", "key") if aggregation.by else ("of",)
    result.content.attributes += (Declaration(ATTRIBUTE, name) for name in names)
    return result


def _choice(wanted: str, present: set[Declaration]) -> str:
    names = sorted({each.name for each in present})
    if not names:
        return ", nor any other"
    return suggestion(wanted, names) or f"; there can be {', '.join(names[:12])}"
