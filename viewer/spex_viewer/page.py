"""The step-through page: every stage of a query, and a recorded run."""

from __future__ import annotations

import os
from html import escape
from typing import Any

from spex.match import Match
from spex.output.files import write_whole
from spex.plan.values import Scalar, to_string
from spex.source.document import Document, Origin
from spex_rewriter import syntax
from spex_viewer.drawing import shortened
from spex_viewer.frames import Frame
from spex_viewer.glossary import role_of
from spex_viewer.network_drawing import StackRoom, draw_network, draw_network_for_run
from spex_viewer.pages import build_page, static
from spex_viewer.pieces import as_written, changes, spelt_out
from spex_viewer.provenance import Places, operators_by_transducer
from spex_viewer.stage_drawings import NOTHING_TO_REWRITE, draw_logical, draw_syntax
from spex_viewer.text import sections
from spex_viewer.tracing import Trace
from spex_viewer.trees import logical_tree, syntax_tree

SAMPLE_QUERY = "//book[price < 10]/title"
SAMPLE_NOTICE = "No document was given, so this is a run on a small sample."

_SCRIPTS = ("stages.js", "network.js", "document.js", "panels.js", "player.js", "editor.js")
_SMALL_NETWORK = 10  # transducers; it leaves room for deeper stacks
_LONGEST_RESULT = 400
_RESULTS_OF_ONE_TOKEN = 1000


class Page:
    """The step-through page, as `html`. It shows itself in Jupyter."""

    def __init__(self, data: dict[str, Any], title: str) -> None:
        self._title = title
        self.html = build_page(
            f"spex: {title}",
            "viewer.html",
            styles=("stages.css", "run.css"),
            scripts=_SCRIPTS,
            data=data,
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        write_whole(path, self.html.encode())

    def __repr__(self) -> str:
        return f"<step-through page for {self._title}>"

    def _repr_html_(self) -> str:
        style = "width:100%;height:720px;border:1px solid #8884;border-radius:8px"
        frame = f'title="spex" sandbox="allow-scripts" style="{style}"'
        return f'<div><iframe {frame} srcdoc="{escape(self.html)}"></iframe></div>'


def sample_document() -> Document:
    return Document(Origin("the sample"), iter([static("sample.xml").encode()]))


def page_of(trace: Trace, notice: str = "") -> Page:
    return Page({"view": view_data(trace, notice)}, trace._compiled.xpath)


def view_data(trace: Trace, notice: str = "") -> dict[str, Any]:
    compiled = trace._compiled
    rewrite, words = compiled.rewrite, sections(compiled)
    return {
        "query": as_written(compiled.xpath, rewrite.original),
        "speltOut": spelt_out(rewrite.original),
        "rules": changes(rewrite),
        "noRules": NOTHING_TO_REWRITE,
        "reverseAxes": words["reverse axes"],
        "memory": words["memory"],
        "drawings": {
            "syntax": draw_syntax(rewrite.original).themed_svg(),
            "logical": draw_logical(compiled.logical).themed_svg(),
            "network": draw_network(compiled.network).themed_svg(),
        },
        "links": _links(trace),
        "transducers": [(each.label, role_of(each)) for each in compiled.network.transducers],
        "selectsNodes": compiled.result_type == "node-set",
        "run": _run(trace, notice),
    }


def _links(trace: Trace) -> dict[str, list[str]]:
    """For each node of a drawing, the keys that it shares with what it stands for elsewhere."""
    compiled = trace._compiled
    places = Places(compiled)
    links = {
        f"s{number}": [f"p{node.subject.at}"]
        for number, node in enumerate(syntax_tree(compiled.rewrite.original))
        if isinstance(node.subject, syntax.Step)
    }
    keys: dict[object, list[str]] = {}
    for number, node in enumerate(logical_tree(compiled.logical)):
        own = [f"p{place}" for place in places.of(node.subject)] or [f"o{number}"]
        links[f"o{number}"] = keys.setdefault(node.subject, own)
    origins = operators_by_transducer(compiled)
    for index in range(len(compiled.network.transducers)):
        shared = {key for operator in origins.get(index, ()) for key in keys.get(operator, ())}
        links[f"t{index}"] = sorted(shared) or [f"t{index}"]
    return links


def _run(trace: Trace, notice: str) -> dict[str, Any]:
    rooms = _stack_rooms(trace)
    pool: dict[object, int] = {}  # Most of a frame is as it was in the one before.

    def pooled(items: tuple[object, ...]) -> list[int]:
        return [pool.setdefault(item, len(pool)) for item in items]

    def frame_data(frame: Frame) -> dict[str, Any]:
        return {
            **frame.token._asdict(),
            "sentence": frame.sentence,
            "active": frame.active,
            "annotations": pooled(frame.annotations),
            "stacks": pooled(frame.stacks),
            "conditions": pooled(frame.conditions),
            "candidates": pooled(frame.candidates),
            "counts": (frame.open_conditions, frame.held_candidates, len(frame.results)),
            "results": list(map(_result_text, frame.results[:_RESULTS_OF_ONE_TOKEN])),
            "held": frame.held_bytes,
            "heldBy": pooled(frame.held_by),
        }

    return {
        "name": os.path.basename(trace.name or ""),
        "notice": " ".join(filter(None, (notice, _window_notice(trace)))),
        "error": trace.error and str(trace.error),
        "drawing": draw_network_for_run(trace._compiled.network, rooms).themed_svg(),
        "stackRows": {index: room.rows for index, room in rooms.items()},
        "ancestors": trace.ancestors,
        "earlierResults": trace.earlier_results,
        "frames": list(map(frame_data, trace)),
        "pool": list(pool),
    }


def _stack_rooms(trace: Trace) -> dict[int, StackRoom]:
    most_rows = 5 if len(trace._compiled.network.transducers) <= _SMALL_NETWORK else 3
    rooms: dict[int, StackRoom] = {}
    for stack in {stack for frame in trace for stack in frame.stacks}:
        rows, characters = rooms.get(stack.transducer, (0, 0))
        values = (len(node) + (1 if v in ("true", "false") else len(v)) for node, v in stack.top)
        rows = min(max(rows, stack.depth), most_rows)
        rooms[stack.transducer] = StackRoom(rows, max(characters, *values))
    return dict(sorted(rooms.items()))


def _window_notice(trace: Trace) -> str:
    first, last = trace[0].token, trace[-1].token
    if not first.number and not trace.has_more:
        return ""
    end = last.number - (last.kind == "end-of-document")
    return (
        f"Only a window of the document is traced: tokens {max(first.number, 1):,} to {end:,}"
        f"{', and more follow' if trace.has_more else ''}. --from and --tokens choose another."
    )


def _result_text(result: Match | Scalar) -> str:
    return shortened(
        result.xml if isinstance(result, Match) else to_string(result), _LONGEST_RESULT
    )
