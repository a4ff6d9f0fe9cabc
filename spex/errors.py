"""What can go wrong. Each kind of mistake has its own type, under one base class."""


class SpexError(Exception):
    """The base of every error that spex raises."""


class QueryError(SpexError):
    """The query is wrong. The message shows the place with a caret."""


class UnsupportedQueryError(QueryError):
    """The query uses syntax of a later XPath that spex does not have."""


class XMLError(SpexError):
    """The input is not well-formed XML."""


class LimitError(SpexError):
    """A limit was passed. The message names the option that raises it."""


class SourceError(SpexError):
    """The input could not be opened, read or decompressed, or a temporary file not written."""


class SpexWarning(UserWarning):
    """Something that the user should know about a run that goes on."""
