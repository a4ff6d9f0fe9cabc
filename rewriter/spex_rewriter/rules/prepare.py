"""Rules that bring a reverse step to where the others see it.

That is either on a path from the root, or alone in a condition: `[ancestor::m[...]]`.
"""

from __future__ import annotations

from ..kinds import ANY_NODE
from ..language import COMPARISONS, READS_CONTEXT_NODE
from ..rule import Role, rule
from ..sites import Site, Use, is_operation
from ..syntax import Number
from ..terms import FALSE, HERE, ROOT, TRUE, Atom, Link, Operation, Term
from .parts import can_copy, joined, split, union, where


@rule(Role.ANCHOR, Term, "The context of the whole query is the document node.")
def anchor_at_root(query: Term, site: Site) -> Term | None:
    """
    >>> anchor_at_root.show("count(a[b]/..)")
    'count(/a[b]/..)'
    >>> anchor_at_root.show("/a[b]/..")
    """
    return _anchored(query) if query.relative else None


def _anchored(term: Term) -> Term:
    if not term.relative:
        return term
    match term:
        case Link() | Operation(name="filter"):
            return term.with_operand(0, _anchored(term.operands[0]))
        case Operation(name="position" | "last"):
            return Atom(Number(1.0))
        case Operation(name="lang"):
            return FALSE
        case Operation(operands=()) if term.name in READS_CONTEXT_NODE:
            return term.with_operands((ROOT,))
        case Operation():
            return term.with_operands(tuple([_anchored(each) for each in term.operands]))
    return ROOT


@rule(Role.PREPARE, Operation, "exists() and empty() only ask whether there is a node.")
def spell_existence_test(call: Operation, site: Site) -> Term | None:
    """
    >>> spell_existence_test.show("a[empty(parent::b)]")
    'a[not(parent::b)]'
    >>> spell_existence_test.show("a[empty(b)]")
    """
    if call.name not in ("exists", "empty") or not call.pending:
        return None
    return Operation("not" if call.name == "empty" else "boolean", *call.operands, at=call.at)


@rule(Role.PREPARE, Operation, "Without positions, a filter is a predicate like any other.")
def turn_filter_into_predicate(term: Operation, site: Site) -> Term | None:
    """
    >>> turn_filter_into_predicate.show("(//a)[parent::b]")
    '//a[parent::b]'
    >>> turn_filter_into_predicate.show("(//a)[parent::b][1]")
    '(//a[parent::b])[1]'
    >>> turn_filter_into_predicate.show("(//a)[1][parent::b]")
    """
    if term.name != "filter":
        return None
    base, *predicates = term.operands
    free = next((i for i, each in enumerate(predicates) if each.is_positional), len(predicates))
    if not free:
        return None
    filtered = where(base, *predicates[:free])
    return term.with_operands((filtered, *predicates[free:])) if predicates[free:] else filtered


@rule(Role.PREPARE, Operation, "A path compares true with a constant if one of its nodes does.")
def move_comparison_into_path(comparison: Operation, site: Site) -> Term | None:
    """
    >>> move_comparison_into_path.show("a[ancestor::b/@x = 'v']")
    "a[ancestor::b[@x = 'v']]"
    >>> move_comparison_into_path.show("a[ancestor::b/@x = @y]")
    >>> move_comparison_into_path.show("a[ancestor::b/@x = false()]")
    """
    if comparison.name not in COMPARISONS or not comparison.pending:
        return None
    side = 1 if comparison.operands[0].is_constant else 0
    nodes, constant = comparison.operands[side], comparison.operands[1 - side]
    if not (constant.is_constant and nodes.type == "node-set" and nodes.relative):
        return None
    if isinstance(nodes, Link) and not nodes.is_reverse and not nodes.looks_back:
        return where(nodes.source, comparison.with_operand(side, nodes.moved(HERE)))
    return where(nodes, comparison.with_operand(side, HERE))


@rule(Role.PREPARE, Link, "A path finds a node if its start has a node from which the rest does.")
def nest_tested_path(link: Link, site: Site) -> Term | None:
    """
    >>> nest_tested_path.show("a[ancestor::b/c]")
    'a[ancestor::b[c]]'
    >>> nest_tested_path.show("a[count(ancestor::b/c) = 2]")
    """
    source = link.source
    if site.use is not Use.TESTED or not link.relative or source is HERE:
        return None
    if link.is_reverse or (isinstance(source, Link) and (source.climbs or source.pending)):
        return where(source, link.moved(HERE))
    return None


@rule(Role.PREPARE, Link, "A tested self step holds if its node test and its predicates do.")
def unfold_tested_self(link: Link, site: Site) -> Term | None:
    """
    >>> unfold_tested_self.show("*[self::a[parent::b]]")
    '*[self::a and parent::b]'
    >>> unfold_tested_self.show("*[self::a[parent::b][2]]")
    """
    if site.use is not Use.TESTED or link.axis != "self" or link.source is not HERE or link.counts:
        return None
    if link.test == ANY_NODE:
        return joined("and", link.predicates or [TRUE])
    return joined("and", [link.with_predicates(()), *link.predicates]) if link.predicates else None


@rule(Role.PREPARE, Operation, "A union has a node if one of its branches has.")
def turn_tested_union_into_or(term: Operation, site: Site) -> Term | None:
    """
    >>> turn_tested_union_into_or.show("a[b | parent::c]")
    'a[b or parent::c]'
    >>> turn_tested_union_into_or.show("a[count(b | parent::c) = 2]")
    """
    if term.name != "|" or site.use is not Use.TESTED or not site.can_remove_from(term):
        return None
    return joined("or", split(term, "|"))


@rule(Role.PREPARE, Link, "A step from a union is the union of that step from each branch.")
def distribute_tested_union(link: Link, site: Site) -> Term | None:
    """
    >>> distribute_tested_union.show("a[(b | parent::c)/d]")
    'a[b/d | parent::c/d]'
    >>> distribute_tested_union.show("a[(b | c)/d]")
    """
    source = link.source
    if site.use is not Use.TESTED or not is_operation(source, "|") or not source.relative:
        return None
    if not site.can_remove_from(source) or not can_copy(link):
        return None
    return union(*[link.moved(branch) for branch in split(source, "|")])
