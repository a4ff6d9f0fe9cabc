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
from zoneinfo import ZoneInfo

import pytest

import spex
from spex.flow.batch import Batch
from spex.flow.box import Box, upstream
from spex.flow.checkpoints.plans import STORED_NAMES
from spex.flow.codec import pack, read_pieces
from spex.flow.operator import Operator
from spex.flow.operators.sets import Difference
from spex.flow.shedding.drops import Drop
from spex.flow.wiring import Wiring
from tests.cli.helpers import spex as command
from tests.flow.checkpoints.cases import CASES
from tests.flow.checkpoints.stored import flow_of_records
from tests.flow.checkpoints.test_flows import build
from tests.release import STORED


def again(piece):
    (found,) = read_pieces(io.BytesIO(pack(piece)))
    return found


def test_pieces_keep_their_types_and_their_order():
    piece = {
        (1, ("a", None)): [(), [], {2}, frozenset({(3,)}), deque([1], 5), range(1, 9, 2)],
        -(1 << 70): [-0.0, float("inf"), True, 1, b"1", "\ud800", Decimal("1.10"), Fraction(1, 3)],
        None: [date(2025, 1, 6), datetime(2025, 1, 6, tzinfo=UTC), timedelta(-1, 2, 3)],
    }
    assert repr(again(piece)) == repr(piece)
    autumn = datetime(2025, 10, 26, 2, 30, fold=1, tzinfo=ZoneInfo("Europe/Berlin"))
    for time in (autumn, autumn.replace(tzinfo=None), autumn.replace(tzinfo=UTC)):
        assert repr(again(time)) == repr(time)
    rows = [(n, (n, [n]), (n,) * (n % 2), ()) for n in range(20)]
    assert again((1, rows, [*rows, None])) == (1, rows, [*rows, None])
    assert again(random.Random(5)).random() == random.Random(5).random()
    for batch in (Batch([1, 2], [(1, (2,)), (None, ())], [1, -1]), Batch(range(2)), Batch((), ())):
        assert list(again(batch)) == list(batch)


def stored(name):
    """It was committed in the middle of its input, and its outputs have more than it counts on."""
    shutil.copytree(STORED / "checkpoint-1" / name, ".", dirs_exist_ok=True)
    return Path("command").read_text().split() if name != "flow" else []


def files():
    return {each: each.read_bytes() for each in Path().glob("*.*")}


@pytest.mark.parametrize("name", ["queries", "routes"])
def test_format_1_is_read(name):
    words = stored(name)
    printed, resumed = command(*words, "--checkpoint=state"), files()
    assert printed.status == 0
    shutil.rmtree("state")
    unbroken = command(*words, "--checkpoint=state")
    assert resumed == files()
    assert unbroken.out.endswith(printed.out) and 0 < len(printed.out) < len(unbroken.out) / 2


@pytest.mark.filterwarnings("ignore::spex.SpexWarning")
def test_format_1_of_a_flow_is_read():
    stored("flow")
    for rest, whole in zip(flow_of_records(checkpoint="state"), flow_of_records(), strict=True):
        assert 0 < len(rest) < len(whole) and rest == whole[-len(rest) :]


def test_the_stored_checkpoints_have_every_operator():
    """So a change to what any of them saves, or to their plans, is noticed."""
    names = set()
    for path in STORED.glob("checkpoint-*/*/state/checkpoint"):
        head = next(read_pieces(io.BytesIO(path.read_bytes().partition(b"\n")[2])))
        names.update(name for name, _, _ in head["plan"])
    assert sorted(names) == sorted(STORED_NAMES.values())


def test_the_same_operators_are_refused_if_they_are_wired_in_another_way(monkeypatch):
    words, build = stored("queries"), Wiring.build

    def with_sides_swapped(wiring, plan):
        end = build(wiring, plan)
        for box in upstream([end]):
            if isinstance(box.operator, Difference):
                box.inputs.reverse()
        return end

    monkeypatch.setattr(Wiring, "build", with_sides_swapped)
    before, outcome = files(), command(*words, "--checkpoint=state")
    assert outcome.status == 2 and "have another plan than in this checkpoint" in outcome.err
    assert files() == before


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
    planned = (each for each in all_operators() if not issubclass(each, Drop))
    assert sorted(each.__name__ for each in planned) == sorted(STORED_NAMES)


def test_no_front_end_has_an_operator_of_its_own():
    front_ends = ("spex.api", "spex.flow.builder", "spex.flow.cql", "spex.flow.routing")
    assert [each for each in all_operators() if each.__module__.startswith(front_ends)] == []


def test_the_cases_have_every_operator(monkeypatch):
    seen, create = set(), Box.__init__
    monkeypatch.setattr(Box, "__init__", lambda *given: seen.add(type(given[2])) or create(*given))
    for case in CASES.values():
        assert command(*case.prepare(), "--explain").status == 0
    build(spex.Flow())
    assert {each for each in all_operators() - seen if not issubclass(each, Drop)} == set()
