import pickle

import pytest

import spex
from spex.errors import QueryError, UnsupportedQueryError
from spex.plan import compile_query
from spex.plan.splitting import step_along_siblings
from spex_viewer.glossary import METHODS
from spex_viewer.text import explain


def labels(xpath):
    return [transducer.label for transducer in compile_query(xpath).network.transducers]


def test_the_network_of_the_survey():
    xpath = "/descendant::a[child::b[descendant::d or child::e]]/following-sibling::c"
    assert str(compile_query(xpath).network).splitlines() == [
        "  0  in",
        "  1  descendant::a          reads 0",
        "  2  scope                  reads 1, 3",
        "  3    child::b             reads 4",
        "  4      scope              reads 5",
        "  5        or               reads 6, 7",
        "  6          descendant::d",
        "  7          child::e",
        "  8  following-sibling::c   reads 2; head",
        "  9  out                    reads 8",
    ]


def test_equal_prefixes_share_transducers():
    found = labels("/r/a[p]/b | /r/a[p]/c")
    assert [found.count(f"child::{name}") for name in "rapbc"] == [1] * 5


@pytest.mark.parametrize(
    ("xpath", "words"),
    [
        ("//title", "one result: holds each `title` until it is complete"),
        ("//*", "this form is cheaper: /*//*"),
        ("//node()[. = 1]", "this form is cheaper: /*//node()[. = 1]"),
        ("/bib/article[year > 2000]/title", "one `article` at a time, because of child::year"),
        ("//a[following::b]", "until the input ends, because of following::b"),
        ("//a[following-sibling::b]", "until their parent ends, because of following-sibling::b"),
        ("/r/*[last()]/@k", "until enough others have come"),
        ("//p[@id = /s//b/@p]", "grows with the distinct values of /child::s/descendant::b/"),
        ("//a[id(@to)]", "grows with the number of IDs"),
        ("//title/..", "this form is cheaper: /*//*[title]"),
    ],
)
def test_memory_class(xpath, words):
    assert words in str(compile_query(xpath).memory)


CLASSES = {
    "depth only": [
        "count(//a[following::b])",
        *("//a[@k = 1]/@k", "string(//@k)", "string-length(/)", "contains(/, 'x')"),
        "//a[preceding-sibling::b[1]/c = 1]/@k",
        "//a[count(ancestor::b) = 2]/comment()",
    ],
    "one result": ["/r/a/title", "//a[@k = 1]", "/*//*", "//text()", "//a/following-sibling::*"],
    "one record": [
        *("//a[title]", "/*//*[title]", "/r/*[b]/title", "//* ! name()"),
        *("string(//a)", "count(//a[normalize-space() = 't'])", "/r/* ! string()"),
        "string((//a | //b)[2])",
    ],
    "one parent": ["/r/a/*[following-sibling::b]", "/r/*[last()]"],
    "whole document": [
        *("/", "/r", "//*", "//node()", "//a | /*", "//title/..", "/descendant-or-self::*/../*"),
        *("/r[not(b)]/a", "/r/a[following-sibling::b]", "//a[following::b]"),
        *("string(/)", "substring(/r, 2)", "count(//*[normalize-space() = 't'])", "//* ! string()"),
    ],
    "growing set": ["//a[@k = preceding::a/@k]"],
}


@pytest.mark.parametrize(("name", "xpath"), [(n, x) for n in CLASSES for x in CLASSES[n]])
def test_a_class_says_whether_memory_grows_with_the_records(name, xpath):
    def peak(records):
        body = "".join(f"<a k='{n}'><title>t</title></a>" for n in range(100, 100 + records))
        trace = spex.trace(xpath, f"<r>{body}</r>".encode())
        return max(frame.held_bytes for frame in trace)

    assert spex.explain(xpath).to_dict()["memory_class"] == name
    assert (peak(16) > peak(4)) == (name in ("whole document", "growing set"))


@pytest.mark.parametrize(
    ("xpath", "method"),
    [
        ("//b/ancestor::a", "symmetry"),
        ("//a[not(preceding::b/ancestor::c)]", "identity join"),
        ("//b/ancestor::a[1]", "registers"),
        ("//a[@k = preceding::a/@k]", "holding"),
    ],
)
def test_explain_names_the_way_that_reverse_axes_go(xpath, method):
    lines = explain(compile_query(xpath)).splitlines()
    assert f"  {method}: {METHODS[method]}" in lines[lines.index("reverse axes") :]


@pytest.mark.parametrize(
    ("xpath", "keywords", "error", "words"),
    [
        ("//p:a", {"strict": True}, QueryError, r"prefix p is not bound.*\n.*\n    \^"),
        ("//a[matches(., '(')]", {}, QueryError, "bad regular expression"),
        ("replace(., 'x*', 'y')", {}, QueryError, "matches the empty string"),
        ("//a[id(reverse(b))]", {}, UnsupportedQueryError, "give it a path"),
        ("//a[. = '\udc82']", {}, QueryError, "not valid UTF-8"),
        ("$v", {"variables": {"v": "\udc82"}}, QueryError, "not valid UTF-8"),
    ],
)
def test_mistakes_show_before_any_input(xpath, keywords, error, words):
    with pytest.raises(error, match=words):
        compile_query(xpath, **keywords)


def test_stages_are_immutable_and_pickle():
    compiled = compile_query("//p:a[. = $v]", namespaces={"p": "u"}, variables={"v": 1})
    assert pickle.loads(pickle.dumps(compiled)).network == compiled.network
    with pytest.raises(AttributeError):
        compiled.logical.source = None


@pytest.mark.parametrize(
    ("names", "step"),
    [(["r"], "following-sibling::b"), ([None], "following-sibling::b"), (["s"], None), ([], None)],
)
def test_a_step_along_siblings_is_found_only_where_it_can_cross_a_cut(names, step):
    network = compile_query("/r/a/following-sibling::b").network
    assert step_along_siblings(network, names) == step
