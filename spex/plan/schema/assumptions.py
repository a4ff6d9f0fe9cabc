"""What a plan takes on trust from a schema, in a form that an engine can check."""

from __future__ import annotations

from typing import NamedTuple

from spex.plan.network import Network
from spex.plan.patterns import NOWHERE
from spex.plan.transducers.checks import Check


class Assumption(NamedTuple):
    """The patterns are those of the planner that made it. By `rule`:

    - `placed`: every `subject` is also a `mark`. It is unconfirmed while a `context` is open;
    - `required`: every `context` has a child that is a `subject`;
    - `ordered`: once a `mark` has started, its parent gets no further child that is a `subject`;
    - `ordered below`: nor a further descendant.
    """

    rule: str
    statement: str
    gain: str
    subject: int
    mark: int = NOWHERE
    context: int = NOWHERE


def assumptions(network: Network) -> list[str]:
    """Each assumption that the network checks, with what the plan gains from it."""
    checks = (each for each in network.transducers if isinstance(each, Check))
    return [f"{check.statement}: {check.gain}" for check in checks]
