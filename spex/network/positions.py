"""Steps with positional predicates: `rank` in a branch, and `choose` in a selection.

Every context node gets a `Ranking`. On a forward axis it is fed as the nodes come. On a reverse
axis it is fed at once, from the nodes that were kept: the nearest k, if the predicate has a limit.
"""

from __future__ import annotations

from bisect import insort
from collections.abc import Iterable

from spex.network.base import Focus, Node, NodeStream, Transducer
from spex.network.conditions import either, when_known
from spex.network.folds import Entry
from spex.network.futures import Annotation, Future, resolve
from spex.network.ranking import Choice, Ranking
from spex.network.sets import in_document_order
from spex.network.values import Pure
from spex.plan import transducers as specs
from spex.plan.nodes import CHILDREN, DOCUMENT, ELEMENT

Item = tuple[Annotation, Entry]  # a node, and whether it passes the filter


class Ranker(Transducer):
    spec: specs.Choose | specs.Rank

    def __init__(self, stream: NodeStream, spec: specs.Choose | specs.Rank) -> None:
        super().__init__(stream, spec)
        self.choosing = isinstance(spec, specs.Choose)
        self.limit = spec.stages[0].limit
        self._item: Item | None = None

    def see(self, node: Node) -> None:
        """A node that can be on the axis starts."""
        raise NotImplementedError

    def open(self, node: Node, ranking: Ranking) -> None:
        """A context node starts."""
        raise NotImplementedError

    def start(self, node: Node) -> None:
        if self.choosing:
            self.stream.annotations[self] = False
        if self.spec.guard in node.patterns:
            self.see(node)
        if isinstance(self.spec, specs.Choose) and self.spec.context in node.patterns:
            context = self.read(self.spec.source, node)
            if context is not False:
                self._open(node, context)
        self._item = None

    def annotate(self, node: Node) -> Annotation:
        if self.choosing:
            return False  # Otherwise `start` has annotated the node.
        fold = self.new_fold()
        self._open(node, fold)
        self._item = None
        return fold

    def _open(self, node: Node, target: Annotation) -> None:
        ranking = Ranking(self, self.spec.stages, target)
        if self.spec.own in node.patterns and (item := self.item(node)):
            ranking.offer(*item)
        self.open(node, ranking)

    def item(self, node: Node) -> Item | None:
        if self._item is None:
            condition = self.read(self.spec.where, node)
            if condition is False:
                return None
            slots = self.spec.slots
            if isinstance(self.spec, specs.Rank):
                slots = self.spec.condition, self.spec.value, *slots
            values = [self.read(slot, node) for slot in slots]
            if self.choosing:
                chosen = self.stream.annotations[self] = self.new_fold()
                self._item = condition, Choice(node.ordinal, values, chosen)
            else:
                self._item = condition, Entry(node.ordinal, values)
        return self._item


class Forward(Ranker):
    """`levels` maps a depth to the rankings that run until the open node of that depth ends."""

    def __init__(self, stream: NodeStream, spec: specs.Choose | specs.Rank) -> None:
        super().__init__(stream, spec)
        self.levels: dict[int, list[Ranking]] = {}

    def run_until_end(self, depth: int, ranking: Ranking) -> None:
        if depth not in self.levels:
            self.levels[depth] = []
            if self.spec.relation == "attribute":
                self.stream.notify_after_attributes(self)
            else:
                self.stream.notify_at_end(self, depth)
        self.levels[depth].append(ranking)

    def feed(self, node: Node, depth: int) -> None:
        rankings = self.levels.get(depth, [])
        rankings[:] = [ranking for ranking in rankings if not ranking.done]
        if rankings and (item := self.item(node)):
            for ranking in rankings:
                ranking.offer(*item)

    def end(self, depth: int) -> None:
        for ranking in self.levels.pop(depth, ()):
            ranking.close()

    def close_early(self, depth: int) -> bool:
        """See `Gatherer.close_early`."""
        waiting = [ranking for ranking in self.levels.get(depth, ()) if ranking.is_wanted()]
        for ranking in waiting:
            ranking.close()
        return bool(waiting)


class Children(Forward):
    def see(self, node: Node) -> None:
        if self.choosing and node.depth - 1 not in self.levels:
            self.run_until_end(node.depth - 1, Ranking(self, self.spec.stages, True))
        self.feed(node, node.depth - 1)

    def open(self, node: Node, ranking: Ranking) -> None:
        if self.spec.relation == "attribute" and node.kind != ELEMENT:
            ranking.close()
        else:
            self.run_until_end(node.depth, ranking)


class Descendants(Forward):
    def see(self, node: Node) -> None:
        for depth in list(self.levels):
            self.feed(node, depth)
            if not self.levels[depth]:
                del self.levels[depth]

    def open(self, node: Node, ranking: Ranking) -> None:
        self.run_until_end(node.depth, ranking)


