import shlex
import subprocess

import pytest

from spex.cli.commands import all_commands
from tests.cli.helpers import spex


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("spex r", ["rewrite", "rows", "run"]),
        ("spex //a --unor", ["--unordered"]),
        ("spex rows //a --unor", []),
        ("spex rows //a --format p", ["parquet"]),
        ("spex explain //a --format p", ["png", "pdf"]),
    ],
)
def test_bash_completes_the_words_of_each_subcommand(line, offered):
    words = line.split()
    asking = f"COMP_WORDS=({shlex.join(words)}); COMP_CWORD={len(words) - 1}; _spex"
    script = f'{spex("generate", "bash").out}{asking}; echo "${{COMPREPLY[@]}}"'
    assert subprocess.check_output(["bash", "-c", script], text=True).split() == offered


@pytest.mark.parametrize(("what", "form"), [("man", "--{}"), ("fish", " -l {} ")])
def test_every_option_is_named(what, form):
    text = spex("generate", what).out.replace("\\-", "-")
    options = (option for command in all_commands() for option in command.options)
    assert [option.name for option in options if form.format(option.name) not in text] == []


def test_another_word_is_refused():
    done = spex("generate", "tcsh")
    assert done.status == 2
    assert "man, bash, zsh, fish" in done.err
