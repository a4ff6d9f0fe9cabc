"""All the partitions of a join, within an allowance of memory, and XJoin's phases on them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from typing import Any

from spex.flow.columns import Row
from spex.flow.joining.partition import NO_DEBT, Debt, Partition
from spex.flow.joining.tables import ProbeOrder, combinations
from spex.flow.spilling.sorter import Stamped
from spex.flow.spilling.spool import weigh

PARTITIONS = 64
_MEASURE_EVERY = 17  # changes; a prime, so that it does not fall in step with the inputs


class JoinState:
    def __init__(self, deletes: Sequence[bool]) -> None:
        self.partitions = [Partition(deletes) for _ in range(PARTITIONS)]
        self.is_probed = [True] * len(deletes)  # if not, an input's tuples need not be kept
        self.sizes = [0] * len(deletes)
        self.probes = self.spills = 0
        self._order = ProbeOrder(len(deletes))
        self._stamp = 0

    @property
    def debt(self) -> Debt:
        return min(partition.debt for partition in self.partitions) if self.spills else NO_DEBT

    @property
    def has_archives(self) -> bool:
        return bool(self.spills) and any(partition.archive.size for partition in self.partitions)

    @property
    def weight(self) -> int:
        return sum(map(attrgetter("weight"), self.partitions))

    def arrive(self, changes: Iterable[tuple[int, int, Any, Row, int]]) -> Iterator[Stamped]:
        """The first phase, for changes given as time, input, key, row and sign."""
        partitions, is_probed, sizes = self.partitions, self.is_probed, self.sizes
        is_pair = len(sizes) == 2
        for time, port, key, row, sign in changes:
            self._stamp = stamp = self._stamp + 1
            partition = partitions[hash((key,)) % PARTITIONS]  # a number is its own hash
            tables, owes = partition.tables, partition.must_wait[port]
            if is_probed[port]:
                sizes[port] += sign
                (tables.add if sign > 0 else tables.remove)(port, key, row)
            if owes or (is_probed[port] and partition.archive.size):
                partition.log.append((stamp, time, port, key, row, sign, weight := weigh(row)))
                partition.weight += weight
                if owes and partition.debt_in_memory is NO_DEBT:
                    partition.debt_in_memory = Debt(stamp, time)
            elif is_probed[port]:
                partition.weight += sign * weigh(row)
            if not is_pair:
                for joined in self._probe_all(partition, port, key, row):
                    yield stamp, time, joined, sign
                continue
            self.probes += 1
            for other in tables.by_port[1 - port].get(key, ()):
                yield stamp, time, other + row if port else row + other, sign

    def make_room(self, allowance: int) -> None:
        excess = self.weight - allowance
        while excess > 0:
            largest = max(self.partitions, key=attrgetter("weight"))
            excess -= largest.weight
            largest.depart(self._tick())
            self.spills += 1

    def probe_memory(self, partition: Partition, allowance: int) -> Iterator[Stamped]:
        return partition.probe_memory(self._tick(), allowance)

    def clean_up(self, partition: Partition, allowance: int) -> Iterator[Stamped]:
        if partition.debt is not NO_DEBT:
            yield from partition.clean_up(self._tick(), allowance)

    def compact(self, partition: Partition, allowance: int) -> None:
        """After a clean-up. If little is left, the partition is all in memory again."""
        partition.depart(self._tick())
        partition.compact(self.is_probed, allowance)
        if self.weight + sum(partition.archive.weights) <= allowance:
            partition.come_back()

    def close(self) -> None:
        for partition in self.partitions:
            partition.archive.close()

    def _probe_all(self, partition: Partition, port: int, key: Any, row: Row) -> Iterable[Row]:
        tables = partition.tables.by_port
        if self._stamp % _MEASURE_EVERY == 0:
            self._order.measure(port, key, partition.tables)
        for other in self._order.of[port]:
            self.probes += 1
            if key not in tables[other]:
                return ()
        return combinations([[row] if at == port else each[key] for at, each in enumerate(tables)])

    def _tick(self) -> int:
        self._stamp += 1
        return self._stamp