class Followers(Forward):
    def __init__(self, stream: NodeStream, spec: specs.Choose | specs.Rank) -> None:
        super().__init__(stream, spec)
        self.siblings = spec.relation == "following-sibling"
        self.waiting: list[tuple[int, Ranking]] = []  # for their context nodes to end

    def see(self, node: Node) -> None:
        scope = node.depth - 1 if self.siblings else 0
        self._merge_fresh(scope)
        self.feed(node, scope)

    def open(self, node: Node, ranking: Ranking) -> None:
        if node.kind == DOCUMENT or (self.siblings and not node.kind & CHILDREN):
            ranking.close()
        else:
            self.waiting.append((node.depth, ranking))
            self.stream.notify_at_end(self, node.depth)

    def end(self, depth: int) -> None:
        super().end(depth)
        if self.waiting and self.waiting[-1][0] == depth:
            scope = depth - 1 if self.siblings else 0
            self.run_until_end(scope, self.waiting.pop()[1])
            self._merge_fresh(scope)

    def _merge_fresh(self, scope: int) -> None:
        """If no node counted between two contexts, one ranking serves both."""
        rankings = self.levels.get(scope, [])
        while len(rankings) > 1 and rankings[-1].is_fresh() and rankings[-2].is_fresh():
            newer, older = rankings.pop(), rankings[-1]
            if self.choosing:
                older.target = either(older.target, newer.target)
            else:
                newer.target.settle(older.target)


class Reverse(Ranker):
    def __init__(self, stream: NodeStream, spec: specs.Choose | specs.Rank) -> None:
        super().__init__(stream, spec)
        self.stack: list[tuple[int, Item]] = []  # the open nodes

    def see(self, node: Node) -> None:
        if item := self.item(node):
            self.stack.append((node.depth, item))
            self.stream.notify_at_end(self, node.depth)

    def in_counting_order(self, node: Node) -> Iterable[Item]:
        return (item for depth, item in reversed(self.stack) if depth < node.depth)

    def open(self, node: Node, ranking: Ranking) -> None:
        certain = 0
        for condition, entry in self.in_counting_order(node):
            ranking.offer(resolve(condition), entry)
            certain += resolve(condition) is True
            if ranking.done or certain == self.limit > 0:
                break
        ranking.close()

    def end(self, depth: int) -> None:
        self.stack.pop()


class Predecessors(Reverse):
    """`ended` maps the depth of a parent (or 0, for `preceding`) to nodes in document order."""

    def __init__(self, stream: NodeStream, spec: specs.Choose | specs.Rank) -> None:
        super().__init__(stream, spec)
        self.siblings = spec.relation == "preceding-sibling"
        self.from_far_end = spec.stages[0].from_far_end
        self.ended: dict[int, list[Item]] = {}

    def in_counting_order(self, node: Node) -> Iterable[Item]:
        if self.siblings and not node.kind & CHILDREN:
            return ()
        items = self.ended.get(node.depth - 1 if self.siblings else 0, [])
        return items if self.from_far_end else reversed(items)

    def end(self, depth: int) -> None:
        self.ended.pop(depth, None)
        if self.stack and self.stack[-1][0] == depth:
            scope = depth - 1 if self.siblings else 0
            if scope not in self.ended:
                self.ended[scope] = []
                self.stream.notify_at_end(self, scope)
            # The nearest node is the one that started last, not the one that ended last.
            items, item = self.ended[scope], self.stack.pop()[1]
            if resolve(item[0]) is not False:
                insort(items, item, key=lambda each: each[1].ordinal)
                self._keep_countable(items)

    def _keep_countable(self, items: list[Item]) -> None:
        if 0 < self.limit < len(items):
            items[:] = [item for item in items if resolve(item[0]) is not False]
            certain = [index for index, item in enumerate(items) if resolve(item[0]) is True]
            if len(certain) >= self.limit and self.from_far_end:
                del items[certain[self.limit - 1] + 1 :]
            elif len(certain) >= self.limit:
                del items[: certain[-self.limit]]


class LastChild(Transducer):
    def __init__(self, stream: NodeStream, spec: specs.LastChild) -> None:
        super().__init__(stream, spec)
        self.latest: dict[int, Future] = {}  # by the depth of its parent

    def start(self, node: Node) -> None:
        parent = node.depth - 1
        if parent not in self.latest:
            self.stream.notify_at_end(self, parent)
        self._settle(parent, False)
        self.stream.annotations[self] = self.latest[parent] = Future(self.runtime)

    def annotate(self, node: Node) -> Annotation:
        return False  # Otherwise `start` has annotated the node.

    def end(self, depth: int) -> None:
        self._settle(depth, True)
        del self.latest[depth]

    def close_early(self, depth: int) -> bool:
        """See `Gatherer.close_early`."""
        return self._settle(depth, True)

    def _settle(self, parent: int, is_last: bool) -> bool:
        """Returns whether the parent's latest child was still open."""
        latest = self.latest.get(parent)
        if latest is None or latest.settled:
            return False
        latest.settle(is_last)
        return True


class HeldMembers(Pure):
    """Folds a node-set that had to be held, once it is complete."""

    spec: specs.Members

    def compute(self, focus: Focus) -> Annotation:
        return when_known(self._fold, self.read(self.spec.entries, focus))

    def _fold(self, entries: Annotation) -> Annotation:
        fold = self.new_fold()
        if not self.spec.stages:
            for entry in in_document_order(entries):
                fold.add(*entry.slots)
            fold.close()
            return fold
        ranking = Ranking(self, self.spec.stages, fold)
        for entry in in_document_order(entries):
            ranking.offer(True, entry)
        ranking.close()
        return fold
