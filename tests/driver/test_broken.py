"""A broken record costs only itself."""

import base64
import gzip
import json
import random
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import cache

import pytest

import spex
from spex.driver import reading, splitting
from spex.driver.broken import sieve
from spex.source import spool
from tests.cli.helpers import read_until, spawned
from tests.cli.helpers import spex as run

pytestmark = pytest.mark.filterwarnings("ignore::spex.SpexWarning")

BROKEN = {
    "ampersand": b'<a k="x"><t>x</t><u>R & D</u></a>',
    "entity": b'<a k="x"><t>x</t>&nope;</a>',
    "byte": b'<a k="x"><t>x</t>\xff</a>',
    "control": b'<a k="x"><t>x</t>\x01</a>',
    "less-than": b'<a k="x"><t>x</t>1 < 2</a>',
    "prefix": b'<a k="x"><t>x</t><p:u/></a>',
    "crossed": b'<a k="x"><t>x<u></t></u></a>',
    "open child": b'<a k="x"><t>x</t><u></a>',
    "stray end": b'<a k="x"><t>x</t></u></a>',
    "open record": b'<a k="x"><t>x</t>',
    "misspelt end": b'<a k="x"><t>x</t></aa>',
    "cut in a child": b'<a k="x"><t>x</t><u>cu',
    "cut in a tag": b'<a k="x"><t>x</t><u k="',
    "cut in its end": b'<a k="x"><t>x</t></a',
    "open comment": b'<a k="x"><t>x</t><!-- </a>',
    "open CDATA": b'<a k="x"><t>x</t><![CDATA[ </a>',
    "open instruction": b'<a k="x"><t>x</t><?p </a>',
    "open quote": b'<a k="x><t>x</t></a>',
    "open inner quote": b"<a k='x'><t>x</t><u k='></u></a>",
    "empty with an open quote": b'<a k="x/>',
    "twice": b'<a k="x" k="x"/>',
    "markup in a value": b'<a k="<a>x</a>"/>',
    "nested": b'<a k="x">&<a k="y"><t>y</t></a><t>x</t></a>',
    "quoted": b'<a k="x">&<!-- </a><a k="y"/> --><![CDATA[</a><a k="y"/>]]><t>x</t></a>',
}


compiled = cache(spex.compile)


def good(number):
    return b'<a k="%d"><t>%d</t></a>' % (number, number)


def in_chunks(data, size):
    return [data[start : start + size] for start in range(0, len(data), size)]


def sifted(xpath, source, **options):
    rejects = []
    matches = spex.select(xpath, source, rejects=rejects.append, **options)
    return [each.value for each in matches], [each.data.strip() for each in rejects]


@pytest.mark.parametrize("broken", BROKEN.values(), ids=BROKEN)
@pytest.mark.parametrize("gap", [b"", b"\r\n"], ids=["dense", "lines"])
def test_a_broken_record_costs_only_itself(broken, gap, engine, tmp_path):
    for place in range(3):
        records = [good(0), good(1)]
        records.insert(place, broken)
        data = gap.join([b"<r>", *records, b"</r>"])
        expected = [
            (
                str(number),
                data.index(good(number)) + 9,
                data.split(good(number))[0].count(b"\n") + 1,
            )
            for number in range(2)
        ]
        for source in (data, in_chunks(data, 1 + 3 * place)):
            rejects = []
            matches = compiled("//t", engine=engine).select(source, rejects=rejects.append)
            assert [(each.value, each.offset, each.line) for each in matches] == expected
            line = 2 + place if gap else 1
            assert [(each.line, each.data.strip()) for each in rejects] == [(line, broken)]
        (tmp_path / f"{place}.xml").write_bytes(data)
    rows = spex.rows("/r/a", tmp_path, {"k": "@k", "t": "t"}, skip_broken=True, engine=engine)
    assert list(rows) == [{"k": "0", "t": "0"}, {"k": "1", "t": "1"}] * 3


