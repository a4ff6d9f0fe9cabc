"""Reads the declarations of a DTD's internal or external subset."""

import re
from typing import NoReturn

from spex.options import Reading
from spex.source.characters import (
    FORBIDDEN,
    collapse_spaces,
    is_name,
    is_qualified_name,
    normalize_line_ends,
)
from spex.source.dtd.model import AttributeRule, Dtd, EntityDeclaration
from spex.source.dtd.references import References
from spex.source.dtd.texts import MissingParameter, Parameter, Texts
from spex.source.dtd.words import NAME_LIKE, WORD, Words
from spex.source.problems import Problem

_DECLARATION = re.compile(r"<!(ELEMENT|ATTLIST|ENTITY|NOTATION)")
_INSTRUCTION = re.compile(rf"<\?({NAME_LIKE})(?:[ \t\r\n].*)?\?>", re.S)
_SECTION_MARK = re.compile(r"<!\[|]]>")
_NEXT_MARKUP = re.compile(r"<[!?]|\Z")
_VALUE_PART = re.compile(rf"%(?P<reference>{NAME_LIKE});|&#?{NAME_LIKE};|[^%&]+|.")
_TYPES = ("CDATA", "ID", "IDREF", "IDREFS", "ENTITY", "ENTITIES", "NMTOKEN", "NMTOKENS", "NOTATION")


