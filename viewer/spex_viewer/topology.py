"""How the transducers of any network hang together: main lines, branches and shared parts."""

from __future__ import annotations

from collections import defaultdict

from spex.plan import transducers as t
from spex.plan.network import Network
from spex.plan.transducers import ALWAYS

DETERMINERS = ("scope", "and", "or", "not")


class Topology:
    def __init__(self, network: Network) -> None:
        self.network = network
        self.output = len(network.transducers) - 1
        self.readers: defaultdict[int, list[int]] = defaultdict(list)
        for index, transducer in enumerate(network.transducers):
            for edge in dict.fromkeys(transducer.edges()):
                self.readers[edge].append(index)
        self.heads = set(network.heads)
        self.main_line = {0, self.output, *self.heads}
        # The transducer of a main line under which each of the others is drawn.
        self.branch_of: dict[int, int] = {}
        for index in reversed(range(self.output + 1)):
            if index in self.main_line:
                self.main_line.update(self._main_inputs(index))
            elif self.readers[index]:
                reader = self.readers[index][0]
                self.branch_of[index] = self.branch_of.get(reader, reader)

    def _main_inputs(self, index: int) -> list[int]:
        transducer = self.network.transducers[index]
        inputs = transducer.main_line_inputs()
        if not inputs and not isinstance(transducer, t.Choose):
            inputs = transducer.edges()  # A value that is no predicate belongs to the query itself.
        return [edge for edge in inputs if edge != ALWAYS]

    def is_shared(self, index: int) -> bool:
        return (
            index != 0
            and sum(
                reader in self.main_line or reader in self.branch_of
                for reader in self.readers[index]
            )
            > 1
        )

    def farthest_from_output(self) -> int:
        """The start of the longest path. In a tie, `in` loses."""
        distances: dict[int, int] = {}
        for index in reversed(range(self.output + 1)):
            distances[index] = 1 + max((distances[n] for n in self.readers[index]), default=0)
        return max(distances, key=distances.__getitem__)

    def branches(self) -> dict[int, list[int]]:
        """The transducers of each predicate, by the one that reads its outcome."""
        members = defaultdict(list)
        for index, reader in sorted(self.branch_of.items()):
            members[reader].append(index)
        return members
