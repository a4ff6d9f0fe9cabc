"""Lines, and passes that resume at another place, on both engines and with input cut anywhere."""

import json
import pickle
import random
import re
from xml.parsers import expat

import pytest

import spex
from spex.native._core import Ruler, Skimmer
from spex.options import Delivery, Reading
from spex.output.column_types import INT
from spex.output.lines import format_matches
from spex.plan import compile_query
from spex.tables.columns import Column
from tests.engines.running import ENGINES, finish, start
from tests.engines.test_results import lines_of, rows_of, set_pass, table_pass
from tests.native.scan.recording import TOKENIZERS, pieces
from tests.native.scan.recording import run as tokenize

EVERY_NODE = "/ | //node() | //@*"
LINE_ENDS = ["\n", "\r\n", "\r"]
DOCUMENT = (
    "<!DOCTYPE r [\n<!ENTITY e '<e\nk=\"1\">\n</e>'>\n<!ATTLIST a d CDATA 'x'>]>\n"
    "<r>\n<a\nk='é\n'\nl='2'/><!--\n-->&e;<?p\n?><![CDATA[\n]]>\n<b>t</b></r>\n<r/>"
)
LINES = [
    *(("", 1), ("r", 6), ("", 6), ("a", 7), ("k", 8), ("l", 10), ("d", 7), ("", 10)),
    *(("e", 11), ("k", 11), ("", 11), ("p", 11), ("", 12), ("b", 14), ("", 14), ("r", 15)),
]


def place_after(data, offset=0):
    *earlier, last = re.split("\r\n|\r|\n", data.decode(errors="ignore"))
    return offset + len(data), len(earlier) + 1, len(last) + 1


def cuts_of(data):
    return [pieces(data, 1), *([data[:at], data[at:]] for at in range(len(data)))]


