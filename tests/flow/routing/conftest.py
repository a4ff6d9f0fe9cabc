from contextlib import suppress

import pytest

from tests.cli.helpers import spex


@pytest.fixture(scope="session")
def route(tmp_path_factory):
    """Runs a script on inputs given as bytes. Gives its outcome and the lines of each output."""
    folder = tmp_path_factory.mktemp("routes")

    def run(script, outputs="t", *words, **inputs):
        (folder / "script").write_text(script)
        words = list(words)
        for name, xml in inputs.items():
            (folder / f"{name}.xml").write_bytes(xml)
            words += ["--input", f"{name}={folder / name}.xml"]
        for name in outputs.split():
            (folder / f"{name}.out").write_text("")
            words += ["--output", f"{name}={folder / name}.out"]
        outcome = spex("run", folder / "script", *words)
        written = [folder / f"{name}.out" for name in outputs.split()]
        for path in written:
            with suppress(FileNotFoundError):  # What came before an error is in there.
                path.with_suffix(".out.partial").replace(path)
        return outcome, *(path.read_text().splitlines() for path in written)

    return run
