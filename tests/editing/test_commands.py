"""`spex edit`, `spex split` and `--pretty`, with their files."""

import bz2
import gzip
import os
import signal
import time
import zipfile
from pathlib import Path

import pytest

from spex.cli.pretty import indenter_of
from spex.output.indenting import indented
from tests.cli.helpers import spawned, spex

DUMP = "<?xml version='1.0'?>\n<r>\n  <h>H</h>\n%s</r>\n"
PAGES = [f"  <p k='{number % 2}'>{number}</p>\n" for number in range(5)]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def files():
    return {str(path): path.read_bytes().decode() for path in Path().rglob("*") if path.is_file()}


def test_the_status_tells_whether_anything_matched():
    assert spex("edit", "--delete", "//a", stdin=b"<r><a/></r>") == (0, "<r></r>", "")
    assert spex("edit", "--delete", "//z", stdin=b"<r ><a/></r>") == (1, "<r ><a/></r>", "")


def test_a_dry_run_lists_the_changes_and_makes_none():
    Path("in.xml").write_text(before := "<r>\n<a\n k='1'>x</a>\r\n<!--c--><b/></r>", newline="")
    words = ("--set", "//@k | //a/text()", "2", "--delete", "//comment()", "--keep", "//a")
    listed = spex("edit", "-i", "--dry-run", *words, "in.xml").out.splitlines()
    wanted = ["3: set @k", "3: set text", "4: delete comment", "4: drop <b>"]
    assert listed == [f"in.xml:{each}" for each in wanted]
    assert files() == {"in.xml": before}


@pytest.mark.posix
def test_in_place_keeps_the_mode_the_compression_and_a_link():
    Path("packed.xml").write_bytes(bz2.compress(b"<r n='1'/>"))
    Path("plain.xml.gz").write_text("<r n='1'/>")
    os.chmod("packed.xml", 0o640)
    os.symlink("packed.xml", "link.xml")
    names = ("link.xml", "packed.xml", "plain.xml.gz")
    assert spex("edit", "-i", "--set-to", "//@n", ". * 2", *names) == (0, "", "")
    assert bz2.decompress(Path("packed.xml").read_bytes()) == b"<r n='2'/>"
    assert Path("plain.xml.gz").read_text() == "<r n='2'/>"
    assert os.path.islink("link.xml")
    assert os.stat("packed.xml").st_mode & 0o777 == 0o640


def test_in_place_keeps_extended_attributes():
    Path("in.xml").write_text("<r><a/></r>")
    try:
        os.setxattr("in.xml", "user.origin", b"export")
    except (AttributeError, OSError):
        pytest.skip("this file system has no extended attributes")
    assert spex("edit", "-i", "--delete", "//a", "in.xml").status == 0
    assert os.getxattr("in.xml", "user.origin") == b"export"


def test_in_place_goes_on_after_a_bad_file_and_leaves_it_and_those_without_a_match():
    before = {"a.xml": "<r><a/><b></r>", "b.xml": "<a/>", "c.xml": "<r/>", "d.xml": "<r><a/></r>"}
    for name, content in before.items():
        Path(name).write_text(content)
    untouched = os.stat("c.xml")
    done = spex("edit", "-i", "--delete", "//a", ".")
    assert (done.status, len(done.err.splitlines())) == (2, 2)
    assert files() == before | {"d.xml": "<r></r>"}
    assert os.path.samestat(untouched, os.stat("c.xml"))
    assert spex("edit", "-i", "--keep", "//z", "d.xml").status == 1


def test_in_place_makes_a_change_that_no_byte_follows():
    Path("in.xml").write_text("<r/><!--c-->")
    assert spex("edit", "-i", "--delete", "/comment()[last()]", "in.xml").status == 0
    assert files() == {"in.xml": "<r/>"}


def test_in_place_refuses_what_it_cannot_write_back():
    with zipfile.ZipFile("in.zip", "w") as archive:
        archive.writestr("a.xml", "<r><a/></r>")
    Path("twice.gz").write_bytes(gzip.compress(gzip.compress(b"<r><a/></r>")))
    for name, message in (("in.zip", "no file of its own"), ("twice.gz", "more than once")):
        before = Path(name).read_bytes()
        done = spex("edit", "-i", "--delete", "//a", name)
        assert (done.status, message in done.err) == (2, True)
        assert Path(name).read_bytes() == before


def test_an_output_is_whole_or_unchanged_also_from_a_pipe():
    Path("out.xml").write_text("old")
    with spawned("edit", "--delete", "//a", "-o", "out.xml") as process:
        process.communicate(b"<r>" + b"x" * (3 << 20))
    assert (process.returncode, files()["out.xml"]) == (2, "old")


