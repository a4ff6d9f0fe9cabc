"""What users may rely on, one fact a line. `python -m tests.release.surface` prints it."""

import inspect
import json

import spex
import spex_rewriter
from spex.cli.commands import all_commands
from spex.cli.manual import signature, usage
from spex.driver.keywords import Options, RunOptions
from spex_rewriter.language import FUNCTIONS
from tests.cli import helpers

XML = b'<r><a k="1">x</a></r>'
SCRIPT, TRADES = (helpers.ROOT / "examples" / name for name in ("hourly.sql", "trades.xml"))
QUERIES = helpers.ROOT / "corpora" / "queries.tsv"
REWRITER = [
    "parse",
    "unparse",
    "bind",
    "rewrite",
    "caret_message",
    "deep_recursion",
    "XPathError",
    "RULES",
]

# Commands whose last line of output, or of --stats, is JSON.
JSON_OUTPUTS = {
    "query --json -H": ("--json", "-H", "//a"),
    "query --stats": ("--stats", "//a"),
    "explain --format json": ("explain", "--format", "json", "//a/.."),
    "paths --json": ("paths", "--json"),
    "paths --stats": ("paths", "--stats"),
    "rows --stats": ("rows", "--stats", "//a"),
    "match": ("match", QUERIES, helpers.BOOKS),
    "match --count --json": ("match", "--count", "--json", QUERIES),
    "match --filter --json": ("match", "--filter", "--json", QUERIES, helpers.BOOKS),
    "match --stats": ("match", "--stats", QUERIES),
    "match --explain --format json": ("match", "--explain", "--format", "json", QUERIES),
    "creek --stats": ("creek", "--stats", "-e", "| r |"),
    "creek --explain --format json": ("creek", "--explain", "--format", "json", "-e", "| r |"),
    "run": ("run", SCRIPT, "--input", f"trades={TRADES}"),
    "run --stats": ("run", "--stats", SCRIPT, "--input", f"trades={TRADES}"),
    "run --explain --format json": ("run", "--explain", "--format", "json", SCRIPT),
}


def facts():
    return [*_python(), *_command_line(), *_json_keys(), *_xpath_functions()]


def _python():
    from spex import spark

    for module, names in ((spex, spex.__all__), (spark, spark.__all__), (spex_rewriter, REWRITER)):
        for name in names:
            yield from _described(f"{module.__name__}.{name}", getattr(module, name))
    for title, value in _results().items():
        for name in _own_members(value):
            member = getattr(type(value), name, None)
            yield f"{title}.{name}" + (_parameters(member) if inspect.isfunction(member) else "")
    yield f"Document.name is {next(spex.documents(XML)).name} for bytes"
    yield from (f"keyword {name} for each run" for name in RunOptions.__annotations__)
    yield from (f"keyword {name}" for name in Options.__annotations__)


def _described(title, value):
    if inspect.isfunction(value):
        yield title + _parameters(value)
    elif not inspect.isclass(value):
        yield title
    elif issubclass(value, Exception):
        bases = [each.__name__ for each in value.__mro__[1:] if each.__name__ in spex.__all__]
        yield f"{title}, a kind of {', '.join(bases) or value.__base__.__name__}"
    elif value in (spex.Flow, spex.Order, spex.QuerySet):  # spex makes the others.
        yield title + _parameters(value)
    else:
        yield title


def _results():
    """An object of each class, since attributes do not show on the class."""
    flow = spex.Flow()
    stream = flow.stream("s", [], columns=["n"])
    subscription = stream.to(print)
    query, outline, trace = spex.compile("//a"), spex.paths(XML), spex.trace("//a", XML)
    return {
        "Query": query,
        "Matches": query.select(XML),
        "Match": next(query.select(XML)),
        "Run": query.start(),
        "QuerySet": spex.QuerySet(["//a"]),
        "Rows": spex.rows("//a", XML),
        "Outline": outline,
        "Outline[0]": outline[0],
        "Flow": flow,
        "Flow.explain()": flow.explain(),
        "Order": spex.Order("n"),
        "Stream": stream,
        "Stream.to()": subscription,
        "XMLError": spex.XMLError("reason"),
        "explain()": spex.explain("//a"),
        "trace()": trace,
        "view()": spex.view("//a", XML),
    }


def _own_members(value):
    if isinstance(value, tuple):
        return value._fields
    ours = [each for each in type(value).__mro__ if each.__module__.startswith("spex")]
    names = {name for each in ours for name in vars(each)} | set(getattr(value, "__dict__", ()))
    return sorted(name for name in names if not name.startswith("_"))


def _parameters(function):
    """Names, order and defaults. Annotations may change."""
    described = inspect.signature(function)
    bare = [
        each.replace(annotation=each.empty)
        for each in described.parameters.values()
        if each.name != "self"
    ]
    return str(inspect.Signature(bare))


def _command_line():
    for command in all_commands():
        yield usage(command)
        for option in command.options:
            default = "" if option.default is None else f" (default {option.default})"
            yield f"spex {command.name} {signature(option)}{default}"
            yield from (f"spex {command.name} --{option.name} {each}" for each in option.choices)


def _json_keys():
    for title, words in JSON_OUTPUTS.items():
        done = helpers.spex(*words, stdin=XML)
        text = done.err if "--stats" in words else done.out
        last = json.loads(text if "--format" in words else text.splitlines()[-1])
        yield from (f"spex {title} has the key {key}" for key in last)


def _xpath_functions():
    return (f"XPath {name}()" for name in FUNCTIONS)


if __name__ == "__main__":
    print(*dict.fromkeys(facts()), sep="\n")
