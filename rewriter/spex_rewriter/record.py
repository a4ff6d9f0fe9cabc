"""Immutable records. They stand in for frozen dataclasses, whose import and generated code would
be a third of the command line's start-up time.
"""

from __future__ import annotations

from typing import Any, ClassVar, Self, dataclass_transform


@dataclass_transform(frozen_default=True)
class Record:
    """The annotated attributes of a subclass are its fields.

    Records are equal if their fields are, leaving out `at` and those that are `ignored`. With
    `eq=False`, which subclasses inherit, they compare by identity. As in a dataclass, a class's
    fields after `_: KW_ONLY` are given by name.

    >>> class Point(Record):
    ...     x: int
    ...     y: int = 0
    >>> Point(1).replace(y=2)
    Point(x=1, y=2)
    """

    _fields: ClassVar[tuple[str, ...]] = ()
    _positional: ClassVar[tuple[str, ...]] = ()
    _required: ClassVar[frozenset[str]] = frozenset()
    _ignored: ClassVar[tuple[str, ...]] = ("at",)

    def __init_subclass__(cls, eq: bool = True, ignored: tuple[str, ...] = ()) -> None:
        own = [name for name, type in cls.__annotations__.items() if "ClassVar" not in str(type)]
        cls._fields += tuple(name for name in own if name != "_")
        cls._positional += tuple(own[: own.index("_")] if "_" in own else own)
        cls.__match_args__ = cls._positional  # type: ignore[attr-defined,misc]
        cls._ignored += ignored
        cls._required = frozenset(name for name in cls._fields if not hasattr(cls, name))
        if not eq:
            cls.__eq__, cls.__hash__ = object.__eq__, object.__hash__  # type: ignore[method-assign]

    def __init__(self, *values: Any, **named: Any) -> None:
        given = self.__dict__
        given.update(zip(self._positional, values, strict=False), **named)
        if len(values) == len(self._fields) and not named:
            return
        if (
            len(given) != len(values) + len(named)
            or not given.keys() >= self._required
            or not all(name in self._fields for name in named)
        ):
            raise TypeError(f"{type(self).__name__} has the fields {', '.join(self._fields)}")

    def replace(self, **changes: Any) -> Self:
        return type(self)(**{name: getattr(self, name) for name in self._fields} | changes)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__} is immutable")

    def _compared(self) -> tuple[Any, ...]:
        return tuple([getattr(self, name) for name in self._fields if name not in self._ignored])

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._compared() == other._compared()

    def __hash__(self) -> int:
        return hash(self._compared())

    def __repr__(self) -> str:
        shown = (name for name in self._fields if name != "at" and not name.startswith("_"))
        return f"{type(self).__name__}({', '.join(f'{n}={getattr(self, n)!r}' for n in shown)})"
