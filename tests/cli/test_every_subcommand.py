"""One table of options and faults, through which every subcommand that reads documents goes."""

import bz2
import gzip
import io
import json
import lzma
import os
import shutil
import signal
import time
from contextlib import closing, contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from spex import system
from spex.driver import reading, splitting
from spex.output import signals
from spex.output.files import OutputError, write_whole
from tests.cli.helpers import PATIENCE_SECONDS, read_until, spawned, spex
from tests.cluster.documents import Inline
from tests.source.helpers import tarred, zstd

FILES = {
    "queries.tsv": "sym\t//trade/@sym\n",
    "graph.sql": "CREATE STREAM s FROM '//trade' COLUMNS (sym TEXT PATH '@sym', "
    "ts TIMESTAMP PATH '@ts') ORDER BY ts KEEP 1 HOUR; SELECT sym FROM s",
    "route.sql": "return feed/trade >> t from feed/trade << s",
}
FILES["plain.sql"] = FILES["graph.sql"].replace(" KEEP 1 HOUR", "")
WORDS = {
    "query": ("//trade/@sym",),
    "paths": ("paths",),
    "rows": ("rows", "//trade", "-f", "@sym"),
    "automatic rows": ("rows", "//trade"),
    "match": ("match", "queries.tsv"),
    "creek": ("creek", "-e", "| * | trade |"),
    "run": ("run", "plain.sql"),
    "route": ("run", "route.sql"),
}
every = pytest.mark.parametrize("name", WORDS)
with_edit = pytest.mark.parametrize("name", [*WORDS, "edit"])  # It has no parts, -F or schema.
EDIT = ("edit", "--delete", "//@ts")


def each_of(*names):
    return pytest.mark.parametrize("name", names)


def trades(sym, count=2, prolog=""):
    """Its paths differ with `sym`, so that `sym` shows in an outline too."""
    lines = (f'<trade sym="{sym}{n}" ts="1700000000" {sym}="1"/>\n' for n in range(count))
    return f"{prolog}<feed>\n{''.join(lines)}</feed>\n".encode()


def words(name, source, *options):
    if name == "edit":
        return (*EDIT, source, *options)
    if WORDS[name][0] == "run":
        return (*WORDS[name], "--input", f"s={source}", *options)
    return (*WORDS[name], source, *options)


def run(name, source, *options, **more):
    return spex(*words(name, source, *options), **more)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def _beside_inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for file, text in FILES.items():
        Path(file).write_text(text)
    os.mkdir("d")
    Path("d/a.xml").write_bytes(trades("first"))
    Path("d/c.xml").write_bytes(trades("last"))
    Path("bad.xml").write_bytes(trades("broken")[:-8] + b"</wrong>")


@pytest.fixture
def one_document_to_edit(name, _beside_inputs):
    """`spex edit -o` refuses several documents, which one file could not hold."""
    if name == "edit":
        os.remove("d/c.xml")
        Path("d/a.xml").write_bytes(trades("first")[:-8] + trades("last").removeprefix(b"<feed>"))


@with_edit
@pytest.mark.usefixtures("one_document_to_edit")
def test_a_file_gets_what_would_be_printed(name):
    printed = run(name, "d").out
    assert "first" in printed and "last" in printed
    assert run(name, "d", "-o", "out") == (0, "", "")
    assert Path("out").read_text() == printed == run(name, "d", "-o", "-").out


