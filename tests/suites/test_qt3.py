"""The W3C's QT3 suite: exactly the cases of qt3_failures.toml fail."""

import pytest

from . import qt3

pytestmark = pytest.mark.thorough


def test_the_cases_in_scope_pass(shared):
    cases, listed = list(qt3.cases_in_scope(shared)), qt3.listed_failures()
    assert len(cases) > 6400
    assert len(listed) <= 0.03 * len(cases)
    for engine in ("native", "python"):
        failures = {case.name: found for case in cases if (found := qt3.failure(case, engine))}
        assert {name: failures[name] for name in failures.keys() - listed} == {}, engine
        assert listed - failures.keys() == set(), f"these pass now, on the {engine} engine"


@pytest.mark.parametrize(
    ("assertion", "right", "wrong"),
    [
        ("<assert-eq>2</assert-eq>", "1 + 1", "'2'"),
        ("<assert-true/>", "true()", "1"),
        ("<assert-string-value>a b</assert-string-value>", "('a', 'b')", "'ab'"),
        ("<assert-permutation>1, 2</assert-permutation>", "(2, 1)", "(1, 1)"),
        ("<assert-type>xs:integer</assert-type>", "xs:integer(1)", "xs:double(1)"),
        ("<assert-xml>&lt;a/></assert-xml>", "//a", "/r"),
        ("<error code='FORG0001'/>", "xs:date('')", "1 instance of item()"),
    ],
)
def test_the_judge_tells_right_from_wrong(assertion, right, wrong):
    case = qt3.Case("", right, b"<r><a/></r>", {}, qt3.etree.fromstring(assertion))
    assert qt3.failure(case, "native") is None
    assert qt3.failure(case._replace(query=wrong), "native")
