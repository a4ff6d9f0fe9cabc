"""What a release has offered stays, and one thing has one name."""

from collections import defaultdict
from pathlib import Path

import pytest

from spex.cli.commands import all_commands
from spex.driver.keywords import Options, RunOptions
from spex.driver.settings import RUN_KEYS

SNAPSHOT = Path(__file__).with_name("surface.txt")


@pytest.mark.heavy
def test_the_surface_is_that_of_the_snapshot():
    pytest.importorskip("pyspark", reason="spex.spark is a part of the surface")
    from tests.release.surface import facts

    promised, offered = set(SNAPSHOT.read_text().splitlines()), set(facts())
    assert not promised - offered, "programs may rely on these; see docs/compatibility.md"
    assert not offered - promised, "python -m tests.release.surface > tests/release/surface.txt"


def test_a_flag_is_spelled_alike_in_all_subcommands():
    shorts, longs = defaultdict(set), defaultdict(set)
    for option in (option for command in all_commands() for option in command.options):
        shorts[option.name].add((option.short, len(option.values), option.default))
        longs[option.short].add(option.name)
    assert [name for name, spellings in shorts.items() if len(spellings) > 1] == []
    assert [short for short, names in longs.items() if short and len(names) > 1] == []


def test_the_command_line_passes_on_every_keyword_of_a_run():
    assert set(RUN_KEYS) == set(RunOptions.__annotations__)


def test_every_keyword_is_a_flag_of_the_same_name():
    flags = {option.key for option in all_commands()[0].options}
    assert set(Options.__annotations__) - flags == {"namespaces", "variables"}  # -N, --arg
