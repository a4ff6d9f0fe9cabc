"""`spex rewrite`."""

from spex.cli.console import write
from spex.cli.parser import Arguments
from spex.plan import parse_and_rewrite
from spex_rewriter import unparse


def run(arguments: Arguments) -> int:
    rewrite = parse_and_rewrite(
        arguments.xpath, strict=arguments.strict, max_query_depth=arguments.max_query_depth
    )
    write(f"{rewrite if arguments.trace else unparse(rewrite.forward)}\n".encode())
    return 0
