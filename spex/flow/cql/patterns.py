"""From MATCH_RECOGNIZE to a plan."""

from __future__ import annotations

from itertools import permutations
from typing import Literal, cast

from spex.flow.accumulators.exact import Collected
from spex.flow.columns import Column
from spex.flow.cql.expressions import Compiler
from spex.flow.cql.literals import count_of, duration_of
from spex.flow.cql.navigation import PatternCompiler, Variables
from spex.flow.cql.scope import Scope
from spex.flow.cql.syntax import Node, Text, name_of
from spex.flow.formula import Formula, fields_of
from spex.flow.operators.timeline import Timeline, Timing
from spex.flow.patterns.automaton import Pattern
from spex.flow.patterns.matcher import POSITION, Argument, Search, SkipTo
from spex.flow.patterns.recognize import Recognize
from spex.flow.patterns.registers import Deferred, First, Last, Register
from spex.flow.plan import Plan
from spex.flow.relation import Relation

_MOST_PERMUTED = 6
_QUANTIFIERS = {"*": (0, None), "+": (1, None), "?": (0, 1)}
_REFUSED = {
    "exclusion": "{- -} is not supported; measure CLASSIFIER(), and leave those rows out by WHERE",
    "unmatched_rows": "WITH UNMATCHED ROWS is not supported; end the PATTERN with | other",
}


def plan_pattern(text: Text, node: Node, relation: Relation) -> Relation:
    """`relation` is that of the node's source."""
    source, modifier, *rest = node.children
    if modifier and modifier.data != "alias":
        raise text.error(modifier, "MATCH_RECOGNIZE reads no window; WITHIN bounds a match in time")
    if not relation.is_stream:
        reason = "MATCH_RECOGNIZE reads a stream; ISTREAM or RSTREAM makes one of a relation"
        raise text.error(source, reason)
    label = modifier.children[0] if modifier else source
    scope = Scope.of(text, name_of(label) if label.data == "name" else "", relation.plan.columns)
    return Relation.of_stream(_Planner(scope, _clauses(text, rest)).plan(relation.plan))


def _clauses(text: Text, nodes: list[Node]) -> dict[str, Node]:
    clauses: dict[str, Node] = {}
    for clause in nodes:
        for node in clause.iter_subtrees():
            if node.data in _REFUSED:
                raise text.error(node, _REFUSED[node.data])
        if clauses.setdefault(clause.data, clause) is not clause:
            raise text.error(clause, "MATCH_RECOGNIZE has this clause twice")
    if "one_row" in clauses and "all_rows" in clauses:
        raise text.error(clauses["all_rows"], "a match gives either ONE ROW or ALL ROWS")
    if "pattern" not in clauses:
        raise text.error(nodes[-1], "MATCH_RECOGNIZE needs a PATTERN")
    return clauses


