"""The record of a rewrite."""

from __future__ import annotations

from dataclasses import dataclass

from .syntax import Expr

SYMMETRY = "symmetry"
IDENTITY_JOIN = "identity join"


@dataclass(frozen=True, slots=True)
class Application:
    """One use of a rule, which turned the query `before` into `after`.

    `old` is the part of `before` that changed, and `new` is what stands for it in `after`.
    """

    rule: str
    before: Expr
    after: Expr
    old: Expr
    new: Expr
    why: str
    method: str | None  # None for a rule that only tidies up

    def __str__(self) -> str:
        return f"{self.rule}: {self.why}\n  = {self.after}"


@dataclass(frozen=True, slots=True)
class Rewrite:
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
