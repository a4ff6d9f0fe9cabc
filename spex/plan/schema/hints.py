"""Warns of steps that can match nothing in a valid document. They stay in the plan."""

from __future__ import annotations

from difflib import get_close_matches

from spex.plan.logical import DOCUMENT_NODE, HERE
from spex.plan.nodes import ATTRIBUTE, ELEMENT, Test, Tests
from spex.plan.paths import PathLowering
from spex.plan.patterns import ANYWHERE, NOWHERE, ROOT
from spex.plan.schema.model import ANY_ATTRIBUTE, ANY_ELEMENT
from spex.plan.schema.places import Declarations, Places
from spex.plan.schema.wording import listed
from spex.plan.selections import SelectionBuilder
from spex_rewriter import syntax, unparse

_MOST_NAMES = 8


class Hints:
    """Follows the query as it was written, since rewriting adds steps that may well be idle."""

    def __init__(self, builder: SelectionBuilder, places: Places, lowering: PathLowering) -> None:
        self._builder, self._places, self._lowering = builder, places, lowering
        self.warnings: dict[str, None] = {}
        self._locals: dict[str, int] = {}  # the pattern of each variable's nodes

    def follow(self, expr: syntax.Expr | None, at: int) -> int:
        """The pattern of the nodes that `expr` selects."""
        match expr:
            case None:
                return at
            case syntax.Root():
                return self._builder.reach(DOCUMENT_NODE, at)
            case syntax.Path(start=start, steps=steps):
                at = self.follow(start, at)
                for step in steps:
                    at = self._filter(self._step(step, at), step.predicates)
                return at
            case syntax.Filter(base=base, predicates=predicates):
                return self._filter(self.follow(base, at), predicates)
            case syntax.Binary(left=left, right=right):
                return self._places.patterns.union(self.follow(left, at), self.follow(right, at))
            case syntax.Sequence(items=items) if items:
                return self._places.patterns.union(*(self.follow(each, at) for each in items))
            case syntax.Each(source=source, body=body):
                return self.follow(body, self.follow(source, at))
            case syntax.Binding(name=name, value=value, body=body):
                self._locals[name] = self.follow(value, at)
                return self.follow(body, at)
            case syntax.Local(name=name):
                return self._locals[name]
            case syntax.Negate(operand=operand) | syntax.Cast(operand=operand):
                self.follow(operand, at)
            case syntax.Call(arguments=arguments):
                self._filter(at, arguments)
                return ANYWHERE  # as for id() or reverse()
        return NOWHERE

    def _filter(self, at: int, expressions: tuple[syntax.Expr, ...]) -> int:
        for each in expressions:
            self.follow(each, at)
        return at

    def _step(self, step: syntax.Step, at: int) -> int:
        places = self._places
        if not places.of(at):
            return NOWHERE  # The step before has had its warning.
        reached = self._reach(step, at)
        found = places.of(reached)
        if at == ROOT and step.axis == "child" and isinstance(step.test, syntax.NameTest):
            if found.isdisjoint(roots := places.schema.roots):
                hint = self._hint(step, frozenset(roots), "the root is")
                self._warn(step, "at the top of a document", hint)
        elif not found:
            hint = self._hint(step, self._possible(step, at), "there can be")
            self._warn(step, "in a document that follows the schema", hint)
        elif found <= {ANY_ELEMENT, ANY_ATTRIBUTE} and self._looks_misspelled(step, at):
            hint = self._hint(step, self._possible(step, at), "there can be")
            self._warn(step, "outside the schema's wildcards", hint)
            return NOWHERE
        return reached

    def _possible(self, step: syntax.Step, at: int) -> Declarations:
        return self._places.of(self._reach(step.replace(test=syntax.KindTest("node")), at))

    def _looks_misspelled(self, step: syntax.Step, at: int) -> bool:
        """Whether a step that only a wildcard can match is more likely a slip than meant."""
        if not isinstance(step.test, syntax.NameTest) or step.test.local == "*":
            return False
        test = self._lowering.test(step)
        declared = [each for each in self._places.of(at) if each.local]
        inside = (inner for each in declared for inner in each.nodes_inside())
        if step.axis in ("child", "attribute") and not any(e.may_pass((test,)) for e in inside):
            return bool(declared)
        names = _names(self._possible(step, at), test.kinds)
        return _nearest(step.test.local, names, cutoff=0.75) is not None

    def _reach(self, step: syntax.Step, at: int) -> int:
        bare = self._lowering.step(HERE, step.replace(predicates=()), slashes=None)
        return self._builder.reach(bare, at)

    def _warn(self, step: syntax.Step, where: str, hint: str) -> None:
        text = unparse(step.replace(predicates=()), abbreviate=True)
        self.warnings[f"the step {text} can never match {where}{hint}"] = None

    def _hint(self, step: syntax.Step, possible: Declarations, intro: str) -> str:
        if not isinstance(step.test, syntax.NameTest):
            return ""
        test = self._lowering.test(step)
        names = _names(possible, test.kinds)
        namesakes = (each for each in possible if each.must_pass((Test(test.kinds, test.local),)))
        if test.uri is not None and (uris := {e.uri for e in namesakes if e.uri is not None}):
            where = f"the namespace {min(uris)}" if min(uris) else "no namespace"
            return f"; there, {step.test.local} is in {where}"
        hints = []
        if nearest := _nearest(step.test.local, names):
            hints.append(f"did you mean {'@' * (test.kinds == ATTRIBUTE)}{nearest}?")
        elif 0 < len(names) <= _MOST_NAMES:
            hints.append(f"{intro} {listed(names)}")
        elif nearest := _nearest(step.test.local, names, cutoff=0):
            hints.append(f"the nearest name is {nearest}")
        if test.local and 0 < len(parents := self._parents((test,))) <= _MOST_NAMES:
            hints.insert(0, f"it occurs in {listed(parents, 'and')}")
        return "".join(f"; {hint}" for hint in hints)

    def _parents(self, tests: Tests) -> list[str]:
        elements = self._places.of(self._places.patterns.test(ANYWHERE, (Test(ELEMENT),)))
        holders = (
            parent
            for parent in elements
            if any(each.local and each.may_pass(tests) for each in parent.nodes_inside())
        )
        return _names(frozenset(holders), ELEMENT)


def _names(declarations: Declarations, kind: int) -> list[str]:
    return sorted({each.name for each in declarations if each.kind == kind and each.local})


def _nearest(name: str, names: list[str], cutoff: float = 0.5) -> str | None:
    by_lower_case = {each.lower(): each for each in names}
    close = get_close_matches(name.lower(), by_lower_case, 1, cutoff)
    return by_lower_case[close[0]] if close else None
