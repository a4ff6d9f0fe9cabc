"""Runs a network's patterns as one deterministic automaton, built as names are met."""

from __future__ import annotations

from functools import lru_cache

from spex.network.values import split_name
from spex.plan.network import Network
from spex.plan.nodes import ATTRIBUTE, DOCUMENT, NAMESPACE
from spex.plan.patterns import matched_by_node

State = frozenset[int]  # the patterns that a node matches


class Automaton:
    def __init__(self, network: Network) -> None:
        self.network = network
        self.step = lru_cache(maxsize=1 << 14)(self._step)
        self.watchers = lru_cache(maxsize=1 << 14)(self._watchers)
        self.watches_attributes = bool(network.watched_kinds & ATTRIBUTE)
        self.watches_namespaces = bool(network.watched_kinds & NAMESPACE)

    def _step(self, parent: State, kind: int, name: str, uri: str) -> State:
        prefix, local = split_name(name)
        return matched_by_node(
            self.network.patterns,
            None if kind == DOCUMENT else parent,
            lambda test: test.accepts(kind, prefix, local, uri),
        )

    def _watchers(self, state: State) -> list[int]:
        """The transducers to wake, each after its inputs."""
        return [n for n, spec in enumerate(self.network.transducers) if spec.watch in state]
