"""Compares both engines with each other, with the naive evaluator and with lxml.

`python -m tests.engines.agreement CASES [SEED]` does so for as many random cases as are asked for.
"""

import random
import re
import signal
import sys

from spex.options import Delivery, Reading
from spex.output.lines import format_matches
from spex.plan import compile_query
from spex_rewriter import XPathError, parse
from tests import strategies
from tests.engines.running import ENGINES, finish, take_all
from tests.lxml_oracle import comparable, lxml_answer, lxml_departures
from tests.oracle import Document, evaluate, same_value

_AXES = (*strategies.ALL_AXES, "child", "following", "following-sibling", "preceding-sibling")
_POSITIONS = (
    *("1", "2", "last()", "last() - 1", "position() < 3", "position() > 1", "position() < last()"),
    *("position() mod 2 = 0", "position() = @x", "position() <= count(*)", "last() > 2"),
)
_FILTERS = ("a", "not(b)", "@x", ". = '1'", "following::b", "not(following-sibling::a)", "*/*")
_PREDICATES = (
    *("{p} = {p}", "{p} != {p}", "{p} < {p}", "{p} >= {p}", "@x = {p}", ". = {p}", "not(. = {p})"),
    *("count({p}) > 1", "count({p}) = 2", "count({p}) <= @x", "count({p}) < count({p})"),
    *("sum({p}) > 2", "count(*) = {p}", "name({p}) = name()", "string({p}) = @x", "({p})[2]"),
    *("count({p} | {p}) = 2", "id({p})/@x = @x", "contains({p}, '1')", "{p} and {p} or {p}"),
)
_WHOLES = ("//*[{c}]", "//*[{c}]/@x", "count(//*[{c}])", "//a/{r}", "(//*[{c}])[{n}]", "{c}")


def random_stateful_query(rng):
    """Joins, counts and positions on every axis, which the whole grammar reaches too seldom."""

    def pick(choices):
        return choices[int(rng.random() * len(choices))]

    def step():
        text = f"{pick(_AXES)}::{pick(('*', '*', 'a', 'b', 'node()'))}"
        while rng.random() > 0.65:
            text += f"[{pick(_POSITIONS + _FILTERS)}]"
        return text

    def relative():
        start = pick(("", "", "", "", "../", f"{step()}/", f"{step()}/"))
        return start + step() + pick(("", "/@x", "/@x", "/text()"))

    def fill(form):
        makers = {
            "r": relative,
            "p": lambda: "//" * (rng.random() > 0.88) + relative(),
            "n": lambda: pick(_POSITIONS),
            "c": lambda: fill(pick(_PREDICATES)),
        }
        return re.sub(r"\{(.)\}", lambda slot: makers[slot[1]](), form)

    return fill(pick(_WHOLES))


class Agreement:
    def __init__(self, xpath):
        self.xpath = xpath
        self.compiled = compile_query(xpath)
        self.engines = [make(self.compiled) for make in ENGINES.values()]

    def check_answer(self, document):
        expected = evaluate(self.compiled.rewrite.original, document)
        native, python = (finish(self._start(engine), document.xml) for engine in self.engines)
        if isinstance(expected, list):
            assert [_essence(match) for match in native] == [_essence(node) for node in expected]
            assert native == python
        else:
            assert same_value(native, expected), (native, expected)
            assert same_value(python, expected), (python, expected)

    def check_lxml(self, document):
        """Returns whether lxml could judge the case."""
        try:
            query = parse(self.xpath, strict=True)
            strict = compile_query(self.xpath, strict=True, namespaces=strategies.NAMESPACES)
        except XPathError:
            return False
        expected = evaluate(query, document, namespaces=strategies.NAMESPACES, strict=True)
        for make in ENGINES.values():
            found = finish(self._start(make(strict)), document.xml)
            if isinstance(expected, list):
                assert [_essence(match) for match in found] == [_essence(n) for n in expected]
            else:
                assert same_value(found, expected), (found, expected)
        if lxml_departures(query, document, namespaces=strategies.NAMESPACES):
            return False
        theirs = lxml_answer(query, document, namespaces=strategies.NAMESPACES)
        assert same_value(theirs, comparable(expected)), (theirs, comparable(expected))
        return True

    def check_deliveries(self, document):
        """Every way to deliver gives the same nodes, and bytewise input gives them too."""
        if self.compiled.result_type != "node-set":
            return
        matches = finish(self._start(self.engines[0]), document.xml)
        single_bytes = [document.xml[at : at + 1] for at in range(len(document.xml))]
        for engine in self.engines:
            assert finish(self._start(engine), *single_bytes) == matches
            unordered = finish(self._start(engine, unordered=True), document.xml)
            assert sorted(map(repr, unordered)) == sorted(map(repr, matches))
            assert finish(self._start(engine, max_count=2), document.xml) == matches[:2]
            counting = self._start(engine, format="count")
            assert finish(counting, document.xml) == []
            assert counting.results() == len(matches)
        for form in ("plain", "text", "json"):
            delivery = Delivery(format=form, label='a "file"')
            for engine in self.engines:
                run = engine.start(Reading(), delivery, print)
                run.feed(document.xml)
                run.close()
                assert b"".join(iter(run.take_lines, b"")) == format_matches(matches, delivery)

    def check_timing(self, document):
        """Both engines answer at the same tag."""
        native, python = map(self._start, self.engines)
        for tag in re.findall(rb"[^>]*>", document.xml):
            native.feed(tag)
            python.feed(tag)
            assert take_all(native) == take_all(python), tag
            assert (native.value() is None) == (python.value() is None), tag

    def _start(self, engine, **delivery):
        return engine.start(Reading(), Delivery(**delivery), print)


def _essence(node):
    return node.kind, node.name, node.value


def _random_query(rng):
    if rng.random() < 0.3:
        return random_stateful_query(rng)
    return strategies.random_query(rng, lenient=rng.random() < 0.3, depth=rng.choice((1, 2, 2, 3)))


def _give_up(*_):
    raise TimeoutError


def main(cases, seed=0):
    """Each query meets eight documents of a pool. The naive evaluator may run out of time."""
    signal.signal(signal.SIGPROF, _give_up)
    done = judged = slow = failed = 0
    rng = random.Random(seed)
    sizes = [4, 6, 8, 14] * 50
    while done < cases:
        pool = [Document(strategies.random_document(rng, elements=size)) for size in sizes]
        for _ in range(200):
            xpath, documents = _random_query(rng), rng.sample(pool, 8)
            document = documents[0]
            try:
                signal.setitimer(signal.ITIMER_PROF, 0.5)
                agreement = Agreement(xpath)
                judged += agreement.check_lxml(document)
                for document in documents:
                    agreement.check_answer(document)
                    done += 1
            except TimeoutError:
                slow += 1
            except Exception as error:
                failed += 1
                print(f"{xpath}\n  {document.xml!r}\n  {error!r:.300}", flush=True)
            finally:
                signal.setitimer(signal.ITIMER_PROF, 0)
        print(
            f"{done} agree, {judged} also with lxml; {slow} too slow, {failed} failed", flush=True
        )
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
