import asyncio
import gc
import gzip
import io
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import spex
from tests.source.helpers import records, zipped

SAMPLE = b'<r><a k="1">x</a><a k="2">y</a></r>'
BROKEN = b"<r><a>x</a><a>y</a></oops>"


def values(matches):
    return [match.value for match in matches]


def test_every_kind_of_source(engine, tmp_path):
    path = tmp_path / "a.xml"
    path.write_bytes(SAMPLE)
    query = spex.compile("//a", engine=engine)
    packed, wide = gzip.compress(SAMPLE), SAMPLE.decode().encode("utf-16")
    for source in (SAMPLE, packed, wide, path, str(path), tmp_path, [SAMPLE[:5], SAMPLE[5:]]):
        assert values(query.select(source)) == values(query.evaluate(source)) == ["x", "y"]
    assert values(query.select(io.BytesIO(SAMPLE))) == ["x", "y"]


@pytest.mark.parametrize("source", [SAMPLE, [SAMPLE]])
@pytest.mark.parametrize(
    ("xpath", "answer"),
    [("sum(//@k)", 3.0), ("string(//z)", ""), ("boolean(//z)", False), ("//z", [])],
)
def test_evaluate(engine, source, xpath, answer):
    result = spex.evaluate(xpath, source, engine=engine)
    assert (result, type(result)) == (answer, type(answer))


def test_keywords_at_compile_time_and_for_one_run(engine):
    query = spex.compile(
        "//p:a[. = $v]", namespaces={"p": "u"}, variables={"v": "ü"}, engine=engine, max_depth=1
    )
    assert values(query.select(b'<a xmlns="u">\xfc</a>', encoding="latin-1")) == ["ü"]
    with pytest.raises(spex.LimitError):
        query.evaluate(b"<a><a/></a>")
    assert query.evaluate(b"<a><a/></a>", max_depth=2, max_memory="64MB") == []


def test_select_is_lazy_and_closable(engine):
    def endless():
        yield b"<r>"
        while True:
            yield b"<a>1</a><a>2</a>"

    with spex.select("//a", endless(), engine=engine) as matches:
        assert next(matches).value == "1"
    assert list(matches) == []


def test_iterating_runs_no_python_for_each_match():
    list(spex.select("//a", records(2000)))  # Imports on first use are calls too,
    gc.collect()  # and so are the finalizers of other tests' garbage.
    matches, calls = spex.select("//a", records(2000)), []
    sys.setprofile(lambda frame, event, argument: calls.append(event))
    try:
        found = list(matches)
    finally:
        sys.setprofile(None)
    assert len(found) == 2000
    assert calls.count("call") < 100


@pytest.mark.parametrize("source", [BROKEN, [BROKEN], gzip.compress(BROKEN[:19])[:-4]])
def test_decided_results_come_before_the_error(engine, source):
    matches = spex.select("//a", source, engine=engine)
    assert [next(matches).value, next(matches).value] == ["x", "y"]
    with pytest.raises(spex.SpexError):
        next(matches)


def test_an_undecodable_byte_has_a_place(engine, tmp_path):
    path = tmp_path / "a.xml"
    path.write_bytes(b'<?xml version="1.0" encoding="cp1252"?>\n<r>\n<a>\xfc\x81</a></r>')
    with pytest.raises(spex.XMLError, match=r"0x81 is not valid cp1252.*--encoding") as caught:
        spex.evaluate("//a", path, engine=engine)
    error = caught.value
    assert (error.source, error.line, error.column, error.element) == (str(path), 3, 5, "a")


def test_feeding(engine):
    run = spex.compile("//@k", engine=engine).start()
    assert values(run.feed(SAMPLE[:12])) == ["1"]
    assert values(run.feed(SAMPLE[12:])) == ["2"]
    assert run.close() == run.close() == []
    with pytest.raises(ValueError, match="closed"):
        run.feed(b"<r/>")


