"""Compares the two ways of the native engine: programs on the tape, and the network alone.

Where the input is cut decides which elements are whole, so every case runs with random windows.
`python -m tests.engines.windows CASES [SEED]` does so for as many cases as are asked for.
"""

import random
import re
import sys

from spex.errors import XMLError
from spex.native import NativeEngine
from spex.options import Delivery, Reading
from spex.output.column_types import LIST, STRING
from spex.plan import compile_query
from spex.plan.builder import build_network
from spex.plan.lowering import lower
from spex.tables.columns import Column
from spex.tables.plan import Table, compile_tables
from tests import strategies

_AXES = (
    *("child",) * 5,
    *("descendant", "descendant-or-self", "self", "parent", "ancestor", "ancestor-or-self"),
    *("following-sibling", "preceding-sibling"),
)
_TESTS = ("a", "b", "a", "b", "c", "*", "*", "node()", "text()", "comment()", "p:a", "*:b")
_POSITIONS = ("1", "2", "last()", "last() - 1", "position() < 3", "position() > 1", "count(*)")
_PREDICATES = (
    *("{p}", "{p}", "not({p})", "{n}", "{n}", "{p} = {v}", "{p} != {v}", "{p} > 1", ". = {v}"),
    *("{p} = {p}", "{p} != {p}", "{p} <= {p}", "{c} and {c}", "{c} or {c}", "@x", "@x = {v}"),
    *("count({p}) > 1", "count({p} | {p}) = 2", "sum({p}) > 2", "max({p}) = 2", "({p})[{n}]"),
    *("contains({p}, {v})", "contains(., {v})", "starts-with({p}, {v})", "name({p}) = name()"),
    *("string-length({p}) = 1", "string-join({p}, ' ') = {v}", "namespace-uri() = 'urn:p'"),
)
_VALUES = ("'1'", "'2'", "'x'", "''", "'x y'", "'é'", "'<'", "'1x'")
_STARTS = (
    "//a",
    "//a",
    "//b",
    "//*",
    "/*/*",
    "/*",
    "//node()",
    "//text()",
    "//@*",
    "//a/b",
    "/self::node()",
)
_SELECTIONS = ("{s}[{c}]", "{s}[{c}]/{p}", "{s}/{p}", "{s}[{c}][{c}]", "({s}[{c}] | {s})/{p}")
_QUERIES = (
    *("{q}",) * 6,
    *("{q} | {q}", "count({q})", "sum({q})", "string({q})", "boolean({q})", "min({q})"),
    "count({q}) - count({q})",
)
_DOCTYPE = (
    "<!DOCTYPE a [<!ATTLIST c x CDATA '2' y NMTOKENS #IMPLIED>"
    "<!ENTITY s 'x'><!ENTITY long '1 and more'><!ENTITY m '1<b x=\"1\">2</b><!--x-->'>]>"
)
_ODD_CONTENT = (
    *("&s;", "&long;", "&m;", "&#49;", "&#xe9;", "&lt;", "<![CDATA[x]]>", "<![CDATA[]]>", "\r\n"),
    *("<b x = '&#120; y'/>", "<c y=' x  y '>1</c >", "<a x='&s;' xml:id='i'/>", "<b x='x\ty'></b>"),
)
_DAMAGE = (b"<", b">", b"/", b"&", b"'", b"a", b" ", b"\1", b"r:", b"]]>")
_DELIVERIES = (
    *(Delivery(format) for format in ("matches", "matches", "plain", "text", "json", "count")),
    Delivery(max_count=3),
)


def random_text(rng, form, room=3):
    """Fills the slots of a form. Most queries that come of it look no further than a record."""

    def step():
        text = f"{rng.choice(_AXES)}::{rng.choice(_TESTS)}"
        return text + (fill("[{c}]") if room and rng.random() < 0.3 else "")

    def path():
        steps = [step() for _ in range(rng.choice((1, 1, 1, 2)))]
        return "/".join(steps) + rng.choice(("", "", "", "/@x", "/@*", "//@x"))

    def fill(inner):
        return random_text(rng, inner, max(room - 1, 0))

    makers = {
        "p": path,
        "n": lambda: rng.choice(_POSITIONS),
        "v": lambda: rng.choice(_VALUES),
        "s": lambda: rng.choice(_STARTS),
        "c": lambda: fill(rng.choice(_PREDICATES)) if room else "b",
        "q": lambda: random_text(rng, rng.choice(_SELECTIONS), room),
    }
    return re.sub(r"\{(.)\}", lambda slot: makers[slot[1]](), form)