@with_edit
@pytest.mark.parametrize(
    ("source", "output", "options"),
    [
        ("d/a.xml", "link", ()),
        ("d", "d/a.xml", ()),
        ("d/*.xml", "d/c.xml", ()),
        ("file://{}/d/a.xml", "d/a.xml", ()),
        ("file://{}/d", "d/a.xml", ()),
        ("file://d", "d/a.xml", ()),
        ("d", "hard", ()),
        ("t.tar/a.xml", "t.tar", ()),
        ("d", "own.dtd", ("--dtd", "own.dtd")),
        ("with-dtd.xml", "own.dtd", ()),
        ("left.partial", "left", ()),
    ],
)
def test_no_input_is_overwritten(name, source, output, options):
    os.symlink("d/a.xml", "link")
    os.link("d/a.xml", "hard")
    Path("own.dtd").write_text("<!ELEMENT feed ANY>")
    Path("with-dtd.xml").write_bytes(trades("x", prolog='<!DOCTYPE feed SYSTEM "own.dtd">'))
    Path("left.partial").write_bytes(trades("x"))
    Path("t.tar").write_bytes(tarred({"a.xml": trades("x")}))
    before = contents()
    format = ("--format", "csv") * ("rows" in name)
    done = run(name, source.format(os.getcwd()), "-o", output, *options, *format)
    assert (done.status, done.out, contents()) == (2, "", before)
    assert f"--output {output} would overwrite the input" in done.err


@each_of(*(each for each in WORDS if each != "paths"))
def test_a_schema_is_not_overwritten(name):
    Path("schema").write_text("<!ELEMENT feed (trade*)><!ELEMENT trade EMPTY>")
    before = contents()
    done = run(name, "d", "--schema", "schema", "-o", "schema")
    assert (done.status, contents()) == (2, before)
    assert "would overwrite the input schema" in done.err


@pytest.mark.parametrize("output", ["H/s.sqlite", "H/s.sqlite-wal", "linked", "graph.sql"])
def test_a_history_and_a_script_are_not_overwritten(output):
    command = ("run", "graph.sql", "--input", "s=d", "--history", "H")
    assert spex(*command).status == 0
    os.link("H/s.sqlite", "linked")
    before = contents()
    done = spex(*command, "-o", output)
    assert (done.status, contents()) == (2, before)
    assert "would overwrite" in done.err


@with_edit
@pytest.mark.parametrize("source", ["d", "d/*"])
@pytest.mark.usefixtures("one_document_to_edit")
def test_an_output_is_no_input(name, source):
    expected = run(name, source, "--hidden").out
    format = ("--format", "csv") * ("rows" in name)
    assert run(name, source, "--hidden", "-o", "d/z.xml", *format) == (0, "", "")
    assert Path("d/z.xml").read_text() == expected
    with (
        open("d/z.xml", "wb") as file,
        spawned(*words(name, source, "--hidden"), stdout=file) as process,
    ):
        assert (process.wait(PATIENCE_SECONDS), process.stderr.read()) == (0, b"")
    assert Path("d/z.xml").read_text() == expected


@pytest.mark.parametrize("url", ["file://d", "local://d", "file://~/d", "simplecache::file://d"])
def test_every_url_of_a_local_folder_knows_the_output(url, monkeypatch):
    pytest.importorskip("fsspec")
    monkeypatch.setenv("HOME", os.getcwd())
    before = contents()
    assert (spex("/*", url, "-o", "d/a.xml").status, contents()) == (2, before)
    with open("d/z.xml", "wb") as file, spawned("-c", "//trade", url, stdout=file) as process:
        assert (process.wait(PATIENCE_SECONDS), process.stderr.read()) == (0, b"")
    assert Path("d/z.xml").read_text() == "2\n2\n"


def test_a_pattern_in_a_chain_of_urls_gives_names_that_open():
    pytest.importorskip("fsspec")
    Path("t.tar").write_bytes(tarred({"a.xml": trades("x")}))
    assert spex("-l", "/*", "tar://*::t.tar") == (0, "tar://a.xml::t.tar\n", "")


def test_a_folder_that_takes_no_new_file_is_named_as_the_cause(monkeypatch):
    real_open = os.open

    def refusing_new_files(path, flags, *mode):  # Modes would not stop root.
        if flags & os.O_CREAT:
            raise PermissionError(13, "Permission denied")
        return real_open(path, flags, *mode)

    Path("old").write_text("precious")
    monkeypatch.setattr(os, "open", refusing_new_files)
    with pytest.raises(OutputError, match="cannot replace old: its folder takes no new file"):
        write_whole("old", b"new")
    with pytest.raises(OutputError, match="cannot write new: Permission denied"):
        write_whole("new", b"new")
    assert Path("old").read_text() == "precious"


