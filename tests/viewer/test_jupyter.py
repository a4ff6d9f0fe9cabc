"""The step-through page as the output of a cell, in JupyterLab with a real kernel."""

import os
import re
import secrets
import socket
import subprocess
import sys

import nbformat
import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.thorough
expect.set_options(timeout=60_000)

CELL = 'import spex\nspex.view("//book[price < 10]/title", at_result=2)'
SETTINGS = [
    *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--ServerApp.terminals_enabled=False"),
    # These would ask other sites.
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]


@pytest.fixture
def notebook_url(tmp_path):
    pytest.importorskip("jupyterlab")
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(CELL)], metadata=kernel)
    nbformat.write(notebook, tmp_path / "view.ipynb")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    token = secrets.token_hex(16)
    own = {"HOME": str(tmp_path), "JUPYTER_NO_CONFIG": "1", "JUPYTER_TOKEN": token}
    command = [sys.executable, "-m", "jupyterlab", *SETTINGS, f"--port={port}"]
    with subprocess.Popen(
        command, cwd=tmp_path, env=os.environ | own, stderr=subprocess.PIPE, encoding="utf-8"
    ) as server:
        try:
            addresses = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in server.stderr)
            yield f"{next(filter(None, addresses))[0]}/lab/tree/view.ipynb?token={token}"
        finally:
            server.terminate()  # It stops its kernel first.
            server.communicate()


def test_the_page_works_in_a_cell_and_keeps_its_keys(notebook_url, page):
    choice = page.get_by_role("button", name="Select Kernel")  # which it may ask for
    page.add_locator_handler(choice, lambda: choice.click())
    page.goto(notebook_url)
    expect(page.get_by_text("Python 3 (ipykernel) | Idle")).to_be_visible()
    page.locator(".jp-Notebook .cm-content").click()
    page.keyboard.press("Control+Enter")
    cell = page.frame_locator(".jp-OutputArea iframe")
    expect(cell.locator("#results .wanted")).to_have_attribute("value", "2")
    expect(cell.locator("#sentence")).to_contain_text("releases result 2")
    expect(cell.locator("#play")).to_be_in_viewport()

    cell.locator("#first").click()
    page.keyboard.press("n")
    expect(cell.locator("#sentence")).to_contain_text("releases result 1")
    page.keyboard.press("m")  # In JupyterLab itself, this makes a cell Markdown.
    cell.locator("#go-number").fill("3")
    page.keyboard.press("Enter")
    expect(cell.locator(".cursor")).to_have_attribute("data-token", "3")
    expect(page.locator(".jp-CodeCell")).to_have_count(1)
    page.close()
    # JupyterLab logs errors of its own, which depend on timing.
    page.problems[:] = filter(re.compile("outside request|about:srcdoc").search, page.problems)
