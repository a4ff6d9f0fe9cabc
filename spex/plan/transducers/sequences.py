"""The transducers that tell a sequence which node it holds."""

from __future__ import annotations

from spex.plan.patterns import ANYWHERE
from spex.plan.transducers import Transducer


class Identity(Transducer):
    """Five numbers: a node's place in document order, its kind, its offset, its line, and how many
    namespace declarations it inherits."""

    kind = "identity"


class Path(Transducer):
    """What `path()` gives."""

    kind, watch = "path", ANYWHERE
