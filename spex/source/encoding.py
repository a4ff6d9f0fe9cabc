"""Any encoding in, UTF-8 out, chunk by chunk (XML 1.0, section 4.3.3 and appendix F).

A declaration is ASCII, so it is passed on at once and takes effect where it ends. Only the first
few bytes of a document wait, while they could be a byte order mark, UTF-16, UTF-32 or EBCDIC.

The line ends of XML 1.1 are replaced here too, so such a document has a codec of its own.
"""

from __future__ import annotations

import codecs
import re
from collections.abc import Callable, Iterator
from functools import cache

from spex.errors import XMLError
from spex.source import charsets
from spex.source.charsets import UTF8
from spex.source.chunks import Chunk
from spex.source.declarations import (
    DECLARATION,
    MAX_DECLARATION_BYTES,
    OPENING,
    PLAIN_SEARCH,
    DeclarationFinder,
    Search,
    declared_encoding,
)

_WIDE = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
_BOM = "\ufeff"
_EBCDIC = "cp037"
_EBCDIC_DECLARATION_END = b"\x6f\x6e"
# A start, the codec that it implies, and whether it is a byte order mark. Longer ones come first.
_STARTS = (
    (codecs.BOM_UTF8, UTF8, True),
    (b"\x4c\x6f\xa7\x94", _EBCDIC, False),
    *(
        (
            ord(first).to_bytes(int(codec[4:6]) // 8, "big" if "be" in codec else "little"),
            codec,
            first == _BOM,
        )
        for codec in _WIDE  # `encode` would import them all
        for first in _BOM + "<\n\r\t "
    ),
)
_BEGUN_MARKED_DECLARATION = rb"\xef(?:\xbb(?:\xbf(?:<(?:\?[^<>]*)?)?)?)?\Z"
_ADVICE = "name the right encoding with --encoding"


class EncodingError(XMLError):
    """Bytes that are no text. All that came before them was delivered."""


@cache
def _plain_start() -> re.Pattern[bytes]:
    return re.compile(
        rb"""<\?xml version=["']1\.0["'](?: encoding=["'](?:UTF|utf)-8["'])?"""
        rb"""(?: standalone=["']\w+["'])? ?\?>|<[^?\0]"""
    )


def is_plain_utf8(data: bytes) -> bool:
    """Whether a whole input needs neither decompression nor transcoding. False if in doubt."""
    start = _plain_start().match(data)
    if start is None:
        return False
    mark = data.find(b"?", start.end() - 1)  # far faster than looking for the whole opening
    return mark < 0 or data.find(OPENING, mark - 1) < 0


def detect(head: bytes) -> tuple[str | None, bool]:
    """The codec that the first bytes imply, if any, and whether they are a byte order mark."""
    if head[:1] == b"<" and head[1:2] != b"\0":  # as nearly all do
        return None, False
    for start, codec, is_bom in _STARTS:
        if head.startswith(start):
            return codec, is_bom
    return None, False


def codec_of_whole(data: bytes | bytearray, *, strict: bool) -> str | None:
    """The codec of a DTD or an external entity, or None if it declares an unknown one."""
    head = bytes(data[:MAX_DECLARATION_BYTES])
    codec = detect(head)[0]
    if codec and codec != _EBCDIC:
        return codec
    declared = charsets.find_codec(_declared_in(head, codec or "ascii") or codec or UTF8)
    return declared if codec or strict or declared is None else _meant_by(declared)


def _meant_by(label: str) -> str:
    """The codec of bytes that start like ASCII and have this label."""
    is_credible = label != "ascii" and charsets.extends_ascii(label)
    return charsets.as_labelled(label) if is_credible else UTF8


class Transcoder:
    passes_damage = False  # An undecodable byte becomes invalid UTF-8, for a tokenizer to refuse.

    def __init__(
        self,
        encoding: str | None,
        *,
        strict: bool,
        recover: bool,
        warn: Callable[[str], None],
        search: Search = PLAIN_SEARCH,
        recode: Callable[[Chunk, bytes], bytes | None] | None = None,
        charset: str | None = None,
    ) -> None:
        """`encoding` is the name of a codec that overrides whatever the input says.

        `recode` is the native engine's `single_bytes_as_utf8`. `charset` is the server's word,
        which yields only to a byte order mark (RFC 7303, section 3.2).
        """
        self._recode, self._charset = recode, charset
        self._override, self._strict, self._recover, self._warn = encoding, strict, recover, warn
        self._head: bytes | None = b""  # None once the first bytes have been judged
        self._finder, self._follows_declarations = DeclarationFinder(search), False
        self._xml_1_1: codecs.IncrementalDecoder | None = None  # joins UTF-8 that a chunk has cut
        self._has_bom = False  # until the first declaration has been compared with it
        self._held = b""  # what may be the byte order mark and declaration of the next document
        self._repairs = 0
        self._codec = self._name = UTF8
        self._decoder: codecs.IncrementalDecoder | None = None  # None passes bytes untouched
        self._ascii_is_itself = self._may_be_mislabelled = False

    def feed(self, chunk: Chunk) -> Iterator[Chunk]:
        if self._head is not None:
            if self._head:
                chunk = self._head + chunk
            head = bytes(chunk[:MAX_DECLARATION_BYTES])
            if self._needs_more(head):
                self._head = head
                return
            chunk = chunk[self._begin(head) :]
        follow = self._follow_declarations if self._follows_declarations else self._follow_versions
        yield from map(self._with_line_ends, follow(chunk))

    def close(self) -> Iterator[Chunk]:
        if head := self._head:
            yield from self._convert(head[self._begin(head) :])
        yield from map(self._with_line_ends, self._convert(self._held, final=True))
        if self._xml_1_1:
            yield self._xml_1_1.getstate()[0]  # a character that the input has cut short
        if self._repairs:
            plural = "s" * (self._repairs > 1)
            self._warn(
                f"repaired the input: {self._repairs:,} undecodable byte{plural} replaced by U+FFFD"
            )

    @property
    def codec(self) -> str:
        return self._codec + charsets.XML_1_1 if self._xml_1_1 else self._codec

    def _needs_more(self, head: bytes) -> bool:
        if len(head) < 4 and any(start != head and start.startswith(head) for start, *_ in _STARTS):
            return True
        codec, _ = detect(head)
        if len(head) >= MAX_DECLARATION_BYTES or self._override:
            return False
        if codec == _EBCDIC:
            return _EBCDIC_DECLARATION_END not in head
        return self._strict and codec in _WIDE and ">" not in head.decode(codec, "ignore")

    def _begin(self, head: bytes) -> int:
        """Choose the first codec. Returns how many bytes to drop."""
        self._head = None
        codec, has_bom = detect(head)
        if self._override:
            # "utf-16" and "utf-32" leave the byte order to the input.
            if self._override not in ("utf-16", "utf-32"):
                chosen = self._override
            elif codec and codec.startswith(self._override):
                chosen = codec
            else:
                chosen = self._override + "-le"
            self._use(chosen)
        elif codec == _EBCDIC:
            name = _declared_in(head, _EBCDIC) or _EBCDIC
            self._use(_known_codec(name), name)
        elif codec in _WIDE:
            if self._strict:
                _check_wide(codec, has_bom, _declared_in(head, codec))
            self._use(codec)
        elif self._charset and not has_bom and charsets.find_codec(self._charset):
            self._use(self._codec_for(self._charset), self._charset)
        else:
            self._follows_declarations, self._has_bom = True, has_bom
            self._use(UTF8)
        return len(_BOM.encode(codec)) if has_bom and codec in _WIDE and codec == self._codec else 0

    def _follow_versions(self, chunk: Chunk) -> Iterator[Chunk]:
        """Converts a chunk of an input whose declarations cannot change its encoding."""
        for piece in self._convert(chunk):
            start = 0
            for end, _, is_1_1 in self._finder.feed(_searchable(piece)):
                if is_1_1 != bool(self._xml_1_1):
                    yield piece[start:end]
                    start = end
                    self._use_version(is_1_1)
            yield piece[start:] if start else piece

    def _follow_declarations(self, chunk: Chunk) -> Iterator[Chunk]:
        data = _searchable(chunk)
        declarations, held = self._finder.feed(data), len(self._held)
        if self._held:
            chunk = data = self._held + data
            self._held = b""
        converted = 0
        for end_in_chunk, name, is_1_1 in declarations:
            end = held + end_in_chunk
            if self._has_bom and data.find(b">") < end - 1:
                self._has_bom = False  # it marked a document without a declaration
            start = max(data.rfind(b"<", 0, end), 0)
            if self._decoder and data.endswith(codecs.BOM_UTF8, 0, start):
                mark = start - len(codecs.BOM_UTF8)
                yield from self._convert(chunk[converted:mark], final=True)
                converted, self._has_bom = mark, True
                self._use(UTF8)
            try:
                codec = self._codec_for(name)
            except EncodingError:
                yield from self._convert(chunk[converted:end])
                raise
            if codec != self._codec or is_1_1 != bool(self._xml_1_1):
                yield from self._convert(chunk[converted:end], final=True)
                converted = end
                self._use(codec, name)
                self._use_version(is_1_1)
        if self._has_bom and b">" in data:
            self._has_bom = False
        tail = max(converted, len(data) - MAX_DECLARATION_BYTES)
        if self._decoder and (begun := re.compile(_BEGUN_MARKED_DECLARATION).search(data, tail)):
            self._held, chunk = bytes(begun[0]), chunk[: begun.start()]
        yield from self._convert(chunk[converted:] if converted else chunk)

    def _codec_for(self, name: str | None) -> str:
        """What to read after a declaration that names this encoding."""
        has_bom, self._has_bom = self._has_bom, False
        if name is None or (has_bom and not self._strict):
            return UTF8
        codec = _known_codec(name)
        if not self._strict:
            return _meant_by(codec)
        if has_bom and codec != UTF8:
            raise EncodingError(f"the encoding is declared as {name} after a UTF-8 byte order mark")
        if not charsets.extends_ascii(codec):
            raise EncodingError(f"the encoding is declared as {name}, but the bytes are not that")
        return codec

    def _use(self, codec: str, name: str | None = None) -> None:
        self._codec, self._name = codec, name or codec
        self._decoder = None
        if codec != UTF8:  # which the tokenizer validates and repairs
            errors = charsets.MARK if self._strict else charsets.SUPERSET_OR_MARK
            self._decoder = codecs.getincrementaldecoder(codec)(errors)
        self._ascii_is_itself = codec.startswith(("iso8859-", "cp125"))
        self._may_be_mislabelled = self._ascii_is_itself and not self._override

    def _convert(self, chunk: Chunk, *, final: bool = False) -> Iterator[Chunk]:
        if self._decoder is None or (self._ascii_is_itself and _searchable(chunk).isascii()):
            yield chunk
            return
        if self._may_be_mislabelled:
            self._check_label(bytes(chunk))
        table = self._recode and self._ascii_is_itself and charsets.utf8_table(self._codec)
        if self._recode and table and (utf8 := self._recode(chunk, table)):
            yield utf8
            return
        text = self._decoder.decode(bytes(chunk), final)
        try:
            utf8 = text.encode()
        except UnicodeEncodeError as error:
            if self.passes_damage and not self._recover:
                yield text.encode(errors="surrogatepass")
                return
            if not self._recover:
                yield text[: error.start].encode()
                raise EncodingError(
                    f"the byte 0x{charsets.marked_byte(text[error.start]):02X} is not valid "
                    f"{self._name}; {_ADVICE}, or replace such bytes with --recover"
                ) from None
            text, repairs = charsets.repair(text)
            self._repairs += repairs
            utf8 = text.encode()
        yield utf8

    def _use_version(self, is_1_1: bool) -> None:
        self._xml_1_1 = codecs.getincrementaldecoder(UTF8)("surrogateescape") if is_1_1 else None

    def _with_line_ends(self, piece: Chunk) -> Chunk:
        """The piece with only line ends of XML 1.0. Bytes that are no UTF-8 stay as they are."""
        if self._xml_1_1 is None:
            return piece
        text = self._xml_1_1.decode(bytes(piece))
        return charsets.with_old_line_ends(text).encode(errors="surrogateescape")

    def _check_label(self, data: bytes) -> None:
        """Warns of UTF-8 under another label. Real Latin-1 is hardly ever valid UTF-8."""
        self._may_be_mislabelled = False
        try:
            text, _ = codecs.utf_8_decode(data, "strict", False)
        except UnicodeDecodeError:
            return
        if not text.isascii():
            self._warn(
                f"the encoding is declared as {self._name}, but the bytes look like UTF-8; "
                "if letters come out garbled, use --encoding utf-8"
            )


def _searchable(chunk: Chunk) -> bytes | bytearray:
    """A view has no `find`. Most views show a whole buffer, which then needs no copy."""
    if not isinstance(chunk, memoryview):
        return chunk
    buffer = chunk.obj
    if isinstance(buffer, (bytes, bytearray)) and len(buffer) == len(chunk):
        return buffer
    return bytes(chunk)


def _known_codec(name: str) -> str:
    if codec := charsets.find_codec(name):
        return codec
    raise EncodingError(f"the declared encoding {name!r} is unknown; {_ADVICE}")


def _declared_in(head: bytes, codec: str) -> str | None:
    declaration = DECLARATION.match(head.decode(codec, "ignore").removeprefix(_BOM).encode())
    return declared_encoding(declaration[0]) if declaration else None


def _check_wide(codec: str, has_bom: bool, name: str | None) -> None:
    family = codec[: len("utf-16")]
    if name is None and not has_bom:
        raise EncodingError(f"{family.upper()} needs a byte order mark or an encoding declaration")
    if name is not None and _known_codec(name) not in (codec, family):
        raise EncodingError(
            f"the encoding is declared as {name}, but the bytes are {codec.upper()}"
        )
