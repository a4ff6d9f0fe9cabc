"""What a rule is."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum
from functools import update_wrapper
from typing import Any, TypeVar

from .parser import parse
from .printer import unparse
from .sites import Site, Use
from .terms import Operation, Term, from_syntax
from .trace import IDENTITY_JOIN, SYMMETRY

_Matched = TypeVar("_Matched", bound=Term)


class Role(Enum):
    ANCHOR = "is applied once, to the whole query"
    TIDY = "makes a query smaller"
    PREPARE = "brings a reverse step to where the other rules see it"
    LINEAR = "replaces a form that takes quadratic time"
    SYMMETRY = "removes a reverse step, or moves it towards the start of its path"
    JOIN = "removes a reverse step with an identity join"


class Rule:
    """One equivalence. `why` says in a sentence why it holds."""

    def __init__(
        self, change: Callable[[Any, Site], Term | None], role: Role, on: type[Term], why: str
    ) -> None:
        self.change, self.role, self.on, self.why = change, role, on, why
        self.name = change.__name__
        self.method = {Role.SYMMETRY: SYMMETRY, Role.JOIN: IDENTITY_JOIN}.get(role)
        update_wrapper(self, change)  # type: ignore[arg-type]  # doctest then finds the examples

    def apply(self, term: Term, site: Site) -> Term | None:
        """What the rule makes of `term` itself; None if it does not fit."""
        new = self.change(term, site) if isinstance(term, self.on) else None
        if new is None or term.type != "boolean" or new.type == "boolean":
            return new
        # A number in a predicate would turn into a position.
        is_enough = site.use is Use.TESTED and new.type in ("node-set", "string")
        return new if is_enough else Operation("boolean", new)

    def show(self, query: str) -> str | None:
        """The query after one application, at the outermost place that fits; None if none does."""
        top = Site()
        top.use = Use.SEARCHED  # so that examples may start with a relative path
        places = [(from_syntax(parse(query)), top)]
        for term, site in places:
            if (new := self.apply(term, site)) is not None:
                return unparse(site.whole_query(new).to_syntax(), abbreviate=True)
            if self.role is not Role.ANCHOR:
                places += [(each, Site(site, term, i)) for i, each in enumerate(term.operands)]
        return None

    def __repr__(self) -> str:
        return f"<rule {self.name}>"


def rule(
    role: Role, on: type[_Matched], why: str
) -> Callable[[Callable[[_Matched, Site], Term | None]], Rule]:
    return lambda change: Rule(change, role, on, why)
