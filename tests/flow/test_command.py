"""`spex run`: sources, outputs and errors."""

import gzip
import json
import os
import signal

import pytest

from tests.cli.helpers import ROOT, read_until, spawned, spex

HOURLY, TRADES = ROOT / "examples/hourly.sql", ROOT / "examples/trades.xml"
PLAIN = "CREATE STREAM s (k TEXT, x DOUBLE, ts TIMESTAMP) ORDER BY ts; SELECT k, x FROM s"
EXPECTED = [
    {"k": "é,\n1", "x": 1.5, "_time": "1970-01-01T00:00:01Z"},
    {"k": None, "x": None, "_time": "1970-01-01T00:00:02.500000Z"},
]
CSV = 'k,x,ts\n"é,\n1",1.5,1\n,,1970-01-01T01:00:02.5+01:00\n'


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, content):
    with open(name, "wb") as file:
        file.write(content if isinstance(content, bytes) else content.encode())
    return name


def run(script, *words, **options):
    return spex("run", write("script.sql", script), *words, **options)


def parsed(text):
    return [json.loads(line) for line in text.splitlines()]


def test_the_hourly_average(engine):
    outcome = spex("run", HOURLY, "--input", f"trades={TRADES}", "--engine", engine)
    assert (outcome.status, outcome.err) == (0, "")
    assert parsed(outcome.out)[::3] == [
        {"sym": "ABC", "mean": 11.0, "_time": "2025-01-06T10:00:00Z"},
        {"sym": "XYZ", "mean": 47.0, "_time": "2025-01-06T11:00:00Z"},
    ]


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        "\ufeff" + CSV.replace("1\n,", "1\r\n\r\n,,\r\n,").rstrip(),
        CSV.encode("utf-16"),
        gzip.compress(CSV.encode()),
        'sep=;\nTS;K ;other;X;\n1;"é,\n1";;1.5;\n2.5;;;NaN;\n',
        'k\tx\tts\r"é,\n1"\t1.5\t1\r\t\t2.5\r',
        '{"k": "é,\\n1", "x": 1.5, "ts": 1}\n\n{"TS": 2.5, "x": null, "other": []}',
    ],
)
def test_spellings_of_plain_tuples(content):
    outcome = run(PLAIN, f"--input=s={write('data', content)}")
    assert (parsed(outcome.out), outcome.err) == (EXPECTED, "")


@pytest.mark.parametrize(
    ("content", "text"), [(b"ts,k,x\n1, a ,1", " a "), (b'ts, k, x\n1, "a,", 1', "a,")]
)
def test_spaces_after_a_comma_are_text_unless_the_header_has_them(content, text):
    assert parsed(run(PLAIN, stdin=content).out)[0]["k"] == text


def test_json_lines_spell_each_type():
    script = """CREATE STREAM s (k TEXT, n INTEGER, x DOUBLE, b BOOLEAN, ts TIMESTAMP) ORDER BY ts;
        SELECT *, n % 2, NULL AS untyped FROM s [ROWS 1]"""
    data = 'k,n,x,b,ts\n"é""\\\x01",-5,1e22,true,-0.000001\n,,inf,0,9.5\n%s,1,0.1,,3660\n'.encode()
    first, second, *_ = run(script, stdin=data).out.splitlines()
    assert first.startswith(
        '{"k": "é\\"\\\\\\u0001", "n": -5, "x": 1e+22, "b": true, '
        '"ts": "1969-12-31T23:59:59.999999Z"'
    )
    assert (
        '"k": null, "n": null, "x": null, "b": false, "ts": "1970-01-01T00:00:09.500000Z"'
        in run(script, stdin=data).out
    )
    assert second.endswith('"_op": "-"}')


def test_plain_tuples_may_be_cut_anywhere():
    from spex import Flow

    flow, data = Flow(), CSV.replace("1\n,", "1\r\n,").encode("utf-8-sig")
    (query,) = flow.execute(PLAIN, {"s": (data[at : at + 1] for at in range(len(data)))})
    results = query.collect()
    flow.run()
    assert [(each["k"], each["x"]) for each in results] == [("é,\n1", 1.5), (None, None)]


@pytest.mark.parametrize(
    ("content", "before", "message"),
    [
        ("k,x,ts\na,1,1\nb,1;5,2\n", 1, "data: line 3, column x: '1;5' is no DOUBLE"),
        ("k,x,ts\na,1,1\nb,1,5,2\n", 1, "line 3 has 4 fields, but the header has 3"),
        ('k,x,ts\na,1,1\n"b,1,2\n', 1, "line 3 has a quote that is never closed"),
        (b"k,x,ts\na,1,1\n\xe9,1,2\n", 1, "line 3 is not in utf-8"),
        ("k,y,ts\n", 0, "has no column x; it has k, y, ts"),
        ('{"ts": 1}\n{"ts": 2', 1, "line 2 is not JSON"),
        ('{"ts": 1}\n{"ts": 2, "x": true}', 1, "line 2, column x: True is no DOUBLE"),
        ('{"time": 1}', 0, "none of its first 1 tuple has a time"),
        ("<a/>", 0, "this is XML"),
    ],
)
def test_bad_input_is_named_after_the_results_before_it(content, before, message):
    outcome = run(PLAIN.replace("BY ts", "BY ts SLACK 3"), f"--input=s={write('data', content)}")
    assert (outcome.status, len(parsed(outcome.out))) == (2, before)
    assert message in outcome.err


