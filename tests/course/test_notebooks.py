"""Executes every notebook, and each exercise once more with its solution."""

import ast
import json
import os
import re
import runpy
import socket
import subprocess
import sys
import time
from contextlib import suppress
from http.client import HTTPConnection

import nbformat
import pytest
from nbclient import NotebookClient

from tests.cli.helpers import ROOT

FOLDER = ROOT / "notebooks"
NOTEBOOKS = sorted(FOLDER.glob("*.ipynb"))
SOLUTION = re.compile(r"<summary>Solution</summary>.*?```python\n(.*?)```", re.DOTALL)


def printed(cell):
    return "".join(output.get("text", "") for output in cell.outputs)


@pytest.mark.thorough
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_and_its_solutions_pass(path):
    notebook = nbformat.read(path, as_version=4)
    cells, exercises = [], []
    for cell in notebook.cells:
        if cell.cell_type == "markdown" and (solution := SOLUTION.search(cell.source)):
            exercise = cells[-1]
            check = ast.unparse(ast.parse(exercise.source).body[-1])
            cells.append(nbformat.v4.new_code_cell(solution[1] + check))
            exercises.append((exercise, cells[-1]))
        cells.append(cell)
    notebook.cells = cells
    NotebookClient(notebook, timeout=300, startup_timeout=300).execute(cwd=str(FOLDER))

    assert len(exercises) >= 2
    for exercise, solved in exercises:
        assert "Correct" not in printed(exercise), exercise.source
        assert "✓ Correct." in printed(solved), solved.source
    outputs = [output for cell in cells for output in cell.get("outputs", ())]
    assert any(kind.startswith("image/") for each in outputs for kind in each.get("data", ()))


def test_the_course_lists_every_notebook():
    listed = re.findall(r"\]\((\S+\.ipynb)\)", (FOLDER / "README.md").read_text(encoding="utf-8"))
    assert listed == [path.name for path in NOTEBOOKS]


@pytest.mark.thorough
def test_the_course_starts_on_loopback_with_a_token_whatever_the_user_has_set(tmp_path):
    pytest.importorskip("jupyterlab")
    settings = {"IdentityProvider": {"token": ""}, "ServerApp": {"ip": "127.0.0.2"}}
    (tmp_path / "jupyter_server_config.json").write_text(json.dumps(settings))
    folders = dict.fromkeys(("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "HOME"), str(tmp_path))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [
        sys.executable,
        FOLDER / "start.py",
        "--no-browser",
        "--allow-root",
        f"--port={port}",
    ]
    with subprocess.Popen(
        command, env=os.environ | folders, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            addresses = (re.search(r"http://(\S+?)/\S*token=(\w+)", line) for line in server.stderr)
            host, token = next(filter(None, addresses)).groups()
            assert host.startswith("127.0.0.1:")

            def get(path):
                connection = HTTPConnection(host, timeout=120)
                while not connection.sock and server.poll() is None:
                    with suppress(ConnectionRefusedError):  # It listens after it has printed.
                        time.sleep(0.1)
                        connection.connect()
                connection.request("GET", path)
                with connection.getresponse() as response:
                    return response.status, response.headers["Location"] or json.load(response)

            assert get("/api/contents/notebooks")[0] == 403
            assert get(f"/api/contents/notebooks/{NOTEBOOKS[0].name}?token={token}")[0] == 200
            assert NOTEBOOKS[0].name in get(f"/?token={token}")[1]
            assert "python3" in get(f"/api/kernelspecs?token={token}")[1]["kernelspecs"]
        finally:
            server.kill()


@pytest.mark.thorough
def test_the_course_asks_for_no_news_and_no_updates():
    lab = pytest.importorskip("jupyterlab.labapp")
    app = lab.LabApp()
    app.parse_command_line(runpy.run_path(str(FOLDER / "start.py"))["SETTINGS"])
    settings = app.news_url, app.check_for_updates_class.__name__, app.extension_manager
    assert settings == (None, "NeverCheckForUpdate", "readonly")
