"""A query as boxes and arrows. Each box is one call of a method of `Stream`.

The same arguments are passed to the method and printed as Python, so both give the same results.
"""

from __future__ import annotations

import keyword
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from spex.api.box_forms import FORMS, arguments_of
from spex.api.stream import Stream
from spex.errors import ScriptError, SpexError
from spex.flow.operators.sources import inlets_of
from spex.flow.program import Program
from spex.flow.reading.feed import Feed
from spex.flow.relation import Relation

MOST_BOXES = 64
_Columns = list[tuple[str, str]]  # names and types


class _Box(NamedTuple):
    kind: str
    inputs: list[Any]  # each a box and one of its outputs, or None
    values: dict[str, Any]


class _Waiting(Exception):
    """A box further up has an error."""


class Diagrams:
    """The diagrams over one running script, which `Flow` would run with the keywords `options`."""

    def __init__(self, program: Program, script: str, options: Mapping[str, Any]) -> None:
        self._program, self._script, self._options = program, script, options
        self.forms = {
            kind: form._asdict() | {"fields": [field._asdict() for field in form.fields]}
            for kind, form in FORMS.items()
        }

    def check(self, boxes: object, names: Mapping[str, Relation]) -> dict[str, Any]:
        """Each box's error, columns and offers, and the Python if the output has all it needs."""
        draft = _Draft(self._program, boxes, names)
        relation = draft.result()
        return {"boxes": draft.reports, "python": relation and self._python(draft, relation)}

    def query(self, boxes: object, names: Mapping[str, Relation]) -> tuple[str, Relation]:
        """In a few words, and as a relation."""
        draft = _Draft(self._program, boxes, names)
        if (relation := draft.result()) is None:
            raise ScriptError(draft.first_error())
        return " → ".join(draft.boxes[number].kind for number in draft.needed()), relation

    def _python(self, draft: _Draft, relation: Relation) -> str:
        origins = ((inlet.name, inlet.origin) for inlet in inlets_of(relation.plan))
        inputs = {name: origin.source for name, origin in origins if isinstance(origin, Feed)}
        return "\n".join(
            [
                "import spex\n",
                f'SCRIPT = """\\\n{_inside_quotes(self._script.rstrip())}\n"""\n',
                f"flow = spex.Flow({_arguments_text([], self._options)})",
                f"flow.execute(SCRIPT, {inputs!r})",
                *(draft.lines[number] for number in draft.needed()),
                "flow.run()\n",
            ]
        )


