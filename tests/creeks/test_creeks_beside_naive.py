"""Both engines against the naive version."""

from hypothesis import given, settings
from hypothesis import strategies as st

import spex
from tests.creeks import naive

sync_settings = st.sampled_from([1, 1, 2, 5, 1000])


def check(chains, xml, size, **options):
    queries = {str(n): [each.text for each in chain] for n, chain in enumerate(chains)}
    written = []
    for engine in ("native", "python"):
        chunks = (xml[at : at + size] for at in range(0, len(xml), size))
        outputs = dict.fromkeys(queries, b"")
        for name, piece in spex.creek(queries, chunks, engine=engine, **options):
            outputs[name] += piece
        written.append(outputs)
    assert written[0] == written[1]
    for chain, output in zip(chains, written[0].values(), strict=True):
        assert naive.canonical(naive.stream_of(output)) == naive.expected(chain, xml)


@settings(max_examples=100)
@given(naive.streams_with_text, naive.chains(), sync_settings, st.integers(7, 300))
def test_a_chain(xml, chain, sync_every, size):
    check([chain], xml, size, sync_every=sync_every)


@settings(max_examples=30)
@given(naive.streams_with_text, naive.chains(0), st.lists(naive.chains(), min_size=2, max_size=3))
def test_standing_queries_with_a_common_start(xml, common, rests):
    check([common + rest for rest in rests], xml, 100)


@settings(max_examples=50)
@given(
    naive.streams_with_text, naive.streams_with_text, st.data(), sync_settings, st.integers(7, 300)
)
def test_a_join(xml, other, data, sync_every, size):
    before, after = (data.draw(naive.chains(0))[:1] for _ in range(2))
    chain = [*before, data.draw(naive.joins(other)), *after]
    check([chain], xml, size, join=other, sync_every=sync_every)