def random_input(rng):
    """One or more documents, often with entities and CDATA, and sometimes damaged."""
    parts = [strategies.random_document(rng, elements=rng.choice((6, 14, 30))).decode()]
    parts *= rng.choice((1, 1, 1, 2))
    xml = f"<a x='1'>{''.join(parts)}</a>" if rng.random() < 0.5 else "".join(parts)
    if rng.random() < 0.5:
        before_end_tag = re.compile("(?=</)")
        xml = _DOCTYPE + before_end_tag.sub(lambda _: rng.choice(("", *_ODD_CONTENT)), xml)
    data = xml.encode()
    if rng.random() < 0.1:
        at = rng.randrange(len(data) // 2, len(data))
        data = data[:at] + rng.choice(_DAMAGE) + data[at + rng.randrange(2) :]
    return data


def random_windows(rng, data):
    """Each with whether more input is said to be ready after it."""
    size, readiness = rng.choice((1, 5, 20, 60, 200, len(data))), rng.choice((0, 0.8, 1))
    at = 0
    while at < len(data):
        end = at + rng.randint(size // 2 + 1, 2 * size)
        yield data[at:end], rng.random() < readiness
        at = end


def outcome(engine, delivery, windows):
    warnings = []
    run = engine.start(Reading(), delivery, warnings.append)
    error = None
    try:
        for chunk, more_is_ready in windows:
            run.feed(chunk, more_is_ready)
        run.close()
    except XMLError as raised:
        error = str(raised)
    if delivery.format == "matches":
        matches = (match for batch in iter(run.take_matches, []) for match in batch)
        results = [(match, match.line) for match in matches]
    else:
        results = b"".join(iter(run.take_lines, b""))
    tokens = None if error or delivery.max_count else run.statistics()["tokens"]
    return results, run.results(), repr(run.value()), error, tokens, sorted(warnings)


def random_plan(rng):
    """With a delivery for it. Some keep the reverse steps that the rewriter would remove."""
    namespaces = {"p": "urn:p"} if rng.random() < 0.2 else {}
    if rng.random() < 0.2:
        forms = ("{p}", "{p}", "b", "@x", "a/@x", ".", "count({p})", "string({p})")
        paths = [random_text(rng, rng.choice(forms), 1) for _ in range(3)]
        columns = [
            Column(f"c{number}", path, STRING if "(" in path[:7] else rng.choice((STRING, LIST)))
            for number, path in enumerate(paths)
        ]
        table = Table(random_text(rng, rng.choice(("{s}", "{q}")), 2), tuple(columns))
        return compile_tables([table], namespaces=namespaces), Delivery("plain")
    plan = compile_query(random_text(rng, rng.choice(_QUERIES)), namespaces=namespaces)
    if rng.random() < 0.3:
        plan = plan.replace(network=build_network(lower(plan.rewrite.original, namespaces, False)))
    return plan, rng.choice(_DELIVERIES) if plan.result_type == "node-set" else Delivery()


def check(rng, inputs):
    """One plan on some inputs. Returns whether it has programs."""
    plan, delivery = random_plan(rng)
    both_ways = NativeEngine(plan)
    network_alone = NativeEngine(plan.replace(network=plan.network._replace(tape=None)))
    for data in inputs:
        expected = outcome(network_alone, delivery, [(data, False)])
        windows = list(random_windows(rng, data))
        found = outcome(both_ways, delivery, windows)
        if expected[3] and hasattr(plan, "tables"):  # A cell warns when it meets a second node.
            expected, found = expected[:-1], found[:-1]
        assert found == expected, (getattr(plan, "xpath", None) or plan.tables, delivery, windows)
    return bool(plan.network.tape.programs)


def main(cases, seed=0):
    rng = random.Random(seed)
    done = on_tape = failed = 0
    while done < cases:
        pool = [random_input(rng) for _ in range(300)]
        for _ in range(300):
            try:
                on_tape += 20 * check(rng, rng.sample(pool, 20))
            except AssertionError as error:
                failed += 1
                print(f"{error!r:.1500}", flush=True)
            done += 20
    print(f"{done} cases, {on_tape} with programs; {failed} plans failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