@pytest.mark.parametrize(("choice", "values"), [("null", [None, 2]), ("skip", [2])])
def test_on_error(choice, values):
    outcome = run(PLAIN, "--on-error", choice, stdin=b"k,x,ts\na,?,1\nb,2,2\n")
    assert [each["x"] for each in parsed(outcome.out)] == values
    assert "1; the first: (standard input): line 2" in outcome.err


def test_broken_xml_closes_no_window():
    outcome = spex("run", HOURLY, stdin=TRADES.read_bytes().replace(b"</feed>", b"</fed>"))
    assert (outcome.status, [each["mean"] for each in parsed(outcome.out)]) == (2, [11, 50])


def test_nan_in_xml_is_null_and_a_wrong_record_is_reported():
    script = (
        "CREATE STREAM s FROM '//{}' COLUMNS (x DOUBLE PATH 'number(.)'); SELECT x IS NULL n FROM s"
    )
    assert parsed(run(script.format("a"), stdin=b"<a>?</a>").out)[0]["n"] is True
    assert run(script.format("b"), stdin=b"<a/>") == (
        0,
        "",
        "spex: warning: s: no record matches //b\n",
    )


def test_a_typo_in_a_path_is_reported():
    script = "CREATE STREAM s FROM '//a' COLUMNS (x TEXT PATH '@score', y TEXT); SELECT x FROM s"
    done = run(script, stdin=b"<a Score='1'/>")
    assert (done.status, done.err) == (
        0,
        "spex: warning: s: nothing is named score; did you mean Score?\n",
    )


def test_outputs_by_name_and_format():
    script = """CREATE STREAM s (k TEXT, ts TIMESTAMP) ORDER BY ts LATE INTO late;
        CREATE VIEW newest AS SELECT k FROM s [ROWS 1]; SELECT x.k, y.k FROM s x, s y"""
    words = ["--output=newest=a.csv", "--output=late=-", "--output=q1=b.parquet", "--stats"]
    outcome = run(script, *words, stdin=b"k,ts\n=a,1\nb,2\nc,0\n")
    with open("a.csv") as file:
        assert file.read().splitlines()[:3] == [
            "k,_time,_op",
            "'=a,1970-01-01T00:00:01Z,+",
            "'=a,1970-01-01T00:00:02Z,-",
        ]
    assert [each["k"] for each in parsed(outcome.out)] == ["c"]
    figures = json.loads(outcome.err.splitlines()[-1])
    assert (figures["results"], figures["late"]) == (8, 1)
    table = pytest.importorskip("pyarrow.parquet").read_table("b.parquet")
    assert (table.column_names, len(table)) == (["x.k", "y.k", "_time"], 4)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--input=t=data"], "no stream or table named t takes input; there are: s"),
        (["--input=s=missing", "--output=q1=data"], "missing: No such file"),
        (["--input=s=data", "--output=q1=data"], "would overwrite the input"),
        (["--input=s=data", "--output=v=-"], "no stream, table or view is named v"),
        (["--input=s=data", "--output=s=-", "--format=csv"], "cannot share one csv output"),
        (["--input=data"], "write it as NAME=SOURCE"),
    ],
)
def test_a_wrong_command_line_changes_nothing(words, message):
    write("data", CSV)
    outcome = run(PLAIN, *words)
    assert (outcome.status, outcome.out, os.path.getsize("data")) == (2, "", len(CSV.encode()))
    assert message in outcome.err


def test_a_list_is_json_text_in_parquet():
    script = "CREATE STREAM s (k TEXT); SELECT RSTREAM(APPROX_TOP_K(k, 1) AS top) FROM s [ROWS 2]"
    assert run(script, "--output=q1=a.parquet", stdin=b"k\na\na\n").status == 0
    table = pytest.importorskip("pyarrow.parquet").read_table("a.parquet")
    assert table["top"].to_pylist() == ['[["a", 1]]', '[["a", 2]]']


def test_explain_reads_no_input_and_warns():
    script = "CREATE STREAM s (k TEXT) KEEP 1 HOUR; SELECT DISTINCT k FROM s WHERE k <> '<b>'"
    words = ["--input=s=missing", "--history=kept", "--explain"]
    text = run(script, *words).out
    assert [line for line in text.splitlines() if line.isalpha()] == [
        "operators",
        "queues",
        "synopses",
    ]
    assert "grows without bound" in text
    assert len(json.loads(run(script, *words, "--format=json").out)["queues"]) == 4
    assert "&lt;b&gt;" in run(script, *words, "--format=svg").out
    assert os.listdir() == ["script.sql"]


def test_explain_shows_the_views_of_a_script_with_no_query():
    assert "output q8" in spex("run", ROOT / "examples/nexmark.sql", "--explain").out


