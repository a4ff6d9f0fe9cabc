"""What each kind of transducer does, and what the ways to handle a reverse axis mean."""

from __future__ import annotations

from spex.plan import transducers as t
from spex.plan.transducers import Transducer

METHODS = {  # from the cheapest to the dearest
    "symmetry": "rules turn the step around, as b has the parent a exactly if a has the child b",
    "identity join": "the step runs the other way, and is joined on being the very same node",
    "registers": "a short summary of earlier nodes, such as a count, is kept in their place",
    "holding": "the values or places of earlier nodes are kept, and their number can grow",
}
_STEPS = {
    "parent": "Selects a node if its parent is selected. Its stack has the open selected nodes.",
    "ancestor": "Selects a node if an ancestor is selected. Each entry of its stack includes the "
    "one below it.",
    "preceding-sibling": "Selects a node if an earlier sibling is selected. It keeps one summary "
    "of the ended siblings on each level.",
    "preceding": "Selects a node if a selected one has ended. It keeps one summary of all those.",
    "self": "Passes on the nodes that fit its test.",
}
_KINDS = {
    "in": "Hands each token to the transducers that watch it, and selects the document node.",
    "out": "Holds candidates until they are decided and complete, and releases them in order.",
    "step": "Opens a condition for a node, which a later node may make true.",
    "gather": "Asked at a context node, it sums up what its inputs say of the nodes on its axis.",
    "scope": "Opens the predicate for each node that reaches it. The node goes on under that "
    "condition.",
    "and": "False as soon as one input is false, and true once all are true.",
    "or": "True as soon as one input is true, and false once all are false.",
    "not": "The opposite of its input, once that is decided.",
    "test": "Whether the node fits a test.",
    "choose": "Counts the nodes on an axis, and selects those at the wanted positions.",
    "rank": "Counts the nodes on an axis, and sums up those at the wanted positions.",
    "last-child": "Whether no later child of the same parent fits the step.",
    "position": "The node's number among those that are counted.",
    "last": "How many nodes are counted in all, which is open until the axis ends.",
    "slot": "Something that was read at the node, and kept until its position is known.",
    "read": "Reads a node's text as it passes, and answers as early as it can.",
    "name": "A part of the node's name.",
    "constant": "A literal of the query.",
    "call": "Applies a function, once its arguments are known.",
    "compare": "Compares two numbers, early if a bound is enough.",
    "gate": "Passes on a value if a condition holds.",
    "merge": "Sums up several values.",
    "entry": "Keeps a node's place in document order, with what is asked of it.",
    "value-of": "The value at the first of some nodes.",
    "join": "Whether two sets share a member. The larger one is hashed.",
    "size": "The number of members of a set.",
    "members": "Goes through a set of nodes that had to be held, once it is complete.",
    "identifiers": "The IDs that an element is the first to bear.",
    "id": "Looks elements up by ID, whether they came before or come later.",
    "records": "Asks at each selected node what the rest of the query needs of it.",
    "rows": "Hands those answers on in document order, to be made into items.",
    "identity": "Which node this is, so that a sequence can sort and compare nodes.",
    "markup": "The node as XML, since it may be an item of the result.",
    "path": "Counts siblings by name, for path().",
    "check": "Verifies an assumption that the plan took from the schema.",
    "once": "Needs no context, so it is asked once at the root and shared by all nodes.",
}


def role_of(transducer: Transducer) -> str:
    if isinstance(transducer, t.Step) and transducer.relation in _STEPS:
        return _STEPS[transducer.relation]
    return _KINDS.get(transducer.kind, "")