@pytest.mark.parametrize("seed", range(12))
def test_many_broken_records_in_any_chunks(seed, monkeypatch):
    monkeypatch.setattr(spool, "MOST_IN_MEMORY", 300)
    rng = random.Random(seed)
    # A later record could close what these leave open, and the whole would be well-formed.
    kinds = [BROKEN[name] for name in BROKEN if name not in ("quoted", "stray end")]
    records = [rng.choice(kinds) if rng.random() < 0.3 else good(n) for n in range(60)]
    data = b"<feed><list>\n" + b"\n".join(records) + b"\n</list></feed>"
    outcomes = []
    for engine, size in (("native", len(data)), ("native", 7), ("python", 200)):
        rejects = []
        values = spex.records("//a", in_chunks(data, size), rejects=rejects.append, engine=engine)
        assert [each["@k"] for each in values] == [str(n) for n in range(60) if good(n) in records]
        assert [each.data.strip() for each in rejects] == [
            each for each in records if each in kinds
        ]
        outcomes.append(rejects)
    assert outcomes[0] == outcomes[1]


def test_a_query_sees_the_document_without_them(engine):
    data = b"<r>x<a><t>1</t></a>y<a><t>9</t>&</a>z<a><t>2</t></a></r>"
    answers = {"sum(//t)": 3, "string(/r/a[2])": "2", "count(/r/text())": 2, "string(/)": "x1yz2"}
    for xpath, answer in answers.items():
        assert spex.evaluate(xpath, data, skip_broken=True, engine=engine) == answer


def test_good_files_are_read_as_without_the_option(shared):
    paths = [path for path in (shared / "data" / "real").iterdir() if path.suffix != ".dtd"]
    query = spex.compile("/*/*[position() mod 7 = 1]")
    for path in paths:
        rejects = []
        assert query.evaluate(path, rejects=rejects.append) == query.evaluate(path), path.name
        assert not rejects


@pytest.mark.parametrize(
    ("data", "values", "rejects"),
    [
        (b"<r>R & D<t>1</t></r>", "1", [b"R & D"]),
        (b"<r><t>1</t></x><t>2</t></r>", "12", [b"</x>"]),
        (b"<r><t>1</t><!-- <t>2</t></r>", "12", [b"<!--"]),
        (b"<r><![CDATA[<t>0</t>]]>&<t>1</t></r>", "1", [b"&"]),
        (b"<r k=1><t>1</t></r>", "1", [b"<r k=1>"]),
        (b"<r><t>1</t></r>junk<r><t>2</t></r>", "12", [b"junk"]),
        (b"<r><t>1</t>", "1", [b""]),
        (b"<r><t>1</t><t", "1", [b"<t"]),
        (b"<r><t>1</t><a><t>2</t>", "1", [b"<a><t>2</t>"]),
        (b'<r><t>1</t><?xml version="1.0"?><r><t>2</t></r>', "12", [b""]),
        (b'<r><a><t>1</t><?xml version="1.0"?><r><t>2</t></r>', "2", [b"<a><t>1</t>", b""]),
        (b"", "", [b""]),
        (b'{"a": "<t>1</t>"}', "", [b""]),
        # The only one of its name, around a series of records.
        (
            b'<r><c><a k=""><t>1</t></a><a k=""><t>2</t>&</a></c></r>',
            "1",
            [b'<a k=""><t>2</t>&</a>'],
        ),
        (b'<r><c><a k=""><t>1</t></a><a k=""><t>2</t>', "1", [b'<a k=""><t>2</t>']),
        # An end tag too many, further on, does not make children of the records between.
        (b"<r>\n <a>&\n <a><t>1</t></a>\n </a></r>", "1", [b"<a>&", b"</a>"]),
        # A log without a root.
        (b"<a><t>1</t></a><a><t>0</t>&</a><a><t>2</t></a>", "12", [b"<a><t>0</t>&</a>"]),
        (b"<a><t>1</t></a><a><t>0</t><a><t>2</t></a>", "12", [b"<a><t>0</t>"]),
        # The tail of a log, which starts anywhere.
        (b"0</t></a>\n<a><t>1</t></a>", "1", [b"0", b"</t>", b"</a>"]),
        (b"</a>\n<a><t>1</t></a><a><t>0</t>&</a>", "1", [b"</a>", b"<a><t>0</t>&</a>"]),
        (b'k="0"/>\n<a><t>1</t></a>', "1", [b'k="0"/>']),
        (b"0</t>", "", [b"0", b"</t>"]),
        # Records of several names: by their neighbours, and by their indentation.
        (b"<r><b><t>1</t></b><a><t>0</t><b><t>2</t></b></r>", "12", [b"<a><t>0</t>"]),
        (b"<r>\n <a>\n  <t>0</t>\n <b>\n  <t>1</t>\n </b>\n</r>", "1", [b"<a>\n  <t>0</t>"]),
    ],
)
def test_damage_around_records(data, values, rejects, engine):
    for source in (data, in_chunks(data, 1) or data):
        assert sifted("//t", source, engine=engine) == (list(values), rejects)


