"""The live view of standing queries: a page on loopback, and the state that it polls."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Mapping
from hashlib import sha256
from typing import Any, Protocol, Self

from spex.errors import SpexError
from spex.flow.ad_hoc import AdHocQueries
from spex.flow.backlog_meter import BacklogMeter, Pressure
from spex.flow.operators.sources import Sink
from spex.flow.program import Program
from spex.flow.relation import Relation
from spex_viewer.flow_drawing import draw_live_flow
from spex_viewer.live_access import refuse_shared_port, token_of
from spex_viewer.live_ending import Audience, Ending
from spex_viewer.live_outputs import output_state
from spex_viewer.pages import build_page
from spex_viewer.server import LoopbackServer, Refusal, Request, Route

_STYLES = ("monitor.css", "live-boxes.css")
_SCRIPTS = (
    "figures.js",
    "live-connection.js",
    "live-graph.js",
    "live-charts.js",
    "live-forms.js",
    "live-canvas.js",
    "live-boxes.js",
    "monitor.js",
)


class Diagrams(Protocol):
    """Makes queries of boxes and arrows, which may read these names."""

    forms: dict[str, dict[str, Any]]

    def check(self, boxes: object, names: Mapping[str, Relation]) -> dict[str, Any]: ...

    def query(self, boxes: object, names: Mapping[str, Relation]) -> tuple[str, Relation]: ...


class Monitor:
    """Serves the live view within a `with` block, whose end is the run's.

    Looking never holds the graph up.

    Runs with the same `key` let each other's pages in. `failure` gives the last error that the run
    has survived.
    """

    def __init__(
        self,
        program: Program,
        title: str,
        diagrams: Diagrams,
        *,
        port: int = 0,
        key: str | None = None,
        failure: Callable[[], str | None] = lambda: None,
    ) -> None:
        draw_live_flow(program.graph.describe()).svg()  # without Graphviz, fail now
        self._program, self._title, self._failure = program, title, failure
        self._key, self._run = key or secrets.token_hex(), secrets.token_hex(16)
        self._diagrams, self._audience = diagrams, Audience()
        self._ad_hoc, self._meter = AdHocQueries(program), BacklogMeter(program.graph)
        routes: dict[str, Route] = {
            "GET /": self._page,
            "POST /state": self._state,
            "POST /leave": self._leave,
            "POST /add": self._add,
            "POST /remove": self._remove,
            "POST /check": self._check,
        }
        token, headers = token_of(self._key, self._run), {"Spex-Run": self._run}
        self._server = LoopbackServer(routes, port, token=token, headers=headers)
        self.url = self._server.url
        try:
            if port:
                refuse_shared_port(port)
        except SpexError:
            self._server.server_close()
            raise

    def __enter__(self) -> Self:
        self._server.__enter__()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        try:
            self._audience.announce(Ending.of(error, self._failure()))
        finally:
            self._server.__exit__(kind, error, traceback)

    def _page(self, request: Request) -> str:
        data = {"title": self._title, "key": self._key, "forms": self._diagrams.forms}
        title = f"spex run {self._title}"
        return build_page(title, "monitor.html", styles=_STYLES, scripts=_SCRIPTS, data=data)

    def _state(self, request: Request) -> dict[str, Any]:
        """The drawing and the names come along, unless `shape` and `run` say the page has them."""
        asked = request.body
        is_known = asked.get("run") == self._run
        if "page" in asked:
            self._audience.attend(str(asked["page"]), waits=is_known)
        ending = self._audience.ending  # Read first, so that it comes with final figures.
        description = self._program.graph.describe()
        drawing = draw_live_flow(description)
        shape = sha256(drawing.dot.encode()).hexdigest()[:16]
        return {
            **description.as_json(),
            **self._load_and_outputs(),
            "run": self._run,
            "ending": ending and ending._asdict(),
            "names": None if is_known else self._names(),
            "shape": shape,
            "drawing": None if asked.get("shape") == shape else drawing.themed_svg(),
        }

    def _load_and_outputs(self) -> dict[str, Any]:
        graph, shedder = self._program.graph, self._program.shedder
        pressures, queries = self._meter.pressures, self._ad_hoc.queries
        sinks = [box for box in graph.wiring.boxes if isinstance(box.operator, Sink)]
        sinks += (query.sink for query in queries.values() if query.sink not in sinks)
        rated = {output.sink: output for output in shedder.outputs}
        # Only the shedder knows what the tuples that it drops would have cost.
        measured = (p.load for box, p in pressures.items() if not rated or box in shedder.unheeded)
        return {
            "load": sum(measured, shedder.load if rated else 0.0),
            "drops": shedder.drops(),
            "may_drop": bool(rated) and shedder.may_drop,
            "outputs": [
                output_state(
                    box, pressures.get(box, Pressure()), rated.get(box), queries.get(box.number)
                )
                for box in sinks
            ],
        }

    def _names(self) -> list[dict[str, Any]]:
        inputs = self._program.catalog.inputs
        return [
            {
                "name": name,
                "kind": "view" if name not in inputs else "stream" if each.is_stream else "table",
                "is_stream": each.is_stream,
                "columns": [column.name for column in each.plan.columns],
            }
            for name, each in self._ad_hoc.readable().items()
        ]

    def _leave(self, request: Request) -> dict[str, int]:
        self._audience.leave(str(request.body.get("page")))
        return {}

    def _add(self, request: Request) -> dict[str, int]:
        if "boxes" in request.body:
            built = self._diagrams.query(request.body["boxes"], self._ad_hoc.readable())
            return {"number": self._ad_hoc.add_relation(*built).sink.number}
        if not isinstance(text := request.body.get("query"), str):
            raise Refusal(400, "the query is missing")
        return {"number": self._ad_hoc.add(text).sink.number}

    def _remove(self, request: Request) -> dict[str, int]:
        number = request.body.get("number")
        if not isinstance(number, int) or not self._ad_hoc.remove(number):
            raise Refusal(404, "there is no such ad-hoc query")
        return {"number": number}

    def _check(self, request: Request) -> dict[str, Any]:
        return self._diagrams.check(request.body.get("boxes"), self._ad_hoc.readable())