def random_text(rng, size):
    """Stretches with one habit each, so that windows differ in their line ends."""
    habits = [["\n"], ["\r\n"], ["\r"], ["x" * 70], [*LINE_ENDS, "\n\r", "é"]]
    words = []
    while len(words) < size:
        words += rng.choices([*rng.choice(habits), "<a/>", "word "], k=rng.randrange(size // 3))
    return "".join(words).encode()


@pytest.mark.parametrize("line_end", LINE_ENDS)
def test_each_node_has_its_line(engine, line_end):
    run = ENGINES[engine](compile_query(EVERY_NODE))
    for chunks in cuts_of(DOCUMENT.replace("\n", line_end).encode()):
        matches = finish(run.start(Reading(), Delivery(), print), *chunks)
        assert [(each.name, each.line) for each in matches] == LINES


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-32", "cp500", "shift_jis"])
def test_lines_in_other_encodings(engine, encoding):
    text = f"<?xml version='1.0' encoding='{encoding}'?>\r\n<r>§\r<a/>§\n<a/></r>"
    found = spex.select("//a", text.encode(encoding), engine=engine)
    assert [each.line for each in found] == [3, 4]


def test_repairs_do_not_move_lines(engine):
    data = b"<r>" + b"\xe9\x01\xe9\xe9\n<a/>" * 5 + b"</r>"
    for size in (1, 7, 100):
        run = ENGINES[engine](compile_query("//a")).start(Reading(recover=True), Delivery(), len)
        assert [each.line for each in finish(run, *pieces(data, size))] == [2, 3, 4, 5, 6]


@pytest.mark.parametrize("seed", range(4))
def test_everything_counts_lines_as_expat_does(seed):
    rng = random.Random(seed)
    data = b"\r\n\r<r>" + random_text(rng, 12_000) + b"<z/>"
    parser, lines = expat.ParserCreate(), []
    parser.StartElementHandler = lambda *_: lines.append(parser.CurrentLineNumber)
    parser.Parse(data)
    place, chunks = place_after(data), pieces(data, rng.choice([61, 1000, 70_000]))
    assert place[1] == lines[-1]
    for engine in ENGINES:
        assert [each.line for each in finish(start(engine, "//*"), *chunks, b"</r>")] == lines
    for tokenizer in TOKENIZERS:
        error = tokenize(tokenizer, [*chunks, b"</wrong>"]).error
        assert (error.offset, error.line, error.column) == place
    ruler, skimmer = Ruler(b"", 0, 1, 1), Skimmer(0, len(data) - 4, b"")
    for chunk in chunks:
        ruler.feed(chunk)
    skimmer.feed(data)
    _, size, line_ends, characters, *_ = skimmer.whole()
    assert ruler.place() == (size, line_ends + 1, characters + 1) == place


def test_a_ruler_goes_on_from_its_place_and_knows_the_widths_of_bytes():
    widths = bytes([1] * 128 + [2] * 128)
    for chunks in cuts_of(b"\xe9\r\n\r" + b"x" * 130 + b"\xa7\xa7"):
        ruler = Ruler(widths, 100, 7, 5)
        for chunk in chunks:
            ruler.feed(chunk)
        assert ruler.place() == (239, 9, 133)
    ruler = Ruler(b"", 100, 7, 5)
    ruler.feed("é!".encode())
    assert ruler.place() == (103, 7, 7)


def test_line_numbers_follow_the_label(engine):
    def lines(**delivery):
        return lines_of(start(engine, "//a | //@k", **delivery), b"<r>\n<a\nk='1'>2</a></r>")

    assert lines(format="text", label="f", line_numbers=True) == b"f:2:2\nf:3:1\n"
    assert lines(format="plain", line_numbers=True) == b'2:<a k="1">2</a>\n3:1\n'
    assert lines(format="json").endswith(b'"value": "1", "offset": 7, "line": 3}\n')
    of_set = lines_of(set_pass(engine, {"a": "//a", "n": "count(//a)"}, format="json"), b"\n<a/>")
    assert [json.loads(line)["line"] for line in of_set.splitlines()] == [2, None]


def test_line_numbers_have_a_colour():
    match = spex.Match("text", "", "t", 0, "t", 12)
    painted = format_matches([match], Delivery("text", line_numbers=True), color=True)
    assert painted == b"\x1b[32m12\x1b[0m:t\n"


def test_results_keep_their_lines_while_they_wait_on_disk(engine):
    run = start(engine, "//a[../z]", max_memory=20_000)
    matches = finish(run, b"<r>", *[b"<a>some text</a>\n" * 100] * 20, b"<z/></r>")
    assert run.statistics()["spilled_bytes"]
    assert [each.line for each in matches] == list(range(1, 2001))


def test_rows_say_where_their_records_are(engine):
    columns = [Column("k", "@k", INT), Column("t", "../t")]
    run = table_pass(engine, columns, label="f", line_numbers=True, on_error="skip", max_count=200)
    run.feed(b"<r>\n<a k='x'/>" + b"\n<a k='1'/>" * 300 + b"<t>9</t>")
    ((batch, *_, fault),) = pickle.loads(pickle.dumps(run.take_rows()))
    assert batch.tuples() == [("f", line, 1, "9") for line in range(3, 203)]
    assert (fault.column, fault.line) == (0, 2)
    assert batch.dicts()[0] == {"_file": "f", "_line": 3, "k": 1, "t": "9"}
    assert batch.text("csv", False)[0].startswith(b"f,3,1,9\n")
    pyarrow = pytest.importorskip("pyarrow")
    assert pyarrow.record_batch(batch).to_pylist() == batch.dicts()


def test_no_column_can_hide_a_place(engine):
    with pytest.raises(spex.QueryError, match="the column _line says where"):
        table_pass(engine, [Column("_line", ".")], line_numbers=True)


def test_documents_have_their_lines(engine):
    run = set_pass(engine, {"a": "/a"}, as_documents=True, format="count")
    run.feed(b"\n<a>\r</a>\r\n<b/>")
    assert run.lanes().take_documents() == [(1, 2, [0]), (11, 4, [])]


def test_a_query_that_joins_a_live_set_has_true_lines(engine):
    queries = spex.QuerySet(engine=engine)
    run = queries.start()
    run.feed(b"<r\n>\n<a/>\n")
    queries.add("a", "//a")
    assert [each.line for _, each in run.feed(b"\n<a/>\n<a/>")] == [5, 6]


def test_a_pass_knows_when_it_is_after_markup(engine):
    # A "|" stands at each such place.
    marked = "|\r|\n|<!--c-->|<r>|té<a/>|<![CDATA[]]>|x&lt;<?p?>|]</r>| |".encode()
    run, data = start(engine, "//a"), b""
    for index, byte in enumerate(pieces(marked, 1)):
        if byte == b"|":
            assert run.place() == place_after(data)
            continue
        run.feed(byte)
        data += byte
        assert run.is_after_markup() == (marked[index + 1 :][:1] == b"|"), data
    assert start(engine, "//a").is_after_markup()


@pytest.mark.parametrize("place", [(1000, 50, 7), (1, 1, 2)])
def test_a_pass_goes_on_from_the_place_at_which_it_resumes(engine, place):
    offset, line, column = place
    for chunks in cuts_of("<a/>\r\n<b>é<a/>".encode()):
        run = start(engine, "//a")
        run.feed(b"\n\n<r\n>")
        run.resume(5000, 9, 9, 0)
        run.feed(b"<x/>")
        run.resume(*place, 0)
        assert run.place() == place
        for chunk in chunks:
            run.feed(chunk)
        found = [(each.offset, each.line) for each in run.take_matches()]
        assert found == [(offset, line), (offset + 11, line + 1)]
        assert run.place() == (offset + 15, line + 1, 9)
        assert run.open_elements() == [2, offset + 6]
        assert run.statistics()["bytes"] == 25
    run.resume(*place, 0)
    with pytest.raises(spex.XMLError) as raised:
        run.feed(b"  </wrong>")
    error = raised.value
    assert (error.offset, error.line, error.column) == (offset + 2, line, column + 2)


def test_a_pass_can_resume_before_any_input_and_after_repairs(engine):
    run = table_pass(engine, [Column("k", "@k")], line_numbers=True)
    run.resume(100, 10, 1, 0)
    run.feed(b"\n<a k='1'/>")
    assert rows_of(run) == [(11, "1")]
    run = ENGINES[engine](compile_query("//a")).start(Reading(recover=True), Delivery(), len)
    run.feed(b"<r>\xe9\xe9<x/>")
    run.resume(3, 10, 1, 0)
    matches = finish(run, b"<a/>\xe9\n<a/></r>")
    assert [(each.offset, each.line) for each in matches] == [(3, 10), (9, 11)]


@pytest.mark.parametrize("record", [b"<a>&e;</a>", b"<a k='&e;'/>"])
def test_the_limit_on_expansion_is_that_of_the_whole_document(engine, record):
    def resumed(expanded):
        run = start(engine, "//a")
        run.feed(b"<!DOCTYPE r [<!ENTITY e '0123456789'>]><r k='&e;'>")
        run.resume(1_000_000, 1, 1, expanded)
        assert run.expansion() == (expanded, 2**62)
        run.feed(record * 2)
        return run.expansion()

    headroom = 100 * (1_000_000 + record.index(b"&")) - 10
    assert resumed(0) == (20, headroom)
    assert resumed(headroom) == (headroom + 20, 0)
    with pytest.raises(spex.LimitError):
        resumed(headroom + 1)


def test_a_schema_error_inside_an_entity_has_the_place_of_the_reference(engine, tmp_path):
    (schema := tmp_path / "r.dtd").write_text(
        "<!ELEMENT r (a, b)><!ELEMENT a EMPTY><!ELEMENT b EMPTY>"
    )
    data = b"<!DOCTYPE r [<!ENTITY e '<a/>'>]>\n<r><a/><b/>\n&e;</r>"
    with pytest.raises(spex.SchemaError) as raised:
        spex.evaluate("/r[count(a) = 1]/b", data, schema=schema, engine=engine)
    assert (raised.value.line, raised.value.column) == (3, 1)