def test_live_inputs_are_read_at_once_and_flush_when_they_stall():
    script = """CREATE STREAM r FROM '/m' COLUMNS (k TEXT PATH '@k'); CREATE STREAM s (k TEXT);
        SELECT ISTREAM(r.k) FROM r [ROWS 9], s [ROWS 9] WHERE r.k = s.k"""
    os.mkfifo("pipe")
    words = ["run", write("script.sql", script), "--input=r=-", "--input=s=pipe"]
    with spawned(*words) as process, open("pipe", "r+b", buffering=0) as pipe:
        for key in (b"one", b"two"):
            pipe.write(b'{"k": "%s"}\n' % key)
            process.stdin.write(b'<m k="%s"/>' % key)
            read_until(process.stdout.fileno(), key)
        process.send_signal(signal.SIGINT)
        assert (process.wait(20), process.stderr.read()) == (130, b"")


def test_a_closed_pipe_ends_it_quietly():
    with spawned("run", HOURLY) as process:
        process.stdout.close()
        assert (process.wait(20), process.stderr.read()) == (0, b"")


def test_a_schema_keeps_the_answers_and_finds_a_misspelled_path():
    dtd = write("s.dtd", "<!ELEMENT f (t*)><!ELEMENT t (price)><!ELEMENT price (#PCDATA)>")
    script = "CREATE STREAM s FROM '/f/t' COLUMNS (x DOUBLE PATH '{}'); SELECT x FROM s"
    xml = b"<f><t><price>2</price></t></f>"
    right = run(script.format("price"), "--schema", dtd, stdin=xml)
    assert ([each["x"] for each in parsed(right.out)], right.err) == ([2.0], "")
    assert "did you mean price?" in run(script.format("prize"), "--schema", dtd, stdin=xml).err


@pytest.mark.parametrize(
    ("format", "text"),
    [("", "20240305"), ("FORMAT 'ms'", "1709596800000"), ("FORMAT '%d.%m.%Y'", "5.3.2024")],
)
def test_every_source_reads_a_timestamp_as_tables_do(format, text):
    script = f"CREATE STREAM s {{}} COLUMNS (t TIMESTAMP {format} PATH 'v'); SELECT t FROM s"
    sources = [("FROM '/a'", f"<a><v>{text}</v></a>"), ("", f"v\n{text}\n")]
    sources.append(("", f'{{"v": {text if text.isdigit() else json.dumps(text)}}}\n'))
    for record, content in sources:
        (row,) = parsed(run(script.format(record), stdin=content.encode()).out)
        assert row["t"] == "2024-03-05T00:00:00Z"


@pytest.mark.parametrize(
    ("column", "words"),
    [
        ("t TIMESTAMP", "column t: '45663.375' could be several times; TIMESTAMP FORMAT 'excel'"),
        ("t DATE FORMAT '%F'", "'45663.375' is not a DATE FORMAT '%F'"),
        ("t TIMESTAMP FORMAT '%Q'", "%Q is no code"),
        ("t DOUBLE FORMAT 's'", "only a DATE or a TIMESTAMP has a FORMAT"),
    ],
)
@pytest.mark.parametrize(
    ("record", "data"), [("", b"t\n45663.375\n"), ("FROM '/a'", b"\n<a><t>45663.375</t></a>")]
)
def test_a_doubtful_time_or_format_is_an_error(column, words, record, data):
    outcome = run(f"CREATE STREAM s {record} COLUMNS ({column}); SELECT t FROM s", stdin=data)
    assert outcome.status == 2
    assert words in outcome.err
    assert ("line 2, " in outcome.err) == ("45663" in words)


@pytest.mark.parametrize(("type", "room"), [("INTEGER", "64 bits"), ("DECIMAL(20,0)", "38 digits")])
def test_a_number_that_outgrows_parquet_is_named(type, room):
    script = f"CREATE STREAM s COLUMNS (n {type}); SELECT n * n * n AS cube FROM s"
    outcome = run(script, "-o", "out.parquet", stdin=b"n\n1\n%d\n" % -(10**13))
    assert outcome.status == 2
    assert f"column cube: {-(10**39)} exceeds the {room} of Parquet" in outcome.err


@pytest.mark.parametrize(
    ("query", "record", "words"),
    [
        ("n FROM s", '"n": 9007199254740993.0', "column n: 9007199254740992.0 is no INTEGER"),
        ("d + 1.0 FROM s", '"n": 1', "a DATE moves by INTEGER days or by an INTERVAL"),
        ("RSTREAM(n) FROM s [RANGE 1 DAY SLIDE 1 DAY]", '"n": 1', "ends after the year 9999"),
    ],
)
def test_a_value_with_no_certain_meaning_is_an_error(query, record, words):
    script = f"CREATE STREAM s (n INTEGER, d DATE) ORDER BY d; SELECT {query}"
    outcome = run(script, stdin=b'{%s, "d": "9999-12-31"}' % record.encode())
    assert (outcome.status, outcome.out) == (2, "")
    assert words in outcome.err
