"""What belongs to a document or to a source, however it is read."""

import gzip
import os
import warnings

import pytest

import spex
from tests.cluster.documents import Inline
from tests.driver import test_splitting
from tests.source.helpers import tarred, zipped

path = test_splitting.path  # a file that is cut into tiny parts
WAYS = [{"threads": 1}, {"threads": 3}, {"executor": Inline(), "split_bytes": 500}]


def outcome(path, **options):
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            answer = spex.evaluate("count(//a)", path, **options)
        except spex.LimitError as error:
            answer = str(error)
    return answer, [str(each.message) for each in caught]


@pytest.mark.parametrize(("max_expansion", "passes"), [(100, True), (40, False)])
def test_the_limit_on_expansion_is_that_of_the_whole_document(
    tmp_path, monkeypatch, max_expansion, passes
):
    """Its late parts alone expand 500 times, and the whole file about 50 times."""
    monkeypatch.setattr("spex.driver.reading.SMALLEST_SPLIT_BYTES", 0)
    monkeypatch.setattr("spex.driver.splitting.PART_BYTES", 20_000)
    records = f"<a>{'x' * 1000}</a>" * 600 + "<a>&e;</a>" * 6400
    (path := tmp_path / "r.xml").write_text(
        f"<!DOCTYPE r [<!ENTITY e '{'y' * 5000}'>]><r>{records}</r>"
    )
    ways = [{"threads": 1}, {"threads": 3}, {"executor": Inline(), "split_bytes": 10_000}]
    one, *others = (outcome(path, max_expansion=max_expansion, **way) for way in ways)
    assert others == [one, one]
    assert one[0] == 7000 if passes else "limit of 40 times" in one[0]


@pytest.mark.parametrize("way", WAYS)
def test_ten_warnings_for_a_document(path, way):
    (path.parent / "empty.dtd").write_text("")
    records = "".join(f"<a>&e{n // 5};</a>" for n in range(500))
    path.write_text(f"<!DOCTYPE r SYSTEM 'empty.dtd'><r>{records}</r>")
    skipped = [
        f"{path}: skipped the entity &e{n};, which the DTD does not declare" for n in range(10)
    ]
    assert outcome(path, strict=True, **way) == (500, skipped)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_lines_are_right_past_any_split(path, way, encoding):
    records = "".join(f"<a>{n}é</a>" + "\r\n" * (n % 3) for n in range(600))
    path.write_bytes(
        f"<?xml version='1.0' encoding='{encoding}'?>\n<r>{records}</r>".encode(encoding)
    )
    lines = [2 + sum(k % 3 for k in range(n)) for n in range(600)]
    assert [match.line for match in spex.select("//a", path, **way)] == lines
    rows = spex.rows("//a", path, {"n": "."}, with_filename=True, line_number=True, **way)
    assert rows.columns == {"_file": "string", "_line": "int", "n": "string"}
    assert [(row["_file"], row["_line"]) for row in rows] == [(str(path), n) for n in lines]


def test_several_paths_as_a_list_or_an_iterator(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.xml").write_text(f"<r>{name}</r>")
    paths = [tmp_path / "b.xml", str(tmp_path / "a.xml")]
    for source in (paths, iter(paths)):
        assert [match.value for match in spex.select("/r", source)] == ["b", "a"]
    assert len(list(spex.rows("/r", tmp_path.glob("*.xml"), ["."], executor=Inline()))) == 2
    with pytest.raises(TypeError, match="cannot also hold bytes"):
        spex.evaluate("/r", [*paths, b"<r/>"])


def test_every_name_of_a_document_opens_it(tmp_path):
    inner = zipped({"content.xml": b"<r>1</r>", "s[1].xml": b"<r>2</r>"})
    members = {"d/x.odt": inner, "d/a.xml.gz": gzip.compress(b"<r>3</r>"), "d/a.xml": b"<r>4</r>"}
    (tmp_path / "t.tgz").write_bytes(archive := gzip.compress(tarred(members)))
    pytest.importorskip("fsspec").filesystem("memory").pipe_file("/names/t.tgz", archive)
    for source in (tmp_path, f"file://{tmp_path}", "memory://names/t.tgz"):
        names = [document.name for document in spex.documents(source)]
        assert [spex.evaluate("string(/r)", name) for name in names] == ["1", "2", "3", "4"]
    with pytest.raises(spex.SourceError, match=r"t\.tgz/d/x\.odt/no\.xml: the archive has no such"):
        spex.evaluate("/r", tmp_path / "t.tgz/d/x.odt/no.xml")


@pytest.mark.heavy
@pytest.mark.parametrize("name", ["r.xml", "r.xml.gz"])
def test_a_forked_child_gets_an_error_and_the_parent_goes_on(tmp_path, monkeypatch, name):
    monkeypatch.setattr("spex.driver.reading.SMALLEST_SPLIT_BYTES", 0)
    monkeypatch.setattr("spex.driver.splitting.PART_BYTES", 100_000)
    data = b"<r>%s</r>" % b"".join(
        b"<a>%s</a>" % os.urandom(20).hex().encode() for _ in range(50_000)
    )
    (tmp_path / name).write_bytes(gzip.compress(data, 1) if name.endswith("gz") else data)
    matches = spex.select("//a", tmp_path / name, threads=2)
    for _ in range(5000):
        next(matches)
    with warnings.catch_warnings(action="ignore"):  # of forking with threads
        child = os.fork()
    if not child:
        try:
            list(matches)
        except RuntimeError as error:
            os._exit(7 if "forked" in str(error) else 1)
        finally:
            os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7
    assert sum(1 for _ in matches) == 45_000
