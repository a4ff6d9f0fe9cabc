"""CSV, TSV and JSON Lines as people write them."""

import gzip
import warnings

import pytest

import spex
from tests.cli.helpers import spex as command

SCRIPT = "CREATE STREAM s (name TEXT, n INTEGER); SELECT * FROM s"


def read(text, size=1 << 20):
    flow, data = spex.Flow(), text.encode()
    chunks = (data[at : at + size] for at in range(0, len(data), size))
    results = flow.execute(SCRIPT, {"s": chunks})[0].collect()
    flow.run()
    return [(each["name"], each["n"]) for each in results]


@pytest.mark.parametrize("size", [3, 1 << 20])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('name\tn\n"Hello" she said\t1\n', [('"Hello" she said', 1)]),
        ('name\tn\n"big pipe\t3\nx\t4\n"y"\t5\n', [('"big pipe', 3), ("x", 4), ("y", 5)]),
        ('name\tn\n"big pipe\t3\nx\t4', [('"big pipe', 3), ("x", 4)]),
        ('name\tn\n"two\nlines"\t1\n', [("two\nlines", 1)]),
        ('name,n\n"Hello" she said,1\n5" pipe,2\n', [('"Hello" she said', 1), ('5" pipe', 2)]),
        ('name,n\n"a,\nb" ,1\nc,2\n', [("a,\nb", 1), ("c", 2)]),
        ("Sales, by name\n# made today\n\nname;n\na;1\n", [("a", 1)]),
        ('[Report] "of today\nname,n\na,1\n', [("a", 1)]),
        ('name,"a\nnote",n\na,,1\n', [("a", 1)]),
        ('{"name": 1.10, "n": 1.0}\n{"name": -0}', [("1.10", 1), ("-0", None)]),
        ('{"name": {"a": [1E3, "é", true]}, "n": 2}', [('{"a": [1E3, "é", true]}', 2)]),
        ('{"name": "\\ud83d\\ude00", "n": 1, "other": "\\ud800"}', [("😀", 1)]),
    ],
)
def test_cells_are_as_they_are_typed(text, expected, size):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert read(text, size) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            'name,n\na,1\n"big pipe,3\nb,4\n"c",5\n',
            'line 3 has a quote that is not closed .*"big pipe',
        ),
        ('name,n\n"big pipe,"3"\n', "line 2 has a quote that is not closed"),
        ('name,n\n"big pipe,3\nb,4\n', 'line 2 has a quote that is never closed: "big pipe'),
        ("Title\nnames,n\na,1\n", "the header, in line 2, has no column name; did you mean names"),
        ("Title\nname,n\na,x\n", "line 3, column n"),
        ('[{"name": "a"}]', "this is a JSON array"),
        (
            '{"name": "a", "n": 1}\n{"name": "\\ud800"}',
            "line 2, column name: .* half a surrogate pair",
        ),
    ],
)
def test_a_fault_is_named_with_its_line(text, message):
    with pytest.raises(spex.SpexError, match=message):
        read(text)


def test_the_apostrophe_of_an_export_is_reported(tmp_path):
    xml = b"<r><name>+49 30 1234</name><n>1</n></r>"
    (script := tmp_path / "script").write_text(SCRIPT)

    def round_trip(*words):
        exported = command("rows", "/r", "--format=csv", *words, stdin=xml).out
        return command("run", script, stdin=exported.encode())

    assert "line 2: the apostrophe of '+49 30 1234" in round_trip().err
    assert "--raw-cells" in round_trip().err
    assert round_trip("--raw-cells").err == ""
    assert command("run", script, stdin=b"name,n\n'tis,1\n").err == ""


def test_a_comment_above_json_is_not_taken_for_a_header():
    with pytest.raises(spex.SourceError, match="line 1 is not JSON"):
        read('// exported\n{"name": "a", "n": 1}\n')


def test_a_folder_gives_its_plain_files(tmp_path):
    folder, script = tmp_path / "in", tmp_path / "script"
    folder.mkdir()
    script.write_text("CREATE STREAM s (n INTEGER) ORDER BY n; SELECT n FROM s")

    def run(*words):
        outcome = command("run", str(script), f"--input=s={folder}", "--format=csv", *words)
        return [line[0] for line in outcome.out.splitlines()[1:]], outcome.err

    (folder / "0.xml").write_text("<a/>")
    assert "XML needs a FROM" in run()[1]
    (folder / "1.CSV").write_text("n\n1\n")
    (folder / "1.csv.bak").write_text("n\n1\n")
    (folder / "2.jsonl.gz").write_bytes(gzip.compress(b'{"n": 2}'))
    kept = f"--checkpoint={tmp_path / 'state'}"
    found, warning = run(kept)
    assert found == ["1", "2"] and "skipped 2 files that are not named .csv" in warning
    (folder / "3.tsv").write_text("n\n3\n")
    assert run(kept)[0] == ["3"]
    assert run("--glob=*.bak") == (["1"], "")
