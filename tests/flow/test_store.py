"""The store beside a plain list of all that it holds."""

from hypothesis import given
from hypothesis import strategies as st

from spex.flow import store

PLACES = st.lists(st.integers(0, 60), unique=True, min_size=8)


@given(PLACES, st.integers(2, 12), st.integers(0, 60), st.integers(0, 60), st.booleans())
def test_long_and_short_lists_keep_their_order(monkeypatch, places, long, low, high, deletes):
    monkeypatch.setattr(store, "_LONG_LIST", long)
    held = store.Store(deletes=deletes, expires=not deletes)
    for place in places:
        held.add("k", place, (-place,))
    if deletes:
        gone = places[::3]
        for place in gone:
            held.remove("k", (-place,))
    else:
        gone = sorted(place for place in places if place < 10)
        assert held.take_below(10) == [("k", place, (-place,)) for place in gone]
    again = store.Store()
    again.restore(held.save())
    wanted = [(place, (-place,)) for place in sorted({*places} - {*gone}) if low <= place < high]
    assert list(held.between("k", low, high)) == list(again.between("k", low, high)) == wanted
