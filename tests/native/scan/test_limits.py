"""Limits refuse quickly, and below them the cost is linear."""

import subprocess
import sys
import time

import pytest

from spex.errors import LimitError
from spex.options import Reading
from tests.native.scan.recording import KERNELS, TOKENIZERS, pieces, recorder, run, run_everywhere


def attributes(count):
    return "".join(f" k{number}=''" for number in range(count))


def assert_limit(error, option):
    assert isinstance(error, LimitError)
    assert "limit" in error.reason
    assert "--" + option.replace("_", "-") in error.reason


@pytest.mark.parametrize(
    ("option", "document"),
    [
        ("max_depth", lambda size: "<a>" * size + "</a>" * size),
        ("max_name_bytes", lambda size: f"<{'n' * size}/>"),
        ("max_name_bytes", lambda size: f"<a {'n' * size}=''/>"),
        ("max_name_bytes", lambda size: f"<a><?{'n' * size}?></a>"),
        ("max_attributes", lambda size: f"<a{attributes(6)}><a{attributes(size)}/></a>"),
        ("max_token_bytes", lambda size: f"<a k='' l=''><a k='123456' l='{'x' * size}'/></a>"),
        ("max_token_bytes", lambda size: f"<a><!--{'x' * size}--></a>"),
        ("max_token_bytes", lambda size: f"<a><?p {'x' * size}?></a>"),
    ],
)
def test_limit_is_exact(option, document):
    assert run_everywhere(document(6), **{option: 6}).error is None
    assert_limit(run_everywhere(document(7), **{option: 6}).error, option)


@pytest.mark.parametrize("tokenizer", TOKENIZERS)
@pytest.mark.parametrize(
    ("start", "option"),
    [
        (b"<a><", "max_name_bytes"),
        (b"<a>&", "max_name_bytes"),
        (b"<a k='", "max_token_bytes"),
        (b"<a><!--", "max_token_bytes"),
        (b"<?p ", "max_token_bytes"),
        (b"<?xml ", "max_token_bytes"),
        (b"<!DOCTYPE a [<!--", "max_token_bytes"),
    ],
)
def test_endless_token_is_refused_soon_after_the_limit(tokenizer, start, option):
    recording = recorder(tokenizer, max_token_bytes=1 << 20)
    recording.feed(start)
    with pytest.raises(LimitError) as raised:
        for _ in range(300):
            recording.feed(b"x" * 4096)
    assert_limit(raised.value, option)


def bomb(levels, sign="&"):
    kind, reference = ("% ", "&#37;") if sign == "%" else ("", "&")
    entities = [f"<!ENTITY {kind}e0 '{'' if kind else 'ha'}'>"]
    entities += [f"<!ENTITY {kind}e{n + 1} '{f'{reference}e{n};' * 10}'>" for n in range(levels)]
    return "".join(entities)


@pytest.mark.parametrize("tokenizer", ["python", KERNELS[0]])
@pytest.mark.parametrize(
    "document",
    [
        f"<!DOCTYPE a [{bomb(30)}]><a>&e30;</a>",
        f"<!DOCTYPE a [{bomb(30)}]><a k='&e30;'/>",
        f"<!DOCTYPE a [{bomb(30)}<!ATTLIST a k CDATA '&e30;'>]><a/>",
        f"<!DOCTYPE a [{bomb(30, '%')}%e30;]><a/>",
        f"<!DOCTYPE a [<!ENTITY e '{'x' * 50_000}'>]><a>{'&e;' * 200}</a>",
        f"<!DOCTYPE a [<!ATTLIST a k CDATA '{'x' * 50_000}'>]><a>{'<a/>' * 200}</a>",
    ],
    ids=["text", "attribute", "default", "parameter", "wide", "wide-default"],
)
def test_bomb_is_refused(tokenizer, document):
    assert_limit(run(tokenizer, document, recover=True).error, "max_expansion")


@pytest.mark.parametrize("tokenizer", ["python", KERNELS[0]])
def test_expansion_limit_can_be_raised(tokenizer):
    document = f"<!DOCTYPE a [<!ENTITY e '{'x' * 50_000}'>]><a>{'&e;' * 200}</a>"
    assert len(run(tokenizer, document, max_expansion=200).tokens[1][1]) == 10_000_000


