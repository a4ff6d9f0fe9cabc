"""Compares both engines with the naive evaluator, on random expressions of XPath 3.1.

`python -m tests.plan.sequences.agreement CASES [SEED]` does so for as many as are asked for.
"""

import random
import re
import sys

import spex
from spex.errors import EvaluationError
from spex.plan import atomic
from spex_rewriter import parse, unparse
from tests import strategies
from tests.oracle import Document, Node
from tests.plan.sequences.oracle import evaluate

# The forms of each sort: nodes, any sequence, a condition, a string and a number. `{x}` is a part
# of that sort, `$` binds a variable to nodes, and `%` binds one to strings.
_STEPS = ("a", "b", "*", "*", "@x", "@*", "..", ".", ".//b", "text()", "*[1]", "*[last()]")
_FAR_STEPS = ("ancestor::*", "following-sibling::*", "preceding::b", "//a", "/*/*", "element(b)")
_LEAVES = {
    "n": _STEPS * 2 + _FAR_STEPS,
    "q": ("()", "(1, 2)", "('1', 'x')", "1 to 3", "*", "@*"),
    "c": ("@x", "b", "not(*)", "@x eq '1'", "@x = ('1', '2')", "has-children()", "position() > 1"),
    "s": ("'1'", "'x'", "name()", "string(@x)", "string()"),
    "i": ("1", "2", "count(*)", "position()", "last()"),
}
_FORMS = {
    "n": (
        *("{n}/{n}", "{n}/{n}", "{n} ! {n}", "{n}[{c}]", "{n}[{c}]", "{n}[{i}]", "{n}, {n}"),
        *("{n} | {n}", "{n} except {n}", "{n} intersect {n}", "* except b", "@* except @x"),
        *("*[{c}][{c}]", "*[{c}][{i}]/*", "ancestor::*[{c}][{i}]", ".//*[{c}]/..", "*[{i}][{c}]"),
        *("if ({c}) then {n} else {n}", "if ({c}) then {n} else ()", "reverse({n})", "head({n})"),
        *("tail({n})", "subsequence({n}, {i}, 2)", "remove({n}, 2)", "sort({n})", "root({n})"),
        *("for $ in {n} return {n}", "let $ := {n} return {n}", "for % in {q} return {n}"),
        *("(//*)/({n}, {n})[{i}]", "for % in {q} return (//*)[@x = {s} and {c}]"),
    ),
    "q": (
        *("{n}", "{q}, {q}", "{n}/{s}", "{n}/{i}", "{n} ! {q}", "{s}", "{i}", "data({n})"),
        *("distinct-values({q})", "tokenize({s})", "reverse({q})", "{q}[position() < 3]"),
        *("{q}[. = {s}]", "{q}[last()]", "{q} ! string()", "tail({q})"),
        *("for $ in {n} return {q}", "for % in {q} return {q}", "let $ := {n} return {q}"),
        *("if ({c}) then {q} else {q}", "{n} ! (if ({c}) then {s} else ())", "1 to {i}"),
    ),
    "c": (
        *("{n}", "{c} and {c}", "{c} or {c}", "not({c})", "{q} = {q}", "{n} != {q}", "{i} lt {i}"),
        *("some $ in {n} satisfies {c}", "every $ in {n} satisfies {c}", "{s} eq {s}"),
        *("some % in {q} satisfies {c}", "every % in ('1', 'x') satisfies {c}", "exists({q})"),
        *("if ({c}) then {c} else {c}", "head({n}) is head({n})", "head({n}) << head({n})"),
        *("{s} castable as xs:integer", "position() = 2 to last()", "{n} = ({s}, {n})"),
        *("{n} = distinct-values({n})", "let $ := {n} return {c}", "contains({s}, {s})"),
        *(
            "{n} = //*/{s}",
            "{s} = distinct-values(/*/*/{s})",
            "{i} = max(//*/{i})",
            "{n} = //*[{c}]",
        ),
    ),
    "s": (
        *("{s} || {s}", "string({q})", "string-join({q}, '-')", "name({n})", "string({i})"),
        *("if ({c}) then {s} else {s}", "string(if ({c}) then {n} else {s})"),
    ),
    "i": (
        *("count({q})", "{i} + {i}", "{i} idiv 2", "sum({n}/{i})", "if ({c}) then {i} else {i}"),
        "string-length({s})",
    ),
}
_WHOLES = ("{q}", "{n}", "{c}", "{i}", "//*[{c}]", "//*[{c}]", "//* ! {q}", "//a/{n}", "/*/*/{s}")


def random_query(rng, depth=3):
    def fill(form, depth, variables):
        binder = re.search(r"[$%]", form)
        name = binder and f"${'n' if binder[0] == '$' else 's'}{len(variables)}"
        holes = list(re.finditer(r"\{(.)\}", form))
        for hole in reversed(holes):
            in_scope = variables + [name] * 3 * bool(name and hole is holes[-1])
            form = f"{form[: hole.start()]}({part(hole[1], depth, in_scope)}){form[hole.end() :]}"
        return form[: binder.start()] + name + form[binder.end() :] if binder else form

    def part(sort, depth, variables):
        if depth and rng.random() < 0.8:
            return fill(rng.choice(_FORMS[sort]), depth - 1, variables)
        if variables and rng.random() < 0.7:
            name = rng.choice(variables)
            if name[1] == "n" and sort != "i":
                nodes = rng.choice((name, f"{name}/{rng.choice(_STEPS)}"))
                return {"s": f"string({nodes})", "c": f"{nodes} = {rng.choice(_STEPS)}"}.get(
                    sort, nodes
                )
            if sort in "sqc":
                return f"@x = string({name})" if sort == "c" else f"string({name})"
        return rng.choice(_LEAVES[sort])

    return fill(rng.choice(_WHOLES), rng.randint(1, depth), [])


def _essence(item):
    if isinstance(item, Node | spex.Match):
        return item.kind, item.name, item.value
    return atomic.text(item)


def check(xpath, documents):
    """Returns how many documents could be judged. XPath leaves open which errors are met."""
    query = parse(xpath)
    assert parse(unparse(query, abbreviate=True)) == query
    engines = [spex.compile(xpath, engine=engine) for engine in ("native", "python")]
    judged = 0
    for document in documents:
        try:
            expected = [*map(_essence, evaluate(query, document))]
        except EvaluationError:
            continue
        judged += 1
        tags = re.findall(rb"[^>]*>|[^>]+", document.xml)
        for engine, source in (engines[0], document.xml), (engines[0], tags), (engines[1], tags):
            found = engine.evaluate(source)
            found = found if isinstance(found, list) else [found] * (found is not None)
            assert [*map(_essence, found)] == expected, (xpath, document.xml, found, expected)
    return judged


def cases(count, seed):
    rng = random.Random(seed)
    pool = [Document(strategies.random_document(rng, elements=size)) for size in (4, 6, 9) * 20]
    return ((random_query(rng), rng.sample(pool, 3)) for _ in range(count))


def main(count, seed=0):
    judged = failed = 0
    for xpath, documents in cases(count, seed):
        try:
            judged += check(xpath, documents)
        except Exception as error:
            failed += 1
            print(f"{xpath}\n  {error!r:.900}", flush=True)
    print(f"{judged} agree, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
