"""All the partitions of a join, within an allowance of memory, and XJoin's phases on them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import date, datetime
from itertools import chain, repeat
from operator import attrgetter
from typing import Any, TypeAlias
from zlib import crc32

from spex.flow.batch import BATCH_ROWS
from spex.flow.columns import Row
from spex.flow.joining.archive import Record
from spex.flow.joining.partition import NO_DEBT, Found, Partition
from spex.flow.joining.tables import ProbeOrder, Shape, Tables
from spex.flow.spilling.sorter import Stamped
from spex.flow.state import Pieces, Stateful

# The time, input, key, row, sign and weight of a change, and the lasting hash of its key.
Arrival: TypeAlias = tuple[int, int, Any, Row, int, int, int]
PARTITIONS = 64
_MEASURE_EVERY = 17  # changes; a prime, so that it does not fall in step with the inputs


def lasting_hashes(keys: Sequence[Any]) -> Iterable[int]:
    """Hashes that are the same in each process, since a checkpoint keeps the partitions."""
    classes = set(map(type, keys))
    if classes <= {int, float}:
        return map(hash, zip(keys))
    if classes == {str}:
        return map(crc32, map(str.encode, keys, repeat("utf-8"), repeat("surrogatepass")))
    if classes == {tuple} and len(set(map(len, keys))) == 1 and keys[0]:
        return map(hash, zip(*map(lasting_hashes, zip(*keys, strict=True)), strict=True))
    return map(_lasting_hash, keys)


def _lasting_hash(key: Any) -> int:
    if isinstance(key, str):
        return crc32(key.encode(errors="surrogatepass"))
    if isinstance(key, tuple):
        return hash(tuple(map(_lasting_hash, key)))
    if isinstance(key, (bytes, date)) or key is None:
        return hash(key.timestamp()) if isinstance(key, datetime) else _lasting_hash(repr(key))
    return hash((key,))  # A number is its own hash, which would not spread.


class JoinState(Stateful):
    saved = ("is_probed", "sizes", "probes", "spills", "_stamp")

    def __init__(self, shape: Shape) -> None:
        ports = len(shape.deletes)
        self.partitions = [Partition(shape) for _ in range(PARTITIONS)]
        self.is_probed = [True] * ports  # if not, an input's tuples need not be kept
        self.sizes = [0] * ports
        self.probes = self.spills = 0
        self._order = ProbeOrder(ports)
        self._stamp = 0

    @property
    def debt(self) -> tuple[int, int]:
        return min(partition.debt for partition in self.partitions) if self.spills else NO_DEBT

    @property
    def has_archives(self) -> bool:
        return bool(self.spills) and any(partition.archive.size for partition in self.partitions)

    @property
    def weight(self) -> int:
        return sum(map(attrgetter("weight"), self.partitions))

    def arrive(self, changes: Iterable[Arrival], may_bypass: bool) -> Found:
        """The first phase. With `may_bypass`, changes skip it where their partition has spilled."""
        partitions, is_probed, sizes = self.partitions, self.is_probed, self.sizes
        count, is_pair, found = len(partitions), len(sizes) == 2, list[Stamped]()
        bypasses = [list[Record]() if may_bypass and p.archive.size else None for p in partitions]
        for time, port, key, row, sign, weight, spread in changes:
            self._stamp = stamp = self._stamp + 1
            number = spread % count
            if (bypass := bypasses[number]) is not None:
                bypass.append((stamp, time, port, key, row, sign, weight))
                sizes[port] += sign * is_probed[port]
                continue
            partition = partitions[number]
            tables, owes = partition.tables, partition.must_wait[port]
            if is_probed[port]:
                sizes[port] += sign
                if sign > 0:
                    tables.add[port](key, stamp, row)
                else:
                    tables.stores[port].remove(key, row)
            if owes or (is_probed[port] and partition.archive.size):
                partition.log.append((stamp, time, port, key, row, sign, weight))
                partition.weight += weight
                if owes and partition.debt_in_memory[0] > stamp:
                    partition.debt_in_memory = stamp, time
            elif is_probed[port]:
                partition.weight += sign * weight
            self.probes += is_pair
            if key in tables.other_keys[port] if is_pair else self._probe(tables, port, key):
                for stamps, joined in tables.meetings(port, key, row):
                    found.append((stamp, stamps, time, joined, sign))
                    if len(found) == BATCH_ROWS:
                        yield found
                        found = []
        for partition, bypass in zip(partitions, bypasses, strict=True):
            if bypass:
                partition.bypass(bypass, self._tick())
        yield found

    def make_room(self, allowance: int) -> None:
        excess = self.weight - allowance
        while excess > 0:
            largest = max(self.partitions, key=attrgetter("weight"))
            excess -= largest.weight
            largest.depart(self._tick())
            self.spills += 1

    def probe_memory(self, partition: Partition, allowance: int) -> Found:
        return partition.probe_memory(self._tick(), allowance)

    def clean_up(self, partition: Partition, allowance: int) -> Found:
        if partition.debt != NO_DEBT:
            yield from partition.clean_up(self._tick(), allowance)

    def compact(self, partition: Partition, allowance: int) -> None:
        """Drops a cleaned partition's dead tuples. If few are left, it returns to memory."""
        partition.depart(self._tick())
        partition.compact(self.is_probed, allowance)
        if self.weight + sum(partition.archive.weights) <= allowance:
            partition.come_back()

    def close(self) -> None:
        for partition in self.partitions:
            partition.archive.close()

    def save(self) -> Pieces:
        return chain(super().save(), *(partition.save() for partition in self.partitions))

    def restore(self, pieces: Pieces) -> None:
        super().restore(pieces)
        for partition in self.partitions:
            partition.restore(pieces)

    def _probe(self, tables: Tables, port: int, key: Any) -> bool:
        """Whether all other inputs have the key."""
        if self._stamp % _MEASURE_EVERY == 0:
            self._order.measure(port, key, tables)
        for other in self._order.of[port]:
            self.probes += 1
            if key not in tables.stores[other].by_key:
                return False
        return True

    def _tick(self) -> int:
        self._stamp += 1
        return self._stamp
