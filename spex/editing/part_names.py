"""The names of the parts of a split."""

from __future__ import annotations

import os
import re

from spex.system import DEVICE_NAMES

_NUMBER, _VALUE = r"%\d{0,2}d", "%s"
_UNSAFE = r'[\x00-\x1f\x7f/\\%<>:"|?*]|\A[-. ]|[. ]\Z'
if DEVICE_NAMES:
    _UNSAFE += rf"|\A(?=(?i:{DEVICE_NAMES}) *(\.|\Z))."
_MOST_VALUE_BYTES = 160


def pattern_fault(pattern: str, is_by_value: bool) -> str | None:
    folder, name = os.path.split(pattern.replace("%%", ""))
    if "%" in folder or not re.fullmatch(f"[^%]*{_VALUE if is_by_value else _NUMBER}[^%]*", name):
        wanted = "%s for the value" if is_by_value else "%d or %02d for the number"
        return f"the name of the file needs one {wanted}; write any other % as %%"
    return None


def as_name(value: str) -> str:
    """One name for each value, which cannot lead to another folder.

    >>> as_name("../Zoë 5%"), as_name("")
    ('%2E.%2FZoë 5%25', '%none')
    """
    name = re.sub(_UNSAFE, lambda found: f"%{ord(found[0]):02X}", value).encode()
    if len(name) > _MOST_VALUE_BYTES:
        from hashlib import sha256

        start = name[:_MOST_VALUE_BYTES].decode(errors="ignore").encode()
        name = start + b"%-" + sha256(name).hexdigest()[:32].encode()
    return os.fsdecode(name) or "%none"
