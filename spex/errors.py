"""What can go wrong. Each kind of mistake has its own type, under one base class."""


class SpexError(Exception):
    """The base of every error that spex raises."""


class QueryError(SpexError):
    """The query is wrong. The message shows the place with a caret."""


class UnsupportedQueryError(QueryError):
    """The query uses syntax of a later XPath that spex does not have."""


class PlacedError(SpexError):
    """An error that may have a place in the input. Lines and columns count from 1."""

    def __init__(
        self,
        reason: str,
        line: int | None = None,
        column: int | None = None,
        offset: int | None = None,
        element: str | None = None,
    ) -> None:
        super().__init__(reason)
        self.reason = reason
        self.line = line
        self.column = column  # in characters
        self.offset = offset  # in bytes of UTF-8
        self.element = element  # the innermost open one
        self.source: str | None = None  # the file's name, set by whoever knows it

    def __str__(self) -> str:
        parts = [] if self.source is None else [self.source]
        if self.line is not None and self.column is None:
            return ": ".join([*parts, f"line {self.line}, {self.reason}"])
        if self.line is not None:
            inside = f", in <{self.element}>" if self.element else ""
            parts.append(f"line {self.line}, column {self.column} (byte {self.offset}){inside}")
        return ": ".join([*parts, self.reason])


class XMLError(PlacedError):
    """The input is not well-formed XML."""


class LimitError(PlacedError):
    """A limit was passed. The message names the option that raises it."""


class SchemaError(PlacedError):
    """A schema cannot be read, or the input breaks an assumption that a plan took from it."""


class ConversionError(PlacedError):
    """A value does not have the type of its column."""


class EditError(PlacedError):
    """An edit or a split cannot be made exactly, or its result would not be well-formed."""


class EvaluationError(PlacedError, QueryError):
    """A value does not suit its function or operator. `code` is XPath's, such as FORG0001."""

    @classmethod
    def of(cls, code: str, reason: str) -> "EvaluationError":
        return cls(f"{reason} ({code})")

    @property
    def code(self) -> str:
        return self.reason.rpartition("(")[2].rstrip(")")


class ScriptError(QueryError):
    """A script of standing queries is wrong. The message has the line and the column."""


class SourceError(SpexError):
    """The input could not be opened, read or decompressed, or a temporary file not written."""

    source: str | None = None  # the file's name, set by whoever knows it

    def __str__(self) -> str:
        return f"{self.source}: {self.args[0]}" if self.source else super().__str__()


class CorruptError(SourceError):
    """Compressed data or an archive is truncated or corrupt."""


class MissingExtraError(SpexError, ImportError):
    """A feature needs a library that is not installed. The message has the command."""


class SpexWarning(UserWarning):
    """Something that the user should know about a run that goes on."""


class OneOfMany(str):
    """A warning of a kind that a document could cause without end."""

    MOST = 10  # for one document


class OncePerRun(str):
    """A warning that quotes its first cause. A run gives only one of these."""
