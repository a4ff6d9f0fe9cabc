"""The examples of the manual and of --help, run on a copy of the documents in corpora/."""

import doctest
import os
import re
import shlex
import shutil
import subprocess

import pytest

from spex.cli.declarations import COMMANDS
from spex.cli.manual import markdown_reference
from tests.cli.helpers import ROOT, SPEX

PAGES = ["command-line.md", "python.md", "input.md"]


def read(page):
    return (ROOT / "docs" / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", read(page), re.DOTALL)


@pytest.fixture(autouse=True)
def _in_a_copy_of_corpora(tmp_path, monkeypatch):
    for path in (ROOT / "corpora").glob("*.xml"):
        shutil.copy(path, tmp_path)
    monkeypatch.chdir(tmp_path)


def shell(command):
    script = f'spex() {{ {shlex.join(SPEX)} "$@"; }}\nexec 2>&1\n{command}'
    return subprocess.run(["bash", "-c", script], stdout=subprocess.PIPE, encoding="utf-8")


@pytest.mark.parametrize("page", ["command-line.md", "input.md", "xpath.md", "architecture.md"])
def test_shell_examples(page):
    examples = re.split(r"^\$ ", "".join(blocks(page, "console")), flags=re.MULTILINE)[1:]
    assert examples
    for example in examples:
        command, _, output = example.partition("\n")
        assert shell(command).stdout == output, command


def test_python_examples():
    test = doctest.DocTestParser().get_doctest(
        "\n".join(blocks("python.md", "pycon")), {}, "python.md", os.devnull, 0
    )
    failed, attempted = doctest.DocTestRunner().run(test)
    assert attempted > 10
    assert failed == 0


@pytest.mark.parametrize("line", [line for each in COMMANDS.values() for line, _ in each.examples])
def test_help_examples(line):
    done = shell(line)
    assert done.returncode == 0
    assert done.stdout.strip()


def test_the_table_of_options_is_current():
    assert markdown_reference() in read("command-line.md"), "paste in markdown_reference()"
