"""XPath's regular expressions, on each of the libraries that run them."""

import random
import re

import pytest

import spex
from spex.plan import regex
from spex.plan.regex import matcher


@pytest.mark.parametrize(
    ("text", "pattern", "flags", "expected"),
    [
        ("हिन्दी", r"^\w+$", "", True),
        ("a_b", r"^\w+$", "", False),
        ("a+$", r"^\w+$", "", True),
        ("\xa0", r"\s", "", False),
        ("\f", r"\S", "", True),
        ("\r", ".", "", False),
        ("\r", ".", "s", True),
        ("a", r"\p{Lu}", "i", False),
        ("B", r"[b\p{Nd}]", "i", True),
        ("a", r"[^b\p{Lu}]", "i", True),
        ("é", "É", "i", True),
        ("λ", r"\p{IsGreek}", "", True),
        ("λ", r"\P{IsGreek}", "", False),
        ("é:a-1", r"^\i\c*$", "", True),
        ("1", r"\i", "", False),
        ("e", "[a-z-[aeiou]]", "", False),
        ("F", "[a-z-[aeiou]]", "i", True),
        ("٣", r"\d", "", True),
        ("\u0378", r"\w", "", False),
        ("a\n", "a$", "", False),
        ("a\nb", "a$", "m", True),
        ("a b", "a [ ] b", "x", True),
        ("a.", "a.", "q", True),
        ("a/-", r"^[\w-.\/]+$", "", True),
        ("a cat.", r"\bcat\b", "", True),
        ("a_cat", r"\bcat", "", False),
        ("a\nb", r"\Ab|a\Z", "m", False),
        ("É\n", "(?is)é.", "", True),
        ("aB", "(?i:A)b", "", False),
        ("Ab", r"a(?-i:[B\d])", "i", False),
        ("{a}]", "^{a}]$", "", True),
        ("aa", "^a{,2}$", "", True),
        ("A\xa0", r"\x41[\u00a0]", "", True),
    ],
)
def test_classes_are_those_of_xpath_with_some_syntax_of_python(text, pattern, flags, expected):
    assert regex.matches(text, pattern, flags) is expected
    linear = matcher.Matcher(pattern, flags)._linear_test
    assert (linear.search(text.encode()) is not None) is expected


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        (r"\hx", r"no \h here"),
        (r"[\b]", r"no \b here"),
        (r"\ud800", "no character"),
        ("a(?i)b", "must come first"),
        ("{2}", "nothing to repeat"),
        ("a(?=b)", "no look-around"),
        ("a**", "nothing to repeat"),
        ("[z-a]", "range"),
        (r"\p{IsAtlantis}", "no block"),
        (r"(a\1)", "before the end"),
        ("(a", "not closed"),
        ("(a{1000}){1000}", "counts ask for more"),
        ("(" * 100_000, "nests too deeply"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_pattern_fails_before_any_input(pattern, words):
    with pytest.raises(spex.QueryError) as caught:
        spex.compile("//a[matches(., $p)]", variables={"p": pattern})
    assert words in str(caught.value)


@pytest.mark.parametrize(
    "pattern", [r"^(\w+ ?)+$", r"^(a|a)*$", r"a*a*a*a*a*b", r"(a?){30}a{30}b", r"\b\w+\d"]
)
def test_no_pattern_backtracks_through_a_long_text(pattern, engine):
    """By backtracking, each of these would take from hours to for ever."""
    document = f"<r><a>{'a' * 60}.</a><a>{'a' * 1_000_000}.</a></r>".encode()
    query = "count(//a[matches(., $p) or replace(., concat('x|', $p, '!'), '') != .])"
    assert spex.evaluate(query, document, variables={"p": pattern}, engine=engine) == 0


def test_back_references_have_a_limit(engine, monkeypatch):
    assert regex.matches("abab", r"^(x)?(ab)\1\2$")
    assert regex.matches("a" * 1500, "^(a|b){1500}$")
    monkeypatch.setattr(matcher, "MOST_SECONDS", 0.02)
    with pytest.raises(spex.LimitError, match="back-reference"):
        spex.evaluate(r"matches(/a, '^(a|aa)+\1$')", b"<a>%s.</a>" % (b"a" * 200), engine=engine)


def test_the_limit_counts_only_the_search():
    def search(text, timeout):
        if timeout < 4 * matcher.MOST_SECONDS:
            raise TimeoutError  # at once, as if others had used the time
        return text

    assert matcher.Matcher(r"(a)\1", "")._within_limit(search, "found") == "found"


@pytest.mark.parametrize("pattern", [r"\b", r"\b|a", r"\b(a|é|_)+\b", r"\B(a|b)+", r"\b\p{Ll}"])
@pytest.mark.parametrize("text", ["ab a_ 1a.", "éa aé a\u0301 a"])
def test_word_boundaries_are_those_of_python(pattern, text):
    expected = re.sub(pattern.replace(r"\p{Ll}", "[a-zé]"), r"<\g<0>>", text * 300)
    assert regex.replace(text * 300, pattern, "<$0>") == expected


def test_the_libraries_agree():
    chance = random.Random(1)
    atoms = ["a", "b", "É", ".", r"\w", r"\S", "[^a]", "[a-é-[b]]", r"[b\p{Lu}]", "(a|bé)", "(b*a)"]
    for _ in range(150):
        pieces = (
            chance.choice(atoms) + chance.choice(["", "", "?", "*", "+?", "{1,2}"]) for _ in "123"
        )
        pattern = chance.choice(["", "^"]) + chance.choice(atoms) + "".join(pieces)
        flags = chance.choice(["", "i", "ms"])
        linear = matcher.Matcher(pattern, flags)
        linear.longest_plain = linear._longest_short = -1
        for letters in ("abB \n", "abéÉ_"):
            text = "".join(chance.choices(letters, k=9))
            assert linear.occurs_in(text) is regex.matches(text, pattern, flags)
            assert linear.split(text) == regex.tokenize(text, pattern, flags)
            replaced = regex.replace(text, pattern, r"<$0\$>", flags)
            assert linear.substitute(text, ["<", 0, "$>"]) == replaced
