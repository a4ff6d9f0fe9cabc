"""From a DOCTYPE to a `Dtd`: the internal subset first, then the external one."""

import re
from collections import Counter
from collections.abc import Callable

from spex.options import Reading
from spex.source.characters import FORBIDDEN
from spex.source.dtd import files
from spex.source.dtd.model import Dtd
from spex.source.dtd.references import References
from spex.source.dtd.subset import SubsetReader
from spex.source.dtd.texts import Parameter, Text, Texts
from spex.source.problems import Problem

_SUBSET_END = re.compile(r"][ \t\r\n]*>")
_MAX_REMEMBERED = 16


class DtdReader:
    """Reads all the DTDs of one input. They share one limit on expansion."""

    def __init__(self, reading: Reading, warn: Callable[[str], None]) -> None:
        self._input_size = 0
        self._reading = reading
        self._warn = warn
        self._repairs: Counter[str] = Counter()
        self._references = References(reading, Dtd(reading, warn, False), self._repairs)
        self._external_subsets: dict[object, Dtd] = {}

    def read(self, encoded: bytes, standalone: bool) -> Dtd:
        """[28] doctypedecl, or b"" for a document without one."""
        self._input_size += len(encoded)
        doctype = encoded.decode()
        dtd = Dtd(self._reading, self._warn, standalone)
        folder = self._reading.folder
        location = None if folder is None else files.Location(folder, folder)
        texts = self._texts(Text(doctype, location, None, is_external=False), dtd)
        system = None
        self._repairs.clear()
        try:
            if doctype:
                system, has_subset = self._head(texts)
                dtd.has_outside_parts = system is not None or self._reading.dtd is not None
                if has_subset:
                    self._internal_subset(texts, dtd)
        except Problem as problem:
            problem.at = len(doctype[: problem.at].encode())
            self._tolerate(problem, dtd)
        try:
            self._add_external_subset(system, location, dtd, texts.parameters)
        except Problem as problem:
            problem.at = 0
            self._tolerate(problem, dtd)
        dtd.is_repaired |= bool(self._repairs)
        return dtd

    def _tolerate(self, problem: Problem, dtd: Dtd) -> None:
        if not self._reading.recover or problem.is_limit:
            raise problem
        dtd.is_repaired = True

    def _texts(self, outermost: Text, dtd: Dtd) -> Texts:
        self._references.dtd = dtd
        return Texts(outermost, dtd, self._reading, self._references, self._input_size)

    def _head(self, texts: Texts) -> tuple[str | None, bool]:
        """The system literal, and whether an internal subset follows."""
        texts.top.position = len("<!DOCTYPE")
        words = texts.words(closers=("[", ">"))
        words.blank()
        words.qualified_name()
        system = words.external_id() if words.next.text in ("SYSTEM", "PUBLIC") else None
        words.end("[", ">")
        return system, words.next.text == "["

    def _internal_subset(self, texts: Texts, dtd: Dtd) -> None:
        self._read_subset(texts, dtd)
        if not _SUBSET_END.fullmatch(texts.top.text, texts.position):
            raise Problem("dtd", "expected a declaration or ']>'", at=texts.position)

    def _read_subset(self, texts: Texts, dtd: Dtd) -> None:
        try:
            SubsetReader(dtd, texts, self._reading, self._references).read()
        except Problem as problem:
            if (place := texts.file_and_line()) and not problem.is_limit:
                reason = problem.details[0] if problem.code == "dtd" else problem.reason()
                raise Problem("dtd", f"{place}: {reason}", at=problem.at) from None
            raise

    def _add_external_subset(
        self,
        system: str | None,
        location: files.Location | None,
        dtd: Dtd,
        parameters: dict[str, Parameter],
    ) -> None:
        if system is None and self._reading.dtd is None:
            return
        # Concatenated documents often differ only in the pictures that they declare as entities.
        parsed = {name: each for name, each in dtd.entities.items() if not each.is_unparsed}
        key = (system, dtd.unread, tuple(parameters.items()), tuple(parsed.items()))
        if key not in self._external_subsets:
            if len(self._external_subsets) == _MAX_REMEMBERED:
                self._external_subsets.clear()
            external = Dtd(self._reading, self._warn, standalone=False)
            external.entities, external.unread = parsed, dtd.unread
            self._read_external_subset(system or "", location, external, parameters)
            self._external_subsets[key] = external
        dtd.add_external_subset(self._external_subsets[key])

    def _read_external_subset(
        self,
        system: str,
        location: files.Location | None,
        dtd: Dtd,
        parameters: dict[str, Parameter],
    ) -> None:
        """[30] extSubset."""
        reading = self._reading
        dtd.has_outside_parts = True
        try:
            if reading.dtd is None:
                file = files.open_named_by_document(system, location, reading)
            else:
                file = files.open_named_by_user(reading.dtd, reading.max_token_bytes)
        except files.Unreadable as why:
            dtd.unread = dtd.unread or (system, str(why))
            return
        if reading.strict and FORBIDDEN.search(file.text):
            raise Problem("dtd", f"{file.name} has a forbidden character or an undecodable byte")
        self._input_size += len(file.text)
        texts = self._texts(Text(file.text, file.location, file.name, is_external=True), dtd)
        texts.parameters = parameters
        self._read_subset(texts, dtd)
