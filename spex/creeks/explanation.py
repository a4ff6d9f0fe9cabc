"""A program as creeks and operators, for `--explain`."""

from __future__ import annotations

from typing import NamedTuple

from spex.creeks.operators import Aggregation, Operator
from spex.creeks.program import Program


class Box(NamedTuple):
    """An operator after the ones before it. Queries that start alike share their boxes."""

    number: int  # from 1
    follows: int  # the box before it, or 0 for the input
    operator: Operator
    marks: dict[int, str]  # by level: its text, "-" for its context and "+" for what it spans
    queries: list[str]


def boxes_of(program: Program) -> list[Box]:
    boxes: dict[tuple[int, Operator], Box] = {}
    for name, expressions in program.queries.items():
        last = 0
        for expression in expressions:
            for operator, _ in expression.operators:
                signs = {n: cell for n, cell in enumerate(expression.cells, 1) if cell in "+-"}
                if isinstance(operator, Aggregation) and operator.context:
                    signs[operator.context] = "-"
                marks = signs | {operator.level: str(operator)}
                new = Box(len(boxes) + 1, last, operator, marks, [])
                box = boxes.setdefault((last, operator), new)
                box.queries.append(name)
                last = box.number
    return list(boxes.values())


def level_count(program: Program) -> int:
    return max(len(each.cells) for query in program.queries.values() for each in query)


def explanation(program: Program) -> str:
    boxes = boxes_of(program)
    sections = {
        f"creeks {name}".strip(): _creeks([box for box in boxes if name in box.queries], program)
        for name in program.queries
    }
    if shared := [box for box in boxes if box.queries[1:]]:
        sections["shared"] = "\n".join(
            f"({box.number}) {box.operator}: {', '.join(box.queries)}" for box in shared
        )
    stages = program.first.with_readers()
    for number, stage in enumerate(stages, 1):
        sections["network" + f" {number}" * (len(stages) > 1)] = str(stage.network)
    if program.partners:
        sections["network of the second stream"] = str(program.partners.network)
    held = [str(stage.memory) for stage in stages]
    held += ["holds the window of the join"] * bool(program.partners)
    sections["memory"] = "\n".join(
        dict.fromkeys([each for each in held if each != "depth only"] or held)
    )
    return "".join(
        title + "\n" + "".join(f"  {line}\n" for line in body.splitlines())
        for title, body in sections.items()
    )


def _creeks(boxes: list[Box], program: Program) -> str:
    labels = [f"({box.number}) {box.operator}" for box in boxes]
    count = level_count(program)
    lines = []
    for level in range(1, count + 1):
        cells = (
            f"[{label if level == box.operator.level else box.marks[level]:^{len(label)}}]"
            if level in box.marks
            else "─" * (len(label) + 2)
            for box, label in zip(boxes, labels, strict=True)
        )
        lines.append(f"level {level:>{len(str(count))}} ──{'──'.join(cells)}──>")
    return "\n".join(lines)
