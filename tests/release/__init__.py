"""What released versions promise. The files in stored/ never change; new formats get new ones."""

from pathlib import Path


def stored_text(name):
    return (Path(__file__).with_name("stored") / name).read_text()
