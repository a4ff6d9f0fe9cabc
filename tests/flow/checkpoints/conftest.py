import pytest

from spex import system
from spex.flow.checkpoints.folder import CheckpointFolder
from tests.cli.helpers import spex
from tests.flow.checkpoints.small import shrink


class Crash(BaseException):
    pass


@pytest.fixture(autouse=True)
def _small_and_in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(system, "sync", lambda descriptor: None)
    shrink(monkeypatch, batch_size=40)


@pytest.fixture
def crash(monkeypatch):
    """Calls a function, which breaks off in the place of a commit. Tells whether it did."""
    write = CheckpointFolder.write

    def run(function, after):
        commits = iter(range(after))

        def write_or_crash(store, pieces):
            if next(commits, None) is None:
                raise Crash
            write(store, pieces)

        with monkeypatch.context() as patch:
            patch.setattr(CheckpointFolder, "write", write_or_crash)
            try:
                function()
            except Crash:
                return True
        return False

    return run


@pytest.fixture
def run(crash):
    """The command with a checkpoint, to its end or to a crash after so many commits."""

    def run(words, after=None, **options):
        words = [*words, "--checkpoint=C", "--checkpoint-every=0"]
        if after is None:
            return spex(*words, **options)
        return crash(lambda: spex(*words, **options), after)

    return run
