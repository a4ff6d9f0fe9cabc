"""The stored form, and the operators that must have one."""

import io
import pkgutil
import random
import shutil
from collections import deque
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from importlib import import_module
from pathlib import Path

import spex
from spex.flow.batch import Batch
from spex.flow.box import Box
from spex.flow.checkpoints.codec import packer, unpacked
from spex.flow.operator import Operator
from spex.flow.shedding.drops import Drop
from tests.cli.helpers import spex as command
from tests.flow.checkpoints.cases import CASES
from tests.flow.checkpoints.test_flows import build
from tests.release import STORED


def again(piece):
    (found,) = unpacked(io.BytesIO(packer()(piece)))
    return found


def test_pieces_keep_their_types_and_their_order():
    piece = {
        (1, ("a", None)): [(), [], {2}, frozenset({(3,)}), deque([1], 5), range(1, 9, 2)],
        -(1 << 70): [-0.0, float("inf"), True, 1, b"1", "\ud800", Decimal("1.10"), Fraction(1, 3)],
        None: [date(2025, 1, 6), datetime(2025, 1, 6, tzinfo=UTC), timedelta(-1, 2, 3)],
    }
    assert repr(again(piece)) == repr(piece)
    rows = [(n, (n, [n]), (n,) * (n % 2), ()) for n in range(20)]
    assert again((1, rows, [*rows, None])) == (1, rows, [*rows, None])
    assert again(random.Random(5)).random() == random.Random(5).random()
    for batch in (Batch([1, 2], [(1, (2,)), (None, ())], [1, -1]), Batch(range(2)), Batch((), ())):
        assert list(again(batch)) == list(batch)


def test_format_1_is_read():
    """It was committed in the middle of its input, and its outputs have more than it counts on."""
    shutil.copytree(STORED / "checkpoint-1", ".", dirs_exist_ok=True)
    words = ["run", "script.sql", "--input=s=s.xml", "--input=t=t.csv"]
    names = ["q1.csv", "q2.csv", "q3.csv", "q4.csv"]
    words += (f"--output={name[:2]}={name}" for name in names)
    printed = command(*words, "--output=s=-", "--checkpoint=state")
    resumed = [Path(name).read_bytes() for name in names]
    assert printed.status == 0
    unbroken = command(*words, "--output=s=-")
    assert resumed == [Path(name).read_bytes() for name in names]
    assert unbroken.out.endswith(printed.out) and 0 < len(printed.out) < len(unbroken.out) / 2


def all_operators():
    """Those that can stand in a graph, as the bases of others cannot."""
    for module in pkgutil.walk_packages(spex.flow.__path__, "spex.flow."):
        import_module(module.name)
    found, stack = set(), [Operator]
    while stack:
        kinds = [each for each in stack.pop().__subclasses__() if each.__module__[:5] == "spex."]
        stack += kinds
        found.update(kinds)
    return {
        each
        for each in found
        if each.process is not Operator.process and each.label is not Operator.label
        if not each.__name__.startswith("_")
    }


def test_every_operator_says_what_its_state_is():
    class Forgetful(Operator):
        pass

    assert not Forgetful.can_be_saved()
    assert [each for each in all_operators() if not each.can_be_saved()] == []


def test_the_cases_have_every_operator(monkeypatch):
    seen, create = set(), Box.__init__
    monkeypatch.setattr(Box, "__init__", lambda *given: seen.add(type(given[2])) or create(*given))
    for case in CASES.values():
        assert command(*case.prepare(), "--explain").status == 0
    build(spex.Flow())
    assert {each for each in all_operators() - seen if not issubclass(each, Drop)} == set()
