"""The live view of standing queries: a page on loopback, and the state that it polls."""

from __future__ import annotations

from hashlib import sha256
from typing import Any, Self

from spex.flow.ad_hoc import AdHocQueries
from spex.flow.operators.sources import Sink
from spex.flow.program import Program
from spex_viewer.flow_drawing import draw_live_flow
from spex_viewer.live_outputs import output_state
from spex_viewer.pages import build_page
from spex_viewer.server import LoopbackServer, Refusal, Request, Route

_SCRIPTS = ("figures.js", "live-graph.js", "live-charts.js", "monitor.js")


class Monitor:
    """It serves within a `with` block. Looking never holds the graph up."""

    def __init__(self, program: Program, title: str, port: int = 0) -> None:
        draw_live_flow(program.graph.describe()).svg()  # without Graphviz, fail now
        self._program, self._title = program, title
        self._ad_hoc = AdHocQueries(program)
        routes: dict[str, Route] = {
            "GET /": self._page,
            "GET /state": self._state,
            "POST /add": self._add,
            "POST /remove": self._remove,
        }
        self._server = LoopbackServer(routes, port)
        self.url = self._server.url

    def __enter__(self) -> Self:
        self._server.__enter__()
        return self

    def __exit__(self, *exception: object) -> None:
        self._server.__exit__(*exception)

    def _page(self, request: Request) -> str:
        inputs = self._program.inputs_in_use()
        streams = {each.inlet.name: [c.name for c in each.layout.columns] for each in inputs}
        example = next((each.inlet.name for each in inputs if each.timing), "stream")
        data = {"title": self._title, "streams": streams, "example": example}
        title = f"spex run {self._title}"
        return build_page(
            title, "monitor.html", styles=["monitor.css"], scripts=_SCRIPTS, data=data
        )

    def _state(self, request: Request) -> dict[str, Any]:
        """The drawing comes along unless the parameter `shape` says that the page has it."""
        graph, shedder = self._program.graph, self._program.shedder
        description, queries = graph.describe(), self._ad_hoc.queries
        drawing = draw_live_flow(description)
        shape = sha256(drawing.dot.encode()).hexdigest()[:16]
        sinks = [box for box in graph.wiring.boxes if isinstance(box.operator, Sink)]
        sinks += (query.sink for query in queries.values() if query.sink not in sinks)
        rated = {output.sink: output for output in shedder.outputs}
        busy = sum(each.cost * each.rate_in for each in description.operators)
        return {
            **description.as_json(),
            "shape": shape,
            "drawing": None if request.parameters.get("shape") == shape else drawing.themed_svg(),
            "load": shedder.load if rated else busy,
            "drops": shedder.drops(),
            "may_drop": bool(rated) and shedder.may_drop,
            "outputs": [
                output_state(box, rated.get(box), queries.get(box.number)) for box in sinks
            ],
        }

    def _add(self, request: Request) -> dict[str, int]:
        if not isinstance(text := request.body.get("query"), str):
            raise Refusal(400, "the query is missing")
        return {"number": self._ad_hoc.add(text).sink.number}

    def _remove(self, request: Request) -> dict[str, int]:
        number = request.body.get("number")
        if not isinstance(number, int) or not self._ad_hoc.remove(number):
            raise Refusal(404, "there is no such ad-hoc query")
        return {"number": number}
