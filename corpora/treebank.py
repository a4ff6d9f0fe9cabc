"""Deep recursion: parse trees, in which a few names nest inside each other."""

from collections.abc import Iterator
from itertools import count
from random import Random

from corpora.sizes import up_to
from corpora.vocabulary import DECLARATION, Vocabulary, drawer, pooled

# The expansions of each phrase. Always taking the first one ends a tree.
_GRAMMAR = {
    "S": ["NP VP", "NP VP", "PP NP VP", "S CC S"],
    "NP": ["DT NN", "DT JJ NN", "PRP", "NN", "NP PP", "NP PP", "NP SBAR"],
    "VP": ["VB", "VB NP", "VB NP PP", "VB SBAR", "MD VP"],
    "PP": ["IN NP"],
    "SBAR": ["IN S"],
}
_CLOSED_CLASSES = {
    "DT": "the the a this every",
    "IN": "of in on with that because",
    "CC": "and but or",
    "PRP": "it they we she he",
    "MD": "can will must",
}
# The way from a clause down to a clause inside it: (start tags, end tags), with `{}` for a phrase.
_EMBEDDINGS = [
    ("<S>{}<VP><VB>says</VB><SBAR><IN>that</IN>", "</SBAR></VP></S>"),
    ("<S><NP>{}<SBAR><IN>that</IN>", "</SBAR></NP><VP><VB>stays</VB></VP></S>"),
    ("<S><S>{}<VP><VB>waits</VB></VP></S><CC>and</CC>", "</S>"),
]


def document(size: int, rng: Random) -> Iterator[bytes]:
    yield DECLARATION + b"<treebank>\n"
    yield from up_to(size, _sentences(rng))
    yield b"</treebank>\n"


def _sentences(rng: Random) -> Iterator[str]:
    open_class = pooled(rng, 3000, Vocabulary(rng).rare_word)

    def tree(label: str, depth_left: int) -> str:
        if label in _GRAMMAR:
            expansion = rng.choice(_GRAMMAR[label]) if depth_left > 0 else _GRAMMAR[label][0]
            content = "".join([tree(child, depth_left - 1) for child in expansion.split()])
        elif label in _CLOSED_CLASSES:
            content = rng.choice(_CLOSED_CLASSES[label].split())
        else:
            content = open_class()
        return f"<{label}>{content}</{label}>"

    subject = pooled(rng, 1500, lambda: tree("NP", 4))
    predicate = pooled(rng, 1500, lambda: tree("VP", 5))
    embedding = drawer(rng, _EMBEDDINGS)

    for number in count(1):
        clause = f"<S>{subject()}{predicate()}</S>"
        for _ in range(min(int(rng.expovariate(1 / 3)), 40)):
            start, end = embedding()
            clause = start.format(subject()) + clause + end
        yield f'<sentence id="s{number}">{clause}</sentence>\n'
