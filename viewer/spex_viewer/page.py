"""The step-through page: every stage of a query, and a recorded run."""

from __future__ import annotations

import os
from html import escape
from itertools import accumulate
from typing import Any

from spex.match import Match
from spex.output.files import write_whole
from spex.plan.values import Scalar, to_string
from spex.source.document import Document, Origin
from spex_viewer.drawing import shortened
from spex_viewer.frames import Frame
from spex_viewer.glossary import METHODS, role_of
from spex_viewer.lights import fates, links
from spex_viewer.network_drawing import StackRoom, draw_network, draw_network_for_run
from spex_viewer.pages import build_page, static
from spex_viewer.pieces import as_written, changes, spelt_out
from spex_viewer.stage_drawings import NOTHING_TO_REWRITE, draw_logical, draw_syntax
from spex_viewer.text import reverse_axis_methods
from spex_viewer.trace import Trace

SAMPLE_QUERY = "//book[price < 10]/title"
SAMPLE_NOTICE = "No document was given, so this is a run on a small sample."

_SCRIPTS = (
    *("focus.js", "stages.js", "network.js", "document.js", "panels.js", "tip.js"),
    *("player.js", "places.js", "editor.js", "controls.js"),
)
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
        frame = f'title="spex" sandbox="allow-scripts allow-forms" style="{style}"'
        return f'<div><iframe {frame} srcdoc="{escape(self.html)}"></iframe></div>'


def sample_document() -> Document:
    return Document(Origin("the sample"), iter([static("sample.xml").encode()]))


def page_of(trace: Trace, notice: str = "") -> Page:
    return Page({"view": view_data(trace, notice)}, trace._compiled.xpath)


def view_data(trace: Trace, notice: str = "") -> dict[str, Any]:
    compiled = trace._compiled
    rewrite, rules = compiled.rewrite, changes(compiled.rewrite)
    keys = links(compiled, rules)
    return {
        "query": as_written(compiled.xpath, rewrite.original),
        "speltOut": spelt_out(rewrite.original),
        "rules": rules,
        "noRules": NOTHING_TO_REWRITE,
        "reverseAxes": [(each, METHODS[each]) for each in reverse_axis_methods(compiled)],
        "memory": str(compiled.memory),
        "drawings": {
            "syntax": draw_syntax(rewrite.original).themed_svg(),
            "logical": draw_logical(compiled.logical).themed_svg(),
            "network": draw_network(compiled.network).themed_svg(),
        },
        "links": keys,
        "fates": fates(compiled, rules, keys),
        "transducers": [(each.label, role_of(each)) for each in compiled.network.transducers],
        "selectsNodes": compiled.result_type == "node-set",
        "run": _run(trace, notice),
    }


def _run(trace: Trace, notice: str) -> dict[str, Any]:
    rooms = _stack_rooms(trace)
    pool: dict[object, int] = {}  # Most of a frame is as it was in the one before.

    def pooled(items: tuple[object, ...]) -> list[int]:
        return [pool.setdefault(item, len(pool)) for item in items]

    def frame_data(frame: Frame, earlier_results: int) -> dict[str, Any]:
        wanted = (trace._window.result or 0) - earlier_results
        skipped = max(wanted - _RESULTS_OF_ONE_TOKEN // 2, 0) * (frame.token.number == trace.goal)
        results = frame.results[skipped : skipped + _RESULTS_OF_ONE_TOKEN]
        return {
            **frame.token._asdict(),
            "sentence": frame.sentence,
            "active": frame.active,
            "annotations": pooled(frame.annotations),
            "stacks": pooled(frame.stacks),
            "conditions": pooled(frame.conditions),
            "candidates": pooled(frame.candidates),
            "counts": (frame.open_conditions, frame.held_candidates, len(frame.results)),
            "results": list(map(_result_text, results)),
            "earlierResults": earlier_results,
            "firstListed": earlier_results + skipped + 1,
            "held": frame.held_bytes,
            "heldBy": pooled(frame.held_by),
        }

    earlier = accumulate((len(frame.results) for frame in trace), initial=trace.earlier_results)
    return {
        "name": os.path.basename(trace.name or ""),
        "notice": " ".join(filter(None, (notice, _window_notice(trace)))),
        "error": trace.error and str(trace.error),
        "drawing": draw_network_for_run(trace._compiled.network, rooms).themed_svg(),
        "stackRows": {index: room.rows for index, room in rooms.items()},
        "ancestors": trace.ancestors,
        "hasMore": trace.has_more,
        "totalResults": trace.total_results,
        "goal": trace.goal,
        "goalResult": trace._window.result,
        "isAtPeak": trace._window.is_at_peak,
        "frames": list(map(frame_data, trace, earlier)),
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
        f"{', and more follow' if trace.has_more else ''}."
    )


def _result_text(result: Match | Scalar) -> str:
    return shortened(
        result.xml if isinstance(result, Match) else to_string(result), _LONGEST_RESULT
    )