def test_standard_output_is_not_appended_to_an_input():
    before = contents()
    with open("d/c.xml", "ab") as file, spawned("/*", "d/a.xml", "d/c.xml", stdout=file) as process:
        assert process.wait(PATIENCE_SECONDS) == 2
        assert b"standard output would overwrite the input d/c.xml" in process.stderr.read()
    assert contents() == before


@every
def test_after_an_error_the_old_file_stays_and_the_next_good_run_tidies_up(name):
    Path("d/out").write_text("precious")
    done = run(name, "bad.xml", "-o", "d/out")
    assert (done.status, Path("d/out").read_text()) == (2, "precious")
    error, note = done.err.splitlines()
    assert "bad.xml: line 4" in error
    assert note == "spex: d/out is unchanged; what was found is in d/out.partial"
    assert Path("d/out.partial").read_text() == run(name, "bad.xml").out
    assert "broken" in Path("d/out.partial").read_text()
    assert "broken" not in run(name, "d").out + run(name, "d/*").out
    assert run(name, "d", "-o", "d/out") == (0, "", "")
    assert sorted(os.listdir("d")) == ["a.xml", "c.xml", "out"]


@every
@pytest.mark.parametrize("follow", [(), ("-F",)])
def test_a_missing_input_changes_nothing(name, follow):
    Path("old").write_text("precious")
    before = contents()
    for output in ("old", "new"):
        done = run(name, "missing.xml", "-o", output, *follow)
        assert (done.status, contents()) == (2, before)
        assert "missing.xml: No such file" in done.err


@every
def test_a_bad_document_does_not_stop_the_next(name):
    os.rename("bad.xml", "d/b.xml")
    done = run(name, "d")
    assert (done.status, done.err.count("d/b.xml: line 4")) == (2, 1)
    assert "first" in done.out and "broken" in done.out and "last" in done.out


@every
def test_statistics_follow_a_bad_last_document(name):
    done = run(name, "bad.xml", "--stats")
    error, figures = done.err.splitlines()
    assert (done.status, "bad.xml: line 4" in error) == (2, True)
    assert json.loads(figures)["bytes"] == os.path.getsize("bad.xml")
    assert json.loads(figures)["results"] > 0


def from_pipe(checkpointed, stdin):
    if not checkpointed:
        return spex("//@sym", "-o", "out", stdin=stdin)
    Path("script").write_text(
        "CREATE STREAM s FROM '//*[@sym]' COLUMNS (sym TEXT PATH '@sym'); SELECT sym FROM s"
    )
    return spex("run", "script", "--checkpoint", "state", "-o", "out", stdin=stdin)


@pytest.mark.posix
@pytest.mark.parametrize("checkpointed", [False, True])
def test_a_program_that_pipes_the_output_to_spex_can_read_all_of_it(checkpointed):
    Path("out").write_bytes(old := trades("old"))
    Path("out").chmod(0o640)
    with open("out", "rb") as piping:
        assert from_pipe(checkpointed, b"<r sym='a'/>").status == 0
        assert piping.read() == old
    assert Path("out").read_text().startswith('{"sym": "a"' if checkpointed else "a\n")
    assert (Path("out").stat().st_mode & 0o777, list(Path().glob("*.partial"))) == (0o640, [])


@pytest.mark.parametrize("checkpointed", [False, True])
def test_what_may_have_fed_a_pipe_outlasts_failed_runs(checkpointed):
    Path("out").write_bytes(old := b"<r><a sym='a'/><b></r>")
    assert "what out held before is in out.old.partial" in from_pipe(checkpointed, old).err
    assert from_pipe(checkpointed, old).status == 2
    shutil.rmtree("state", ignore_errors=True)  # A checkpoint refuses an edited output.
    Path("out").write_bytes(edited := old.replace(b"'a'", b"'edited'"))
    assert "what out held before is in out.partial" in from_pipe(checkpointed, edited).err
    assert Path("out.partial").read_bytes() == edited
    assert Path("out.old.partial").read_bytes() == old
    assert "would overwrite the input" in spex("//a", "out.old.partial", "-o", "out").err


