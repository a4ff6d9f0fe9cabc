"""Seeded random inputs, and the search for a small one on which two functions differ.

An input is a list, or a `Tree`. It shrinks by losing an item or an element.
"""

from random import Random
from typing import NamedTuple


class Wrong(Exception):
    """Says what is wrong with an answer."""


class Tree(NamedTuple):
    name: str
    children: tuple = ()

    def __str__(self):
        inside = "".join(map(str, self.children))
        return f"<{self.name}>{inside}</{self.name}>" if inside else f"<{self.name}/>"

    def __bytes__(self):
        return str(self).encode()


def random_tree(random, names, size):
    """A tree of so many elements. Deep ones are as likely as wide ones."""
    children, rest = [], size - 1
    while rest:
        children.append(random_tree(random, names, part := random.randint(1, rest)))
        rest -= part
    random.shuffle(children)
    return Tree(random.choice(names), tuple(children))


def trees(names, count=300, largest=16):
    random = Random(1)
    return [random_tree(random, names, 1 + n * largest // count) for n in range(count)]


def lists(draw, count=60, longest=8):
    """`draw` makes an item with the random generator that it is given."""
    random = Random(1)
    return [[draw(random) for _ in range(1 + n * longest // count)] for n in range(count)]


def compare(mine, right, inputs, show=str):
    """Raises `Wrong` with the first input on which they differ, shrunk as far as they still do."""

    def differs(each):
        return _outcome(mine, each) != right(each)

    smallest, smaller = None, next(filter(differs, inputs), None)
    while smaller is not None:
        smallest, smaller = smaller, next(filter(differs, _smaller(smaller)), None)
    if smallest is not None:
        raise Wrong(
            f"The smallest counterexample found: {show(smallest)}\n"
            f"  yours: {_outcome(mine, smallest)}\n"
            f"  right: {right(smallest)}"
        )


def _outcome(function, argument):
    try:
        return function(argument)
    except Exception as error:
        return f"{type(error).__name__}: {error}"


def _smaller(value):
    if isinstance(value, list):
        yield from (value[:n] + value[n + 1 :] for n in range(len(value)) if len(value) > 1)
        return
    name, children = value
    yield from children
    for n, child in enumerate(children):
        for instead in ((), child.children, *((each,) for each in _smaller(child))):
            yield Tree(name, (*children[:n], *instead, *children[n + 1 :]))
