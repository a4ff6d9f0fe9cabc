"""`spex explain`."""

from spex.cli.compiling import compile_arguments
from spex.cli.console import report
from spex.cli.observing import documents_of, settings_of
from spex.cli.parser import Arguments, UsageError
from spex.cli.pictures import chosen_format, deliver, refuse_to_overwrite
from spex_viewer.analysis import analyze
from spex_viewer.explanation import FORMATS, Explanation


def run(arguments: Arguments) -> int:
    format = chosen_format(arguments.format, arguments.output, FORMATS)
    compiled, analysis = compile_arguments(arguments), None
    if arguments.analyze is not None:
        if arguments.stage not in (None, "network"):
            raise UsageError(f"--analyze measures the network, not the stage {arguments.stage}")
        if arguments.follow:
            raise UsageError("--analyze reports at the end of the input, so it cannot --follow")
        refuse_to_overwrite(arguments.analyze, arguments.output)
        settings = settings_of(arguments)
        analysis = analyze(compiled, documents_of(arguments.analyze, settings), settings, report)
    deliver(Explanation(compiled, arguments.stage, analysis).render(format), arguments.output)
    return 0
