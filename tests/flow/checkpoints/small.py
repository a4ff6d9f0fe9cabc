"""Sizes at which a small input has many commits, cuts, members and parts."""

from spex.driver import cutting
from spex.flow.intake import Intake
from spex.flow.reading import plain
from spex.output import committed


def shrink(monkeypatch, batch_size):
    create, read_lines = Intake.__init__, plain.read_lines

    def few_lines(*arguments):
        for lines in read_lines(*arguments):
            yield from (lines[at : at + 50] for at in range(0, len(lines) or 1, 50))

    monkeypatch.setattr(Intake, "__init__", lambda *given: create(*given[:-1], batch_size))
    monkeypatch.setattr(plain, "read_lines", few_lines)
    monkeypatch.setattr(cutting, "CUT_BYTES", 1500)
    monkeypatch.setattr(committed, "MEMBER_BYTES", 5000)
    monkeypatch.setattr(committed, "PART_ROWS", 150)