class _Planner:
    def __init__(self, scope: Scope, clauses: dict[str, Node]) -> None:
        self._scope, self._text, self._clauses = scope, scope.text, clauses
        self._names: list[str] = []  # of the variables, as PATTERN first writes them
        self._numbers: dict[str, int] = {}

    def plan(self, stream: Plan) -> Plan:
        (written,) = self._parts("pattern")
        pattern = self._pattern(written)
        variables, arguments = self._variables(), list[Argument]()
        defining, measuring = (PatternCompiler(variables, arguments) for _ in range(2))
        conditions = self._conditions(defining)
        partition = [key for each in self._parts("partition_by") for key in each.children]
        keys, order = tuple(map(Compiler(self._scope).formula, partition)), self._order()
        outputs = [_output(node, None, key) for node, key in zip(partition, keys, strict=True)]
        measures = [
            _output(node, alias, measuring.formula(node))
            for node, alias in (item.children for item in self._parts("measures"))
        ]
        skip = self._skip(variables, measuring)
        if all_rows := self._clauses.get("all_rows"):
            fields = fields_of(stream.columns)
            others = {f: (all_rows, f.text, measuring.in_hand(f)) for f in fields if f not in keys}
            ordered = [others.pop(each) for each in order if each in others]
            measures = [*ordered, *measures, *others.values()]
            measuring.register(Register(variables.all, None, Deferred(Collected(list))))
        search = Search(
            pattern,
            tuple(self._names),
            tuple(arguments),
            tuple(defining.registers),
            conditions,
            tuple(measuring.registers),
            tuple(formula for _, _, formula in measures),
            skip,
            self._within(stream),
            measuring.numbers_matches,
            all_rows=bool(all_rows),
            shows_empty=not (all_rows and any(all_rows.find_data("omit_empty"))),
        )
        recipe = (search, keys, order, f"({self._text.of(written)})")
        return Plan(Recognize, recipe, (stream,), self._columns(outputs + measures))

    def _parts(self, clause: str) -> list[Node]:
        return self._clauses[clause].children if clause in self._clauses else []

    def _pattern(self, node: Node) -> Pattern:
        if node.data == "name":
            if name_of(node).casefold() not in self._numbers:
                self._numbers[name_of(node).casefold()] = len(self._names)
                self._names.append(name_of(node))
            return self._numbers[name_of(node).casefold()]
        if node.data == "anchor":
            return str(node.children[0])
        if node.data == "repeat":
            body, quantifier, reluctance = node.children
            return ("repeat", self._pattern(body), *self._bounds(quantifier), not reluctance)
        parts = tuple(map(self._pattern, node.children))
        if node.data == "permute":
            if len(parts) > _MOST_PERMUTED:
                raise self._text.error(node, f"PERMUTE takes at most {_MOST_PERMUTED} patterns")
            return ("choice", *(("chain", *each) for each in permutations(parts)))
        if len(parts) == 1:
            return parts[0]
        return ("choice" if node.data == "choice" else "chain", *parts)

    def _bounds(self, quantifier: Node | str) -> tuple[int, int | None]:
        if isinstance(quantifier, str):
            return _QUANTIFIERS[quantifier]
        low, high = quantifier.children[0], quantifier.children[-1]
        least = count_of(self._text, low, 0) if low else 0
        return least, count_of(self._text, high, max(least, 1)) if high else None

    def _number(self, name: Node) -> int:
        if name_of(name).casefold() not in self._numbers:
            reason = f"PATTERN has no variable {name_of(name)}; it has {', '.join(self._names)}"
            raise self._text.error(name, reason)
        return self._numbers[name_of(name).casefold()]

    def _variables(self) -> Variables:
        sets = {name: frozenset([number]) for name, number in self._numbers.items()}
        for name, sign, *members in (union.children for union in self._parts("subset")):
            if sign != "=":
                raise self._text.error(sign, f"unexpected {sign}; expected '='")
            if name_of(name).casefold() in sets:
                raise self._text.error(name, f"the name {name_of(name)} is taken")
            sets[name_of(name).casefold()] = frozenset(map(self._number, members))
        return Variables(self._scope, sets)

    def _conditions(self, compiler: PatternCompiler) -> tuple[Formula | None, ...]:
        conditions: list[Formula | None] = [None] * len(self._names)
        for name, expression in (definition.children for definition in self._parts("define")):
            compiler.defined = number = self._number(name)
            if conditions[number]:
                raise self._text.error(name, f"{name_of(name)} is defined twice")
            conditions[number] = compiler.condition(expression)
        return tuple(conditions)

    def _skip(
        self, variables: Variables, measuring: PatternCompiler
    ) -> Literal["past last row", "to next row"] | SkipTo:
        for target in self._parts("after_match"):
            if target.data == "to_next_row":
                return "to next row"
            if target.data == "to_variable":
                which, name = target.children
                kind = First if which and which.upper() == "FIRST" else Last
                register = measuring.register(Register(variables.find(name), POSITION, kind()))
                reason = f"a match has no {name_of(name)} to skip to, or that is its own first row"
                return SkipTo(register, str(self._text.error(target, reason)))
        return "past last row"

    def _order(self) -> tuple[Formula, ...]:
        formulas = []
        for column, direction in (key.children for key in self._parts("order_by")):
            if direction and direction.upper() == "DESC":
                raise self._text.error(direction, "a stream cannot be read backwards")
            formulas.append(Compiler(self._scope).formula(column))
        return tuple(formulas)

    def _within(self, stream: Plan) -> int | None:
        if "within" not in self._clauses:
            return None
        clause = self._clauses["within"]
        if (order := self._order()) and not _has_event_time(stream):
            reason = (
                "WITHIN goes by the time of the stream, which here is the time of arrival; "
                f"declare the stream with ORDER BY {order[0].text}"
            )
            raise self._text.error(clause, reason)
        if len(clause.children) == 1:
            return duration_of(self._text, clause.children[0])
        number, unit = clause.children
        try:
            length = float(number.strip("'"))
        except ValueError:
            raise self._text.error(number, "write it like WITHIN 5 MINUTES") from None
        return duration_of(self._text, Node("duration", [length, unit], clause.meta))

    def _columns(self, outputs: list[tuple[Node, str, Formula]]) -> tuple[Column, ...]:
        if not outputs:
            raise self._text.error(self._clauses["pattern"], "a match has no column; add MEASURES")
        places, names, _ = zip(*outputs, strict=True)
        self._text.refuse_twins(places, names, "a match has another column {}; rename one with AS")
        return tuple(formula.as_column(name) for _, name, formula in outputs)


def _output(node: Node, alias: Node | None, formula: Formula) -> tuple[Node, str, Formula]:
    own = (node.children[1] or node.children[0]) if node.data == "column" else None
    return node, name_of(named) if (named := alias or own) else formula.text, formula


def _has_event_time(stream: Plan) -> bool:
    timings = (cast(Timing, plan.arguments[2]) for plan in stream.walk() if plan.kind is Timeline)
    return any(timing.column is not None for timing in timings)
