"""`outline`: counts the paths of a document, up to the limits in its parameters.

Paths with a name that recurs have a room of their own.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from spex.engine import CountedPath
from spex.network.base import Node, NodeStream
from spex.network.kinds import KINDS
from spex.network.output import Output
from spex.plan.transducers import tables
from spex.plan.values import SPACE


@dataclass(slots=True, eq=False)
class Path:
    name: str
    number: int = 0
    parent: int = 0
    is_recursive: bool = False
    count: int = 0
    parents: int = 0
    repeats: bool = False
    unlisted: int = 0
    first_parent: int = 0
    last_parent: int = 0  # the parent's count when this one came last
    sample: bytes = b""
    children: dict[str, Path] = field(default_factory=dict)


class Outline(Output):
    spec: tables.Outline

    def __init__(self, stream: NodeStream, spec: tables.Outline) -> None:
        super().__init__(stream, spec)
        self.room = [spec.most_paths, spec.most_recursive_paths]  # by whether a path is recursive
        self.paths = [Path("", count=1)]
        self.levels = [(self.paths[0], False)]  # each with whether it gives the sample
        self.unlisted_depth = 0
        self.namespaces: set[tuple[str, str]] = set()

    def start(self, node: Node) -> None:
        self.stream.recorders[self] = None

    def record_start_tag(self, node: Node, inherited: str, rest: str) -> None:
        assert node.tag is not None
        for prefix, uri in node.tag.declarations:
            if uri and len(self.namespaces) < self.spec.most_namespaces:
                self.namespaces.add((prefix, uri))
        element = None if self.unlisted_depth else self._meet(node.name)
        if element is None:
            self.unlisted_depth += 1
            self.levels[-1][0].unlisted += 1 + len(node.tag.attributes)
            return
        parent, is_sampled = self.levels[-1]
        self.levels[-1] = parent, is_sampled and not parent.sample  # A child ends the sample.
        self.levels.append((element, not element.sample))
        for each in node.tag.attributes:
            if (attribute := self._meet(f"@{each.name}")) is None:
                element.unlisted += 1
            elif not attribute.sample:
                self._add_to_sample(attribute, each.value)

    def record_end_tag(self, name: str) -> None:
        if self.unlisted_depth:
            self.unlisted_depth -= 1
        else:
            self.levels.pop()

    def record(self, xml: str, value: str = "") -> None:
        path, is_sampled = self.levels[-1]
        if is_sampled and not self.unlisted_depth:
            self._add_to_sample(path, value)

    def _add_to_sample(self, path: Path, piece: str) -> None:
        path.sample = (path.sample + piece.encode()).lstrip(SPACE.encode())[
            : self.spec.sample_bytes
        ]

    def _meet(self, name: str) -> Path | None:
        parent = self.levels[-1][0]
        if name not in parent.children:
            is_recursive = parent.is_recursive or any(name == up.name for up, _ in self.levels)
            is_too_deep = name[0] != "@" and len(self.levels) > self.spec.most_levels
            if is_too_deep or not self.room[is_recursive]:
                return None
            self.room[is_recursive] -= 1
            parent.children[name] = Path(name, len(self.paths), parent.number, is_recursive)
            self.paths.append(parent.children[name])
        path = parent.children[name]
        path.count += 1
        path.repeats |= path.last_parent == parent.count
        path.parents += path.last_parent != parent.count
        path.first_parent = path.first_parent or parent.count
        path.last_parent = parent.count
        return path

    def is_decided(self) -> bool:
        return True

    def results(self) -> int:
        return len(self.paths) - 1

    def outline(self) -> tuple[list[tuple[str, str]], list[CountedPath]]:
        paths = []
        for path in self.paths[1:]:
            figures = path.parent, path.count, path.parents, path.repeats, path.unlisted
            sample = path.sample.decode(errors="ignore")
            paths.append(
                CountedPath(path.name, sample, *figures, path.first_parent, path.last_parent)
            )
        return sorted(self.namespaces), paths


KINDS["outline"] = Outline
