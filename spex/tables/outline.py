"""The outline of documents: every path, with its count and a sample."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from spex.driver.sink import Outcome, Sink
from spex.engine import CountedPath, Pass
from spex.plan.memory import Cost, Growth, MemoryClass
from spex.plan.transducers.tables import Outline
from spex.plan.wiring import IN, Wiring

Counted = tuple[list[tuple[str, str]], list[CountedPath]]  # see `Pass.outline`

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
    children: dict[str, Branch] = field(default_factory=dict)

    def paths(self) -> Iterator[Path]:
        """Those below it, depth first, attributes before elements."""
        for _, child in sorted(self.children.items(), key=lambda item: item[0][0] != "@"):
            is_optional, sample = child.parents < self.count, child.sample or None
            yield Path(child.path, child.count, child.repeats, is_optional, sample, child.unlisted)
            yield from child.paths()


class OutlinePlan:
    memory = MemoryClass((Cost(Growth.DEPTH, "depth only"),), None)
    obstacle_to_splitting = "an outline counts across the whole document"

    def __init__(self) -> None:
        limits = MOST_PATHS, MOST_RECURSIVE_PATHS, MOST_LEVELS, MOST_NAMESPACES
        self.network = Wiring().finish(Outline(IN, *limits, 4 * _SAMPLE_CHARACTERS), 0)


class Outlines(Sink[Counted]):
    """One for each document. What came before an error counts too."""

    def summary(self, engine_pass: Pass) -> Counted:
        return engine_pass.outline()

    def conclude(self, outcome: Outcome) -> Iterable[Counted]:
        return [outcome.summary]


class Survey:
    """Adds up the outlines of documents."""

    def __init__(self) -> None:
        self._room = [MOST_PATHS, MOST_RECURSIVE_PATHS]
        self.root = Branch("")
        self.namespaces: dict[tuple[str, str], None] = {}

    def add_all(self, outlines: Iterable[Counted]) -> None:
        for namespaces, paths in outlines:
            self._add(namespaces, paths)

    def _add(self, namespaces: list[tuple[str, str]], paths: list[CountedPath]) -> None:
        self.root.count += bool(paths)
        for declaration in namespaces:
            if len(self.namespaces) < MOST_NAMESPACES:
                self.namespaces[declaration] = None
        # For each path: its branch and True, or else the nearest listed one above it and False.
        places = [(self.root, True)]
        for name, text, parent, count, parents, repeats, unlisted in paths:
            above, is_listed = places[parent]
            branch = self._child(above, name) if is_listed else None
            places.append((branch or above, branch is not None))
            if branch is None:
                above.unlisted += count + unlisted
                continue
            branch.count += count
            branch.parents += parents
            branch.repeats |= repeats
            branch.unlisted += unlisted
            branch.sample = branch.sample or " ".join(text[:_SAMPLE_CHARACTERS].split())

    def _child(self, parent: Branch, name: str) -> Branch | None:
        if name not in parent.children:
            is_recursive = parent.is_recursive or f"/{name}/" in f"{parent.path}/"
            if not self._room[is_recursive]:
                return None
            self._room[is_recursive] -= 1
            parent.children[name] = Branch(f"{parent.path}/{name}", is_recursive)
        return parent.children[name]
