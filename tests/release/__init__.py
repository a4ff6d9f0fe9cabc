"""What released versions promise. The files in stored/ never change; new formats get new ones."""

from pathlib import Path

STORED = Path(__file__).with_name("stored")


def stored_text(name):
    return (STORED / name).read_text()
