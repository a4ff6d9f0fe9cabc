"""Self-contained HTML pages, put together from the files in `static/`."""

from __future__ import annotations

import json
from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from html import escape
from pathlib import Path


@cache
def static(name: str) -> str:
    return (Path(__file__).parent / "static" / name).read_text(encoding="utf-8")


def forwarding_page(url: str) -> str:
    """A page that leads on to `url` at once."""
    return (
        '<!DOCTYPE html><meta charset="utf-8"><title>spex</title>'
        f'<meta http-equiv="refresh" content="0;url={escape(url)}"><a href="{escape(url)}">spex</a>'
    )


def build_page(
    title: str, body: str, *, styles: Sequence[str], scripts: Sequence[str], data: object
) -> str:
    """`body`, `styles` and `scripts` name static files. The scripts share one scope, in which
    `common.js` comes first and defines `DATA`. The page may ask only its own server for more."""
    style = "\n".join(map(static, ("theme.css", *styles)))
    script = "\n".join(['"use strict";', *map(static, ("common.js", *scripts))])
    digest = b64encode(sha256(script.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; "
        "img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'"
    )
    # Without "<", no text can end the script element or open a comment in it.
    inert = json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{escape(title)}</title>
<style>{style}</style>
</head>
<body>
{static(body)}
<script type="application/json" id="data">{inert}</script>
<script>{script}</script>
</body>
</html>
"""
