"""Rules that make a query smaller. They clear away what the other rules leave behind."""

from __future__ import annotations

from ..kinds import ANY_NODE, implies, selected_kinds
from ..rule import Role, rule
from ..sites import Site, Use, is_operation
from ..terms import FALSE, HERE, NOTHING, ROOT, TRUE, Link, Operation, Term
from .parts import DESCENDING, cannot_pass, is_step, map_conditions, take_condition, where


@rule(Role.TIDY, Link, "No node can pass this step, and /self::* is the empty node-set.")
def drop_impossible_step(link: Link, site: Site) -> Term | None:
    """
    >>> drop_impossible_step.show("/ancestor::a")
    '/self::*'
    >>> drop_impossible_step.show("p:a/self::q:a")
    """
    is_impossible = link.axis == "self" and cannot_pass(link.source, link.test)
    return NOTHING if is_impossible or not link.kinds or FALSE in link.predicates else None


@rule(Role.TIDY, Operation, "An empty branch adds nothing to a union.")
def drop_empty_branch(union: Operation, site: Site) -> Term | None:
    """
    >>> drop_empty_branch.show("/parent::a | b")
    'b'
    >>> drop_empty_branch.show("parent::a | b")
    """
    if union.name != "|":
        return None
    left, right = union.operands
    return right if not left.kinds else left if not right.kinds else None


@rule(Role.TIDY, Link, "The children of a node and of its descendants are its descendants.")
def fuse_double_slash(link: Link, site: Site) -> Term | None:
    """
    >>> fuse_double_slash.show("//a[b]")
    '/descendant::a[b]'
    >>> fuse_double_slash.show("//a[1]")
    """
    match link.source:
        case Link(axis="descendant-or-self", predicates=()) as slashes if (
            slashes.test == ANY_NODE and not link.counts and link.axis in ("child", *DESCENDING)
        ):
            return link.moved(slashes.source, "descendant" if link.axis == "child" else None)
    return None


@rule(Role.TIDY, Link, "The context node itself cannot pass the node test.")
def drop_or_self(link: Link, site: Site) -> Term | None:
    """
    >>> drop_or_self.show("/descendant-or-self::a")
    '/descendant::a'
    >>> drop_or_self.show("*/descendant-or-self::a")
    """
    if link.axis.endswith("-or-self") and cannot_pass(link.source, link.test):
        return link.moved(link.source, link.axis.removesuffix("-or-self"))
    return None


@rule(Role.TIDY, Link, "A self step only filters the nodes of the step before it.")
def merge_self_step(link: Link, site: Site) -> Term | None:
    """
    >>> merge_self_step.show("*/self::a[b]")
    'a[b]'
    >>> merge_self_step.show("*/self::a[2]")
    """
    if link.axis != "self" or link.counts:
        return None
    source = link.source
    if not isinstance(source, Link):
        is_idle = link.test == ANY_NODE and not link.predicates
        return source if is_idle else None
    narrowed = _narrowed(source, link) or where(source, link.moved(HERE).with_predicates(()))
    return where(narrowed, *link.predicates)


@rule(Role.TIDY, Link, "A test on the self axis can be the step's own node test.")
def absorb_self_test(link: Link, site: Site) -> Term | None:
    """
    >>> absorb_self_test.show("*[self::a]")
    'a'
    >>> absorb_self_test.show("*[1][self::a]")
    """

    def fits(test: Term) -> bool:
        return isinstance(test, Link) and _is_bare_self(test) and bool(_narrowed(link, test))

    match take_condition(link, fits):
        case (Link() as test, rest):
            return _narrowed(rest, test)
    return None


@rule(Role.TIDY, Link, "The step's axis and node test already decide this condition.")
def decide_known_condition(link: Link, site: Site) -> Term | None:
    """
    >>> decide_known_condition.show("a[self::b or c]")
    'a[false() or c]'
    >>> decide_known_condition.show("*[self::b or c]")
    """

    def decided(condition: Term) -> Term:
        if not isinstance(condition, Link) or condition.source is not HERE:
            return condition
        if not selected_kinds(link.kinds, condition.axis, condition.test):
            return FALSE
        if condition.axis == "self" and cannot_pass(link, condition.test):
            return FALSE
        is_implied = _is_bare_self(condition) and implies(link.test, condition.test)
        return TRUE if is_implied else condition

    return map_conditions(link, decided)


@rule(Role.TIDY, Link, "A predicate that always holds filters nothing.")
def drop_true_predicate(link: Link, site: Site) -> Term | None:
    """
    >>> drop_true_predicate.show("a[true()][1]")
    'a[1]'
    >>> drop_true_predicate.show("a[1]")
    """
    if TRUE not in link.predicates:
        return None
    return link.with_predicates(tuple(each for each in link.predicates if each is not TRUE))


@rule(Role.TIDY, Term, "The laws of logic give this condition a shorter form.")
def simplify_logic(term: Term, site: Site) -> Term | None:
    """
    >>> simplify_logic.show("a[false() or b]")
    'a[b]'
    >>> simplify_logic.show("a[true() and 2]")
    'a[boolean(2)]'
    >>> simplify_logic.show("a[boolean(2)]")
    """
    if not isinstance(term, Operation):
        if site.use is not Use.TESTED:
            return None
        return FALSE if term is NOTHING else TRUE if term in (HERE, ROOT) else None
    match term.name, term.operands:
        case "and" | "or", (left, right):
            decisive, neutral = (FALSE, TRUE) if term.name == "and" else (TRUE, FALSE)
            if decisive in term.operands:
                return decisive
            return right if left is neutral else left if right is neutral else None
        case "not", (operand,):
            if is_operation(operand, "not"):
                return operand.operands[0]
            return FALSE if operand is TRUE else TRUE if operand is FALSE else None
        case "boolean", (operand,):
            is_tested_path = site.use is Use.TESTED and operand.type == "node-set"
            return operand if is_tested_path or operand.type == "boolean" else None
    return None


@rule(Role.TIDY, Operation, "The context node is not among some nodes if it is left without them.")
def turn_negated_join_into_except(negation: Operation, site: Site) -> Term | None:
    """
    >>> turn_negated_join_into_except.show("a[not(. intersect //b)]")
    'a[. except //b]'
    >>> turn_negated_join_into_except.show("a[not(* intersect //b)]")
    """
    if negation.name != "not" or not is_operation(negation.operands[0], "intersect"):
        return None
    left, right = negation.operands[0].operands
    is_dot = isinstance(left, Link) and _is_bare_self(left) and left.test == ANY_NODE
    return Operation("except", left, right, at=negation.at) if is_dot or left is HERE else None


def _is_bare_self(term: Term) -> bool:
    return is_step(term, "self") and len(term.operands) == 1


def _narrowed(link: Link, self_step: Link) -> Link | None:
    """`link` with one node test that also stands for that of `self_step`, if there is one."""
    test = self_step.test
    if cannot_pass(link, test):
        return None
    if implies(link.test, test):
        return link
    if link.counts or not implies(test, link.test):
        return None
    return Link(link.source, link.axis, test, link.predicates, self_step.at)