@pytest.mark.parametrize("tokenizer", ["python", KERNELS[0]])
def test_deep_nesting_needs_no_recursion(tokenizer):
    chain = "".join(f"<!ENTITY e{n + 1} '&e{n};'>" for n in range(3000))
    model = "(" * 3000 + "a" + ")" * 3000
    document = (
        f"<!DOCTYPE a [<!ENTITY e0 '1'>{chain}<!ELEMENT a {model}>]><a k='&e3000;'>&e3000;</a>"
    )
    assert run(tokenizer, document).xml == "<a k='1'>1</>"


def test_default_limits():
    assert run(KERNELS[0], "<a>" * 100_000 + "</a>" * 100_000).count == 200_000
    assert_limit(run(KERNELS[0], "<a>" * 100_001).error, "max_depth")
    assert len(run(KERNELS[0], f"<a{attributes(100_000)}/>").tokens[0][4]) == 100_000
    assert_limit(run(KERNELS[0], f"<a{attributes(100_001)}/>").error, "max_attributes")


def test_lower_name_limit_applies_to_names_kept_over_a_reset():
    recording = recorder(KERNELS[0])
    recording.feed(b"<a><longer/></a>")
    recording.reset(Reading(max_name_bytes=5), print, KERNELS[0])
    with pytest.raises(LimitError):
        recording.feed(b"<a><longer/></a>")


@pytest.mark.heavy
@pytest.mark.parametrize(
    "document",
    [
        lambda size: "<a k='" + '>"' * size + "'/>",
        lambda size: "<a><!--" + "->" * size + "--></a>",
        lambda size: "<a><?p " + " >" * size + "?></a>",
        lambda size: "<a><![CDATA[" + "]]" * size + "]]></a>",
        lambda size: "<a" + "  " * size + "/>",
        lambda size: "<a" + attributes(size // 20).replace("''", "'>'") + "/>",
        lambda size: (
            "<a xmlns:p='u' xmlns:q='v' q:k=''" + attributes(size // 20).replace(" ", " p:") + "/>"
        ),
        lambda size: ("<!DOCTYPE a [<!--" + "]>" * size + "-->]><a/>") * 2,
    ],
    ids=["value", "comment", "instruction", "cdata", "blanks", "attributes", "prefixes", "doctype"],
)
def test_huge_token_in_small_pieces_costs_linear_time(document):
    def seconds(size):
        chunks = pieces(document(size).encode(), 128)
        started = time.process_time()
        assert run(KERNELS[0], chunks).error is None
        return time.process_time() - started

    # Sixteen times the size would take 256 times as long if the cost were quadratic.
    assert seconds(1_600_000) < 80 * max(seconds(100_000), 0.002)


def test_names_survive_the_sweeps_of_the_name_table():
    names = [f"n{number}" for number in range(60_000)]
    content = "".join(f"<p:{name} {name}=''><a/></p:{name}>" for name in names)
    outcome = run(
        KERNELS[0], f"<!DOCTYPE r [<!ATTLIST a k CDATA '1'>]><r xmlns:p='u'>{content}</r>"
    )
    expected = "".join(f"<p:{name} {name}=''><a k='1'></></>" for name in names)
    assert outcome.xml == f"<r>{expected}</>"


GROWTH_OF_PEAK_MEMORY = """
from tests.native.scan.recording import KERNELS, recorder

def peak():  # getrusage would start from the peak of the test runner
    return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])

recording = recorder(KERNELS[0])
recording.feed(b"<r>")
before = peak()
for batch in range(500):
    recording.feed("".join(f"<n{batch}-{n}/>" for n in range(1000)).encode())
    recording.recorded.clear()
print(peak() - before)
"""


@pytest.mark.heavy
def test_endless_distinct_names_need_bounded_memory(pytestconfig):
    program = [sys.executable, "-c", GROWTH_OF_PEAK_MEMORY]
    assert int(subprocess.check_output(program, cwd=pytestconfig.rootpath)) < 16 << 10  # kilobytes
