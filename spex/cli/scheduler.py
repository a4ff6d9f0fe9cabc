"""`--scheduler`: the documents of a command line, read by a Dask cluster."""

from __future__ import annotations

from spex.cli.parser import Arguments, UsageError
from spex.cli.scan import refuse_together
from spex.cluster.executing import Workers
from spex.driver.passes import Warn
from spex.driver.settings import Settings
from spex.engine import Plan
from spex.errors import SpexError
from spex.extras import require
from spex.source.opener import Documents


def documents_on_cluster(
    plan: Plan, arguments: Arguments, settings: Settings, warn: Warn
) -> Documents:
    refuse_together(arguments, "scheduler", "follow")
    if not arguments.files or "-" in arguments.files:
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
        workers = Workers(
            client.get_executor(),
            plan,
            arguments.engine,
            settings,
            arguments.split_bytes,
            warn=warn,
            has_labels=getattr(arguments, "with_filename", False),
        )
        try:
            yield from workers.documents(*arguments.files)
        except (distributed.KilledWorker, distributed.CancelledError, ImportError) as error:
            raise SpexError(f"the cluster at {arguments.scheduler} failed: {error!r}") from None
