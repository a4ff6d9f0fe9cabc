"""Scripts that have every kind of operator between them, with their inputs."""

import gzip
import json
import os
import random
from pathlib import Path
from typing import NamedTuple

COLUMNS = "(k TEXT, v INTEGER, x DOUBLE, ts TIMESTAMP)"
OF_XML = (
    "FROM '//e' COLUMNS (k TEXT PATH '@k', v INTEGER, x DOUBLE PATH '@x', ts TIMESTAMP PATH '@ts')"
)
ORDER = "ORDER BY ts SLACK 3"


def rows(count, seed=0, keys=6):
    """Almost in order, with some that are late, leap or have no time."""
    draw = random.Random(seed)
    for number in range(count):
        time = number // 2 + draw.choice([0] * 30 + [1, 2, -9])
        time = {count // 3: 10**9, count // 2: None}.get(number, time)
        yield f"é{draw.randrange(keys)}", draw.randrange(20), draw.randrange(99) / 10, time


def as_csv(rows):
    lines = (f'"{k}",{v},{x},{"" if ts is None else ts}\n' for k, v, x, ts in rows)
    return ("A title\nk,v,x,ts\n" + "".join(lines)).encode()


def as_json(rows):
    lines = (json.dumps(dict(zip(("k", "v", "x", "ts"), row, strict=True))) for row in rows)
    return "".join(f"{line}\n" for line in lines).encode()


def as_xml(rows, encoding="utf-8"):
    parts = [
        f'<?xml version="1.0" encoding="{encoding}"?><!DOCTYPE all [<!ENTITY one "1">]><all><day>'
    ]
    for number, (k, v, x, ts) in enumerate(rows):
        time = "" if ts is None else f' ts="{ts}"'
        parts.append(f'<e k="{k}" x="{x}"{time}><v>{str(v).replace("1", "&one;")}</v></e>\n')
        parts.append("</day><day n='>'>" * (number % 70 == 0))
    return "".join([*parts, "</day></all>"]).encode(encoding)


class Case(NamedTuple):
    declarations: str
    outputs: dict  # a file, and its query or the name of its stream
    inputs: dict  # a stream, and its source
    files: object  # gives the content of each
    options: tuple = ()

    def prepare(self):
        """In the current folder. Gives the words of its command, which writes into `out`."""
        for name, content in self.files().items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_bytes(content)
        os.makedirs("out", exist_ok=True)
        script, words, count = self.declarations, [], 0
        for path, query in self.outputs.items():
            if " " in query:
                script, count = f"{script}\n{query};", count + 1
            words.append(f"--output={f'q{count}' if ' ' in query else query}=out/{path}")
        Path("script").write_text(script, encoding="utf-8")
        inputs = (f"--input={name}={source}" for name, source in self.inputs.items())
        return ["run", "script", *inputs, *words, *self.options]


def outputs():
    files = (each for each in sorted(Path("out").rglob("*")) if each.is_file())
    return {str(each): each.read_bytes() for each in files}


CASES = {
    "windows": Case(
        f"CREATE STREAM s {OF_XML} {ORDER} LATE INTO late KEEP 1 MINUTE;",
        {
            "slide.csv": "SELECT RSTREAM(k, AVG(x), COUNT(DISTINCT v), STDDEV(x), MAX(v))"
            " FROM s [RANGE 20 SECONDS SLIDE 5 SECONDS] GROUP BY k",
            "range.jsonl.gz": "SELECT k, SUM(x), MIN(v) FROM s [RANGE 9 SECONDS] GROUP BY k",
            "rows.tsv": "SELECT DSTREAM(k, v) FROM s [PARTITION BY k ROWS 3] WHERE v > 2",
            "sets.csv": "SELECT DISTINCT v FROM s [RANGE 4 SECONDS]"
            " EXCEPT SELECT v FROM s [ROWS 3]",
            "union.csv": "SELECT k FROM s WHERE v < 3"
            " UNION ALL SELECT k FROM s SAMPLE (20 PERCENT)",
            "random.csv": "SELECT RSTREAM(RESERVOIR_SAMPLE(v, 3), APPROX_COUNT_DISTINCT(v))"
            " FROM s [RANGE 1 MINUTE SLIDE 30 SECONDS]",
            "ranks.csv": "SELECT RSTREAM(APPROX_QUANTILE(a.x + b.x / 99 + a.v, 0.5))"
            " FROM s a, s b WHERE a.k = b.k AND a.v = b.v",
            "both.csv": "SELECT RSTREAM(a.v) FROM s [RANGE 2 SECONDS SLIDE 9 SECONDS] a,"
            " s [RANGE 2 SECONDS] b WHERE a.k = b.k",
            "top.csv": "SELECT RSTREAM(k, v, APPROX_TOP_K(x, 2)) FROM s [RANGE 5 SECONDS]"
            " GROUP BY k, v ORDER BY v LIMIT 2",
            "late.csv": "late",
        },
        {"s": "s.xml"},
        lambda: {"s.xml": as_xml(rows(500))},
    ),
    "joins": Case(
        f"CREATE STREAM a {COLUMNS} {ORDER}; CREATE STREAM b {COLUMNS} {ORDER};"
        f"CREATE TABLE t {COLUMNS};",
        {
            "spilled.csv": "SELECT a.k, a.v, b.x FROM a, b WHERE a.k = b.k",
            "windowed.csv": "SELECT a.v, b.v FROM a [RANGE 1 MINUTE], b [RANGE 40 SECONDS]"
            " WHERE a.k = b.k",
            "left.csv": "SELECT a.v, b.v FROM a [RANGE 9 SECONDS] LEFT JOIN b [RANGE 30 SECONDS]"
            " ON a.k = b.k",
            "band.csv": "SELECT ISTREAM(a.x, b.x) FROM a [RANGE 4 SECONDS], b [RANGE 4 SECONDS]"
            " WHERE a.v > b.v AND a.v < b.v + 3",
            "table.csv": "SELECT a.v, t.x FROM a, t WHERE a.k = t.k",
        },
        {"a": "a.csv.gz", "b": "b.jsonl", "t": "t.csv"},
        lambda: {
            "a.csv.gz": gzip.compress(as_csv(rows(500, 1, 150))),
            "b.jsonl": as_json(rows(400, 2, 150)),
            "t.csv": as_csv(rows(90, 3, 150)),
        },
        ("--max-memory=100KB",),
    ),
    "patterns": Case(
        f"CREATE STREAM s {OF_XML} {ORDER};",
        {
            "dips.csv": "SELECT * FROM s MATCH_RECOGNIZE (PARTITION BY k"
            " MEASURES top.v AS before, SUM(down.x) AS total, MATCH_NUMBER() AS n"
            " AFTER MATCH SKIP TO LAST up PATTERN (top down+ up+) WITHIN 1 MINUTE"
            " DEFINE down AS v < PREV(v), up AS v > PREV(v))",
            "rows.csv": "SELECT * FROM s MATCH_RECOGNIZE (MEASURES COUNT(*) AS n ALL ROWS PER MATCH"
            " PATTERN (low+ high) DEFINE low AS v < 12, high AS v > 15)",
        },
        {"s": "in"},
        lambda: {
            "in/1.xml": as_xml([*rows(600)][:200], "utf-16"),
            "in/2.xml.gz": gzip.compress(as_xml([*rows(600)][200:400], "iso-8859-1")),
            "in/3.xml": as_xml([*rows(600)][400:]),
        },
    ),
    "routes": Case(
        """return //e >> large from //e << s where v > 9;
        return e >> repeated from e << large where following-sibling::e[1]/@k = @k;
        return e >> half from e << large where @x > 5 and not(../other);
        return $b >> paired from //e << s as $a from //e << other as $b
        where $a/@k = $b/@k and $a/v = $b/v within 9;""",
        {name: name[:-4] for name in ("large.xml", "repeated.xml", "half.xml", "paired.xml")},
        {"s": "s.xml", "other": "other.xml"},
        lambda: {"s.xml": as_xml(rows(400)), "other.xml": as_xml(rows(300, 1))},
    ),
    "relation": Case(
        "CREATE RELATION r (v DECIMAL(9, 2), ts TIMESTAMP) ORDER BY ts;",
        {"total.csv": "SELECT SUM(v) FROM r"},
        {"r": "r.csv"},
        lambda: {
            "r.csv": b"_op,v,ts\n"
            + b"".join(b"+,%d.10,%d\n-,%d.10,%d\n+,1,%d\n" % ((n,) * 5) for n in range(150))
        },
    ),
    "parquet": Case(
        f"CREATE STREAM s {COLUMNS} {ORDER};",
        {"all.parquet": "SELECT * FROM s"},
        {"s": "s.csv"},
        lambda: {"s.csv": as_csv(rows(400))},
    ),
}
