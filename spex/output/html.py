"""A few rows as a table for a notebook."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape

from spex.output.rows import Row, value_text
from spex.output.writers import shortened, visible

_WIDEST_CELL = 80


def table_html(names: Sequence[str], rows: Iterable[Row], caption: str) -> str:
    body = "".join(_line("td", row) for row in rows)
    # The classes keep MathJax from taking text between dollar signs for a formula.
    return (
        f'<table class="tex2jax_ignore mathjax_ignore"><caption>{escape(caption)}</caption>\n'
        f"<thead>{_line('th', names)}</thead><tbody>{body}</tbody></table>"
    )


def _line(tag: str, values: Row) -> str:
    texts = (escape(shortened(visible(value_text(value)), _WIDEST_CELL)) for value in values)
    return f"<tr>{''.join(f'<{tag}>{text}</{tag}>' for text in texts)}</tr>\n"
