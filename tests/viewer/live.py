"""Running a live view, in this process on a simulated clock or as the command, and asking it."""

import json
import re
from contextlib import contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

from spex.api.diagram import Diagrams
from spex_viewer.monitor import Monitor
from tests.cli.helpers import read_until, spawned

HOSTILE = "<img src=x onerror=alert(1)>"


def monitor_of(flow, title="test", **options):
    return Monitor(flow._program, title, Diagrams(flow._program, "", {}), **options)


def ask(url, path, parameters=None, **body):
    address = urlsplit(url)
    connection = HTTPConnection(address.netloc, timeout=60)
    connection.request(
        "GET" if path == "/" else "POST",
        f"{path}?{address.query if parameters is None else parameters}",
        None if path == "/" else json.dumps(body),
        {"Content-Type": "application/json"},
    )
    response = connection.getresponse()
    text = response.read().decode()
    connection.close()
    return response.status, text if path == "/" else json.loads(text)


@contextmanager
def monitored(script, *words, **options):
    """The process of `spex run --monitor`, with the `url` that it has printed."""
    with spawned("run", script, "--monitor", *words, **options) as process:
        said = b""
        while not (found := re.search(rb"(http://127.0.0.1:\d+/\?token=\S+)\n", said)):
            said += read_until(process.stderr.fileno(), b"\n")
        process.url = found[1].decode()
        yield process
