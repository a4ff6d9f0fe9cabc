"""The examples of the manual and of --help, run in a copy of examples/, and the links."""

import doctest
import json
import os
import re
import shlex
import shutil
import subprocess

import pytest

from spex.cli.commands import all_commands
from spex.cli.manual import description, signature
from tests.cli.helpers import ROOT, SPEX


def files(*globs):
    return [path.relative_to(ROOT).as_posix() for each in globs for path in sorted(ROOT.glob(each))]


PAGES = files("README.md", "docs/**/*.md")
LINKING_FILES = files(
    "*.md", "docs/**/*.md", "benchmarks/*.md", "corpora/*.md", "notebooks/*.md", "notebooks/*.ipynb"
)
GROUPS = list({group: None for command in all_commands() for group in command.groups})


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", read(page), re.DOTALL)


@pytest.fixture(autouse=True)
def _in_a_copy_of_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "examples", tmp_path / "examples"))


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
    rows = (f"| `{signature(each)}` | {description(each)} |" for each in group.options)
    table = "\n".join([f"| {group.title} | |", "|---|---|", *rows, ""])
    assert any(table in read(page) for page in PAGES), f"paste this into a page:\n{table}"


def prose(page):
    """The Markdown of a page or a notebook, without its blocks of code."""
    text = read(page)
    if str(page).endswith(".ipynb"):
        cells = json.loads(text)["cells"]
        text = "\n".join("".join(c["source"]) for c in cells if c["cell_type"] == "markdown")
    return re.sub(r"(?s)```.*?```", "", text)


def linked(page):
    """The file and the anchor of each relative link on a page."""
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        name, _, anchor = link.partition("#")
        yield ((ROOT / page).parent / name).resolve() if name else ROOT / page, anchor


def anchors(page):
    """The anchors that GitHub makes of a page's headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return [re.sub(r"[^\w\- ]", "", each.lower()).replace(" ", "-") for each in headings]


@pytest.mark.parametrize("page", LINKING_FILES)
def test_relative_links_resolve(page):
    for target, anchor in linked(page):
        assert target.exists()
        assert not anchor or anchors(target).count(anchor) == 1, f"{target}#{anchor}"


def test_the_readme_links_to_every_page():
    assert {ROOT / page for page in files("docs/**/*.md")} <= dict(linked("README.md")).keys()