class _Draft:
    def __init__(self, program: Program, boxes: object, names: Mapping[str, Relation]) -> None:
        self.boxes = _boxes_of(boxes)
        self.lines: dict[int, str] = {}  # inputs first
        self.reports: dict[int, dict[str, Any]] = {}
        self._program, self._names = program, names
        self._streams: dict[int, tuple[Stream, ...]] = {}
        self._sources: dict[int, list[int]] = {}
        self._open: list[int] = []
        (self._output,) = (n for n, box in self.boxes.items() if box.kind == "output")
        for number in self.boxes:
            self._visit(number)

    def result(self) -> Relation | None:
        streams = self._streams.get(self._output)
        return streams[0]._relation if streams else None

    def needed(self) -> list[int]:
        needed = {self._output}
        for number in reversed(self.lines):
            needed.update(self._sources[number] if number in needed else ())
        return [number for number in self.lines if number in needed]

    def first_error(self) -> str:
        number = self._output
        while not self.reports[number]["error"]:
            number = next(each for each in self._sources[number] if each not in self._streams)
        return f"box {number}, {self.boxes[number].kind}: {self.reports[number]['error']}"

    def _visit(self, number: int) -> None:
        if number in self.reports:
            return
        report: dict[str, Any] = {"error": None, "columns": None, "offers": {}}
        self.reports[number] = report
        self._open.append(number)
        try:
            self._streams[number] = self._make(number, self.boxes[number])
            report["columns"] = _columns_of(self._streams[number][0])
        except _Waiting:
            pass
        except (SpexError, ValueError, TypeError, OverflowError) as error:
            report["error"] = str(error)
        self._open.pop()

    def _make(self, number: int, box: _Box) -> tuple[Stream, ...]:
        inputs, names = self._inputs(number, box)
        positional, keywords = arguments_of(box.kind, box.values)
        if box.kind == "input":
            name = keywords["name"]
            if name not in self._names or not self._names[name].is_stream:
                raise ScriptError(f"this run has no stream {name}")
            self.lines[number] = f"box{number} = flow[{name!r}]"
            return (Stream(self._program, self._names[name]),)
        if box.kind == "output":
            self.lines[number] = f"{names[0]}.to(print)"
            return (inputs[0],)
        made = getattr(inputs[0], box.kind)(*inputs[1:], *positional, **keywords)
        text = _arguments_text([*names[1:], *map(repr, positional)], keywords)
        self.lines[number] = f"box{number} = {names[0]}.{box.kind}({text})"
        return made if isinstance(made, tuple) else (made,)

    def _inputs(self, number: int, box: _Box) -> tuple[list[Stream], list[str]]:
        """The streams, and their names in Python. Their columns are offered even if one lacks."""
        count = FORMS[box.kind].inputs
        arrows = [*filter(None, box.inputs)] if box.kind == "union" else box.inputs[:count]
        arrows += [None] * (count - len(arrows))
        self._sources[number] = [source for source, _ in filter(None, arrows)]
        streams = [self._stream_at(*arrow) if arrow else None for arrow in arrows]
        self.reports[number]["offers"] = _offers(*streams[:2])
        if None in arrows:
            which = f"input {arrows.index(None) + 1}" if count > 1 else "its input"
            raise ScriptError(f"{which} is not wired")
        if None in streams:
            raise _Waiting
        return [*filter(None, streams)], [
            f"box{source}" + f"[{output}]" * (self.boxes[source].kind == "filter")
            for source, output in arrows
        ]

    def _stream_at(self, source: int, output: int) -> Stream | None:
        if source in self._open:
            raise ScriptError(f"the arrow from box {source} closes a circle")
        self._visit(source)
        if source not in self._streams:
            return None
        if source == self._output or not 0 <= output < len(self._streams[source]):
            raise ScriptError(f"box {source} has no output {output + 1}")
        return self._streams[source][output]


def _boxes_of(given: Any) -> dict[int, _Box]:
    try:
        boxes = {e["number"]: _Box(e["kind"], [*e["inputs"]], {**e["values"]}) for e in given}
        arrows = [arrow for box in boxes.values() for arrow in box.inputs if arrow is not None]
        is_sound = (
            all(type(n) is int and n >= 0 and box.kind in FORMS for n, box in boxes.items())
            and all(type(a) is type(b) is int and a in boxes for a, b in arrows)
            and [box.kind for box in boxes.values()].count("output") == 1
        )
    except (KeyError, TypeError, ValueError):
        is_sound = False
    if not is_sound:
        raise ScriptError("these are no boxes and arrows with one output")
    if len(boxes) > MOST_BOXES:
        raise ScriptError(f"a query may have at most {MOST_BOXES} boxes")
    return boxes


def _columns_of(stream: Stream) -> _Columns:
    return [(column.name, str(column.type)) for column in stream._columns]


def _offers(first: Stream | None = None, second: Stream | None = None) -> dict[str, _Columns]:
    own, other = (_columns_of(stream) if stream else [] for stream in (first, second))
    offers = {"first": own, "second": other, "joined": own}
    offers["common"] = [(name, type) for name, type in own if name in dict(other)]
    if first and second:
        with suppress(ValueError):  # The box reports that itself.
            offers["joined"] = _columns_of(first.join(second, window=1))
    return offers


def _arguments_text(positional: list[str], keywords: Mapping[str, Any]) -> str:
    """A user's name is a keyword only where Python would read it as the same name."""
    plain = (n.isascii() and n.isidentifier() and not keyword.iskeyword(n) for n in keywords)
    if all(plain) and "__debug__" not in keywords:
        return ", ".join([*positional, *(f"{name}={value!r}" for name, value in keywords.items())])
    return ", ".join([*positional, f"**{dict(keywords)!r}"])


def _inside_quotes(text: str) -> str:
    """The text, escaped for a Python literal in three double quotes."""
    return "\n".join(
        "".join('\\"' if each == '"' else repr(each)[1:-1] for each in line)
        for line in text.split("\n")
    )
