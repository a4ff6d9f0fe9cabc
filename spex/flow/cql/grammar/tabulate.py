"""Writes `tables.json` from the grammar. Run `make grammar` after each change of a `.lark` file.

Lark makes the tables, and spex/flow/cql/parser.py runs them: importing Lark and loading a parser
from its cache would double the start-up of `spex run`.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent
STARTS = ["start", "expression"]


def lark_parser() -> Any:
    from lark import Lark

    grammar = "\n".join(file.read_text("utf-8") for file in sorted(FOLDER.glob("*.lark")))
    return Lark(grammar, parser="lalr", start=STARTS, propagate_positions=True)


def tables_text(lark: Any) -> str:
    """The tables as JSON, with a line for each terminal, rule and state."""
    table = lark.parser.parser.parser.parse_table
    # Lark numbers its states anew in each process. Here they go in the order of their discovery.
    states = [table.start_states[start] for start in STARTS]
    rules, actions = {rule: number for number, rule in enumerate(lark.rules)}, []
    for state in states:
        symbols: dict[int, list[str]] = defaultdict(list)
        for symbol, (action, target) in sorted(table.states[state].items()):
            if action.name == "Shift" and target not in states:
                states.append(target)
            symbols[states.index(target) if action.name == "Shift" else ~rules[target]] += [symbol]
        actions.append(" ".join(f"{to}:{','.join(each)}" for to, each in symbols.items()))
    terminals = sorted(  # in the order in which Lark's lexer tries them
        lark.terminals,
        key=lambda t: (-t.priority, -t.pattern.max_width, -len(t.pattern.value), t.name),
    )
    parts: dict[str, list[Any]] = {
        "starts": [[start, states.index(table.end_states[start])] for start in STARTS],
        "terminals": [_terminal(each, each.name in lark.ignore_tokens) for each in terminals],
        "rules": [_rule(each) for each in rules],
        "states": actions,
    }
    lists = (
        f'"{name}": [\n' + ",\n".join(map(json.dumps, each)) + "\n]" for name, each in parts.items()
    )
    return "{\n" + ",\n".join(lists) + "\n}\n"


def _terminal(terminal: Any, is_ignored: bool) -> list[Any]:
    text, flags = terminal.pattern.value, "".join(sorted(terminal.pattern.flags))
    is_literal = terminal.pattern.type == "str"
    pattern = text.lower() if is_literal else f"(?{flags}:{text})"
    return [terminal.name, pattern, is_literal, is_ignored]


def _rule(rule: Any) -> list[Any]:
    is_optional = bool(rule.options.expand1 and not rule.alias)
    name = rule.alias or rule.origin.name
    return [rule.origin.name, len(rule.expansion), name, is_optional, list(_children(rule))]


def _children(rule: Any) -> Iterator[int | None]:
    symbols = enumerate(rule.expansion)
    for is_absent in rule.options.empty_indices or [False] * len(rule.expansion):
        if is_absent:
            yield None
            continue
        place, symbol = next(symbols)
        if rule.options.keep_all_tokens or not (symbol.is_term and symbol.filter_out):
            yield place


if __name__ == "__main__":
    (FOLDER / "tables.json").write_text(tables_text(lark_parser()), "utf-8")