@pytest.mark.parametrize("checkpointed", [False, True])
def test_what_may_feed_a_pipe_is_not_emptied_in_a_closed_folder(checkpointed, monkeypatch):
    def open_descriptor(path, flags, mode=0o666):
        if flags & os.O_EXCL and not os.path.dirname(os.path.relpath(path)):
            raise PermissionError(13, "Permission denied")
        return plain(path, flags, mode)

    plain = system.open_descriptor
    monkeypatch.setattr(system, "open_descriptor", open_descriptor)  # Root may write anywhere.
    Path("out").write_bytes(old := trades("old"))
    done = from_pipe(checkpointed, old)
    assert (done.status, Path("out").read_bytes()) == (2, old)
    assert "cannot replace out: its folder takes no new file" in done.err


def test_a_good_run_from_a_pipe_tidies_up_too():
    assert spex("//@sym", "bad.xml", "-o", "out").status == 2
    Path("out").write_text("old")
    assert spex("//@sym", "-o", "out", stdin=b"<r><a sym='a'/><").status == 2
    assert os.path.exists("out.partial")
    assert spex("//@sym", "-o", "out", stdin=b"<r sym='a'/>").status == 0
    assert (Path("out").read_text(), os.path.exists("out.partial")) == ("a\n", False)


def test_what_is_meant_for_a_closed_stream_does_not_land_in_a_file():
    with spawned("//@sym", "bad.xml", "-o", "out", preexec_fn=lambda: os.close(2)) as process:
        assert process.wait(PATIENCE_SECONDS) == 2
    assert Path("out.partial").read_text() == "broken0\nbroken1\n"
    creeks = ("creek", "-e", "a: |*|", "-e", "b: |*|", "d/a.xml", "-o", "a=-", "-o", "b=out")
    with spawned(*creeks, preexec_fn=lambda: os.close(1)) as process:
        assert process.wait(PATIENCE_SECONDS) == 2
        assert b"cannot write the output" in process.stderr.read()


@with_edit
@pytest.mark.parametrize(
    ("suffix", "library"), [("gz", gzip), ("bz2", bz2), ("xz", lzma), ("zst", zstd)]
)
@pytest.mark.usefixtures("one_document_to_edit")
def test_an_output_is_compressed_as_its_name_says(name, suffix, library):
    assert run(name, "d", "-o", f"out.{suffix}").status == 0
    assert library.decompress(Path(f"out.{suffix}").read_bytes()).decode() == run(name, "d").out


def test_an_empty_compressed_file_is_valid_and_the_format_is_named_before_the_compression():
    assert spex("//none", "d", "-o", "none.gz").status == 1
    assert Path("none.gz").read_bytes().startswith(b"\x1f\x8b")
    assert run("rows", "d/a.xml", "-o", "t.tsv.xz", "-f", "@ts").status == 0
    assert lzma.decompress(Path("t.tsv.xz").read_bytes()).startswith(b"sym\tts\nfirst0\t")


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@every
def test_a_signal_leaves_a_valid_file_with_all_results_so_far(name):
    number = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)[list(WORDS).index(name) % 3]
    Path("out.gz").write_text("old")
    with spawned(*words(name, "-", "-o", "out.gz")) as process:
        process.stdin.write(trades("early")[:-8])
        if name in ("paths", "automatic rows"):  # which wait for more
            wait_until(lambda: not os.path.getsize("out.gz"))
        else:
            wait_until(lambda: Path("out.gz").read_bytes().startswith(b"\x1f\x8b"))
        process.send_signal(number)
        note = b"spex: what out.gz held before is in out.gz.old.partial\n"
        assert (process.wait(PATIENCE_SECONDS), process.stderr.read()) == (128 + number, note)
    assert b"early0" in gzip.decompress(Path("out.gz").read_bytes())


