"""What all Graphviz drawings share: colours, labels that stay text, and rendering."""

from __future__ import annotations

import re
import shutil
import subprocess
from html import escape
from typing import Any
from warnings import warn

import graphviz

from spex.errors import MissingExtraError, SpexError, SpexWarning
from spex.extras import require
from spex_viewer.pages import static

PICTURE_FORMATS = ("dot", "svg", "png", "pdf")
COLORS: dict[str, str] = dict(re.findall(r"--([\w-]+): light-dark\((#\w+)", static("theme.css")))

_FONT = "Helvetica,Arial,sans-serif"
_LONGEST_NAME = 32
_PNG_DPI = "144"
_LONGEST_TEXT = 2000  # dot cannot read a token of more than 16 KB


def new_graph(name: str, direction: str = "LR", **attributes: str) -> Any:
    """A `graphviz.Digraph` in the house style. Name its nodes by number, never by a user's text."""
    font = {"fontname": _FONT, "fontcolor": COLORS["ink"], "fontsize": "13"}
    spacing = {"rankdir": direction, "nodesep": "0.22", "ranksep": "0.42", "pad": "0.12"}
    box = {"shape": "box", "style": "rounded,filled", "margin": "0.12,0.05", "height": "0.42"}
    return graphviz.Digraph(
        name,
        graph_attr={**font, **spacing, "bgcolor": COLORS["paper"], **attributes},
        node_attr={**font, **box, "color": COLORS["line"], "fillcolor": COLORS["paper"]},
        edge_attr={**font, "fontsize": "11", "color": COLORS["line"], "arrowsize": "0.7"},
    )


def tinted(color: str) -> dict[str, str]:
    """A node's attributes for blue, yellow, green, red, violet or orange."""
    return {"color": COLORS[color], "fillcolor": COLORS[f"{color}-soft"]}


def cluster_style(title: str) -> dict[str, str]:
    """The keywords for `graph.attr` of a subgraph whose name starts with "cluster"."""
    return {
        "label": label(text(title, color="muted", size=11)),
        "labeljust": "l",
        "labelloc": "t",
        "style": "rounded,dashed,filled",
        "color": COLORS["line"],
        "fillcolor": COLORS["shade"],
        "margin": "7",
    }


def shortened(words: str, longest: int) -> str:
    return words if len(words) <= longest else words[: longest - 1] + "…"


def text(
    words: str, *, bold: bool = False, color: str = "", size: int = 0, longest: int = _LONGEST_TEXT
) -> str:
    r"""Any string as a piece of a label, which shows just those characters.

    >>> print(text("a<b \\N\n"))
    a&lt;b \\N␊
    """
    visible = "".join(map(_visible, shortened(words, longest)))
    markup = escape(visible).replace("\\", "\\\\").replace("]", "&#93;") or " "
    markup = f"<b>{markup}</b>" if bold else markup
    font = f' color="{COLORS[color]}"' if color else ""
    font += f' point-size="{size}"' if size else ""
    return f"<font{font}>{markup}</font>" if font else markup


def _visible(character: str) -> str:
    if character < " ":
        return chr(0x2400 + ord(character))  # Unicode's picture of the control character
    return character if character.isprintable() or character.isspace() else "\ufffd"


def step_lines(words: str) -> list[str]:
    """The axis above the name, which makes a narrower picture than one long line."""
    found = re.fullmatch(r"((?:descendant-or-self::node\(\)/)?[a-z-]+::)(.+)", words)
    if not found:
        return titled("", words)
    return titled(found[1].replace("descendant-or-self::node()/", "//"), found[2])


def titled(above: str, name: str) -> list[str]:
    small = [text(above, color="muted", size=11)] if above else []
    return [*small, text(name, bold=True, longest=_LONGEST_NAME)]


def label(*lines: str) -> str:
    """A label of lines that `text` made."""
    return f"<{'<br/>'.join(lines)}>"


class Drawing:
    """A graph that can be rendered, and that shows itself in Jupyter."""

    def __init__(self, graph: Any) -> None:
        self.dot: str = graph.source

    def render(self, format: str) -> bytes:
        if format not in PICTURE_FORMATS:
            raise ValueError(f"format must be one of {', '.join(PICTURE_FORMATS)}, not {format!r}")
        if format == "dot":
            return self.dot.encode()
        settings = [f"-Gdpi={_PNG_DPI}"] if format == "png" else []
        if program := shutil.which("dot"):
            command = [program, f"-T{format}", *settings]
            done = subprocess.run(command, input=self.dot.encode(), capture_output=True)
            if done.returncode:
                reason = done.stderr.decode(errors="replace").strip()
                raise SpexError(f"{program} could not draw the {format}: {reason}")
            return done.stdout
        pygraphviz = require("pygraphviz", "viewer", "Drawing without Graphviz's dot program")
        graph = pygraphviz.AGraph(string=self.dot)
        picture: bytes = graph.draw(format=format, prog="dot", args=" ".join(settings))
        return picture

    def svg(self) -> str:
        """The `<svg>` element alone, without the comments and tooltips that name its nodes."""
        source = self.render("svg").decode()
        return re.sub(r"<!--.*?-->\n?|<title>.*?</title>\n?", "", source[source.index("<svg") :])

    def themed_svg(self) -> str:
        """The SVG for a page with `theme.css`, whose light or dark colours it takes."""
        names = {value: f"var(--{name})" for name, value in COLORS.items()}
        return re.sub(
            r'( (?:fill|stroke)=")(#\w+)', lambda m: m[1] + names.get(m[2], m[2]), self.svg()
        )

    def _repr_svg_(self) -> str | None:
        try:
            return self.svg()
        except MissingExtraError as error:
            warn(str(error), SpexWarning, stacklevel=1)
            return None  # Jupyter then shows the text.
