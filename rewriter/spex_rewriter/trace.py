"""The record of a rewrite."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .record import Record
from .recursion import deep_recursion
from .syntax import Expr

if TYPE_CHECKING:
    from .sites import Site
    from .terms import Term

SYMMETRY = "symmetry"
IDENTITY_JOIN = "identity join"


class Application(Record, eq=False):
    """One use of a rule, which turned the query `before` into `after`.

    `old` is the part of `before` that changed: an expression, or the start of a path. `new` is
    what stands for it in `after`. All four are built on demand, since a long query has many
    applications and most are never looked at.
    """

    rule: str
    why: str
    method: str | None  # None for a rule that only prepares or tidies up
    _site: Site
    _old: Term
    _new: Term

    @property
    def before(self) -> Expr:
        return _to_syntax(self._site.whole_query(self._old))

    @property
    def after(self) -> Expr:
        return _to_syntax(self._site.whole_query(self._new))

    @property
    def old(self) -> Expr:
        return _to_syntax(self._old)

    @property
    def new(self) -> Expr:
        return _to_syntax(self._new)

    def __str__(self) -> str:
        return f"{self.rule}: {self.why}\n  = {self.after}"


class Rewrite(Record, eq=False):
    """A query, its forward form, and the way from one to the other."""

    original: Expr
    forward: Expr
    trace: tuple[Application, ...] = ()

    @property
    def methods(self) -> tuple[str, ...]:
        used = {application.method for application in self.trace}
        return tuple(method for method in (SYMMETRY, IDENTITY_JOIN) if method in used)

    def __str__(self) -> str:
        return "\n".join([f"    {self.original}", *map(str, self.trace)])


def _to_syntax(term: Term) -> Expr:
    with deep_recursion():
        return term.to_syntax()
