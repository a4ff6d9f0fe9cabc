"""Functions on scalars, with their arguments already converted.

The planner folds constants with them and the Python engine runs them. The native engine has
twins of most, and calls back here for the rest.
"""

import math
import operator
import re
from collections.abc import Callable
from typing import Any

from spex.plan import ordering, ranks, regex, sums
from spex.plan.values import SPACE, to_boolean, to_number, to_string


def divide(left: float, right: float) -> float:
    if right != 0:
        return left / right
    return left * math.copysign(math.inf, right)


def modulo(left: float, right: float) -> float:
    return math.nan if right == 0 or math.isinf(left) else math.fmod(left, right)


def floor(number: float) -> float:
    return math.copysign(math.floor(number), number) if math.isfinite(number) else number


def round_half_up(number: float) -> float:
    below = floor(number)
    return math.copysign(below + 1, number) if number - below >= 0.5 else below


def stretch(size: int, start: float, length: float | None) -> slice:
    """What `substring` and `subsequence` take of `size` things."""
    first = round_half_up(start)
    after = math.inf if length is None else first + round_half_up(length)
    if not first < after or first > size or after <= 1:
        return slice(0)
    return slice(int(max(first, 1)) - 1, int(min(after, size + 1)) - 1)


def substring(text: str, start: float, length: float | None = None) -> str:
    return text[stretch(len(text), start, length)]


def substring_before(text: str, part: str) -> str:
    return text[: max(text.find(part), 0)]


def substring_after(text: str, part: str) -> str:
    return text[text.find(part) + len(part) :] if part in text else ""


def words(text: str) -> list[str]:
    return re.findall(f"[^{SPACE}]+", text)


def translate(text: str, old: str, new: str) -> str:
    table = {ord(letter): new[index : index + 1] for index, letter in reversed([*enumerate(old)])}
    return text.translate(table)


def is_sublanguage(language: str, wanted: str) -> bool:
    return f"{language.lower()}-".startswith(f"{wanted.lower()}-")


def number_key(number: float, for_nan: str) -> str:
    """Equal numbers get equal keys. Each side of a comparison brings its own key for NaN."""
    return for_nan if math.isnan(number) else to_string(number)


COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}

# The functions that warn of a text that only looks like a number.
READS_NUMBER = ("number", ranks.NUMBER_RANK, ranks.YEAR_RANK, ordering.ROUGH_NUMBER)
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "boolean": to_boolean,
    "number": to_number,
    "strict-number": lambda value: to_number(value, strict=True),
    "string": to_string,
    "equals": operator.eq,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "div": divide,
    "mod": modulo,
    "negate": operator.neg,
    "abs": abs,
    "floor": floor,
    "ceiling": lambda number: -floor(-number),
    "round": round_half_up,
    "rounded": sums.rounded,
    "mean": sums.mean,
    "if": lambda condition, one, other: one if condition else other,
    "nan-if": lambda condition, number: math.nan if condition else number,
    "number-key": number_key,
    "concat": lambda *texts: "".join(texts),
    "contains": operator.contains,
    "starts-with": str.startswith,
    ranks.TEXT_RANK: ranks.text_rank,
    ranks.NUMBER_RANK: ranks.number_rank,
    ranks.YEAR_RANK: ranks.year_rank,
    ordering.ROUGH_NUMBER: ordering.rough_number,
    ordering.FINE_KEY: ordering.fine_key,
    ordering.KEY_ORDER: ordering.key_order,
    "ends-with": str.endswith,
    "substring": substring,
    "substring-before": substring_before,
    "substring-after": substring_after,
    "string-length": lambda text: float(len(text)),
    "normalize-space": lambda text: " ".join(words(text)),
    "translate": translate,
    "lower-case": str.lower,
    "upper-case": str.upper,
    "is-sublanguage": is_sublanguage,
    "matches": regex.matches,
    "replace": regex.replace,
}
