"""Runs either tokenizer on a document, and returns all that can be observed."""

from typing import NamedTuple

from spex.errors import LimitError, XMLError
from spex.native import _core
from spex.network.tokens import Tokenizer
from spex.options import Reading

KERNELS = _core.kernel_names()
TOKENIZERS = ["python", *KERNELS]


class PythonRecorder:
    """The twin of the native `TokenRecorder`."""

    def __init__(self, reading, warn):
        self.recorded = []
        self.stop_after = 0
        self._tokenizer = Tokenizer(self, reading, warn)

    def __getattr__(self, name):
        return getattr(self._tokenizer, name)

    def _record(self, *token):
        self.recorded.append(token)
        if len(self.recorded) == self.stop_after:
            self._tokenizer.stop()

    def start_element(self, tag):
        attributes = [tuple(attribute) for attribute in tag.attributes]
        self._record("start", tag.name, tag.uri, tag.offset, attributes, tag.declarations)

    def end_element(self):
        self._record("end")

    def text(self, piece, offset):
        self._record("text", piece, offset)

    def comment(self, text, offset):
        self._record("comment", text, offset)

    def instruction(self, target, data, offset):
        self._record("instruction", target, data, offset)


def recorder(tokenizer, warn=print, **options):
    if tokenizer == "python":
        return PythonRecorder(Reading(**options), warn)
    return _core.TokenRecorder(Reading(**options), warn, tokenizer)


class Outcome(NamedTuple):
    tokens: list  # with the pieces of each text node joined
    count: int
    warnings: list
    error: Exception | None

    @property
    def xml(self):
        """The tokens in a short form, with nothing escaped."""
        assert self.error is None, self.error
        return "".join(map(_shown, self.tokens))

    def comparable(self):
        return (*self[:3], type(self.error), str(self.error))


def _shown(token):
    match token:
        case ("start", name, _, _, attributes, _):
            return f"<{name}" + "".join(f" {each[0]}='{each[2]}'" for each in attributes) + ">"
        case ("end",):
            return "</>"
        case ("text", text, _):
            return text
        case ("comment", text, _):
            return f"<!--{text}-->"
        case ("instruction", target, data, _):
            return f"<?{target} {data}?>"


def joined(recorded):
    tokens = []
    for token in recorded:
        if token[0] != "text":
            tokens.append(token)
        elif tokens and tokens[-1][0] == "text":
            tokens[-1][1].append(token[1])
        else:
            tokens.append(("text", [token[1]], token[2]))
        assert token[:2] != ("text", "")
    return [("text", "".join(each[1]), each[2]) if each[0] == "text" else each for each in tokens]


def run(tokenizer, chunks, **options):
    """`chunks` is a document, as text or bytes, or a list of pieces."""
    if isinstance(chunks, str):
        chunks = chunks.encode()
    warnings, error = [], None
    recording = recorder(tokenizer, warnings.append, **options)
    try:
        for chunk in [chunks] if isinstance(chunks, bytes) else chunks:
            recording.feed(chunk)
        recording.close()
    except (XMLError, LimitError) as raised:
        error = raised
    return Outcome(joined(recording.recorded), recording.tokens, warnings, error)


def pieces(document, size):
    return [document[start : start + size] for start in range(0, len(document), size)]


def run_everywhere(document, **options):
    """The one outcome of every tokenizer, with the document whole, bytewise, and cut anywhere."""
    if isinstance(document, str):
        document = document.encode()
    cuts = [[document[:at], document[at:]] for at in range(len(document))]
    expected = run(KERNELS[0], document, **options)
    for tokenizer in TOKENIZERS:
        for chunks in [document, pieces(document, 1), *cuts]:
            outcome = run(tokenizer, chunks, **options)
            assert outcome.comparable() == expected.comparable(), (tokenizer, chunks)
    return expected
