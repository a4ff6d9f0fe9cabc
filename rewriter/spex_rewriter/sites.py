"""Where a term stands in a query, and what is asked of it there."""

from __future__ import annotations

from enum import Enum

from .language import COMPARISONS
from .terms import CONNECTIVES, Link, Operation, Term


class Use(Enum):
    TESTED = "only its truth matters"
    SEARCHED = "it leads to a test: the start of a tested path, or compared with a constant"
    VALUE = "its value matters"


class Site:
    """Operand `index` of the term `parent`, which stands at `outer`."""

    __slots__ = ("index", "outer", "parent", "predicate_site", "use")

    def __init__(self, outer: Site | None = None, parent: Term | None = None, index: int = 0):
        self.outer, self.parent, self.index = outer, parent, index
        self.use = Use.VALUE
        self.predicate_site: Site | None = None  # of the nearest predicate that holds this site
        if outer is None or parent is None:
            return
        if index and (isinstance(parent, Link) or is_operation(parent, "filter")):
            self.use, self.predicate_site = Use.TESTED, self
        else:
            self.use = _use_of_operand(parent, index, outer.use)
            self.predicate_site = outer.predicate_site

    def can_remove_from(self, term: Term) -> bool:
        """Whether `term`, standing here, holds a reverse step that can go."""
        return term.pending or (term.climbs and self.use is not Use.VALUE)

    def whole_query(self, term: Term) -> Term:
        """The query with `term` standing here."""
        site = self
        while site.outer is not None and site.parent is not None:
            term, site = site.parent.with_operand(site.index, term), site.outer
        return term


def is_operation(term: Term, *names: str) -> bool:
    return isinstance(term, Operation) and term.name in names


def _use_of_operand(parent: Term, index: int, use: Use) -> Use:
    if isinstance(parent, Operation):
        if parent.name in CONNECTIVES:
            return Use.TESTED
        if parent.name in COMPARISONS and parent.operands[1 - index].is_constant:
            return Use.SEARCHED
        if parent.name != "|" and not parent.climbs:
            return Use.VALUE
    return Use.VALUE if use is Use.VALUE else Use.SEARCHED
