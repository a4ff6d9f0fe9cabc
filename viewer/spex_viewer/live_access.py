"""How a page that was let in once finds the token of a later run at the same address.

Each run has a random, public name, and its token is the HMAC of that name under a key. The page
gets the key, and never sends it. So a program that takes the port between two runs learns only
tokens that are of no use.
"""

from __future__ import annotations

import hmac
import os
import secrets
from collections.abc import Callable
from pathlib import Path

from spex import system

_SECRET_BYTES = 32


def token_of(key: str, run: str) -> str:
    return hmac.new(key.encode(), run.encode(), "sha256").hexdigest()[:32]


def lasting_key(port: int | None, script: str, warn: Callable[[str], None]) -> str | None:
    """The same for each run of one script by one user on one port. A free port has none."""
    if not port:
        return None
    try:
        folder = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
        secret = _secret(folder / "spex" / "live-view.key")
    except (OSError, RuntimeError) as error:
        warn(f"warning: an open live view will not find the next run: {error}")
        return None
    return hmac.new(secret, os.fsencode(f"{port} {script}"), "sha256").hexdigest()


def _secret(path: Path) -> bytes:
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    with open(system.open_descriptor(str(path), os.O_RDWR | os.O_CREAT, 0o600), "r+b") as file:
        secret = file.read(_SECRET_BYTES)
        file.write(rest := secrets.token_bytes(_SECRET_BYTES - len(secret)))
    return secret + rest
