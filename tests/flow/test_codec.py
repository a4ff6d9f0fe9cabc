"""The native MessagePack beside the library's, and what survives a spill."""

import io
from contextlib import closing
from datetime import date, datetime, timedelta, tzinfo
from decimal import Decimal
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


def test_data_that_is_cut_short_is_refused():
    data = codec.pack([(1, "text", 1.5, {b"k": Decimal(1)}), -70_000])
    for end in range(len(data)):
        with pytest.raises(ValueError, match=r"damaged|incomplete|exceeds"):
            codec.unpacked(data[:end], codec.build_piece)


@pytest.mark.parametrize("width", [0, 1, 15])
@given(st.lists(st.tuples(STAMPS, STAMPS, KEYS), min_size=1, unique_by=lambda each: each[:2]))
def test_packed_results_sort_by_their_stamps(width, parts):
    results = [(a, (inf, b), -a, (value,) * width, b % 2 or -1) for a, b, value in parts]
    data = sorted(codec.pack_each(results, codec.split_any))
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
    with pytest.raises(SourceError, match="a value cannot spill to disk"):
        spill(lambda: None)


def test_no_pickle_gets_into_a_checkpoint_or_out_of_one():
    with closing(Spool()) as spool:
        spool.append([1])
        assert list(spool.pieces()) == [codec.pack([1])]
        spool.append([SimpleNamespace()])
        with pytest.raises(ConversionError, match="cannot hold a value of the type Simple"):
            list(map(codec.pack, spool.pieces()))
    with pytest.raises(KeyError):
        list(codec.read_pieces(io.BytesIO(codec.packed(SimpleNamespace(), codec.split_any))))
