"""A bucket of S3, served by moto on loopback."""

import logging
import os
import threading
from contextlib import contextmanager

import pytest


@contextmanager
def bucket():
    """Gives s3fs with `s3://bucket`, and a list that receives the size of each download."""
    s3fs = pytest.importorskip("s3fs")
    server_parts = pytest.importorskip("moto.moto_server.werkzeug_app")
    from werkzeug.serving import make_server

    service, sent = server_parts.create_backend_app("s3"), []

    def counting(environ, start_response):
        body = b"".join(service(environ, start_response))
        if environ["REQUEST_METHOD"] == "GET" and not environ["QUERY_STRING"]:
            sent.append(len(body))
        return [body]

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server("127.0.0.1", 0, counting, threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("AWS_", "FSSPEC_")) or name.lower().endswith("_proxy"):
                patch.delenv(name)
        variables = {
            "ENDPOINT_URL": f"http://127.0.0.1:{server.port}",
            "ACCESS_KEY_ID": "made-up",
            "SECRET_ACCESS_KEY": "made-up",
            "DEFAULT_REGION": "us-east-1",
            "EC2_METADATA_DISABLED": "true",
            "CONFIG_FILE": os.devnull,
            "SHARED_CREDENTIALS_FILE": os.devnull,
        }
        for name, value in variables.items():
            patch.setenv(f"AWS_{name}", value)
        s3fs.S3FileSystem.clear_instance_cache()
        try:
            system = s3fs.S3FileSystem(skip_instance_cache=True)
            system.mkdir("bucket")
            yield system, sent
        finally:
            s3fs.S3FileSystem.clear_instance_cache()
            server.shutdown()
