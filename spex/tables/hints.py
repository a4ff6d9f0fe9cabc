"""Warnings about names that a table asks for, and that the input spells otherwise."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spex.driver.loop import Driver
    from spex.tables.plan import TablePlan


class NameHints:
    """Warns of names near those of a table. The driver's settings must collect names."""

    def __init__(self, driver: Driver[Any], plan: TablePlan) -> None:
        """The `plan` has the names that the user wrote."""
        from spex.driver.near_names import name_tests

        self._driver, self._plan = driver, plan
        self._xpaths = [
            xpath
            for record, columns in self._plan.tables
            for xpath in (
                record,
                *(each.xpath for top in columns for each in top.with_all_fields()),
            )
        ]
        bound = {None, "", "*", "xml", *self._plan.keywords["namespaces"]}
        tests = name_tests(self._xpaths, self._plan.keywords["max_query_depth"])
        self._prefixed = {str(test): test for test in tests if test.prefix not in bound}
        self._explained: set[str] = set()
        driver.hear_names = self._check_prefixes

    def finish(self, only_typos: bool) -> None:
        from spex.driver.near_names import missing_names

        if self._driver.names:
            seen = self._driver.names | self._explained
            keywords = self._plan.keywords
            for each in missing_names(self._xpaths, seen, keywords, only_typos=only_typos):
                self._driver.listener.warn(each)

    def _check_prefixes(self, names: Collection[str]) -> None:
        """Warns if a document spells a prefix otherwise than the query does."""
        for name, test in self._prefixed.items():
            if name in names or name in self._explained:
                continue
            others = sorted(each for each in names if each.rpartition(":")[2] == test.local)
            if others and not any(each.startswith(f"{test.prefix}:") for each in names):
                self._explained.add(name)
                source = f"{self._driver.name}: " if self._driver.name else ""
                self._driver.listener.warn(
                    f"{source}nothing is named {name}; did you mean {' or '.join(others[:3])}?"
                    f" With -N {test.prefix}=URI (namespaces= in Python), any prefix matches"
                )