@pytest.mark.parametrize("xpath", ["/r/c/a", "//a"])
@pytest.mark.parametrize("head", [b"<h>R & D</h>", b"<h>x</hh>", b"<h k=1>x</h>", b"<h>x"])
def test_damage_beside_selected_records_costs_none(xpath, head, engine):
    data = b"<r><c>%s<a>1</a><a>2</a></c></r>" % head
    rejects = []
    assert list(spex.records(xpath, data, rejects=rejects.append, engine=engine)) == ["1", "2"]
    assert len(rejects) == 1


@pytest.mark.parametrize("xpath", ["/r/g/a", "//a"])
@pytest.mark.parametrize("damage", [b"</gg>", b"<a>cu", b"<a><t>0</t>", b'<a k="'])
@pytest.mark.parametrize("gap", [b"", b"\n"], ids=["dense", "lines"])
def test_records_after_a_broken_group_keep_their_own(xpath, damage, gap):
    later = [b'<g n="%d"><h/><a>%d</a></g>' % (n, n) for n in (2, 3)]
    data = gap.join([b"<r>", b'<g n="1"><a>1</a>' + damage, *later, b"</r>"])
    for source in (data, in_chunks(data, 1)):
        rejects = []
        rows = spex.rows(xpath, source, {"n": "../@n", "a": "."}, rejects=rejects.append)
        assert list(rows) == [{"n": n, "a": n} for n in "123"]
        assert [each.data.strip() for each in rejects] == [damage]


def test_a_nested_group_stays_nested_after_an_unclosed_record():
    data = b'<r><g n="1"><a>cu<g n="2"><a/></g><a/></g></r>'
    rows = spex.rows("//a", data, {"n": "../@n", "up": "../../@n"}, skip_broken=True)
    assert list(rows) == [{"n": "2", "up": "1"}, {"n": "1", "up": None}]


def test_a_group_without_an_end_tag_is_said_to_hold_the_rest():
    with pytest.warns(spex.SpexWarning, match="all up to here was read as content of <g>"):
        list(spex.records("/r/g/a", b"<r><g><a/><g><a/></g></r>", skip_broken=True))


def test_each_of_several_documents_keeps_its_prolog(engine):
    def document(name, content):
        doctype = f'<!DOCTYPE a [<!ENTITY {name} "{name}"><!ENTITY e "<b>x</b>">]>'
        return f'<?xml version="1.0"?>\n<!-- c -->{doctype}\n<a>{content}</a>\n'.encode()

    data = document("p", "&") + document("q", "&q;") + document("r", "&q;") + document("s", "&s;")
    for source in (data, in_chunks(data, 3)):
        values = spex.records("/a", source, skip_broken=True, line_number=True, engine=engine)
        assert [(each["line"], each["record"]) for each in values] == [(6, "q"), (12, "s")]


def test_a_long_further_document_has_records_of_its_own():
    document = b"<r>" + good(1) * 60_000 + b"<a>&</a></r>"
    for source in (document * 2, in_chunks(document * 2, 50_000)):
        assert sifted("//t", source) == (["1"] * 120_000, [b"<a>&</a>"] * 2)


