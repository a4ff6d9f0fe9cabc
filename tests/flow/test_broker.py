"""`mosquitto_sub ... | spex run`, with a real broker on loopback."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager

import pytest

from tests.cli.helpers import PATIENCE_SECONDS, read_until, spawned

BROKER = shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin")
SCRIPT = """
    CREATE STREAM trades FROM '/trade' COLUMNS (
      sym TEXT PATH '@sym', price DOUBLE, ts TIMESTAMP PATH '@ts'
    ) ORDER BY ts;
    SELECT sym AS ready FROM trades WHERE price IS NULL;
    SELECT RSTREAM(sym, AVG(price) AS mean) FROM trades [RANGE 1 HOUR SLIDE 1 HOUR] GROUP BY sym
"""


@contextmanager
def _running(*words, **options):
    with subprocess.Popen(words, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.heavy
@pytest.mark.skipif(not BROKER or not shutil.which("mosquitto_sub"), reason="needs Mosquitto")
def test_a_window_closes_while_the_subscription_goes_on(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (tmp_path / "broker.conf").write_text(f"listener {port} 127.0.0.1\nallow_anonymous true\n")
    (tmp_path / "script.sql").write_text(SCRIPT)
    topic = ["-h", "127.0.0.1", "-p", str(port), "-t", "trades", "-q", "1"]

    def publish(message, *flags):
        return subprocess.run(["mosquitto_pub", *topic, *flags, "-m", message]).returncode == 0

    with ExitStack() as stack:
        broker = stack.enter_context(_running(BROKER, "-c", tmp_path / "broker.conf"))
        deadline = time.monotonic() + PATIENCE_SECONDS
        # It is retained, so its result shows that the subscription stands.
        while not publish('<trade sym="A" ts="0"/>', "--retain"):
            assert broker.poll() is None and time.monotonic() < deadline
            time.sleep(0.05)
        subscriber = stack.enter_context(_running("mosquitto_sub", *topic, stdout=subprocess.PIPE))
        words = ["run", tmp_path / "script.sql", "--input", "trades=-"]
        process = stack.enter_context(spawned(*words, stdin=subscriber.stdout))
        read_until(process.stdout.fileno(), b"\n")
        for second, price in ((10, 1), (20, 2), (3600, 7)):
            trade = f'<trade sym="A" ts="{second}"><price>{price}</price></trade>'
            assert publish(f'<?xml version="1.0"?>\n{trade}')
        first = json.loads(read_until(process.stdout.fileno(), b"\n"))
        assert first == {"sym": "A", "mean": 1.5, "_time": "1970-01-01T01:00:00Z"}
        subscriber.terminate()
        assert process.wait(PATIENCE_SECONDS) == 0
        assert json.loads(process.stdout.read())["mean"] == 7
