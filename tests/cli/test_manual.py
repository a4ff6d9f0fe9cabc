"""The examples of the manual and of --help, run on a copy of the documents in corpora/."""

import doctest
import os
import re
import shlex
import shutil
import subprocess

import pytest

from spex.cli.commands import all_commands
from spex.cli.manual import markdown_table
from tests.cli.helpers import ROOT, SPEX

PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in (ROOT / "docs").glob("*.md"))]
GROUPS = list({group: None for command in all_commands() for group in command.groups})


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", read(page), re.DOTALL)


@pytest.fixture(autouse=True)
def _in_a_copy_of_corpora(tmp_path, monkeypatch):
    for path in [
        each for end in ("xml", "dtd", "tsv") for each in (ROOT / "corpora").glob(f"*.{end}")
    ]:
        shutil.copy(path, tmp_path)
    for folder in ("corpora", "examples"):
        if (ROOT / folder).is_dir():
            shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)


def shell(command):
    script = f'spex() {{ {shlex.join(SPEX)} "$@"; }}\nexec 2>&1\n{command}'
    return subprocess.run(["bash", "-c", script], stdout=subprocess.PIPE, encoding="utf-8")


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "console")])
def test_shell_examples(page):
    examples = re.split(r"^\$ ", "".join(blocks(page, "console")), flags=re.MULTILINE)[1:]
    assert examples
    for example in examples:
        command, _, output = example.partition("\n")
        assert shell(command).stdout == output, command


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "pycon")])
def test_python_examples(page):
    test = doctest.DocTestParser().get_doctest(
        "\n".join(blocks(page, "pycon")), {}, page, os.devnull, 0
    )
    failed, attempted = doctest.DocTestRunner().run(test)
    assert attempted > 0
    assert failed == 0


@pytest.mark.parametrize("line", [line for each in all_commands() for line, _ in each.examples])
def test_help_examples(line):
    done = shell(line)
    assert done.returncode == 0
    assert done.stdout.strip()


@pytest.mark.parametrize("group", GROUPS, ids=lambda group: group.title)
def test_the_tables_of_options_are_current(group):
    table = markdown_table(group)
    assert any(table in read(page) for page in PAGES), f"paste this into a page:\n{table}"
