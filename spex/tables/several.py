"""What a message says of a column that matches several nodes, or of a map's bad key."""

from __future__ import annotations

import re

from spex.output.packing import NO_KEY
from spex.tables.columns import Column

GO_ON = "; --on-error (on_error= in Python) can go on"

_STEP = r"@?[\w.:*-]+"


def several_nodes(column: Column, name: str, selects_nodes: bool) -> str:
    """`name` is the column's, after those of the columns that it is a field of."""
    xpath = column.xpath.strip()
    if re.search(r"(^|[(,|]\s*)//", xpath):
        inside = re.sub(r"(^|[(,|]\s*)//", r"\1.//", xpath)
        return (
            f"{xpath} matches several nodes in the document;"
            f" for those in the record, write {inside}"
        )
    if not selects_nodes:
        return (
            f"a path in {xpath} matches several nodes; take the first with [1],"
            " or join them with string-join(PATH, ' ')"
            + ", or make a :list of the path"
            * column.can_be_list
        )
    first = f"{xpath}[1]" if re.fullmatch(rf"(\.\./)?{_STEP}", xpath) else f"({xpath})[1]"
    if not column.can_be_list:
        every = f"join them with string-join({xpath}, ' ')"
    elif column.fields:
        every = f"all with {name}:rows={xpath}"
    else:
        items = f"({column.type})" * (column.type.kind != "string")
        every = f"all with {name}:list{items}={xpath}"
    return f"{xpath} matches several nodes; take the first with {first}, or {every}"


def bad_key(key: str, name: str) -> str:
    from spex.output.faults import quoted

    fault = "an entry has no key" if key == NO_KEY else f"two entries have the key {quoted(key)}"
    return f"{fault}; {name}:rows would keep them all"