def test_feeding_a_scalar_query(engine):
    run = spex.compile("boolean(//a)", engine=engine).start()
    assert (run.feed(b"<r>"), run.value) == ([], None)
    assert (run.feed(b"<a>"), run.value) == ([], True)


def test_a_fed_error_waits_for_the_matches_before_it_and_then_stays(engine):
    run = spex.compile("//a", engine=engine).start()
    assert values(run.feed(BROKEN)) == ["x", "y"]
    for call in (lambda: run.feed(b"<a/>"), run.close, run.close):
        with pytest.raises(spex.XMLError, match="oops"):
            call()


def test_aselect(engine):
    query = spex.compile("//a", engine=engine)

    async def bytewise():
        for byte in gzip.compress(SAMPLE):
            yield bytes([byte])

    async def main():
        assert [match.value async for match in query.aselect(bytewise())] == ["x", "y"]
        reader = asyncio.StreamReader()
        reader.feed_data(b"<r><a>no line end</a>")
        matches = query.aselect(reader)
        assert (await asyncio.wait_for(anext(matches), 10)).value == "no line end"
        reader.feed_eof()
        with pytest.raises(spex.XMLError):
            await anext(matches)

    asyncio.run(main())


def test_several_documents(engine):
    archive = zipped({"a.xml": SAMPLE, "b.xml": b"<a>z</a>"})
    assert values(spex.select("//a", archive, engine=engine)) == ["x", "y", "z"]
    count = spex.compile("count(//a)", engine=engine)
    counts = {document.name: count.evaluate(document) for document in spex.documents(archive)}
    assert counts == {"a.xml": 2, "b.xml": 1}
    with pytest.raises(spex.SourceError, match=r"several documents.*spex\.documents"):
        count.evaluate(archive)


def test_a_query_is_immutable_picklable_and_shared_between_threads(engine):
    query = pickle.loads(pickle.dumps(spex.compile("count(//a)", engine=engine, encoding="ascii")))
    assert (query.xpath, query.engine, query.result_type) == ("count(//a)", engine, "number")
    with pytest.raises(AttributeError):
        query.xpath = "//b"
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(query.evaluate, map(records, range(60)))) == list(range(60))


def test_warnings_point_at_the_caller(engine):
    with pytest.warns(spex.SpexWarning, match="repaired") as caught:
        assert values(spex.select("/a", b"<a>&</a>", recover=True, engine=engine)) == ["&"]
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize(
    ("call", "error", "advice"),
    [
        (lambda: spex.evaluate("//a", "<a/>"), spex.SourceError, "pass XML as bytes"),
        (lambda: spex.evaluate("//a", "<a>" * 9000), spex.SourceError, "pass XML as bytes"),
        (lambda: spex.evaluate("//a", "gone.xml"), spex.SourceError, "gone.xml: No such file"),
        (lambda: spex.select("//a", io.StringIO("<a/>")), TypeError, "mode 'rb'"),
        (lambda: spex.evaluate("//a", ["<a/>"]), spex.SourceError, "pass XML as bytes"),
        (lambda: spex.select("//a", None), TypeError, "not NoneType"),
        (lambda: spex.select(SAMPLE, "//a"), TypeError, "the query comes first"),
        (lambda: spex.select("count(//a)", SAMPLE), spex.QueryError, "use evaluate"),
        (lambda: spex.compile("//a").aselect(SAMPLE), TypeError, "use select"),
        (lambda: spex.compile("//a").start().feed("<a/>"), TypeError, "encode"),
        (lambda: spex.compile("//a").start(strict=True), TypeError, "fixed by spex.compile"),
        (lambda: spex.compile("//a", namespace={}), TypeError, "did you mean namespaces"),
        (lambda: spex.compile("//a", engine="fast"), ValueError, '"native" or "python"'),
        (lambda: spex.compile("//a", max_depth=0), ValueError, "at least 1"),
        (lambda: spex.compile("//a", strict=True, recover=True), ValueError, "exclude"),
    ],
)
def test_mistakes_are_explained(call, error, advice):
    with pytest.raises(error, match=advice):
        call()
