from hypothesis import given, settings
from hypothesis import strategies as st

from tests.engines.agreement import Agreement, random_stateful_query
from tests.oracle import Document
from tests.strategies import documents, queries

stateful_queries = st.randoms(use_true_random=False).map(random_stateful_query)
any_query = queries(lenient=True) | stateful_queries
parsed_documents = documents().map(Document)


@settings(max_examples=500)
@given(any_query, st.lists(parsed_documents, min_size=3, max_size=3))
def test_both_engines_give_the_naive_answer(xpath, some_documents):
    agreement = Agreement(xpath)
    for document in some_documents:
        agreement.check_answer(document)


@settings(max_examples=400)
@given(queries() | stateful_queries, parsed_documents)
def test_strict_answers_are_those_of_lxml_where_it_is_right(xpath, document):
    Agreement(xpath).check_lxml(document)


@settings(max_examples=200)
@given(any_query, parsed_documents)
def test_formats_limits_and_chunks_change_no_answer(xpath, document):
    Agreement(xpath).check_deliveries(document)


@settings(max_examples=300)
@given(any_query, parsed_documents)
def test_both_engines_answer_at_the_same_tag(xpath, document):
    Agreement(xpath).check_timing(document)
