"""Character and entity references, in text and in attribute values."""

import re
from collections import Counter

from spex.options import Reading
from spex.source.characters import is_character, is_name
from spex.source.dtd.model import PREDEFINED, Dtd, Entity
from spex.source.problems import Problem

# Programs that think in UTF-16 write a character past U+FFFF as two references, one for each half.
HIGH_SURROGATE = rb"&#(?:x(?i:D[89AB][\dA-F]{2})|5529[6-9]|55[3-9]\d\d|56[0-2]\d\d|563[01]\d);"
_LOW_SURROGATE = (
    rb"&#(?:x(?i:D[C-F][\dA-F]{2})|563[2-9]\d|56[4-9]\d\d|57[0-2]\d\d|573[0-3]\d|5734[0-3]);"
)
SURROGATE_BYTES = len(b"&#xD800;")

# As much as may be meant as a reference. `References.resolve` decides whether it is one.
REFERENCE = re.compile(rb"(%b%b|&#?[\w.:\-\x80-\xff]*;?)" % (HIGH_SURROGATE, _LOW_SURROGATE))

_CHARACTER_REFERENCE = re.compile(rb"&#(?:([0-9]+)|x([0-9a-fA-F]+));")
_BLANKS_TO_SPACES = bytes.maketrans(b"\t\n\r", b"   ")
_FREE_EXPANSION = 8 << 20
_NO_LIMIT = 1 << 62


def _code(digits: re.Match[bytes]) -> int:
    significant = (digits[1] or digits[2]).lstrip(b"0")[:9] or b"0"
    return min(int(significant, 10 if digits[1] else 16), 0x110000)


class References:
    """Resolves references by the current DTD, and keeps their expansion within the limit."""

    def __init__(self, reading: Reading, dtd: Dtd, repairs: Counter[str]) -> None:
        self.dtd = dtd
        self.is_xml_1_1 = False  # which allows references to all control characters but NUL
        self._reading = reading
        self._repairs = repairs
        self.resume(0)

    def resume(self, expanded: int) -> None:
        self.expanded = expanded
        self.headroom = _NO_LIMIT  # the most by which that count could have been higher

    def charge(self, size: int, input_size: int) -> None:
        limit = max(_FREE_EXPANSION, self._reading.max_expansion * input_size)
        if self.expanded + size > limit:
            raise Problem("expansion", self._reading.max_expansion)
        self.expanded += size
        self.headroom = min(self.headroom, limit - self.expanded)

    def resolve(self, reference: bytes) -> bytes | Entity:
        """[67] Reference: the characters that it stands for, or an entity."""
        reference, semicolon, low_half = reference.partition(b";")
        name = reference[1:]
        reference += semicolon
        if len(name) > self._reading.max_name_bytes:
            raise Problem("name-bytes", self._reading.max_name_bytes)
        if digits := _CHARACTER_REFERENCE.fullmatch(reference):
            return self._character(digits, _CHARACTER_REFERENCE.fullmatch(low_half))
        if not reference.endswith(b";") or not is_name(text := name.decode()):
            self._repair("ampersand", Problem("ampersand"))
            return reference
        if text in PREDEFINED:
            return PREDEFINED[text]
        entity = self.dtd.entity(text)
        if entity.repair:
            self._repairs[entity.repair] += 1
        return entity

    def _character(self, digits: re.Match[bytes], low_half: re.Match[bytes] | None) -> bytes:
        """[66] CharRef."""
        code = _code(digits)
        if is_character(code) or (0 < code < 32 and (self.is_xml_1_1 or self._reading.is_own_xml)):
            return chr(code).encode()
        self._repair("character", Problem("character-reference", digits[0].decode(), f"{code:04X}"))
        if low_half:
            return chr(0x10000 + ((code & 0x3FF) << 10 | _code(low_half) & 0x3FF)).encode()
        return "\ufffd".encode()

    def _repair(self, kind: str, problem: Problem) -> None:
        if not self._reading.recover:
            raise problem
        self._repairs[kind] += 1

    def attribute_value(self, literal: bytes, input_size: int, in_entity: bool = False) -> str:
        """[10] AttValue, normalised as CDATA (section 3.3.3).

        A problem's `at` counts from the start of `literal`. In an entity, line ends are normalised
        and the expansion is charged already.
        """
        value = bytearray()
        at = 0
        for index, part in enumerate(REFERENCE.split(literal)):
            if index % 2 == 0:
                text = part if in_entity else part.replace(b"\r\n", b"\n")
                value += text.translate(_BLANKS_TO_SPACES)
            else:
                try:
                    self._expand(part, value, None if in_entity else input_size + at)
                except Problem as problem:
                    problem.at = at
                    raise
            at += len(part)
        return value.decode()

    def _expand(self, reference: bytes, value: bytearray, input_size: int | None) -> None:
        waiting = [reference]  # references and the text between them, last first
        while waiting:
            part = waiting.pop()
            if not part.startswith(b"&"):
                if b"<" in part:
                    raise Problem("less-than")
                value += part.translate(_BLANKS_TO_SPACES)
            elif isinstance(meaning := self.resolve(part), bytes):
                value += meaning
            elif meaning.is_external:
                raise Problem("external-in-attribute")
            else:
                if input_size is not None:
                    self.charge(meaning.size, input_size)
                    input_size = None  # the size includes the nested entities
                if meaning.needs_parsing:
                    waiting += reversed(REFERENCE.split(meaning.text))
                else:
                    value += meaning.text.translate(_BLANKS_TO_SPACES)
