"""When a graph is committed, and how it is put back.

A commit runs the graph until no queue holds a tuple. Then the state of the operators follows from
the tuples that have been taken, and the outputs hold exactly their results. The outputs reach the
disk first, so whatever a crash leaves of them is at least what the checkpoint counts on.

The end of an input closes windows for good. So where a later run may get more from that input, the
last commit comes just before its end, and that run takes back what the end has written.
"""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

from spex.errors import QueryError, SourceError
from spex.flow.box import Box
from spex.flow.checkpoints.folder import CheckpointFolder
from spex.flow.checkpoints.plans import stored_name, stored_plan
from spex.flow.graph import Graph
from spex.flow.inlet import Inlet, Origin
from spex.flow.keeper import Keeper
from spex.flow.operators.sources import Source, Table
from spex.flow.reading.feed import Feed
from spex.flow.reading.recognition import Fate
from spex.flow.reading.sources import is_stored
from spex.flow.reading.trail import Entry
from spex.flow.state import Pieces
from spex.options import CHECKPOINT_INTERVAL

_WORK_PER_COMMIT = 25  # By default, the run goes on for so many times as long as a commit took.
_SECONDS_PER_ENTRY, _LONGEST_GUESS = 2e-6, 4.0


class Output(Protocol):
    def commit_point(self) -> Any:
        """Brings what it has to the disk. Returns a piece that says how much that is."""

    def resume(self, point: Any) -> None:
        """Goes back to a commit, not yet on the disk. Raises if the disk lacks that commit."""


