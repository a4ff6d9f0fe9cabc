"""The native MessagePack beside the library's, and what survives a spill."""

import io
import tracemalloc
from contextlib import closing
from datetime import date, datetime, timedelta, tzinfo
from decimal import Decimal
from functools import reduce
from itertools import chain
from math import inf
from types import SimpleNamespace

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from spex import ConversionError, SourceError
from spex.flow import codec
from spex.flow.batch import Batch
from spex.flow.kernels import IN_PYTHON
from spex.flow.spilling.sorter import Sorter, columns_of_results
from spex.flow.spilling.spool import Spool

EDGES = [sign * (1 << bits) + by for bits in range(4, 66) for sign in (1, -1) for by in (-1, 0, 1)]
LENGTHS = (0, 14, 15, 16, 31, 32, 255, 256, 65_534, 65_535, 65_536)
KEYS = st.none() | st.booleans() | st.integers() | st.text(st.characters()) | st.binary()
VALUES = st.recursive(
    KEYS | st.floats() | st.decimals() | st.dates(),
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(KEYS, inner),
    max_leaves=12,
)
STAMPS = st.sampled_from([each for each in EDGES if 0 <= each < 1 << 62]) | st.integers(0, 300)


class Zone(tzinfo):
    def utcoffset(self, _):
        return timedelta(hours=1)


@given(VALUES)
@example([*EDGES, "\ud800", "é" * 16])
@example([[each * size for each in ("x", b"x", [0], (0,))] for size in LENGTHS])
@example([dict.fromkeys(range(size)) for size in LENGTHS])
def test_twins_give_the_same_bytes_and_read_them_back(value):
    data = codec.packed(value, codec.split_piece)
    assert data == IN_PYTHON["packed"](value, codec.split_piece)
    for unpacked in (codec.unpacked, IN_PYTHON["unpacked"]):
        assert repr(unpacked(data, codec.build_piece)) == repr(value)


def test_twins_keep_a_bytearray():
    value = [bytearray(b"x"), (bytearray(), b""), {1: [bytearray(b"y")]}]
    for packed in (codec.packed, IN_PYTHON["packed"]):
        assert repr(codec.unpacked(packed(value, codec.split_any), codec.build_any)) == repr(value)


def test_pieces_are_read_without_a_call_for_each_tuple(monkeypatch):
    pieces = [[(n, ("x" * 300,)) for n in range(size)] for size in (0, 1, 9000, 2)]
    file = io.BytesIO(b"head" + b"".join(map(codec.pack, pieces)))
    file.seek(4)
    if codec.unpacked is not IN_PYTHON["unpacked"]:
        monkeypatch.delitem(codec._kinds(), 1)
    assert list(codec.read_pieces(file)) == pieces


def test_data_that_is_cut_short_is_refused():
    data = codec.pack([(1, "text", 1.5, {b"k": Decimal(1)}), -70_000])
    for end in range(len(data)):
        with pytest.raises(ValueError, match=r"damaged|incomplete|exceeds"):
            codec.unpacked(data[:end], codec.build_piece)


@pytest.mark.parametrize("width", [0, 1, 15])
@given(st.lists(st.tuples(STAMPS, STAMPS, KEYS), min_size=1, unique_by=lambda each: each[:2]))
def test_packed_results_sort_by_their_stamps(width, parts):
    results = [(a, (inf, b), -a, (value,) * width, b % 2 or -1) for a, b, value in parts]
    data = sorted(codec.pack_some(results, codec.split_any, 1 << 20))
    for size in (0, len(data[0]), 200):
        given = results, codec.split_any, size
        assert codec.packed_until(*given) == IN_PYTHON["packed_until"](*given)
    results.sort(key=lambda each: each[:2])
    changes = [(time, *row, sign) for _, _, time, row, sign in results]
    for columns_of in (columns_of_results, IN_PYTHON["columns_of_results"]):
        assert repr(list(zip(*columns_of(data, codec.build_any), strict=True))) == repr(changes)


def spooled(value):
    with closing(Spool()) as spool:
        spool.append((0, [(value,)]))
        spool.append(Batch([0], [(value,)]))
        (_, ((first,),)), batch = spool
        return first, batch.rows[0][0]


def sorted_out(value):
    with closing(Sorter()) as sorter:
        sorter.extend([(200, (2,), 0, (value,), 1), (1, (2,), 0, (0,), 1)], 0)
        return [row[0] for _, row, _ in chain.from_iterable(sorter.take_before(201))][1:]


@pytest.mark.parametrize("spill", [spooled, sorted_out])
def test_any_value_that_pickle_takes_can_spill(spill):
    tree = {"children": []}
    tree["children"] += [{"parent": tree}, {"parent": tree}]
    assert {each["children"][1]["parent"] is each for each in spill(tree)} == {True}
    assert {type(each.tzinfo) for each in spill(datetime(2025, 1, 6, tzinfo=Zone()))} == {Zone}
    value = [SimpleNamespace(a=1), date(2025, 1, 6), 1 << 70]
    assert set(map(repr, spill(value))) == {repr(value)}
    deep = reduce(lambda inner, _: (inner,), range(510), ())
    assert set(spill(deep)) == {deep}
    with pytest.raises(SourceError, match="a value cannot spill to disk"):
        spill(lambda: None)


def test_results_that_share_a_wide_text_are_not_all_copied_at_once():
    text = "x" * 40_000
    with closing(Sorter()) as sorter:
        tracemalloc.start()
        try:
            sorter.extend([(n, (0,), n, (text,), 1) for n in range(500)], 1 << 20)
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
        assert peak < 6 << 20
        assert [time for each in sorter.take_before(500) for time in each.times] == [*range(500)]


def test_a_checkpoint_refuses_a_value_that_contains_itself():
    value = []
    value.append(value)
    with pytest.raises(ConversionError, match="a value that contains itself"):
        codec.pack(value)


def test_no_pickle_gets_into_a_checkpoint_or_out_of_one():
    with closing(Spool()) as spool:
        spool.append([1])
        assert list(spool.pieces()) == [codec.pack([1])]
        spool.append([SimpleNamespace()])
        with pytest.raises(ConversionError, match="cannot hold a value of the type Simple"):
            list(map(codec.pack, spool.pieces()))
    with pytest.raises(KeyError):
        list(codec.read_pieces(io.BytesIO(codec.packed(SimpleNamespace(), codec.split_any))))
