"""Queries as pieces of text that know which step they are, and which part a rule changed.

A step goes by its *place*: where it starts in the query as it was written. Rules keep that.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spex_rewriter import Application, Expr, Rewrite, deep_recursion, walk
from spex_rewriter.printer import Printer
from spex_rewriter.syntax import Path, Step

_NAME = r"""(?:[^\s/\[\]()|=!<>,+*@:$'"]+|\*)"""
_WRITTEN_STEP = re.compile(
    rf"""//|\.\.?|(?:@\s*|[a-z-]+\s*::\s*)?{_NAME}(?::{_NAME})?(?:\s*\((?:'[^']*'|"[^"]*"|\s)*\))?"""
)
# No query can hold a lone surrogate.
_MARKED_STEP = re.compile("\ud800(-?\\d+) (.*?)\ud801", re.DOTALL)
_WORD = re.compile(r"""'[^']*'|"[^"]*"|[\w.-]+|.""", re.DOTALL)
# What these rules take out of a path lives on in its last step.
_MERGING_RULES = ("fuse_double_slash", "merge_self_step", "absorb_self_test")


class Piece(NamedTuple):
    text: str
    place: int | None = None
    is_changed: bool = False
    absorbed: tuple[int, ...] = ()  # the places of the steps that rules have merged into this one


class RuleStep(NamedTuple):
    rule: str
    why: str
    before: list[Piece]  # the whole query
    after: list[Piece]


def as_written(xpath: str, query: Expr) -> list[Piece]:
    pieces, done = [], 0
    for place in sorted(_places(query)):
        if place >= done and (step := _WRITTEN_STEP.match(xpath, place)):
            pieces += [Piece(xpath[done:place]), Piece(step[0], place)]
            done = step.end()
    return [piece for piece in (*pieces, Piece(xpath[done:])) if piece.text]


class _MarkingPrinter(Printer):
    def axis_and_test(self, step: Step) -> str:
        return f"\ud800{step.at} {super().axis_and_test(step)}\ud801"


def spelt_out(query: Expr) -> list[Piece]:
    with deep_recursion():
        marked = _MarkingPrinter(abbreviate=False).expression(query)
    first, *rest = _MARKED_STEP.split(marked)
    pieces = list(_words(first))
    for place, step, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        pieces += [Piece(step, int(place) if int(place) >= 0 else None), *_words(after)]
    return pieces


def _words(text: str) -> Iterator[Piece]:
    return map(Piece, _WORD.findall(text))


def changes(rewrite: Rewrite) -> list[RuleStep]:
    """The applications of rules that show in the text.

    >>> from spex_rewriter import parse, rewrite
    >>> first = changes(rewrite(parse("/a/b/parent::a/c")))[0]
    >>> "".join(piece.text for piece in first.after if piece.is_changed)
    'self::a[child::b]'
    """
    found = []
    absorbed: dict[int | None, tuple[int, ...]] = {}

    def pieces(query: Expr) -> list[Piece]:
        return [each._replace(absorbed=absorbed.get(each.place, ())) for each in spelt_out(query)]

    for application in rewrite.trace:
        before = pieces(application.before)
        _note_merger(application, absorbed)
        after = pieces(application.after)
        if [piece.text for piece in before] != [piece.text for piece in after]:
            found.append(RuleStep(application.rule, application.why, *_marked(before, after)))
    return found


def _note_merger(application: Application, absorbed: dict[int | None, tuple[int, ...]]) -> None:
    if application.rule in _MERGING_RULES and isinstance(new := application.new, Path):
        lost, heir = _places(application.old) - _places(new), new.steps[-1].at
        earlier = [place for each in (heir, *lost) for place in absorbed.get(each, ())]
        if heir >= 0:
            absorbed[heir] = tuple(sorted({*lost, *earlier}))


def _places(query: Expr) -> set[int]:
    return {each.at for each in walk(query) if isinstance(each, Step) and each.at >= 0}


def places_shown(pieces: Sequence[Piece]) -> set[int]:
    """The places in the query of the steps that these pieces are, or have absorbed."""
    return {n for each in pieces if each.place is not None for n in (each.place, *each.absorbed)}


def _marked(before: list[Piece], after: list[Piece]) -> tuple[list[Piece], list[Piece]]:
    """What lies between the common start and the common end has changed."""
    shorter = min(len(before), len(after))
    start = next((n for n in range(shorter) if before[n].text != after[n].text), shorter)
    room = shorter - start
    end = next((n for n in range(room) if before[~n].text != after[~n].text), room)
    while end and _opens_a_predicate(after[start:-end]):
        end -= 1
    if start + end == shorter:  # Only one side has a difference to show, so take in a neighbour.
        start, end = (start - 1, end) if start else (start, end - 1)

    def marked(pieces: list[Piece]) -> list[Piece]:
        changed = range(start, len(pieces) - end)
        return [piece._replace(is_changed=n in changed) for n, piece in enumerate(pieces)]

    return marked(before), marked(after)


def _opens_a_predicate(pieces: list[Piece]) -> bool:
    return sum((piece.text == "[") - (piece.text == "]") for piece in pieces) > 0
