"""A selected node, detached from the input."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from spex.errors import SpexError

_SHOWN_CHARACTERS = 60


class Match:
    """One node that a query selected.

    Attributes:
        kind: "document", "element", "attribute", "text", "comment", "processing-instruction"
            or "namespace".
        name: The name as it is written, or "" for a kind that has none.
        value: XPath's string value.
        offset: Where the node starts, in bytes of the decompressed UTF-8 input.
        line: The line on which it starts, counted from 1.
        xml: The node as XML. An element brings its namespace declarations along.
    """

    # The native engine fills these slots directly, without calling __init__.
    __slots__ = ("kind", "name", "value", "offset", "xml", "line", "_inherited")  # noqa: RUF023

    def __init__(
        self,
        kind: str,
        name: str,
        value: str,
        offset: int,
        xml: str,
        line: int = 1,
        _inherited: int = 0,
    ) -> None:
        self.kind = kind
        self.name = name
        self.value = value
        self.offset = offset
        self.xml = xml
        self.line = line
        self._inherited = _inherited  # how many of the first declarations in `xml` are not its own

    @property
    def attrib(self) -> dict[str, str]:
        """An element's attributes by their names as written, without namespace declarations."""
        from spex.output.dicts import attributes_in

        if self.kind != "element":
            return {}
        start_tag = self.xml[: self.xml.index(">")]
        return {
            name: value
            for name, value in attributes_in(start_tag)
            if name != "xmlns" and not name.startswith("xmlns:")
        }

    def to_dict(self, force_list: str | Iterable[str] = ()) -> Any:
        """xmltodict's value for an element or a document, and the `value` of any other node.

        An element with no attribute and no child gives its text, or None. The children that
        `force_list` names are lists even where there is only one.
        """
        from spex.output.dicts import names_in, value_of

        if self.kind not in ("element", "document"):
            return self.value
        return value_of(self.xml, self.kind == "document", self._inherited, names_in(force_list))

    def to_lxml(self) -> Any:
        """The node as lxml's own `xpath` gives it, and an ElementTree for the document."""
        from lxml import etree

        if self.kind in ("attribute", "text"):
            return self.value
        if self.kind == "namespace":
            return (self.name or None, self.value)
        parser = etree.XMLParser(huge_tree=True, collect_ids=False)
        try:
            if self.kind == "element":
                return etree.fromstring(self.xml, parser)
            if self.kind == "document":
                return etree.fromstring(self.xml, parser).getroottree()
            return etree.fromstring(f"<parent>{self.xml}</parent>", parser)[0]
        except etree.XMLSyntaxError as error:
            raise SpexError(
                f"lxml cannot hold the {self.kind} at byte {self.offset}: {error}"
            ) from error

    def _fields(self) -> tuple[str, str, str, int, str, int]:
        return (self.kind, self.name, self.value, self.offset, self.xml, self.line)

    def __eq__(self, other: object) -> bool:
        return self._fields() == other._fields() if isinstance(other, Match) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._fields())

    def __reduce__(self) -> tuple[type[Match], tuple[object, ...]]:
        return (Match, (*self._fields(), self._inherited))

    def __repr__(self) -> str:
        shown = self.xml[:_SHOWN_CHARACTERS] + ("..." if len(self.xml) > _SHOWN_CHARACTERS else "")
        return f"<Match {self.kind} at byte {self.offset}: {shown!r}>"
