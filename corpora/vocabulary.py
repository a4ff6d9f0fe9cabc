"""Made-up words, names and dates, and a fast way to draw from them.

Building every record from single words would be too slow in Python. So each generator first makes
pools of some thousand fragments, and then combines draws from several pools.
"""

from collections.abc import Callable, Iterator, Sequence
from datetime import date, timedelta
from itertools import accumulate, chain
from random import Random
from typing import TypeVar

T = TypeVar("T")

DECLARATION = b'<?xml version="1.0" encoding="UTF-8"?>\n'

_COMMON_WORDS = """
the of and in to a for with on is by from as at that an was are or its which between after
data system first new large model time river city early network query north small method tree
language water stream order school light history parallel station music index island theory memory
bridge search market garden logic winter engine letter valley pattern harbour signal mountain
"""
_ONSETS = "b br c ch d dr f g gl h j k l m n p pr qu r s sh st t th tr v w z"
_VOWELS = "a a e e i i o o u ai ea ou"
_ACCENTED_VOWELS = "ä é ö ü å è í ø"
_ENDINGS = ("", "", "n", "r", "s", "l", "m", "nd", "st", "ck")


def drawer(rng: Random, pool: Sequence[T]) -> Callable[[], T]:
    """A function that draws from `pool`: like `rng.choice`, but several times as fast."""

    def batches() -> Iterator[list[T]]:
        while True:
            yield rng.choices(pool, k=512)

    return chain.from_iterable(batches()).__next__


def pooled(rng: Random, count: int, make: Callable[[], T]) -> Callable[[], T]:
    """A function that draws from `count` results of `make`."""
    return drawer(rng, [make() for _ in range(count)])


class Vocabulary:
    """The words of one document. A few are frequent and most are rare, as in real text."""

    def __init__(self, rng: Random) -> None:
        self._rng = rng
        self._onset = drawer(rng, _ONSETS.split())
        self._vowel = drawer(rng, _VOWELS.split())
        self._name_vowel = drawer(rng, _VOWELS.split() * 16 + _ACCENTED_VOWELS.split())
        self._ending = drawer(rng, _ENDINGS)
        self._words = _COMMON_WORDS.split() + [self.rare_word() for _ in range(4000)]
        self._zipf = list(accumulate(1 / rank for rank in range(3, len(self._words) + 3)))

    def rare_word(self) -> str:
        return self._syllables(self._vowel)

    def name(self) -> str:
        """A capitalized word. Some have an accent, always one that Latin-1 has."""
        return self._syllables(self._name_vowel).capitalize()

    def phrase(self, fewest: int, most: int) -> str:
        length = self._rng.randint(fewest, most)
        return " ".join(self._rng.choices(self._words, cum_weights=self._zipf, k=length))

    def _syllables(self, vowel: Callable[[], str]) -> str:
        count = 1 + int(self._rng.random() * 2.4)
        return "".join([self._onset() + vowel() for _ in range(count)]) + self._ending()


def days(rng: Random, pattern: str = "%Y-%m-%d") -> Callable[[], str]:
    """A function that draws days of the years 2015 to 2024."""
    first = date(2015, 1, 1)
    return drawer(rng, [(first + timedelta(day)).strftime(pattern) for day in range(3653)])


def clock_times(rng: Random) -> Callable[[], str]:
    """A function that draws times of day, as `HH:MM:SS`."""
    pick = rng.randrange
    return pooled(rng, 2000, lambda: f"{pick(24):02}:{pick(60):02}:{pick(60):02}")


def money(cents: int) -> str:
    return f"{cents / 100:.2f}"
