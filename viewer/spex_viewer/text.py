"""Every stage of a query as plain text."""

from __future__ import annotations

from textwrap import indent
from typing import TYPE_CHECKING

from spex.plan import transducers as t
from spex.plan.schema.assumptions import assumptions
from spex.plan.shortcuts import Shortcuts
from spex_rewriter import deep_recursion, unparse
from spex_viewer.glossary import METHODS

if TYPE_CHECKING:
    from spex.engine import Plan
    from spex.matching.plan import SetPlan
    from spex.plan import Compiled

_LISTED_QUERIES = 50
_NO_GAIN = "none: the schema would save this plan no work"
_REGISTERS = ("parent", "ancestor", "preceding-sibling", "preceding")


def explain(compiled: Compiled) -> str:
    return as_text(sections(compiled))


def sections(compiled: Compiled) -> dict[str, str]:
    with deep_recursion():
        rewrite = compiled.rewrite
        rules = (f"{step.rule}: {unparse(step.after)}" for step in rewrite.trace)
        return {
            "syntax": unparse(rewrite.original),
            "rewriting": "\n".join(rules),
            "forward form": unparse(rewrite.forward),
            "reverse axes": "\n".join(
                f"{each}: {METHODS[each]}" for each in reverse_axis_methods(compiled)
            ),
            "logical plan": str(compiled.logical),
            "network": str(compiled.network),
            "shortcuts": "\n".join(Shortcuts(compiled.network).lines()),
            "tape": str(compiled.network.tape),
            "assumptions": "\n".join(assumptions(compiled.network))
            or _NO_GAIN * compiled.has_schema,
            "threads": _threads(compiled),
            "memory": str(compiled.memory),
        }


def set_sections(plan: SetPlan) -> dict[str, str]:
    queries = [
        xpath if name == xpath else f"{name}: {xpath}"
        for name, xpath in zip(plan.names[:_LISTED_QUERIES], plan.xpaths, strict=False)
    ]
    if len(plan.names) > _LISTED_QUERIES:
        queries.append(f"and {len(plan.names) - _LISTED_QUERIES:,} more")
    with deep_recursion():
        return {
            "queries": "\n".join(queries),
            "network": str(plan.network),
            "assumptions": "\n".join(assumptions(plan.network)),
            "threads": _threads(plan),
            "memory": str(plan.memory),
        }


def as_text(sections: dict[str, str]) -> str:
    return "\n\n".join(f"{title}\n{indent(text, '  ')}" for title, text in sections.items() if text)


def _threads(compiled: Plan) -> str:
    if obstacle := compiled.obstacle_to_splitting:
        return (
            "a pipeline, in which one thread reads, decompresses and transcodes for another: "
            + obstacle
        )
    return (
        "a plain file is split between records, where nothing waits on the elements around them;\n"
        "other input runs as a pipeline, in which one thread reads for another"
    )


def reverse_axis_methods(compiled: Compiled) -> list[str]:
    """How the query's reverse axes are handled, from the cheapest way to the dearest."""
    methods = dict.fromkeys(compiled.rewrite.methods)
    for transducer in compiled.network.transducers:
        if isinstance(transducer, t.Gather | t.Ranker) and transducer.relation in _REGISTERS:
            keeps_set = transducer.fold.name == "set" and not transducer.fold.cap
            keeps_nodes = any(not stage.limit for stage in transducer.stages[:1])
            holds = transducer.relation != "parent" and (
                keeps_nodes if transducer.stages else keeps_set
            )
            methods["holding" if holds else "registers"] = None
        elif isinstance(transducer, t.Step) and transducer.relation not in (*_REGISTERS, "self"):
            methods["identity join"] = None
    return [method for method in METHODS if method in methods]