def test_namespaces_and_entities_last(engine):
    data = b'<!DOCTYPE r [<!ENTITY e "1">]><r xmlns:p="u"><a>&</a><a><p:t>&e;</p:t></a></r>'
    assert sifted("//p:t", data, engine=engine) == (["1"], [b"<a>&</a>"])


def test_an_undecodable_byte_of_another_encoding(engine):
    data = '<?xml version="1.0" encoding="euc-jp"?><r><a>日</a><a>#</a><a>本</a></r>'.encode(
        "euc-jp"
    )
    rejects = []
    source = data.replace(b"#", b"\xff ")
    assert list(spex.records("//a", source, rejects=rejects.append, engine=engine)) == ["日", "本"]
    assert [each.reason[:26] for each in rejects] == ["a byte is not valid euc_jp"]


@pytest.mark.parametrize(
    ("encoding", "bad"), [("windows-1252", b"\x81"), ("euc-jp", b"\xff"), ("utf-16le", b"\0\xd8")]
)
def test_a_reject_keeps_undecodable_bytes(encoding, bad):
    data = f'<?xml version="1.0" encoding="{encoding}"?><r><a>é# </a></r>'.encode(encoding)
    source = data.replace("#".encode(encoding), bad)
    assert sifted("//a", source) == ([], ["<a>é".encode() + bad + b" </a>"])


def test_unclosed_records_are_not_each_checked_to_the_end(monkeypatch):
    data = b"<r>" + b"".join(b"<a>" + b"".join(map(good, range(500))) for _ in range(100)) + b"</r>"
    checked, size_to_check = [], sieve.Sieve._size_to_check

    def counting(self, data):
        checked.append(len(data))
        return size_to_check(self, data)

    monkeypatch.setattr(sieve.Sieve, "_size_to_check", counting)
    assert spex.evaluate("count(/r/a)", data, skip_broken=True) == 50_000
    assert sum(checked) < 5 * len(data)


def test_threads_executors_pipes_and_compression_agree(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "SMALLEST_SPLIT_BYTES", 1)
    monkeypatch.setattr(splitting, "PART_BYTES", 4096)
    faults = {100: BROKEN["open record"], 900: BROKEN["open comment"], 1500: BROKEN["open quote"]}
    data = b"<r>" + b"\n".join(faults.get(n) or good(n) for n in range(2000)) + b"</r>"
    expected = [str(n) for n in range(2000) if n not in faults], list(faults.values())
    (path := tmp_path / "a.xml").write_bytes(data)
    assert sifted("//t", path, threads=1) == sifted("//t", path, threads=2) == expected
    assert sifted("//t", gzip.compress(data)) == expected
    assert run("-t", "--skip-broken", "//t", stdin=data).out.split() == expected[0]
    with ProcessPoolExecutor(1) as pool:
        rejects = []
        options = {"rejects": lambda each: rejects.append(each.data.strip()), "split_bytes": 5000}
        matches = spex.select("//t", path, executor=pool, **options)
        assert ([each.value for each in matches], rejects) == expected
    pushed = spex.compile("//t").start(skip_broken=True)
    matches = [match for chunk in in_chunks(data, 999) for match in pushed.feed(chunk)]
    assert [each.value for each in matches + pushed.close()] == expected[0]


def test_a_truncated_or_foreign_file_costs_only_its_rest(tmp_path, engine):
    data = b"<r>" + b"".join(map(good, range(9))) + b"</r>"
    cut = gzip.compress(data, 0)[:-30]
    (tmp_path / "a.xml.gz").write_bytes(cut)
    (tmp_path / "b.xml").write_bytes(b"no XML")
    (tmp_path / "c.xml").write_bytes(b"<r>" + good(9) + b"</r>")
    rejects = []
    matches = spex.select("//t", tmp_path, rejects=rejects.append, engine=engine)
    assert "".join(each.value for each in matches) == "012345679"
    assert [each.file for each in rejects] == [
        str(tmp_path / name) for name in ("a.xml.gz", "b.xml")
    ]
    assert "gzip data is truncated" in rejects[0].reason
    assert "not XML" in rejects[1].reason
    with pytest.raises(spex.SourceError):
        list(spex.select("//t", tmp_path / "missing.xml", skip_broken=True))
    with pytest.raises(spex.XMLError, match="nothing is left"):
        spex.evaluate("count(//t)", tmp_path / "b.xml", skip_broken=True)


