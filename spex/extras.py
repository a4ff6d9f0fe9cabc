"""Libraries that only some features need."""

from importlib import import_module
from typing import Any

from spex.errors import MissingExtraError


def require(module: str, extra: str, purpose: str) -> Any:
    """The module, or an error that says how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"{purpose} needs {module.partition('.')[0]}; in the folder of spex's source, run: "
            f"pip install '.[{extra}]'"
        ) from error
