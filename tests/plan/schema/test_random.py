import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.plan.schema.random_cases import Case

randoms = st.randoms(use_true_random=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("schemas")


@settings(max_examples=40)
@given(rng=randoms)
def test_a_dtd_changes_no_answer_on_valid_documents(folder, rng):
    Case(rng, folder).check_valid()


@settings(max_examples=10)
@given(rng=randoms)
def test_an_xsd_changes_no_answer_on_valid_documents(folder, rng):
    Case(rng, folder, "xsd").check_valid()


@settings(max_examples=30)
@given(rng=randoms)
def test_an_invalid_document_gets_the_right_answer_or_an_error(folder, rng):
    Case(rng, folder).check_invalid()


@settings(max_examples=20)
@given(rng=randoms)
def test_so_does_a_set_of_queries(folder, rng):
    Case(rng, folder).check_set()
