"""spex as a commit has it: built from git as a wheel, and kept in an environment of its own."""

import io
import os
import shutil
import subprocess
import sys
import tarfile
import venv
from pathlib import Path

from benchmarks.tools import MissingToolError

RELEASE = "dbe65be"
_ROOT = Path(__file__).resolve().parent.parent


def program(name: str, folder: Path, repository: Path = _ROOT) -> Path:
    """`name` is the path of a `spex` that is built already, or a revision of the repository."""
    if Path(name).is_file():
        return Path(name).absolute()
    git: list[str | Path] = ["git", "-C", repository]
    failure = f"{name} is neither a program nor a commit of {repository}"
    commit = _run([*git, "rev-parse", "--verify", f"{name}^{{commit}}"], failure).decode()[:12]
    home = folder / "builds" / f"{commit}-{sys.implementation.cache_tag}"
    if not (home / "finished").exists():
        print(f"building {name} in {home}", file=sys.stderr)
        _build(_run([*git, "archive", commit], failure), home, f"{name} did not build")
        (home / "finished").touch()
    return home / "environment/bin/spex"


def _build(archive: bytes, home: Path, failure: str) -> None:
    shutil.rmtree(home, ignore_errors=True)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(home / "source", filter="data")
    pip = [sys.executable, "-m", "pip"]
    _run([*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", home, home / "source"], failure)
    venv.create(home / "environment", symlinks=True)
    python = home / "environment/bin/python"
    _run([*pip, "--python", python, "install", *home.glob("*.whl")], failure)
    shutil.rmtree(home / "source")


def _run(arguments: list[str | Path], failure: str) -> bytes:
    environment = os.environ | {"SPEX_REQUIRE_NATIVE": "ON"}
    try:
        return subprocess.run(arguments, capture_output=True, check=True, env=environment).stdout
    except subprocess.CalledProcessError as error:
        said = error.stderr.decode(errors="replace").strip()
        raise MissingToolError(f"{failure}:\n{said[-2000:]}") from None
    except FileNotFoundError as error:
        raise MissingToolError(f"{failure}: {error.filename} is not installed") from None