class Checkpoints(Keeper):
    """
    Attributes:
        identity: What must stay the same from run to run, by the names that a refusal gives.
            By default it is the operators, as they describe themselves.
    """

    saves = True

    def __init__(self, graph: Graph, folder: str, interval: float | None) -> None:
        self._graph, self._folder, self._interval = graph, folder, interval
        self.identity: Mapping[str, str] | None = None
        self.outputs: Sequence[Output] = ()
        self._store: CheckpointFolder | None = None
        self._boxes: list[Box] = []
        self._inlets: dict[Origin, dict[Inlet, Box]] = {}
        self._is_active = self._has_guessed = False
        self._due = 0.0
        self._committed = 0  # the progress at the last commit

    def begin(self, boxes: Sequence[Box]) -> bool:
        self._boxes = [box for box in boxes if not box.is_guest]
        for box in self._boxes:
            if not stored_name(box.operator):
                raise QueryError(f"a checkpoint cannot hold the state of {box.operator.label()}")
            if isinstance(source := box.operator, Source):
                self._inlets.setdefault(source.inlet.origin, {})[source.inlet] = box
        self._store = CheckpointFolder(self._folder)
        for feed in self._stored_feeds().values():
            feed.trail.keep({})
        with self._store.read() as pieces:
            if pieces:
                self._restore(pieces)
        self._is_active = True
        self._graph.intake.kept_open = self._resumable()
        self._graph.watchers.append(self._watch)
        self._due = time.monotonic() + self._pause(0)
        if not pieces:
            self._write()  # so that a folder that takes no file is known before any input is read
        return bool(pieces)

    def survives_failure(self) -> bool:
        """Ends committing, so a later run meets the failure again. False with a live source."""
        has_pipe = self._has_pipe()
        if has_pipe:
            self.stop()
        self._retire()
        return not (has_pipe or any(feed.is_live for feed in self._stored_feeds().values()))

    def stop(self) -> None:
        if self._is_active:
            if self._has_pipe():
                self._graph.settle()
            self._commit()
            self._retire()

    def close(self) -> None:
        store, self._store, self._is_active = self._store, None, False
        if store:
            store.close()

    def _watch(self) -> None:
        if not self._is_active:
            return
        kept = self._graph.intake.kept_open
        if kept and all(each.is_closed for each in kept):
            if all(each.is_drained for each in kept):
                self._commit()
                self._retire()
                return
        else:  # One that ends long before the others would hold them up.
            for inlets in self._inlets.values():
                if all(each.is_drained for each in inlets):
                    kept.difference_update(inlets)
        if not self._has_guessed and time.monotonic() >= self._due:
            self._has_guessed = True
            self._due += self._pause(self._guessed_cost()) - self._pause(0)
        if time.monotonic() >= self._due:
            self._commit()

    def _guessed_cost(self) -> float:
        """The seconds that the first commit will take, by the size of the state."""
        entries = sum(each.size for box in self._boxes for each in box.operator.synopses())
        return min(entries * _SECONDS_PER_ENTRY, _LONGEST_GUESS)

    def _retire(self) -> None:
        self._is_active = False
        self._graph.intake.kept_open = set()

    def _commit(self) -> None:
        self._graph.flush()
        started = time.monotonic()
        if self._progress() != self._committed:
            self._write()
        now = time.monotonic()
        self._due = now + self._pause(now - started)

    def _write(self) -> None:
        assert self._store
        self._store.write(self._pieces())
        self._committed = self._progress()

    def _progress(self) -> int:
        documents = sum(feed.trail.finished_visits for feed in self._stored_feeds().values())
        return documents + sum(box.measures.tuples_in + box.has_ended for box in self._boxes)

    def _pause(self, cost: float) -> float:
        if self._interval is None:
            return max(CHECKPOINT_INTERVAL, _WORK_PER_COMMIT * cost)
        return self._interval

    def _pieces(self) -> Pieces:
        self._boxes = [box for box in self._boxes if box.is_open]  # A query may have been removed.
        is_over = all(box.has_ended for box in self._boxes)
        yield {
            "identity": self._identity(),
            "on_error": self._on_error(),
            "plan": stored_plan(self._boxes),
            "inputs": {name: feed.trail.entries() for name, feed in self._stored_feeds().items()},
            "outputs": [each.commit_point() for each in self.outputs],
            "times": [box.times() for box in self._boxes],
            "next_arrival": self._graph.intake.next_time,
            "is_over": is_over,
        }
        for box in () if is_over else self._boxes:
            yield from box.operator.save()
            yield stored_name(box.operator)

    def _restore(self, pieces: Pieces) -> None:
        head = next(pieces)
        identity = self._identity()
        for name in {**head["identity"], **identity}:
            if head["identity"].get(name) != identity.get(name):
                raise self._refusal(f"{name} has changed since this checkpoint; change it back")
        if head["on_error"] not in ("error", self._on_error()):  # A strict run met no bad value.
            raise self._refusal(f"on-error was {head['on_error']}; change it back")
        if head["plan"] != stored_plan(self._boxes):
            raise self._refusal(
                "the queries have another plan than in this checkpoint; "
                "run them as they were, with the spex that made it"
            )
        for box, times in zip(self._boxes, head["times"], strict=True):
            box.set_times(times)
        self._graph.intake.next_time = head["next_arrival"]
        self._restore_inputs(head["inputs"], head["is_over"])
        for output, point in zip(self.outputs, head["outputs"], strict=True):
            output.resume(point)
        for box in () if head["is_over"] else self._boxes:
            with self._reading(box):
                box.operator.restore(pieces)
                if next(pieces) != stored_name(box.operator):
                    raise ValueError
        self._committed = self._progress()

    def _restore_inputs(self, stored: dict[str, dict[str, Entry]], is_over: bool) -> None:
        feeds = self._stored_feeds()
        for origin, inlets in self._inlets.items():
            name, has_ended = _name_of(inlets), all(box.has_ended for box in inlets.values())
            if (name in feeds) != (name in stored):
                was = "a file" if name in stored else "a pipe"
                raise self._refusal(f"the input of {name} was {was}; give it so again")
            if name in feeds:
                feeds[name].trail.keep(self._recognised(feeds[name], stored[name], has_ended))
            elif has_ended and is_over:
                raise self._refusal(f"{name} has ended, and so has the run; keep its results")
            elif has_ended:
                self._graph.context.warn(f"{name} ended before the checkpoint, and is not read")
            for inlet, box in inlets.items():
                if box.has_ended:
                    inlet.close()
            if has_ended and isinstance(origin, Feed):
                origin.watch.is_open = True

    def _recognised(
        self, feed: Feed, entries: dict[str, Entry], has_ended: bool
    ) -> dict[str, Entry]:
        """The entries, checked against the documents. One that was read to its end may be gone."""
        fates = {key: fate for key, (fate,) in feed.fates([entries]).items()}
        for key, entry in entries.items():
            if entry["is_finished"] and entry["failure"]:
                continue
            if fates.get(key) is Fate.REPLACED:
                raise self._refusal(f"{key} has been replaced since this checkpoint; put it back")
            if key not in fates and entry["length"] and not (entry["is_finished"] or has_ended):
                raise self._refusal(f"{key} was being read, and is gone; put it back")
            entry["is_finished"] &= fates.get(key) is not Fate.GROWN
        for key, fate in fates.items() if has_ended else ():
            if fate in (None, Fate.GROWN):
                raise self._refusal(f"{key} has more than when its input ended; take that away")
        return entries

    @contextmanager
    def _reading(self, box: Box) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError, LookupError, AttributeError, StopIteration) as error:
            reason = f"this spex cannot read the state of {box.operator.label()}; use the old one"
            raise self._refusal(reason) from error

    def _refusal(self, reason: str) -> SourceError:
        return SourceError(f"{self._folder}: {reason}, or remove the checkpoint to start anew")

    def _identity(self) -> dict[str, str]:
        if self.identity is not None:
            return dict(self.identity)
        return {
            f"the flow, at its operator {place},": box.operator.label()
            for place, box in enumerate(self._boxes)
        }

    def _on_error(self) -> str:
        return next((each.options.on_error for each in self._stored_feeds().values()), "error")

    def _stored_feeds(self) -> dict[str, Feed]:
        return {
            _name_of(inlets): origin
            for origin, inlets in self._inlets.items()
            if isinstance(origin, Feed) and (origin.trail.is_kept or is_stored(origin.source))
        }

    def _has_pipe(self) -> bool:
        return len(self._stored_feeds()) < len(self._inlets)

    def _resumable(self) -> set[Inlet]:
        """The inlets whose end is not committed: streams of one source, or else of pipes."""
        streams = {
            inlet
            for inlets in self._inlets.values()
            for inlet, box in inlets.items()
            if not any(isinstance(queue.consumer.operator, Table) for queue in box.outputs)
        }
        if len({each.origin for each in streams}) > 1:
            stored = self._stored_feeds().values()
            streams = {each for each in streams if each.origin not in stored}
        return {each for each in streams if not self._inlets[each.origin][each].has_ended}


def _name_of(inlets: Mapping[Inlet, Box]) -> str:
    return " and ".join(dict.fromkeys(each.name for each in inlets))
