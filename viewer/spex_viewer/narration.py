"""One plain sentence on what a token did."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from spex.match import Match
from spex.network.observed import Token
from spex.plan.values import Scalar, to_string
from spex_viewer.drawing import shortened
from spex_viewer.frames import Candidate, Carried, Condition

_MOST_CLAUSES = 4
_QUIET_ENDS = {
    "document": "selects the document node, where every absolute path begins",
    "end-of-document": "leaves nothing to decide",
}


@dataclass(slots=True)
class Events:
    """What has happened on the current token. Transducers go by their labels."""

    matched: dict[str, None] = field(default_factory=dict)
    popped: dict[str, None] = field(default_factory=dict)
    updated: dict[str, None] = field(default_factory=dict)
    read_by: dict[str, None] = field(default_factory=dict)
    is_copied: bool = False
    gives_items: bool = False
    active: set[int] = field(default_factory=set)  # by index
    annotations: dict[Carried, None] = field(default_factory=dict)
    candidates: dict[int, Candidate] = field(default_factory=dict)
    results: list[Match | Scalar] = field(default_factory=list)


def narrate(
    token: Token,
    events: Events,
    opened: Sequence[Condition],
    settled: Sequence[Condition],
    results_so_far: int,
) -> str:
    done = {condition.name for condition in settled}
    own, others = _verdicts(token, list(events.candidates.values()))
    causes = [
        *_listed("matches", list(events.matched)),
        *_openings([condition for condition in opened if condition.name not in done]),
    ]
    settlements, effects = _settlements(settled), others + _releases(events, results_so_far)
    routine = [
        *_listed("is read by", list(events.read_by)),
        *["is copied into a held candidate"] * events.is_copied,
        *_listed("pops the stack of", list(events.popped)),
        *_listed("updates the memory of", list(events.updated)),
    ]
    # Routine is told only beside a single piece of news: after a cause, and before an effect.
    routine = routine[: max(2 - len(causes + settlements + own + effects), 0)]
    middle = [*settlements, *own, *routine] if own else [*routine, *settlements]
    clauses = [*causes, *middle, *effects][-_MOST_CLAUSES:]
    quiet = "changes nothing" if events.active else "passes by, since no transducer watches it"
    return f"{_subject(token)} {_joined(clauses or [_QUIET_ENDS.get(token.kind, quiet)])}."


def _subject(token: Token) -> str:
    if token.kind == "text":
        words = shortened(" ".join(token.text.split()), 30)
        return f"The text “{words}”" if words else "White space"
    name = shortened(token.name, 30)
    return {
        "document": "The start of the document",
        "end-of-document": "The end of the document",
        "start": f"<{name}>",
        "end": f"</{name}>",
        "comment": "A comment",
    }.get(token.kind, "A processing instruction")


def _joined(parts: Sequence[str]) -> str:
    if len(parts) < 3:
        return (", and " if any(" and " in part for part in parts) else " and ").join(parts)
    return f"{', '.join(parts[:-1])}, and {parts[-1]}"


def _listed(verb: str, things: Sequence[str]) -> list[str]:
    shown = things if len(things) < 3 else [things[0], f"{len(things) - 1:,} other steps"]
    return [f"{verb} {' and '.join(shown)}"] if things else []


def _openings(opened: Sequence[Condition]) -> list[str]:
    if len(opened) > 2:
        return [f"opens {len(opened):,} questions"]
    forms = ("{} for {}", "{} ({})")
    return _listed(
        "opens", [forms[not c.question.endswith(")")].format(c.name, c.question) for c in opened]
    )


def _settlements(settled: Sequence[Condition]) -> list[str]:
    """Tells the first condition that settled, the cause, and the last, its consequence."""
    decided = [each for each in settled if not re.fullmatch(r"[cv]\d+", str(each.outcome))]
    ends = [*decided[:1], *decided[1:][-1:]] or settled[:1]
    return _listed("makes", [f"{each.name} {_being(str(each.outcome))}" for each in ends])


def _being(outcome: str) -> str:
    return outcome if outcome in ("true", "false") else f"= {outcome}"


def _verdicts(token: Token, candidates: Sequence[Candidate]) -> tuple[list[str], list[str]]:
    """On the token's own node, and on earlier ones."""
    own, clauses = [], []
    for each in [each for each in candidates if each.token == token.number][:1]:
        article = "is" if each.node[0] != "@" else f"has {each.node},"
        how = {"waiting": f"that {each.note}", "accepted": "accepted at once"}
        if each.is_held or each.state == "dropped":
            own.append(f"{article} a candidate {how.get(each.state, 'dropped at once')}")
    for state, verb in (("dropped", "drops"), ("accepted", "accepts")):
        nodes = [c.node for c in candidates if c.state == state and c.token != token.number]
        if nodes:
            many = f"{len(nodes):,} candidates"
            clauses.append(f"{verb} {many if nodes[1:] else 'the candidate ' + nodes[0]}")
    return own, clauses


def _releases(events: Events, last: int) -> list[str]:
    if not (results := events.results):
        return []
    if not isinstance(results[0], Match) and not events.gives_items:
        return [f"decides the answer, {shortened(to_string(results[0]), 30) or 'an empty string'}"]
    first = last - len(results) + 1
    return [
        f"releases results {first:,} to {last:,}" if results[1:] else f"releases result {last:,}"
    ]