@pytest.mark.heavy
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_completes_parquet(number):
    import pyarrow.parquet

    Path("two.sql").write_text(FILES["plain.sql"] + "; SELECT sym AS again FROM s")
    with spawned("run", "two.sql", "-o", "q1=o.parquet") as process:
        process.stdin.write(trades("early")[:-8])
        read_until(process.stdout.fileno(), b"early1")
        process.send_signal(number)
        assert process.wait(PATIENCE_SECONDS) == 128 + number
    table = pyarrow.parquet.read_table(io.BytesIO(Path("o.parquet").read_bytes()))
    assert table["sym"].to_pylist() == ["early0", "early1"]


def test_a_signal_that_comes_twice_at_once_counts_once(monkeypatch):
    monkeypatch.setattr(signals, "time", SimpleNamespace(monotonic=lambda: now))
    with closing(signals.Signals(are_fatal=False)) as handling:
        handling.hold()
        for now in (10.0, 10.1):  # noqa: B007 (the clock reads it)
            signal.raise_signal(signal.SIGTERM)
        now = 11.0
        with pytest.raises(signals.Interrupted):
            signal.raise_signal(signal.SIGTERM)


def test_after_a_signal_the_old_file_stays_if_all_inputs_are_files():
    Path("large.xml").write_bytes(trades("slow", 30_000))
    Path("out").write_text("precious")
    with spawned(*words("query", "large.xml", "--engine", "python", "-o", "out")) as process:
        wait_until(lambda: any(each.stat().st_size for each in Path().glob(".spex-*")))
        process.terminate()
        assert process.wait(PATIENCE_SECONDS) == 128 + signal.SIGTERM
        assert b"what was found is in out.partial" in process.stderr.read()
    assert Path("out").read_text() == "precious"
    assert Path("out.partial").read_text().startswith("slow0\nslow1\n")
    assert not list(Path().glob(".spex-*"))


@pytest.mark.parametrize(
    "command",
    [
        ("run", "two.sql", "--input", "s=large.xml", "-o", "q2=all"),
        ("creek", "-e", "a: |*|", "-e", "b: |*|", "large.xml", "-o", "a=-", "-o", "b=all"),
    ],
    ids=["run", "creek"],
)
def test_the_other_outputs_are_completed_when_a_pipe_closes(command):
    Path("two.sql").write_text(FILES["plain.sql"] + "; SELECT sym AS again FROM s")
    Path("large.xml").write_bytes(trades("x", 20_000))
    with spawned(*command) as process:
        process.stdout.close()
        assert (process.wait(PATIENCE_SECONDS), process.stderr.read()) == (0, b"")
    assert Path("all").read_text().count('"x1') == 11_111


@with_edit
def test_globs_and_hidden_files(name):
    Path("d/.secret.xml").write_bytes(trades("secret"))
    Path("d/t.tar").write_bytes(tarred({"in/m.xml": trades("member"), "n.rss": trades("other")}))

    def seen(source, *options):
        done = run(name, source, *options)
        assert done.status == 0
        return [each for each in ("secret", "first", "last", "member", "other") if each in done.out]

    assert seen("d") == ["first", "last", "member", "other"]
    assert seen("d", "--hidden", "-g", "*.xml") == ["secret", "first", "last", "member"]
    assert seen("d", "-g", "!a.xml", "-g", "!in/") == ["last", "other"]
    assert seen("d", "-g", "*.tar") == ["member", "other"]
    assert seen("d/t.tar", "-g", "*.rss") == ["other"]
    assert seen("d/t.tar/in/m.xml") == seen("d/*.tar/in") == ["member"]


