"""Attributes only: points, then the ways that join them, then relations between ways."""

from collections.abc import Callable, Iterator
from itertools import count
from random import Random

from corpora.sizes import up_to
from corpora.vocabulary import DECLARATION, Vocabulary, clock_times, days, drawer, pooled

_AMENITIES = ("cafe", "bench", "school", "pharmacy", "parking", "restaurant", "post_box", "bank")
_HIGHWAYS = ("residential", "residential", "service", "footway", "primary", "track", "cycleway")


def document(size: int, rng: Random) -> Iterator[bytes]:
    features = _Features(rng)
    yield DECLARATION + b'<map version="1">\n'
    yield b' <bounds minlat="48" minlon="11" maxlat="49" maxlon="12"/>\n'
    yield from up_to(size * 0.70, features.nodes())
    yield from up_to(size * 0.28, features.ways())
    yield from up_to(size * 0.02, features.relations())
    yield b"</map>\n"


class _Features:
    """Counts what it has written, so that every reference has a target."""

    def __init__(self, rng: Random) -> None:
        self._rng = rng
        self._words = Vocabulary(rng)
        self._name = pooled(rng, 2000, self._words.name)
        self._day, self._clock = days(rng), clock_times(rng)
        self._version = drawer(rng, "111112223345")
        self._user = drawer(rng, [f'uid="{uid}" user="{self._name()}"' for uid in range(1, 1500)])
        self._node_count = self._way_count = 0

    def nodes(self) -> Iterator[str]:
        rng = self._rng
        tags = pooled(rng, 2000, self._point_of_interest)
        digits = drawer(rng, [f"{number:03}" for number in range(1000)])
        for number in count(1):
            self._node_count = number
            ending = f">\n{tags()} </node>" if rng.random() < 0.12 else "/>"
            yield (
                f' <node id="{number}" lat="48.{digits()}{digits()}" lon="11.{digits()}{digits()}"'
                f" {self._edit()}{ending}\n"
            )

    def ways(self) -> Iterator[str]:
        tags = pooled(self._rng, 2000, self._street_or_building)
        for number in count(1):
            self._way_count = number
            nodes = self._run(self._node_count, '  <nd ref="{}"/>\n'.format)
            yield f' <way id="{number}" {self._edit()}>\n{nodes}{tags()} </way>\n'

    def relations(self) -> Iterator[str]:
        for number in count(1):
            ways = self._run(self._way_count, '  <member type="way" ref="{}" role=""/>\n'.format)
            tags = _tags(type="route", name=f"{self._name()} Line")
            yield f' <relation id="{number}" {self._edit()}>\n{ways}{tags} </relation>\n'

    def _edit(self) -> str:
        return (
            f'version="{self._version()}" timestamp="{self._day()}T{self._clock()}Z" {self._user()}'
        )

    def _run(self, highest: int, reference: Callable[[int], str]) -> str:
        first = 1 + int(self._rng.random() * highest)
        length = 2 + int(self._rng.expovariate(1 / 7))
        return "".join(map(reference, range(first, min(first + length, highest + 1))))

    def _point_of_interest(self) -> str:
        if self._rng.random() < 0.4:
            return _tags(natural="tree")
        name = self._rng.choice(["{}", "{}", "{}&apos;s", "{} &amp; Co"]).format(self._name())
        return _tags(amenity=self._rng.choice(_AMENITIES), name=name)

    def _street_or_building(self) -> str:
        rng = self._rng
        if rng.random() < 0.5:
            return _tags(building="yes", levels=str(rng.randint(1, 9)))
        speed = rng.choice(["30", "50", "70", "100"])
        return _tags(highway=rng.choice(_HIGHWAYS), name=f"{self._name()} Street", maxspeed=speed)


def _tags(**tags: str) -> str:
    return "".join(f'  <tag k="{key}" v="{value}"/>\n' for key, value in tags.items())