def test_an_output_takes_one_input():
    for name in "ab":
        Path(f"{name}.xml").write_text("<r><a/></r>")
    done = spex("edit", "--delete", "//a", "a.xml", "b.xml", "-o", "out.xml")
    assert (done.status, "several inputs" in done.err, "out.xml" in files()) == (2, True, False)


@pytest.mark.posix
def test_a_signal_leaves_only_whole_parts():
    with spawned("split", "//p", "--records", 1, "-o", "%d.xml") as process:
        process.stdin.write(b"<r><p>1</p><p>" + b"x" * (1 << 20) + b"</p><p>" + b"y" * (2 << 20))
        process.send_signal(signal.SIGTERM)
        assert process.wait() == 128 + signal.SIGTERM
    assert files() == {"1.xml": "<r><p>1</p></r>"}


def test_a_signal_does_not_stop_the_parts_from_getting_their_names(monkeypatch):
    def replace(*paths, replace=os.replace):
        if not os.path.exists("1"):
            signal.raise_signal(signal.SIGTERM)
            time.sleep(0.05)  # beyond the grace, as renaming very many parts would
        replace(*paths)

    monkeypatch.setattr("spex.output.signals._GRACE_SECONDS", 0)
    monkeypatch.setattr("spex.output.signals._ECHO_SECONDS", 0)
    monkeypatch.setattr(os, "replace", replace)
    spex("split", "//p", "--records", 1, "-o", "%d", stdin=b"<r><p/><p/></r>")
    assert files() == dict.fromkeys("12", "<r><p/></r>")


@pytest.mark.parametrize("limit", [("--records", 2), ("--bytes", len(DUMP % "".join(PAGES[:2])))])
def test_each_part_has_the_prolog_the_headers_and_its_records(limit):
    source = (DUMP % ("  <x><y/></x>\n" + "".join(PAGES))).encode()
    done = spex("split", "/r/p", *limit, "--keep", "/r/h", "-o", "p-%02d.xml", stdin=source)
    assert "5 records in 3 parts; 1 element was neither a record nor kept" in done.err
    assert files() == {f"p-0{n + 1}.xml": DUMP % "".join(PAGES[2 * n :][:2]) for n in range(3)}


def test_a_header_goes_with_the_records_of_its_parent():
    source = b"<r><m><h>0</h><x/></m><g><h>1</h><p/></g><g><h>2</h><p/></g><h>3</h></r>"
    done = spex("split", "//p", "--records", 1, "--keep", "//h", "-o", "%d", stdin=source)
    assert "the parts before it lack it" in done.err
    assert files() == {
        "1": "<r><m><h>0</h></m><g><h>1</h><p/></g></r>",
        "2": "<r><m><h>0</h></m><g><h>2</h><p/></g><h>3</h></r>",
    }


def test_a_split_by_position_counts_the_records():
    words = ("//p", "--by", "position() mod 2", "-o", "%s")
    assert spex("split", *words, stdin=b"<r><p>a</p><p>b</p><p>c</p></r>").status == 0
    assert files() == {"0": "<r><p>b</p></r>", "1": "<r><p>a</p><p>c</p></r>"}


def test_a_part_of_an_earlier_split_does_not_pass_for_a_new_one():
    def split(records):
        return spex("split", "//p", "--records", records, "-o", "%d", stdin=b"<r><p/><p/></r>")

    assert split(1).status == split(1).status == 0
    done = split(2)
    assert (done.status, "2 would pass for a part" in done.err) == (2, True)
    assert files() == {"1": "<r><p/><p/></r>", "2": "<r><p/></r>"}


@pytest.mark.parametrize("ending", [".xml", "[100%].xml.gz"])
def test_a_part_for_a_value_that_is_gone_does_not_pass_for_a_new_one(ending):
    def split(*values):
        Path(f"in{ending}").write_text(f"<r>{''.join(f'<p>{each}</p>' for each in values)}</r>")
        return spex("split", "//p", f"in{ending}", "--by", ".", "-o", pattern)

    pattern = "%s" + ending.replace("%", "%%")
    Path(f"other{ending}").write_text("<other/>")
    Path(f"text{ending}").write_text("no XML")
    assert split("a", "b").status == split("a", "b", "c").status == 0
    done = split("a", "c")
    assert (done.status, f"b{ending} would pass for a part" in done.err) == (2, True)


def test_values_stay_in_the_folder_and_apart():
    values = ["../x", "/x", "..", "", "a%2Fb", "a/b", "é" * 200, "é" * 201, "x.gz"]
    os.mkdir("out")
    source = "<r>{}</r>".format("".join(f"<p>{each}</p>" for each in values * 2)).encode()
    assert spex("split", "//p", "--by", ".", "-o", "out/%s", stdin=source).status == 0
    assert {os.path.dirname(name) for name in files()} == {"out"}
    assert sorted(files().values()) == sorted(f"<r><p>{x}</p><p>{x}</p></r>" for x in values)


