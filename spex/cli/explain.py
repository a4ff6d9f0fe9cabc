"""`spex explain`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from spex.cli.compiling import compile_arguments, names_a_file
from spex.cli.explaining import plan_output
from spex.cli.parser import Arguments, UsageError
from spex.cli.progress import progress_shown
from spex.cli.reading import refuse_together, settings_of, source_of
from spex_viewer.analysis import analyze
from spex_viewer.explanation import Explanation
from spex_viewer.seeking import Watching

if TYPE_CHECKING:
    from spex.matching.plan import SetPlan
    from spex.plan import Compiled


def run(arguments: Arguments) -> int:
    output = plan_output(arguments, filter(None, [arguments.analyze]), [arguments.xpath])
    plan, analysis = _plan(arguments), None
    if arguments.analyze is not None:
        if arguments.stage not in (None, "network"):
            raise UsageError(f"--analyze measures the network, not the stage {arguments.stage}")
        refuse_together(arguments, "analyze", "follow")
        source, settings = source_of(arguments.analyze), settings_of(arguments)
        with progress_shown() as (warn, watch):
            listener = Watching(warn, watch, "Analyzing", None)
            analysis = analyze(plan, source, settings, arguments.engine, listener)
    output.write(Explanation(plan, arguments.stage, analysis))
    return 0


def _plan(arguments: Arguments) -> Compiled | SetPlan:
    """A file such as `queries.tsv` holds a set of queries. A document there is a mistake."""
    operand: str = arguments.xpath
    if not names_a_file(operand) or ".xml" in operand:
        return compile_arguments(arguments)
    if arguments.stage not in (None, "network"):
        raise UsageError("a file of queries has only the stage network")
    from spex.cli.match import compile_file

    return compile_file(operand, arguments)
