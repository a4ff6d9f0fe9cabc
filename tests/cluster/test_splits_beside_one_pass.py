"""Any split size gives the answers, and the errors, of a single pass."""

import warnings
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import spex
from spex.cluster.planning import Planner
from spex.cluster.summaries import chain_summaries, plain_codec, stretches
from spex.cluster.tasks import run_task
from spex.driver.loop import Driver
from spex.driver.settings import Settings
from spex.source.files import InputFile
from spex.tables.columns import Column
from spex.tables.plan import Table, compile_tables
from spex.tables.reading import table_job
from tests.cluster.documents import ENCODINGS, SHAPES, Inline, document
from tests.strategies import random_document, random_node_set_query

pytestmark = pytest.mark.filterwarnings("ignore::spex.SpexWarning")

QUERIES = [
    *("//a", "/r/g/a[b]/@k", "//text()", "//p:b", "//comment()", "//@d", "//c", "/a/b"),
    *("//g[@n = 1]//b", "//a[1]/@k", "//a[last()]", "//g[2]/a/@k", "//g[c]/a/@k", "//b/../@k"),
    *("//a[preceding-sibling::c]/@k", "//a[following-sibling::h]/@k", "(//a)[7]", "/r/g/a/b[2]"),
    *("//a[preceding::c]/@k", "//g[preceding-sibling::g]//b", "//b[ancestor::*[1]/@k = 2]"),
]
TOTALS = ["count(//a)", "count(//a[../@n = 1]/b)", "sum(//b)", "sum(//a[1]/b)", "count(//a) + 1"]
RECORDS = ["//a", "/r/g/a", "/a", "//a[c]", "/r/g", "/r/g/a[3]", "//b"]
COLUMNS = [
    *("@k", "@d", "b", "c", "b[2]", "b[last()]", "../@n", "name(..)", "count(ancestor::*)"),
    *("/r/h", "../h", "../../h", "ancestor::r/h[last()]", "count(preceding-sibling::a)"),
    *("following-sibling::a[1]/@k", "preceding::h[1]", "b/following-sibling::c", "count(../a)"),
    *("preceding-sibling::h", "../preceding-sibling::h[1]", "following-sibling::h", "position()"),
]

documents = st.builds(
    document, st.randoms(use_true_random=True), st.sampled_from(SHAPES), st.sampled_from(ENCODINGS)
)
sizes = st.integers(40, 900)
tables = st.tuples(
    st.sampled_from(RECORDS), st.lists(st.sampled_from(COLUMNS), min_size=1, max_size=2)
)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("splits") / "input.xml"


def outcome(function, *arguments, **options):
    found = []
    try:
        answer = function(*arguments, **options)
        found.extend([repr(answer)] if isinstance(answer, float) else answer)
    except (spex.XMLError, spex.ConversionError) as error:
        found.append(str(error))
    return found


def agrees(function, *arguments, split_bytes, **options):
    split = outcome(function, *arguments, executor=Inline(), split_bytes=split_bytes, **options)
    assert split == outcome(function, *arguments, **options)


@settings(max_examples=100)
@given(documents, st.sampled_from(QUERIES + TOTALS), sizes)
def test_matches_and_totals(path, data, xpath, size):
    path.write_bytes(data)
    agrees(spex.evaluate, xpath, path, split_bytes=size)


@settings(max_examples=100)
@given(documents, tables, sizes)
def test_rows(path, data, table, size):
    path.write_bytes(data)
    columns = {f"c{n}": xpath for n, xpath in enumerate(table[1])}
    agrees(spex.rows, table[0], path, columns, split_bytes=size)


@settings(max_examples=100)
@given(documents, sizes, st.floats(0, 1), st.sampled_from([b"<", b"\1", b"</a>", b"<!--", None]))
def test_errors_have_their_true_place(path, data, size, share, damage):
    at = int(share * len(data))
    path.write_bytes(data[:at] + (damage + data[at:] if damage else b""))
    agrees(spex.select, "//a", path, split_bytes=size)


@pytest.mark.parametrize("size", [1, 2, 3, 17])
@pytest.mark.parametrize("shape", SHAPES[:3])
def test_the_smallest_sizes(path, shape, size):
    path.write_bytes(document(Random(size), shape, "iso-8859-1", size=10))
    agrees(spex.select, "//b | //@d", path, split_bytes=size)


@settings(max_examples=60)
@given(documents, sizes, st.integers(1, 40))
def test_cuts_do_not_depend_on_chunks(path, data, size, chunk_bytes):
    path.write_bytes(data)
    file = InputFile.at(str(path), is_url=False)
    work = list(stretches(file, plain_codec(file, None), None, size))
    expected = [each.summarise() for each in work]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("spex.source.plain_file.CHUNK_BYTES", chunk_bytes)
        assert [each.summarise() for each in work] == expected


def blind_outcomes(job, path, size):
    """As in Spark: each task runs alone, and none may find that its cut was unsound."""

    def find_cuts(file, codec):
        yield from chain_summaries((s, s.summarise()) for s in stretches(file, codec, None, size))

    planner = Planner(job, size, find_cuts, warnings.warn, must_be_certain=True)
    with warnings.catch_warnings(action="ignore"):
        tasks = list(planner.tasks([InputFile.at(str(path), is_url=False)]))
    events = [run_task(job, task) for task in reversed(tasks)][::-1]
    return list(Driver(job).deliver(event for each in events for event in each)), len(tasks)


def compiled_table(record, xpaths):
    columns = [Column(f"c{n}", xpath, as_in_xpath=True) for n, xpath in enumerate(xpaths)]
    plan = compile_tables([Table(record, columns)])
    return table_job(plan, "native", Settings(), "error", print)


def rows_of(items):
    batches = [each.batch for item in items for each in item]
    return [row for batch in batches for row in zip(batch.offsets(), batch.tuples(), strict=True)]


@settings(max_examples=120)
@given(documents, tables, sizes)
@pytest.mark.filterwarnings("ignore::spex.SpexWarning")
def test_tasks_that_cannot_see_each_other(path, data, table, size):
    path.write_bytes(data)
    plan = compiled_table(*table)

    def rows(split_bytes):
        batches = [table.batch for (table,) in blind_outcomes(plan, path, split_bytes)[0]]
        return [row for each in batches for row in zip(each.offsets(), each.tuples(), strict=True)]

    assert rows(size) == rows(1 << 30)


@settings(max_examples=120)
@given(st.randoms(use_true_random=True), st.integers(8, 60))
def test_such_tasks_with_any_query(path, rng, size):
    data = random_document(rng, elements=30, namespaces=False)
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    variables = {"n": 2.0, "s": "x", "t": True}
    query = spex.compile(random_node_set_query(rng), variables=variables)
    batches, _ = blind_outcomes(query._job, path, size)
    assert [match for batch in batches for match in batch] == query.evaluate(path)


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("shape", SHAPES[:3])
def test_every_shape_is_really_split(path, shape, encoding):
    path.write_bytes(data := document(Random(1), shape, encoding, size=200))
    plan = compiled_table("//a", ["b[1]", "../@n", "c"])
    assert blind_outcomes(plan, path, 500)[1] > len(data) / 500 * 0.7
