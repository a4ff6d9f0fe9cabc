"""What a statement with one `from` clause selects."""

from __future__ import annotations

from spex.flow.routing.binding import Binder, blaming, substituted
from spex.flow.routing.composing import Pick, absolute, filtered, pick
from spex.flow.routing.conditions import at_own_node, variables_in
from spex.flow.routing.statement import Mistake, Return, Statement


def picks_of(statement: Statement, binder: Binder) -> dict[str, list[Pick]]:
    """The picks of a statement, by the stream that gets them."""
    if statement.within:
        raise Mistake("a window needs several from clauses", statement.within.at)
    picks: dict[str, list[Pick]] = {}
    for clause in statement.returns:
        picks.setdefault(clause.stream.text.casefold(), []).append(_pick(clause, statement, binder))
    return picks


def _pick(clause: Return, statement: Statement, binder: Binder) -> Pick:
    (source,), conditions = binder.sources, []
    for written in (*statement.conditions, *clause.conditions):
        with blaming(written):
            conditions.append(at_own_node(binder.condition(written), is_only_variable=True))
    returned = absolute(binder.elements(clause.path))
    if variables_in(returned):
        return Pick(substituted(returned, lambda _: filtered(source, conditions)))
    return pick(returned, source, conditions)
