"""How a page that was let in once finds the token of a later run at the same address.

Each run has a random, public name, and its token is the HMAC of that name under a key. The page
gets the key, and never sends it. So a program that takes the port between two runs learns only
tokens that are of no use, unless it keeps the browser's connection until the next run has a name.
The page cannot tell connections apart, so that run must notice: see `refuse_shared_port`.
"""

from __future__ import annotations

import hmac
import os
import secrets
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from spex import system
from spex.errors import SpexError

_SECRET_BYTES = 32
_SOCKET_TABLES = ("/proc/net/tcp", "/proc/net/tcp6")  # Only Linux has them.
_ESTABLISHED, _NO_OWNER = "01", "0"


def token_of(key: str, run: str) -> str:
    return hmac.new(key.encode(), run.encode(), "sha256").hexdigest()[:32]


def lasting_key(port: int | None, script: str, warn: Callable[[str], None]) -> str | None:
    """A key that all runs of one script by one user on one port share. A free port has none."""
    if not port:
        return None
    try:
        folder = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
        secret = _secret(folder / "spex" / "live-view.key")
    except (OSError, RuntimeError) as error:
        warn(f"warning: an open live view will not find the next run: {error}")
        return None
    return hmac.new(secret, os.fsencode(f"{port} {script}"), "sha256").hexdigest()


def refuse_shared_port(port: int) -> None:
    """Call it after `listen` and before `accept`, when no connection of this server has an owner.

    A browser would send its requests, and so the token, over a connection that is still open.
    """
    loopback = f"{int.from_bytes(socket.inet_aton('127.0.0.1'), sys.byteorder):08X}:{port:04X}"
    for table in _SOCKET_TABLES:
        with suppress(OSError), open(table, encoding="ascii") as lines:
            for _, local, _, state, _, _, _, _, _, inode, *_ in map(str.split, lines):
                if local.endswith(loopback) and state == _ESTABLISHED and inode != _NO_OWNER:
                    raise SpexError(
                        f"cannot listen on port {port}: another program has a connection on it"
                    )


def _secret(path: Path) -> bytes:
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    with open(system.open_descriptor(str(path), os.O_RDWR | os.O_CREAT, 0o600), "r+b") as file:
        secret = file.read(_SECRET_BYTES)
        file.write(rest := secrets.token_bytes(_SECRET_BYTES - len(secret)))
    return secret + rest
