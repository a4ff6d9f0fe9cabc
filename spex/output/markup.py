"""The one spelling of XML that results have, whatever the input's was."""

_CONTROLS = {code: f"&#{code};" for code in range(1, 32) if chr(code) not in "\t\n"}
_TEXT = {ord("&"): "&amp;", ord("<"): "&lt;", ord(">"): "&gt;", **_CONTROLS}
_ATTRIBUTE = _TEXT | {ord('"'): "&quot;", ord("\t"): "&#9;", ord("\n"): "&#10;"}


def escape_text(text: str) -> str:
    return text.translate(_TEXT)


def attribute_xml(name: str, value: str) -> str:
    return f'{name}="{value.translate(_ATTRIBUTE)}"'


def leaf_xml(kind: str, name: str, value: str) -> str:
    match kind:
        case "attribute":
            return attribute_xml(name, value)
        case "namespace":
            return attribute_xml(f"xmlns:{name}" if name else "xmlns", value)
        case "comment":
            return f"<!--{value}-->"
    return f"<?{name} {value}?>" if value else f"<?{name}?>"


def as_lines(elements: bytes) -> bytes:
    r"""From elements that end in NUL to one a line. A reference reads as the line end did.

    >>> as_lines(b"<a>\n</a>\0<b/>\0")
    b'<a>&#10;</a>\n<b/>\n'
    """
    return elements.replace(b"\n", b"&#10;").replace(b"\0", b"\n")
