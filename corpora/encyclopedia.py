"""Long texts: pages of wiki markup, with escapes and several scripts."""

from collections.abc import Iterator
from itertools import count
from random import Random

from corpora.sizes import up_to
from corpora.vocabulary import DECLARATION, Vocabulary, clock_times, days, drawer, pooled

# Greek, Cyrillic, kana, Han and emoji: two, three and four bytes of UTF-8.
_SCRIPTS = [(0x3B1, 0x3C9), (0x430, 0x44F), (0x3041, 0x3093), (0x4E00, 0x5E00), (0x1F330, 0x1F37F)]
_MARKUP = (
    ["{} "] * 40
    + ["{}, ", "{}. "] * 10
    + ["[[{}]] "] * 6
    + ["{}.\n\n", "\n== {} ==\n", "''{}'' ", "{} — ", "{} &amp; ", "&quot;{}&quot; "]
    + ["&lt;ref&gt;{}&lt;/ref&gt; ", "{}&#160;km "]
)


def document(size: int, rng: Random) -> Iterator[bytes]:
    yield DECLARATION + b'<encyclopedia xml:lang="en">\n'
    yield from up_to(size, _pages(rng))
    yield b"</encyclopedia>\n"


def _pages(rng: Random) -> Iterator[str]:
    words = Vocabulary(rng)

    def fragment() -> str:
        if rng.random() < 0.03:
            first, last = rng.choice(_SCRIPTS)
            return f"({''.join(chr(rng.randint(first, last)) for _ in range(rng.randint(2, 9)))}) "
        return rng.choice(_MARKUP).format(words.phrase(2, 8))

    fragments = [fragment() for _ in range(12000)]
    name, day, clock = pooled(rng, 3000, words.name), days(rng), clock_times(rng)
    namespace = drawer(rng, [0] * 16 + [1, 4, 10, 14])
    comment = pooled(rng, 1000, lambda: f"      <comment>{words.phrase(1, 8)}</comment>\n")

    for number in count(1):
        if rng.random() < 0.15:
            target = name()
            redirect, text = f'    <redirect title="{target}"/>\n', f"#REDIRECT [[{target}]]"
        else:
            length = 1 + min(int(rng.lognormvariate(4.4, 1.1)), 6000)
            redirect, text = "", "".join(rng.choices(fragments, k=length))
        yield (
            f"  <page>\n    <title>{name()} {name()} ({number})</title>\n"
            f"    <ns>{namespace()}</ns>\n    <id>{number}</id>\n{redirect}    <revision>\n"
            f"      <timestamp>{day()}T{clock()}Z</timestamp>\n"
            f"      <contributor><username>{name()}</username></contributor>\n"
            f"{comment() if rng.random() < 0.7 else ''}"
            f'      <text length="{len(text)}" xml:space="preserve">{text}</text>\n'
            "    </revision>\n  </page>\n"
        )
