"""Which rule is applied where.

A path is settled step by step, from its start. For each step, symmetry is tried first: all rules
but the joins are applied, innermost first, until none fits. The attempt is kept if it leaves no
reverse step that can go, and stays within the caps. Otherwise it is undone, and joins remove that
step's reverse axes. So the forward form is linear in the size of the query.

The rules against quadratic costs run before that, and once more after it, since each kind of rule
can give the other work. They are applied innermost first, wherever they fit.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from .analysis import may_be_quadratic
from .recursion import deep_recursion
from .rule import Role, Rule
from .sites import Site, Use
from .syntax import Expr
from .terms import Link, Term, from_syntax
from .trace import SYMMETRY, Application, Rewrite

# An attempt may turn n steps into 2n + EXTRA_STEPS, with this many applications of symmetry.
EXTRA_STEPS = 48
SYMMETRIES_PER_ATTEMPT = 48
# Once this many applications were undone for each step of the query, only joins are used.
_UNDONE_PER_STEP = 12
_UNDONE_ANYWAY = 300


def apply_rules(expr: Expr, rules: Sequence[Rule]) -> Rewrite:
    with deep_recursion():
        query, top = from_syntax(expr), Site()
        rewriter = _Rewriter(rules, query.size)
        if may_be_quadratic(expr):
            query = rewriter.remove_reverse_steps(rewriter.make_linear(query, top), top)
            query = rewriter.make_linear(query, top)
        query = rewriter.remove_reverse_steps(query, top)
        return Rewrite(expr, query.to_syntax() if rewriter.trace else expr, tuple(rewriter.trace))


class _TooLarge(Exception):
    pass


class _Rewriter:
    def __init__(self, rules: Sequence[Rule], query_size: int) -> None:
        def having(*roles: Role) -> list[Rule]:
            return [rule for rule in rules if rule.role in roles]

        self.anchors = having(Role.ANCHOR)
        self.preparations = having(Role.PREPARE)
        self.linear_rules = having(Role.LINEAR)
        self.joins = having(Role.JOIN)
        self.simplifications = having(Role.TIDY, Role.PREPARE)
        self.join_free_rules = having(Role.TIDY, Role.PREPARE, Role.SYMMETRY)
        self.trace: list[Application] = []
        self.settled: set[tuple[Term, Use]] = set()
        self.normal: set[tuple[Term, Use]] = set()
        self.linear: set[tuple[Term, Use]] = set()
        self.may_undo = _UNDONE_ANYWAY + _UNDONE_PER_STEP * query_size
        self.symmetries_left = self.largest = 0

    def make_linear(self, term: Term, site: Site) -> Term:
        while (term, site.use) not in self.linear:
            for index in range(len(term.operands)):
                term = self.change_operand(term, site, index, self.make_linear)
            if (changed := self.apply_first(self.linear_rules, term, site)) is None:
                self.linear.add((term, site.use))
            else:
                term = changed
        return term

    def remove_reverse_steps(self, query: Term, top: Site) -> Term:
        mark = len(self.trace)
        anchored = self.apply_first(self.anchors, query, top) or query
        if query.pending or anchored.pending:
            return self.settle(anchored, top)
        del self.trace[mark:]
        return query

    def settle(self, term: Term, site: Site) -> Term:
        """`term` without the reverse steps that can go."""
        if not site.can_remove_from(term) or (term, site.use) in self.settled:
            return term
        largest = 2 * term.size + EXTRA_STEPS
        if isinstance(term, Link) and not term.relative:
            term = self.change_operand(term, site, 0, self.settle)
        while True:
            is_ready = isinstance(term, Link) or not site.can_remove_from(term)
            if is_ready and (forward := self.try_symmetry(term, site, largest)):
                term = forward
                break
            changed = self.fall_back(term, site)
            if changed is term:
                break
            term, largest = changed, max(largest, changed.size)
        self.settled.add((term, site.use))
        return term

    def fall_back(self, term: Term, site: Site) -> Term:
        """The least that helps where symmetry alone has failed."""
        if prepared := self.apply_first(self.preparations, term, site):
            return prepared
        # A joined condition is a path from the root, on which symmetry may do the rest.
        if term.relative and (joined := self.apply_first(self.joins, term, site)):
            return joined
        changed = term
        for index in range(len(term.operands)):
            changed = self.change_operand(changed, site, index, self.settle)
        if changed is not term:
            return changed
        return self.apply_first(self.joins, term, site) or term

    def try_symmetry(self, term: Term, site: Site, largest: int) -> Term | None:
        if self.may_undo <= 0:
            return None
        mark = len(self.trace)
        self.symmetries_left, self.largest = SYMMETRIES_PER_ATTEMPT, max(largest, term.size)
        try:
            forward = self.normalize(term, site)
            if forward.size <= self.largest and not site.can_remove_from(forward):
                return forward
        except _TooLarge:
            pass
        self.may_undo -= len(self.trace) - mark
        del self.trace[mark:]
        return None

    def normalize(self, term: Term, site: Site) -> Term:
        while (term, site.use) not in self.normal:
            for index in range(len(term.operands)):
                term = self.change_operand(term, site, index, self.normalize)
            can_go = term.pending or term.climbs
            rules = self.join_free_rules if can_go else self.simplifications
            changed = self.apply_first(rules, term, site)
            if changed is None:
                self.normal.add((term, site.use))
                break
            self.symmetries_left -= self.trace[-1].method == SYMMETRY
            # Branches that turn out to be empty make a term larger for a while.
            if self.symmetries_left < 0 or changed.size > 3 * self.largest:
                raise _TooLarge
            term = changed
        return term

    def change_operand(
        self, term: Term, site: Site, index: int, change: Callable[[Term, Site], Term]
    ) -> Term:
        operand = term.operands[index]
        changed = change(operand, Site(site, term, index))
        return term if changed is operand else term.with_operand(index, changed)

    def apply_first(self, rules: Sequence[Rule], term: Term, site: Site) -> Term | None:
        for rule in rules:
            if (new := rule.apply(term, site)) is not None:
                self.trace.append(Application(rule.name, rule.why, rule.method, site, term, new))
                return new
        return None
