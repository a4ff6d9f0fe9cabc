"""The input files, made on first use and kept in a folder outside the repository."""

import bz2
import gzip
import hashlib
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import corpora

_BEFORE_CONTENT = re.compile(
    rb"""(?: [^<] | <!--.*?--> | <\?.*?\?> | <!DOCTYPE [^[>]* (?: \[.*?\] \s* )? > )*
         < (?: "[^"]*" | '[^']*' | [^>] )* >""",
    re.DOTALL | re.VERBOSE,
)


def repeated(document: bytes, times: int) -> Iterator[bytes]:
    """The document with the content of its root element `times` times.

    >>> b"".join(repeated(b"<!-- <x> --><r k='>'><a/></r>", 2))
    b"<!-- <x> --><r k='>'><a/><a/></r>"
    """
    head = _BEFORE_CONTENT.match(document)
    if not head:
        raise ValueError("the document has no root element")
    end = document.rindex(b"</")
    yield head[0]
    yield from [document[head.end() : end]] * times
    yield document[end:]


class Datasets:
    def __init__(self, folder: Path, shared: Path) -> None:
        # A change to a generator must not meet the files of the old one.
        sources = sorted(Path(corpora.__file__).parent.glob("*.py"))
        version = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:8]
        self.cache, self.folder = folder, folder / version
        self.shared = shared
        self.folder.mkdir(parents=True, exist_ok=True)

    def generated(self, shape: str, size: int) -> Path:
        return self.cached(f"{shape}-{size}.xml", lambda: corpora.generate(shape, size))

    def compressed(self, plain: Path, suffix: str) -> Path:
        """`plain` as one member, at the default level of the gzip or bzip2 command."""

        def chunks() -> Iterator[bytes]:
            xml = plain.read_bytes()
            yield gzip.compress(xml, 6) if suffix == ".gz" else bz2.compress(xml)

        return self.cached(plain.name + suffix, chunks)

    def real(self, name: str, size: int) -> Path:
        """A real document repeated to about `size` bytes, with the DTDs beside it."""
        for dtd in (self.shared / "data/real").glob("*.dtd"):
            shutil.copyfile(dtd, self.folder / dtd.name)
        xml = self.real_bytes(name)
        times = max(1, round(size / len(xml)))
        return self.cached(f"{name.partition('.')[0]}-{size}.xml", lambda: repeated(xml, times))

    def real_bytes(self, name: str) -> bytes:
        stored = (self.shared / "data/real" / name).read_bytes()
        return gzip.decompress(stored) if name.endswith(".gz") else stored

    def messages(self, size: int) -> Path:
        """Bibliographies of about 1 KB each, separated by NUL."""

        def chunks() -> Iterator[bytes]:
            xml = b"".join(corpora.generate("bibliography", size))
            batches = re.finditer(rb"(?s).{850}.*?\n</\w+>\n", xml.partition(b"<bib>\n")[2])
            yield b"\0".join(b"<bib>\n%s</bib>" % batch[0] for batch in batches)

        return self.cached(f"messages-{size}.bin", chunks)

    def cached(self, name: str, chunks: Callable[[], Iterable[bytes]]) -> Path:
        path = self.folder / name
        if not path.exists():
            unfinished = self.folder / f"{name}.part"
            with unfinished.open("wb") as file:
                file.writelines(chunks())
            unfinished.replace(path)
        return path

    def cached_folder(self, name: str, files: Callable[[], Iterable[tuple[str, bytes]]]) -> Path:
        path = self.folder / name
        if not path.exists():
            unfinished = self.folder / f"{name}.part"
            unfinished.mkdir(exist_ok=True)
            for file, content in files():
                (unfinished / file).write_bytes(content)
            unfinished.replace(path)
        return path
