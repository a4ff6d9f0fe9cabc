"""What the engines hold, by their own count. The benchmark measures whole processes."""

import pytest

from spex.errors import LimitError, SourceError
from spex.options import Delivery
from spex.output.lines import format_matches
from tests.engines.running import finish, start


def records(count):
    row = b"<a k='%05d'><x>%d</x><p/><q/><q/></a>"
    return b"<r>" + b"".join(row % (number, number % 7) for number in range(count)) + b"</r>"


def in_chunks(document, size=1000):
    return [document[at : at + size] for at in range(0, len(document), size)]


def peak(engine, xpath, document, **delivery):
    run = start(engine, xpath, **delivery)
    finish(run, *in_chunks(document))
    return run.statistics()["peak_held_bytes"]


@pytest.mark.parametrize(
    "xpath",
    [
        "count(//a[preceding::b])",
        "count(//a[following::b])",
        "count(//a[not(following::b)][x = 1])",
        "count(//a[x = 2 or following::b or following::c]/q)",
        "count(//a[following::a[x = 9]])",
        "count(//a[following-sibling::a[x = 9]])",
        "count(//a[following-sibling::*[x = 9][1]])",
        "sum(//a[following::b]/x)",
        "/r/*[last()]/@k",
        "count(/r/*[x = preceding-sibling::*[1]/x])",
        "count(/r/*[x = following-sibling::*[1]/x])",
        "count(//p/ancestor::*[1][count(q) > 3])",
        "count(//a/preceding::a[3])",
        "count(//a/preceding::a[last()])",
        "count(//a/following-sibling::a[last()])",
        "count(//a[count(following::q) > 5])",
        "count(//a[not(x = preceding::x)])",
        "count(//a[not(x = following::x)])",
        "count(//a[@k != following::a/@k])",
        "count(//a[@k > preceding::a/@k])",
        "count(//*[contains(., 'zz') or . = 'z'])",
        "count(//a[../a/x = ../z])",
        "string-length(/)",
        "//a[x = 3]",
    ],
)
def test_memory_does_not_grow_with_the_records(engine, xpath):
    few, many = (peak(engine, xpath, records(count)) for count in (30, 300))
    assert many <= few + 100


def test_counting_holds_no_nodes(engine):
    few, many = (peak(engine, "//x/..", records(count), format="count") for count in (30, 300))
    assert many == few


def test_failed_candidates_are_freed_behind_one_that_waits():
    document = b"<r><a w=''/>" + b"<a>%s</a>" % (b"text " * 200) * 5000 + b"</r>"
    assert peak("native", "/r/a[@w and following::b or c]", document) < len(document) / 10


@pytest.mark.parametrize("unordered", [False, True])
@pytest.mark.parametrize(
    "xpath",
    ["//x/..", "//node()", "//a[../z]/@k", "//a[x = 1 or ../z]", "/r/a[x = 1 or not(../z)] | /r"],
)
def test_waiting_results_spill_and_come_back_whole(engine, xpath, unordered):
    document = records(500).replace(b"</r>", b"<z/></r>")
    expected = finish(start("native", xpath, unordered=unordered), document)
    run = start(engine, xpath, max_memory=6000, unordered=unordered)
    assert finish(run, *in_chunks(document)) == expected
    assert run.statistics()["spilled_bytes"] > 0


@pytest.mark.parametrize("form", ["plain", "text", "json"])
@pytest.mark.parametrize("max_memory", [300_000, 1 << 30])
def test_large_nested_results_are_written_in_pieces(form, max_memory):
    inner = b"<b k='&quot;'>%s<!-- c --></b>" % ('é &amp; "x"\n'.encode() * 3000)
    document = b"<r xmlns:p='u'><a>%s</a><a>%s</a></r>" % (inner * 40, inner * 40)
    xpath = "/r//*[self::a or position() mod 3 = 0]"
    expected = format_matches(finish(start("native", xpath), document), Delivery(format=form))
    run = start("native", xpath, format=form, max_memory=max_memory)
    batches = []
    for chunk in in_chunks(document, 50_001):
        run.feed(chunk)
        batches += iter(run.take_lines, b"")
    run.close()
    assert b"".join([*batches, *iter(run.take_lines, b"")]) == expected


@pytest.mark.heavy
def test_one_large_result_is_not_held():
    run = start("native", "/r", warn=pytest.fail, format="plain")
    chunk, written = b"<a>some text</a>" * 16384, 0
    for piece in [b"<r>", *[chunk] * 200, b"</r>"]:
        run.feed(piece)
        written += sum(map(len, iter(run.take_lines, b"")))
    assert written == 200 * len(chunk) + len(b"<r></r>\n")
    assert run.statistics()["peak_held_bytes"] < 2 << 20


@pytest.mark.heavy
def test_holding_much_warns_once_and_names_a_cheaper_form(engine):
    warnings = []
    run = start(engine, "//title/..", warn=warnings.append)
    for piece in [b"<bib>", *[b"<a><title/>%s</a>" % (b"x" * 1_000_000)] * 40]:
        run.feed(piece)
    (warning,) = warnings
    assert "<bib> at byte 0" in warning
    assert "/*//*[title]" in warning


def test_state_past_the_cap_names_its_step(engine):
    run = start(engine, "count(//a[@k = preceding::a/@k])", max_memory=20_000)
    with pytest.raises(LimitError, match=r"limit.*preceding::a/attribute::k.*--max-memory"):
        finish(run, records(1000))


@pytest.mark.posix
def test_a_spill_that_fails_is_a_clear_error(monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(tmp_path / "missing"))
    with pytest.raises(SourceError, match=r"temporary file.*missing.*No such file"):
        finish(start("native", "//x/..", max_memory=6000), records(500))
