"""Usage: TOOL NAME FILE. Converts the root's children of that name.

pygixml prints them as JSON Lines. The others make dicts, and print the keys of each.
"""

import sys


def main(tool: str, name: str, path: str) -> None:
    if tool == "pygixml":
        from pygixml import jsonify

        jsonify.stream_jsonl(path, "/dev/stdout", name)
    elif tool == "spex":
        import spex

        for record in spex.records(f"/*/{name}", path):
            print(*record)
    else:
        import xmltodict

        def take(ancestry: list[tuple[str, object]], record: dict[str, object]) -> bool:
            if ancestry[-1][0] == name:
                print(*record)
            return True

        with open(path, "rb") as file:
            xmltodict.parse(file, item_depth=2, item_callback=take)


if __name__ == "__main__":
    main(*sys.argv[1:])