class SubsetReader:
    """Adds to a `Dtd`. A problem's `at` is a position in the outermost text."""

    def __init__(self, dtd: Dtd, texts: Texts, reading: Reading, references: References) -> None:
        self._dtd = dtd
        self._texts = texts
        self._reading = reading
        self._references = references
        self._open_sections = 0

    def read(self) -> None:
        """[28b] intSubset up to its bracket, or [31] extSubsetDecl."""
        texts = self._texts
        while not texts.leave_finished(down_to=1):
            depth, start = texts.depth, texts.top.position
            if depth == 1 and not texts.top.is_external and texts.top.text[start] == "]":
                break
            try:
                self._item()
            except MissingParameter:
                texts.resume(depth, _NEXT_MARKUP, start + 1)
            except Problem as problem:
                if not self._reading.recover or problem.is_limit:
                    raise
                self._dtd.is_repaired = True
                texts.resume(depth, _NEXT_MARKUP, start + 1)
        if self._open_sections:
            self._fail("a conditional section is not closed")

    def _fail(self, reason: str) -> NoReturn:
        raise Problem("dtd", reason, at=self._texts.position)

    def _abandon_text(self, reason: str) -> None:
        """Something is open up to the end, so a search for the next markup would be in vain."""
        if not self._reading.recover:
            self._fail(reason)
        self._dtd.is_repaired = True
        self._texts.top.position = len(self._texts.top.text)

    def _item(self) -> None:
        """[29] markupdecl, [28a] DeclSep or a part of [61] conditionalSect."""
        top = self._texts.top
        if declaration := _DECLARATION.match(top.text, top.position):
            top.position = declaration.end()
            words = self._texts.words(closers=(">",))
            words.blank()
            getattr(self, f"_{declaration[1].lower()}")(words)
        elif top.text.startswith("<!--", top.position):
            self._comment()
        elif top.text.startswith("<?", top.position):
            self._instruction()
        elif top.text.startswith("<![", top.position) and top.is_external:
            self._conditional_section()
        elif top.text.startswith("]]>", top.position) and self._open_sections:
            self._open_sections -= 1
            top.position += len("]]>")
        else:
            self._separator()

    def _separator(self) -> None:
        top, at = self._texts.top, self._texts.position
        word = WORD.match(top.text, top.position)
        if not word or not word.lastgroup:
            self._fail(
                f"expected a declaration, found {top.text[top.position : top.position + 12]!r}"
            )
        top.position = word.end()
        if word["reference"]:
            self._texts.enter(word["reference"], at, may_be_missing=True)

    def _take_up_to(self, closer: str, skip: int) -> str:
        top = self._texts.top
        start, end = top.position, top.text.find(closer, top.position + skip)
        if end < 0:
            self._abandon_text(f"expected {closer!r}, found its end")
            return ""
        top.position = end + len(closer)
        return top.text[start : top.position]

    def _comment(self) -> None:
        """[15] Comment."""
        at = self._texts.position
        if "--" in self._take_up_to("-->", len("<!--"))[len("<!--") : -len("->")]:
            raise Problem("dtd", "'--' is not allowed inside a comment", at=at)

    def _instruction(self) -> None:
        """[16] PI."""
        at = self._texts.position
        if not (text := self._take_up_to("?>", len("<?"))):
            return
        instruction = _INSTRUCTION.fullmatch(text)
        target = instruction[1] if instruction else ""
        has_colon = ":" in target and self._reading.strict
        if not is_name(target) or target.lower() == "xml" or has_colon:
            raise Problem("dtd", "a processing instruction has no valid target", at=at)

    def _conditional_section(self) -> None:
        """[62] includeSect, [63] ignoreSect. One whose keyword is unknown is ignored."""
        top, depth = self._texts.top, self._texts.depth
        top.position += len("<![")
        try:
            words = self._texts.words(closers=("[",))
            is_included = words.expect("INCLUDE", "IGNORE") == "INCLUDE"
            words.end("[")
        except MissingParameter:
            is_included = False
        if is_included:
            self._open_sections += 1
            return
        nesting = 1
        for mark in _SECTION_MARK.finditer(top.text, top.position):
            nesting += 1 if mark[0] == "<![" else -1
            if not nesting:
                self._texts.resume(depth, None, mark.end())
                return
        self._abandon_text("a conditional section is not closed")

    def _applies(self) -> bool:
        """What was not read may have overridden what follows it (section 5.1)."""
        return not (self._reading.strict and self._dtd.unread) or self._dtd.standalone

    def _element(self, words: Words) -> None:
        """[45] elementdecl."""
        words.qualified_name()
        words.blank()
        words.content_model()
        words.end(">")

    def _notation(self, words: Words) -> None:
        """[82] NotationDecl."""
        words.unprefixed_name()
        words.external_id(may_lack_system=True)
        words.end(">")

    def _attlist(self, words: Words) -> None:
        """[52] AttlistDecl."""
        element = words.qualified_name()
        while words.next.text != ">":
            words.blank() if is_name(words.next.text) else words.fail("a name or '>'")
            name = words.qualified_name()
            kind = self._attribute_type(words)
            default = self._default(words)
            if default is not None and kind != "CDATA":
                default = collapse_spaces(default)
            if self._applies() and is_qualified_name(element) and is_qualified_name(name):
                rules = self._dtd.attributes.setdefault(element, {})
                rules.setdefault(name, AttributeRule(kind, default))

    def _attribute_type(self, words: Words) -> str:
        """[54] AttType."""
        words.blank()
        if words.next.text == "(":
            words.enumeration(of_names=False)
            return "enumeration"
        kind = words.accept(*_TYPES) or words.fail("an attribute type")
        if kind == "NOTATION":
            words.blank()
            words.enumeration(of_names=True)
        return kind

    def _default(self, words: Words) -> str | None:
        """[60] DefaultDecl."""
        words.blank()
        if words.accept("#REQUIRED", "#IMPLIED"):
            return None
        words.accept("#FIXED")
        at = words.next.at
        literal = words.literal()
        try:
            if "<" in literal:
                raise Problem("less-than")
            return self._references.attribute_value(literal.encode(), self._texts.input_size)
        except Problem as problem:
            if problem.code == "missing-dtd" and not self._applies():
                return None
            problem.at = at
            raise

    def _entity(self, words: Words) -> None:
        """[70] EntityDecl."""
        is_parameter = words.accept("%")
        words.blank()
        name = words.unprefixed_name()
        text, system, is_unparsed = None, "", False
        if words.has_literal():
            at = words.next.at
            text = self._entity_value(words.literal(), at)
        else:
            system = words.external_id()
            if words.next.follows_blank and not is_parameter and words.accept("NDATA"):
                words.blank()
                words.name()
                is_unparsed = True
        words.end(">")
        if not self._applies():
            return
        if is_parameter:
            parameter = Parameter(text, system, self._texts.top.location)
            self._texts.parameters.setdefault(name, parameter)
        else:
            encoded = None if text is None else text.encode()
            is_outside = self._texts.depth > 1 or self._texts.top.is_external
            self._dtd.declare_entity(
                name,
                EntityDeclaration(
                    encoded, system, is_unparsed, is_outside, self._texts.top.location
                ),
            )

    def _entity_value(self, literal: str, at: int) -> str:
        """[9] EntityValue. References to general entities stay as they are (section 4.4.7)."""
        texts, parts = self._texts, []
        depth = texts.enter_literal(normalize_line_ends(literal) if texts.depth == 1 else literal)
        while not texts.leave_finished(down_to=depth):
            part = _VALUE_PART.match(texts.top.text, texts.top.position)
            assert part
            texts.top.position = part.end()
            if part["reference"]:
                texts.enter_inside_declaration(part["reference"], at)
            else:
                parts.append(self._value_part(part[0], at))
        texts.leave()
        return "".join(parts)

    def _value_part(self, part: str, at: int) -> str:
        if part.startswith("&#"):
            try:
                characters = self._references.resolve(part.encode(errors="replace"))
            except Problem as problem:
                problem.at = at
                raise
            assert isinstance(characters, bytes)
            return characters.decode()
        if part == "%" or (part.startswith("&") and not is_name(part[1:-1])):
            raise Problem("dtd", f"{part[0]!r} in an entity's value starts no reference", at=at)
        if FORBIDDEN.search(part):
            raise Problem("dtd", "an entity's value has a character that XML forbids", at=at)
        return part
