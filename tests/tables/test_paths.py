"""Outlines."""

import json
import random
import shlex
from collections import Counter

import pytest
from lxml import etree

import spex
from spex import system
from spex.tables import outline
from spex.tables.columns import Column
from spex.tables.plan import Table
from spex.tables.proposal import rows_command
from tests import strategies
from tests.cli.helpers import spex as command
from tests.oracle import Document


def naive(xml):
    """For each path: its count, whether it repeats, and whether it is optional."""
    document = Document(xml)
    counts, in_parents = Counter({"": 1}), {}

    def visit(node, path):
        below = [(f"@{each.name}", each) for each in document.axis("attribute", node)]
        below += [(e.name, e) for e in document.axis("child", node) if e.kind == "element"]
        for name, count in Counter(name for name, _ in below).items():
            counts[f"{path}/{name}"] += count
            in_parents.setdefault(f"{path}/{name}", []).append(count)
        for name, child in below:
            visit(child, f"{path}/{name}")

    visit(document.root, "")
    return {
        path: (counts[path], max(each) > 1, len(each) < counts[path.rpartition("/")[0]])
        for path, each in in_parents.items()
    }


def figures(found):
    return {each.path: (each.count, each.repeats, each.optional) for each in found}


def test_random_documents():
    for seed in range(60):
        xml = strategies.random_document(random.Random(seed), elements=30)
        native, python = (spex.paths(xml, engine=engine) for engine in ("native", "python"))
        assert figures(native) == naive(xml)
        assert native.to_dict() == python.to_dict()
        assert list(spex.rows(native.record, xml, native.columns))


def test_samples_and_namespaces(engine):
    xml = f"<r xmlns='u'><a k=' '/><a k='x' xmlns:p='v'>\n a &amp;\n b</a><l>a{'é' * 300}</l></r>"
    found = spex.paths(xml.encode(), engine=engine)
    assert [each.sample for each in found] == [None, "a & b", "x", "a" + "é" * 79]
    assert found.namespaces == [("", "u"), ("p", "v")]
    assert 'xmlns:p="v"' in str(found)


def test_deep_recursion_is_counted_but_not_listed(engine):
    found = spex.paths(b"<r>" + b"<a k=''>" * 500 + b"</a>" * 500 + b"<z/></r>", engine=engine)
    assert len(found) == 2 * outline.MOST_LEVELS
    assert sum(each.count + each.unlisted for each in found) == 1002
    assert found[-1].path == "/r/z"
    assert "874 more nodes" in str(found)


def test_recursive_paths_leave_room_for_the_others(engine, monkeypatch, tmp_path):
    monkeypatch.setattr(outline, "MOST_PATHS", 5)
    monkeypatch.setattr(outline, "MOST_RECURSIVE_PATHS", 2)
    (tmp_path / "1.xml").write_text("<r><a><a><b/><c/><d/></a></a><e/><f/></r>")
    (tmp_path / "2.xml").write_text("<r><e/><g/><h><i/></h></r>")
    found = spex.paths(tmp_path, engine=engine)
    assert [each.path for each in found] == [
        "/r",
        "/r/a",
        "/r/a/a",
        "/r/a/a/b",
        "/r/e",
        "/r/f",
        "/r/g",
    ]
    assert sum(each.count + each.unlisted for each in found) == 13
    assert (figures(found)["/r/e"], figures(found)["/r/f"]) == ((2, False, False), (1, False, True))


@pytest.mark.parametrize(
    ("xml", "record"),
    [
        ("<r><h><x/><x/></h>" + "<e><a>1</a><a>2</a></e>" * 9 + "</r>", "/r/e"),
        ("<r>" + ("<g>" + "<e k='1'/>" * 20 + "</g>") * 2 + "</r>", "/r/g/e"),
        ("<m><a>1</a></m><m><a>2</a><a>3</a></m>", "/m"),
        ("<only><a>1</a></only>", "/only"),
    ],
)
def test_the_likeliest_record(xml, record):
    assert spex.paths(xml.encode()).record == record


def test_the_command_at_the_end_runs_as_it_is(tmp_path, monkeypatch):
    monkeypatch.setattr(system, "HAS_WINDOWS_SHELL", False)
    path = tmp_path / "it's $(odd).xml"
    path.write_bytes(
        "<r xmlns:p='u'><p:e p:k='é' k='2'/><p:e><div>3</div></p:e></r>".encode("cp1252")
    )
    line = command("paths", path, "--encoding", "cp1252").out.splitlines()[-1]
    assert command(*shlex.split(line)[1:]) == (0, "p_k,k,div\né,2,\n,,3\n", "")


def test_the_command_for_windows_has_only_double_quotes(monkeypatch):
    monkeypatch.setattr(system, "HAS_WINDOWS_SHELL", True)
    table = Table("/r/é", (Column("k", "@k"),))
    line = rows_command(table, ["data\\a", "R&D's.xml", "my data\\", "--glob", "*.xml"])
    assert line == r"""spex rows /r/é data\a "R&D's.xml" "my data\\" --glob "*.xml" -f k=@k"""


def test_a_broken_file_has_the_outline_of_its_start():
    status, out, err = command("paths", "--json", stdin=b"<r><a/><a/><b")
    assert (status, json.loads(out)["paths"][1]["count"]) == (2, 2)
    assert "line 1" in err
    assert command("paths", "no such file")[:2] == (2, "")


@pytest.mark.parametrize("name", ["mondial.xml.gz", "pubmed.xml.gz", "camt053.xml"])
def test_real_files_have_the_counts_of_lxml(shared, name):
    path = shared / "data/real" / name
    expected = Counter()
    for element in etree.parse(path).iter("{*}*"):
        names = (etree.QName(each).localname for each in [element, *element.iterancestors()][::-1])
        expected["/" + "/".join(names)] += 1
    found = {each.path: each.count for each in spex.paths(path) if "@" not in each.path}
    assert found == expected