@each_of("query", "rows", "automatic rows", "match", "run", "route")
def test_at_most_so_many_results(name):
    out = run(name, "d", "-m", "1").out
    assert "first0" in out and "first1" not in out and "last1" not in out
    assert ("last0" in out) is (WORDS[name][0] != "run")  # whose results belong to no document
    assert run(name, "bad.xml", "-m", "1").status == 0


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("query", ("-H", "-n"), "d/a.xml:2:first0\nd/a.xml:3:first1\n"),
        ("query", ("-n", "--color=always", "-m1"), "\x1b[32m2\x1b[0m:first0\n"),
        ("query", ("-H", "-n", "-c"), "d/a.xml:2\n"),
        ("query", ("-l", "-0"), "d/a.xml\0"),
        ("rows", ("-H", "-n"), "_file,_line,sym\nd/a.xml,2,first0\nd/a.xml,3,first1\n"),
        ("automatic rows", ("-n", "-m1"), "_line,sym,ts,first\n2,first0,1700000000,1\n"),
        ("match", ("-l",), "d/a.xml\n"),
        ("match", ("-H", "-n", "--filter"), "d/a.xml:1:sym\n"),
    ],
)
def test_names_and_lines(name, options, expected, engine):
    assert run(name, "d/a.xml", *options, "--engine", engine) == (0, expected, "")


def test_only_files_with_a_match_are_listed():
    assert spex("-l", "//@last", "d") == (0, "d/c.xml\n", "")
    assert spex("-l", "count(//@first) > 1", "d") == (0, "d/a.xml\n", "")
    assert spex("-l", "//none", "d") == (1, "", "")


@every
def test_statistics_and_threads_change_no_result(name, monkeypatch):
    monkeypatch.setattr(reading, "SMALLEST_SPLIT_BYTES", 0)
    monkeypatch.setattr(splitting, "PART_BYTES", 1000)
    Path("large.xml").write_bytes(data := trades("x", 500))
    done = run(name, "large.xml", "--stats", "--threads", "2")
    assert done.out == run(name, "large.xml", "--threads", "1").out
    figures = json.loads(done.err)
    assert figures["bytes"] == len(data)
    assert (figures["parts"] > 10) is (name != "creek")


@every
def test_the_workers_of_a_scheduler_read_the_files(name, monkeypatch):
    from spex.cli import scheduler
    from spex.cluster.executing import OnExecutor

    pool = Inline()

    @contextmanager
    def on_cluster(arguments, files, settings, warn):
        yield OnExecutor(pool, settings, arguments.split_bytes)

    monkeypatch.setattr(scheduler, "on_cluster", on_cluster)
    Path("d/b.xml").write_bytes(trades("x", 200)[:-3])
    status, out, err = run(name, "d", "--scheduler", "here", "--split-bytes", "1000")
    alone = run(name, "d")
    assert (status, out, err.splitlines()[-1]) == (2, alone.out, alone.err.splitlines()[-1])
    assert pool.tasks >= (3 if name == "creek" else 10)


@with_edit
def test_progress_at_a_terminal(name):
    screen, device = os.openpty()
    try:
        with spawned(
            *words(name, "-"), stderr=device, env=os.environ | {"TERM": "xterm"}
        ) as process:
            process.stdin.write(trades("x")[:-8])
            assert b"MB/s  (standard input)" in read_until(screen, b"input)")
    finally:
        os.close(screen)
        os.close(device)


@each_of("match", "creek", "run")
def test_a_plan_has_the_format_that_is_named_or_that_its_file_ends_in(name):
    assert json.loads(run(name, "d", "--explain", "--format", "json").out)["version"] == 1
    assert run(name, "d", "--explain", "-o", "plan.dot")[:2] == (0, "")
    assert Path("plan.dot").read_text() == run(name, "d", "--explain", "--format", "dot").out
    assert "goes with --explain" in run(name, "d", "--format", "dot").err


@each_of("creek", "run")
def test_several_outputs_need_names(name):
    Path("two.sql").write_text(FILES["plain.sql"] + "; SELECT sym AS again FROM s")
    command = ("two.sql", "--input", "s=d") if name == "run" else ("-e", "a: |*|", "-e", "b: |*|")
    done = spex(name, *command, "-o", "out")
    assert done.status == 2
    assert f"--output {'q1' if name == 'run' else 'a'}=out" in done.err
