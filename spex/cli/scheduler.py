"""`--scheduler`: a Dask cluster as the workers of a command line."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from spex.cli.parser import Arguments, UsageError
from spex.cli.reading import refuse_together
from spex.cluster.executing import OnExecutor
from spex.driver.settings import Settings
from spex.driver.sink import Warn
from spex.errors import SpexError
from spex.extras import require


@contextmanager
def on_cluster(
    arguments: Arguments, files: Sequence[str], settings: Settings, warn: Warn
) -> Iterator[OnExecutor]:
    refuse_together(arguments, "scheduler", "follow", "replay")
    if "-" in files:
        raise UsageError("with --scheduler, name files: workers cannot read standard input")
    if not arguments.scheduler:  # Dask would start a cluster of its own.
        raise UsageError("--scheduler needs an address, such as tcp://HOST:8786")
    distributed = require("distributed", "dask", "--scheduler")
    try:
        client = distributed.Client(arguments.scheduler, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise SpexError(
            f"cannot reach a Dask scheduler at {arguments.scheduler}: {error}"
        ) from None
    with client:
        if not client.nthreads():
            warn(f"the cluster at {arguments.scheduler} has no workers yet; waiting for one")
        try:
            yield OnExecutor(client.get_executor(), settings, arguments.split_bytes)
        except (distributed.KilledWorker, distributed.CancelledError, ImportError) as error:
            if isinstance(error, SpexError):
                raise
            raise SpexError(f"the cluster at {arguments.scheduler} failed: {error!r}") from None
