"""Usage: XPATH FILE. Loads the file into Saxon-HE and prints what `spex -t` does."""

import sys
from importlib import import_module


def main(query: str, path: str) -> None:
    processor = import_module("saxonche").PySaxonProcessor(license=False)
    xpath = processor.new_xpath_processor()
    xpath.set_backwards_compatible(True)
    xpath.set_context(file_name=path)
    # Joined inside Saxon, so that no result crosses into Python on its own.
    lines = xpath.evaluate_single(f"string-join(({query}) ! concat(., '\n'), '')")
    sys.stdout.write(lines.get_string_value(encoding="utf-8"))


if __name__ == "__main__":
    main(*sys.argv[1:])
