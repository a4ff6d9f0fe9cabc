"""The outline of documents: every path, with its count and a sample."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from spex.driver.sink import Sink
from spex.engine import CountedPath, Pass
from spex.plan.memory import Cost, Growth, MemoryClass
from spex.plan.transducers.tables import Outline
from spex.plan.wiring import IN, Wiring

MOST_PATHS, MOST_RECURSIVE_PATHS, MOST_LEVELS, MOST_NAMESPACES = 20_000, 2_000, 64, 200
_SAMPLE_CHARACTERS = 80


class Path(NamedTuple):
    """The elements or attributes that one chain of names leads to.

    Attributes:
        path: An XPath that selects them, with names as they are written.
        repeats: Whether some parent has several.
        optional: Whether some parent has none.
        sample: The start of the first text or value that is not blank.
        unlisted: How many nodes below them have paths for which the outline had no room.
    """

    path: str
    count: int  # type: ignore[assignment]  # hides a method of tuples
    repeats: bool
    optional: bool
    sample: str | None
    unlisted: int


@dataclass(slots=True, eq=False)
class Branch:
    """A path, with those below it."""

    path: str
    is_recursive: bool = False
    count: int = 0
    parents: int = 0
    repeats: bool = False
    sample: str = ""
    unlisted: int = 0
    last_parent: int = 0  # see `CountedPath`
    children: dict[str, Branch] = field(default_factory=dict)

    def paths(self) -> Iterator[Path]:
        """The paths below this one, depth first, attributes before elements."""
        for _, child in sorted(self.children.items(), key=lambda item: item[0][0] != "@"):
            is_optional, sample = child.parents < self.count, child.sample or None
            yield Path(child.path, child.count, child.repeats, is_optional, sample, child.unlisted)
            yield from child.paths()


class OutlinePlan:
    memory = MemoryClass((Cost(Growth.DEPTH, "depth only"),), None)
    obstacle_to_splitting = None

    def __init__(self) -> None:
        limits = MOST_PATHS, MOST_RECURSIVE_PATHS, MOST_LEVELS, MOST_NAMESPACES
        self.network = Wiring().finish(Outline(IN, *limits, 4 * _SAMPLE_CHARACTERS), 0)


class PartOutline(NamedTuple):
    namespaces: list[tuple[str, str]]
    paths: list[CountedPath]
    inherited: list[CountedPath]  # the first of them, as the preamble alone gave them


class Outlines(Sink[None]):
    """Adds each part to a survey, in order. What came before an error counts too."""

    def __init__(self, survey: Survey | None = None, inherited: list[CountedPath] | None = None):
        self._survey, self._inherited = survey, inherited or []

    def __reduce__(self) -> tuple[type[Outlines], tuple[()]]:
        return Outlines, ()

    def entered(self, engine_pass: Pass) -> Outlines:
        return Outlines(None, engine_pass.outline()[1])

    def summary(self, engine_pass: Pass) -> PartOutline:
        return PartOutline(*engine_pass.outline(), self._inherited)

    def merge(self, earlier: Survey | None, later: PartOutline) -> Survey:
        assert self._survey is not None
        self._survey.add(later, continues=earlier is not None)
        return self._survey


class Survey:
    """Adds up the outlines of documents."""

    def __init__(self) -> None:
        self._room = [MOST_PATHS, MOST_RECURSIVE_PATHS]
        self.root = Branch("")
        self.namespaces: dict[tuple[str, str], None] = {}

    def add(self, part: PartOutline, *, continues: bool) -> None:
        """A part that `continues` a document has counted the elements around its start again."""
        for declaration in part.namespaces:
            if len(self.namespaces) < MOST_NAMESPACES:
                self.namespaces[declaration] = None
        # For each path: its branch and True, or else the nearest listed one above it and False;
        # and how many of its nodes came before the first of this part.
        places = [(self.root, True, self.root.count - continues)]
        self.root.count += bool(part.paths) and not continues
        for index, path in enumerate(part.paths):
            above, is_listed, parents_before = places[path.parent]
            is_inherited = index < len(part.inherited)
            count = path.count - is_inherited
            unlisted = path.unlisted - (part.inherited[index].unlisted if is_inherited else 0)
            branch = self._child(above, path.name) if is_listed else None
            if branch is None:
                places.append((above, False, 0))
                above.unlisted += count + unlisted
                continue
            places.append((branch, True, branch.count - is_inherited))
            shares_parent = branch.last_parent == parents_before + path.first_parent
            branch.last_parent = parents_before + path.last_parent
            branch.count += count
            branch.parents += path.parents - shares_parent
            branch.repeats |= path.repeats or (shares_parent and not is_inherited)
            branch.unlisted += unlisted
            branch.sample = branch.sample or " ".join(path.sample[:_SAMPLE_CHARACTERS].split())

    def _child(self, parent: Branch, name: str) -> Branch | None:
        if name not in parent.children:
            is_recursive = parent.is_recursive or f"/{name}/" in f"{parent.path}/"
            if not self._room[is_recursive]:
                return None
            self._room[is_recursive] -= 1
            parent.children[name] = Branch(f"{parent.path}/{name}", is_recursive)
        return parent.children[name]
