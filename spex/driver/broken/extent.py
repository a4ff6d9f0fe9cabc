"""Where a broken record ends. No grammar says so, so this follows the tags that are left.

Each answer depends only on the input, and not on the chunks in which it came.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Container
from typing import Literal, NamedTuple

from spex.driver.broken.held import NEARBY_BYTES, Held, Waiting

_NAME = rb"[A-Za-z_\x80-\xff][\w.:\x80-\xff-]*+"
_ATTRIBUTES = rb"""(?:\s++[^\s=<>"']++\s*+=\s*+(?:"[^"]*+"|'[^']*+'))*+\s*+"""
_OPENING = re.compile(rb"<(/?)(%s)" % _NAME)
_TAG = re.compile(rb"</?%s%s/?>" % (_NAME, _ATTRIBUTES))
_NEIGHBOURS = re.compile(rb"</(%s)\s*>\s*(?=<(%s))" % (_NAME, _NAME))
_WITH_FIELDS = re.compile(rb"<(%s)(?=\s|>\s*<[^/])" % _NAME)
_LESS_THAN, _DECLARATION = re.compile(rb"<"), re.compile(rb"<\?xml\s")
# How a quotation starts and ends, and what cannot come before that end.
_QUOTATIONS = (
    (b"<!--", b"-->", b"--"),
    (b"<![CDATA[", b"]]>", b"<![CDATA["),
    (b"<?", b"?>", b"<?"),
)
_LONGEST_QUOTATION = 1 << 20
LONGEST_ENTRY = 1 << 20


class Markup(NamedTuple):
    kind: Literal["start", "empty", "end", "declaration", "other", "none"]
    name: bytes
    start: int
    end: int


class End(NamedTuple):
    offset: int
    group: Markup | None = None  # It starts there, has an ancestor's name, and holds a record.


def markup_from(held: Held, offset: int) -> Waiting[Markup]:
    """The next markup from `offset` on. Broken markup ends before the next "<"."""
    start = yield from held.find(_LESS_THAN, offset)
    if start == held.end:
        return Markup("none", b"", start, start)
    text = held.read(start, (yield from held.find(_LESS_THAN, start + 1)))
    if _DECLARATION.match(text):
        return Markup("declaration", b"", start, start + len(text))
    if not (opening := _OPENING.match(text)):
        return Markup("other", b"", start, (yield from _end_of_other(held, start, text)))
    tag = _TAG.match(text)
    if not tag and (text.count(b'"') % 2 or text.count(b"'") % 2):  # A value may hold "<".
        tag = _TAG.match((yield from held.wait_for(start, start + NEARBY_BYTES)))
    text = tag[0] if tag else text[: text.rfind(b">") + 1] or text
    is_empty = text.endswith(b"/>")
    end = start + len(text)
    return Markup("end" if opening[1] else "empty" if is_empty else "start", opening[2], start, end)


def _end_of_other(held: Held, start: int, text: bytes) -> Waiting[int]:
    for opening, closing, forbidden in _QUOTATIONS:
        if text.startswith(opening):
            either = re.compile(re.escape(closing) + b"|" + re.escape(forbidden))
            at = yield from held.find(either, start + len(opening), start + _LONGEST_QUOTATION)
            is_closed = (yield from held.wait_for(at, at + len(closing))) == closing
            if is_closed and at - start < _LONGEST_QUOTATION:
                return at + len(closing)
    return start + len(text)


def end_of_record(
    held: Held,
    record: Markup,
    ancestors: Container[bytes],
    is_named: Callable[[bytes], bool],
    since: int,
) -> Waiting[End]:
    """A record ends at its end tag, or else where a sibling or the next group seems to start.

    The input before it is well-formed `since` that offset.
    """
    if record.kind == "empty":
        return End(record.end)
    siblings, tags = _Siblings(held, record, is_named, since), [record]
    counts, markup = Counter([record.name]), record
    around_namesake = 0  # how many elements are open around the first nested one of its name
    while True:
        markup = yield from markup_from(held, markup.end)
        kind, name = markup.kind, markup.name
        if kind in ("none", "declaration"):
            return End(siblings.first(markup.start))
        if kind in ("start", "empty"):
            siblings.note(markup)
            if name == record.name and not around_namesake:
                around_namesake = len(tags)
                if siblings.is_aligned(markup) or not (yield from has_spare_end_tag(held, markup)):
                    group = next((tag for tag in tags[1:] if tag.name in ancestors), None)
                    end = siblings.first((group or markup).start)
                    return End(end, group if group and group.start == end else None)
            if kind == "start":
                tags.append(markup)
                counts[name] += 1
        elif kind == "end" and counts[name]:
            while (closed := tags.pop().name) != name:
                counts[closed] -= 1
                if len(tags) < around_namesake:
                    return End(siblings.first(markup.start))
            counts[name] -= 1
            if not tags:
                return End(markup.end)
        elif kind == "end" and name in ancestors:
            return End(siblings.first(markup.start))


def is_wrapper(held: Held, element: Markup, parent: bytes) -> Waiting[bool]:
    """Whether it is the only one of its name, around a series of elements with fields."""
    own_tag = _tags_named(element.name)
    if own_tag.search(held.read(element.start - NEARBY_BYTES, element.start)):
        return False
    end = yield from held.find(_tags_named(element.name, parent), element.end)
    after = yield from held.wait_for(end, end + NEARBY_BYTES)
    tags = [found[1] for found in own_tag.finditer(after)]
    if after and not (own_tag.match(after) and tags == [b"/"]):
        return False
    inside = held.read(element.end, min(end, element.end + 32 * NEARBY_BYTES))
    return any(count > 1 for count in Counter(_WITH_FIELDS.findall(inside)).values())


def is_root(held: Held, element: Markup) -> Waiting[bool]:
    """Whether a top-level element is too long to be a line of a log."""
    end = yield from held.find(_tags_named(element.name), element.end, element.end + LONGEST_ENTRY)
    return end >= element.end + LONGEST_ENTRY


def _tags_named(*names: bytes) -> re.Pattern[bytes]:
    return re.compile(rb"<(/?)(?:%s)(?=[\s/>])" % b"|".join(map(re.escape, names)))


def has_spare_end_tag(held: Held, namesake: Markup) -> Waiting[bool]:
    """Whether an element of this name that started earlier ends nearby."""
    nearby = yield from held.wait_for(namesake.start, namesake.start + NEARBY_BYTES)
    depth = 0
    for found in _tags_named(namesake.name).finditer(nearby):
        tag = _TAG.match(nearby, found.start())
        depth += -1 if found[1] else 0 if tag and tag[0].endswith(b"/>") else 1
        if depth < 0:
            return True
    return False


class _Siblings:
    """Tells the siblings of a record that is not closed from its children.

    A sibling has the record's name, one that the query asks for there, or one that is seen next
    to those. Or it is indented as the record is.
    """

    def __init__(
        self, held: Held, record: Markup, is_named: Callable[[bytes], bool], since: int
    ) -> None:
        self._held, self._record, self._is_named, self._since = held, record, is_named, since
        self._first_of_name: dict[bytes, int] = {}
        self._indent, self._first_aligned = self._indent_at(record.start), list[int]()

    def note(self, tag: Markup) -> None:
        if not self._first_aligned and self.is_aligned(tag):
            if self._indent or self._first_of_name:
                self._first_aligned.append(tag.start)
            else:
                self._indent = None  # Nothing is indented.
        self._first_of_name.setdefault(tag.name, tag.start)

    def is_aligned(self, tag: Markup) -> bool:
        return self._indent is not None and self._indent_at(tag.start) == self._indent

    def first(self, limit: int) -> int:
        held, record = self._held, self._record
        sound = max(record.start - NEARBY_BYTES, self._since)
        before = held.read(sound, record.start + 1 + len(record.name))
        inside = held.read(record.start, min(limit, record.end + NEARBY_BYTES))
        # Before the record, both of two neighbours are its siblings if either is. Inside it, a
        # child may stand next to the first sibling, so only the later one is.
        earlier = set(_NEIGHBOURS.findall(before))
        pairs = earlier | {pair[::-1] for pair in earlier} | set(_NEIGHBOURS.findall(inside))
        first_child = rb"<%s(?:\s[^<]*)?(?<!/)>[^<]*<(%s)" % (re.escape(record.name), _NAME)
        children = {*re.findall(first_child, before), *re.findall(first_child, inside)}
        names = {record.name, *filter(self._is_named, self._first_of_name)}
        while more := {later for name, later in pairs if name in names} - names - children:
            names |= more
        starts = (start for name, start in self._first_of_name.items() if name in names)
        return min([limit, *starts, *self._first_aligned])

    def _indent_at(self, offset: int) -> bytes | None:
        _, line_end, indent = self._held.read(offset - 128, offset).rpartition(b"\n")
        return indent if line_end and not indent.strip() else None