@pytest.mark.parametrize(
    ("words", "printed"),
    [
        (["rows", "//a", "-f", "t"], "t\n1\n2\n"),
        (["rows", "//a"], "k,t\n1,1\n2,2\n"),
        (["--to-json", "//a"], '{"@k": "1", "t": "1"}\n{"@k": "2", "t": "2"}\n'),
        (["-c", "//t"], "2\n"),
    ],
)
def test_the_command_counts_and_keeps_rejects(words, printed, tmp_path, engine):
    path, rejects = tmp_path / "a.xml", tmp_path / "rejects.jsonl"
    path.write_bytes(b"\n".join([b"<r>", good(1), BROKEN["byte"], b"<a>", good(2), b"</r>"]))
    outcome = run(*words, path, "--rejects", rejects, "--engine", engine, "--stats")
    assert (outcome.status, outcome.out) == (0, printed)
    warning, statistics = outcome.err.splitlines()
    assert f"{path}: skipped 2 broken records, the first at line 3: the bytes 0xFF" in warning
    assert json.loads(statistics)["broken_records"] == 2
    first, second = map(json.loads, rejects.read_text().splitlines())
    assert base64.b64decode(first["base64"]) == BROKEN["byte"]
    assert "(line 3, column 18)" in first["reason"]
    reason = "a tag, a quote or a comment in this record is not closed"
    assert second == {"file": str(path), "line": 4, "reason": reason, "text": "<a>\n"}


def test_what_follows_the_wanted_results_is_not_reported(engine):
    data = b"<r>" + good(1) + b"<a>&</a></r>"
    assert run("-tm1", "--skip-broken", "--engine", engine, "//t", stdin=data) == (0, "1\n", "")


def test_rejects_are_an_output_like_any_other(tmp_path):
    path, rejects = tmp_path / "a.xml", tmp_path / "rejects.jsonl"
    path.write_bytes(data := b"<r><a>&</a><a/></r>")
    assert "--rejects" in run("//a", tmp_path, "--rejects", path).err
    assert "where the results go" in run("//a", path, "-o", rejects, "--rejects", rejects).err
    assert path.read_bytes() == data
    rejects.write_text("old")
    assert run("//a", path, tmp_path / "missing.xml", "--rejects", rejects).status == 2
    assert rejects.read_text() == "old"
    assert json.loads((tmp_path / "rejects.jsonl.partial").read_text())["text"] == "<a>&</a>"


def test_results_and_rejects_flow_while_a_pipe_is_open(tmp_path):
    rejects = tmp_path / "rejects.jsonl"
    with spawned("--to-json", "//a", "--rejects", rejects) as process:
        process.stdin.write(b"<r><a>&</a><a>1</a>")
        assert read_until(process.stdout.fileno(), b"\n") == b'"1"\n'
        assert json.loads(rejects.read_text())["text"] == "<a>&</a>"


def test_what_cannot_skip_says_so():
    with pytest.raises(ValueError, match="skip_broken"):
        list(spex.edit(b"<r><a/></r>", delete="//a", skip_broken=True))
    with pytest.raises(ValueError, match="skip_broken"):
        list(spex.QuerySet({"q": "//a"}).select(b"<r><a/></r>", skip_broken=True))


def test_python_warns_of_the_count():
    with warnings.catch_warnings(record=True, action="always") as caught:
        assert list(spex.records("//a", b"<r><a>&</a></r>", skip_broken=True)) == []
    assert [str(each.message)[:34] for each in caught] == ["skipped 1 broken record at line 1:"]
    with pytest.raises(TypeError, match="rejects is a function"):
        spex.select("//a", b"", rejects="rejects.jsonl")