@pytest.mark.posix
def test_many_values_need_few_open_files(monkeypatch):
    resource = pytest.importorskip("resource")
    monkeypatch.setattr("spex.editing.splitter._MOST_SORTED_BYTES", 1000)
    Path("in.xml").write_text("<r>{}</r>".format("".join(f"<p>{n % 200}</p>" for n in range(400))))
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (100, limits[1]))
    try:
        assert spex("split", "//p", "in.xml", "--by", ".", "-o", "%s.gz").status == 0
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    for n in range(200):
        assert gzip.decompress(Path(f"{n}.gz").read_bytes()) == b"<r><p>%d</p><p>%d</p></r>" % (
            n,
            n,
        )


def test_a_split_keeps_its_input_and_its_whole_parts():
    Path("2.xml").write_text(before := "<r><p>1</p><p>2</p></r>")
    done = spex("split", "//p", "2.xml", "--records", 1, "-o", "%d.xml")
    assert "would overwrite the input" in done.err
    assert files() == {"1.xml": "<r><p>1</p></r>", "2.xml": before}


def test_what_precedes_an_error_is_written():
    source = b"<r><p>1</p><p>2</p><a/><p>3</x></r>"
    done = spex("edit", "--delete", "//a", stdin=source)
    assert (done.status, done.out.startswith("<r><p>1</p><p>2</p><p>")) == (2, True)
    spex("split", "//p", "--records", 1, "-o", "%d", stdin=source)
    assert files() == {"1": "<r><p>1</p></r>"}


def test_numbers_go_on_in_the_next_document_and_values_do_not():
    for name in "ab":
        Path(f"{name}.xml").write_text(f"<{name}><p/></{name}>")
    assert spex("split", "//p", "a.xml", "b.xml", "--records", 9, "-o", "%d").status == 0
    assert (files()["1"], files()["2"]) == ("<a><p/></a>", "<b><p/></b>")
    assert "two documents" in spex("split", "//p", "a.xml", "b.xml", "--by", "1", "-o", "v%s").err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("//p", "--records", 1, "-o", "out.xml"), "needs one %d"),
        (("//p", "--by", ".", "-o", "%s/out.xml"), "needs one %s"),
        (("//@k", "--records", 1, "-o", "%d"), "a split takes elements"),
        (("//p", "--keep", "//g", "--records", 1, "-o", "%d"), "inside an element that is kept"),
        (("//p", "--records", 1, "-o", "%d"), "one root element"),
    ],
)
def test_refused_splits(words, message):
    done = spex("split", *words, stdin=b"<r><g><p/></g></r><r/>")
    assert (done.status, message in done.err, files()) == (2, True, {})


UGLY = (
    b"<r><a> <b>x</b><!-- > --><e/></a><p><i><b/></i> t</p>"
    b'<s xml:space="preserve"><b/></s><w> </w></r>'
)
PRETTY = """<r>
  <a>
    <b>x</b>
    <!-- > -->
    <e/>
  </a>
  <p><i><b/></i> t</p>
  <s xml:space="preserve"><b/></s>
  <w> </w>
</r>"""


@pytest.mark.posix
def test_pretty(engine):
    assert spex("--pretty", "--engine", engine, "/r", stdin=UGLY).out == PRETTY + "\n"
    Path("<in>.xml").write_bytes(UGLY)
    assert spex("--pretty", "-Hn0", "/r", "<in>.xml").out == f"<in>.xml:1:{PRETTY}\0"
    source = b"<r><a><b/></a>&lt;a>&lt;b/>&lt;/a></r>"
    assert spex("--pretty", "/r/node()", stdin=source).out == "<a>\n  <b/>\n</a>\n<a><b/></a>\n"


@pytest.mark.parametrize("size", range(1, 12))
def test_pretty_for_any_cut(engine, size):
    pieces = [UGLY[start : start + size] for start in range(0, len(UGLY), size)]
    assert b"".join(indented(lambda: pieces, indenter_of(engine)())).decode() == PRETTY


@pytest.mark.parametrize("times", [1, 400_000])
def test_pretty_has_the_usual_colours(times):
    Path("in.xml").write_bytes(f"<!--c--><r>\n  <a k='é'>{'語' * times}</a>\n</r>".encode())
    words = ("--color", "always", "-Hn", "--max-memory", "1MB", "/node()", "in.xml")
    assert spex("--pretty", *words) == spex(*words)


def test_pretty_sees_the_text_at_the_end_of_a_huge_element():
    leaves = f"<b>{'x' * 1000}</b>" * 3000
    Path("in.xml").write_text(f"<r><p>{leaves}.</p><q><b/></q></r>")
    printed = spex("--pretty", "--max-memory", "1MB", "/r", "in.xml").out
    assert printed == f"<r>\n  <p>{leaves}.</p>\n  <q>\n    <b/>\n  </q>\n</r>\n"
