"""Usage: XPATH FILE. Loads the file into Saxon-HE and prints what `spex -t` does."""

import re
import sys
from importlib import import_module

_PARSER = "http://saxon.sf.net/feature/parser"
_JAXP = "http%3A//www.oracle.com/xml/jaxp/properties/"
_LIMITS = (
    *("entityExpansionLimit", "entityReplacementLimit"),
    *("maxGeneralEntitySizeLimit", "totalEntitySizeLimit"),
)


def main(query: str, path: str) -> None:
    processor = import_module("saxonche").PySaxonProcessor(license=False)
    configure = processor.set_configuration_property
    for limit in _LIMITS:  # Java counts even each `&amp;`, and so refuses real files.
        configure(f"{_PARSER}Property?uri={_JAXP}{limit}", "0")
    # Like spex, it reads a DTD only if that is a local file.
    configure("http://saxon.sf.net/feature/allowedProtocols", "file")
    with open(path, "rb") as file:
        if re.search(rb"<!DOCTYPE[^>]*://", file.read(1000)):
            feature = "http%3A//apache.org/xml/features/nonvalidating/load-external-dtd"
            configure(f"{_PARSER}Feature?uri={feature}", "false")
    xpath = processor.new_xpath_processor()
    xpath.set_backwards_compatible(True)
    xpath.set_context(file_name=path)
    # Joined inside Saxon, so that no result crosses into Python on its own.
    lines = xpath.evaluate_single(f"string-join(({query}) ! concat(., '\n'), '')")
    sys.stdout.write(lines.get_string_value(encoding="utf-8"))


if __name__ == "__main__":
    main(*sys.argv[1:])
