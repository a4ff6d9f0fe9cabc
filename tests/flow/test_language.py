"""Expressions, and the errors of scripts."""

from decimal import Decimal

import pytest

from spex import ScriptError
from tests.flow.running import STREAM, Simulation, answers


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("-7 / 2", -3),
        ("-7 % 2", -1),
        ("7 / 2.0", 3.5),
        ("v / 0", None),
        ("1e999 - 1e999", None),
        ("FLOOR(1e308) * v * 0.5", None),
        ("1.5 / (FLOOR(1e308) * v)", None),
        ("1 + 2 * 3 - 4", 3),
        ("NULL OR TRUE", True),
        ("NULL AND TRUE", None),
        ("v NOT IN (1, NULL)", None),
        ("1 IS NOT NULL", True),
        ("(v > 1) IS TRUE", True),
        ("(v > NULL) IS FALSE", False),
        ("(v > NULL) IS NOT TRUE", True),
        ("v IS DISTINCT FROM NULL", True),
        ("v / 0 IS NOT DISTINCT FROM NULL", True),
        ("v IS DISTINCT FROM 3.0", False),
        ("IFNULL(NULL, CEILING(POW(1.5, 2))) || SUBSTRING(k, 2, 1)", "3t"),
        ("k || v || TRUE", "it's {0}3true"),
        ("k IN ('it''s {0}', '\\')", True),
        ("'\"); import os #'", '"); import os #'),
        ("k LIKE '%''_ %}'", True),
        ("'" + "a" * 60 + "' LIKE '" + "%a" * 20 + "%b'", False),
        ("ROUND(2.5)", 3.0),
        ("ROUND(-1.005, 2)", -1.01),
        ("FLOOR(-1.5) + CEIL(1.2) + MOD(7, 4)", 3),
        ("SQRT(-1)", None),
        ("POWER(2, v) + LN(EXP(0))", 8.0),
        ("UPPER(SUBSTR(k, 1, 2)) || LOWER(TRIM(' A ')) || REPLACE('aba', 'a', '')", "ITab"),
        ("COALESCE(NULL, v, 0.5)", 3.0),
        ("CAST('12' AS INTEGER) + CAST(2.9 AS INT)", 14),
        ("CAST('x' AS DOUBLE)", None),
        ("CAST(ts + INTERVAL '1' HOUR AS TEXT)", "1970-01-01T01:01:00Z"),
        ("ts + 1e15", None),
        ("ts - TIMESTAMP '1970-01-01T00:00:30Z'", 30.0),
        ("CAST(TIMESTAMP '20240131' AS TEXT)", "2024-01-31T00:00:00Z"),
        ("CAST('20240131120000' AS TIMESTAMP) = '2024-01-31T12:00Z'", True),
        ("TIMESTAMP '2024-01-30' BETWEEN 20240101 AND '20240131'", True),
        ("CAST('202401311200' AS TIMESTAMP)", None),
        ("CAST('50000' AS TIMESTAMP) - ts", 49940.0),
        ("CAST(CAST(20240131 AS TIMESTAMP) AS INTEGER)", 20240131),
        ("ts BETWEEN '1970-01-01' AND 60", True),
        ("CAST(0.1 AS DECIMAL(5, 2)) * v + 0.005", Decimal("0.305")),
        ("CAST('0.1' AS NUMERIC(5, 1)) + 0.2 = 0.3", True),
        ("CAST(1.1 AS DECIMAL(5, 1)) * (1 + 0.19)", Decimal("1.309")),
        ("-(0.1) * v * CAST(1 AS DECIMAL(5, 1))", Decimal("-0.3")),
        ("CAST(3 AS DECIMAL(5, 0)) * CASE WHEN v > 1 THEN 0.1 END", Decimal("0.3")),
        ("CAST(3 AS DECIMAL(5, 0)) * COALESCE(v / 0, 0.1)", Decimal("0.3")),
        ("CAST(3 AS DECIMAL(5, 0)) * (1.0 / 4)", 0.75),
        ("0.1 * v", 0.1 * 3),
        ("CAST(CAST(-2.55 AS DECIMAL(5, 2)) AS INTEGER)", -2),
        ("CAST(0.1 AS DECIMAL(5, 1)) = 1e-1", True),
        ("CAST(1 AS DECIMAL(5, 1)) / 4", 0.25),
        ("CAST(1.005 AS DECIMAL(5, 2))", Decimal("1.01")),
        ("CAST(999.996 AS DECIMAL(5, 2))", None),
        ("CAST('1_0' AS DECIMAL(5, 2))", None),
        ("ROUND(-CAST(2.25 AS DECIMAL(5, 2)), 1) || ''", "-2.3"),
        ("CAST(-1.5 AS DECIMAL(5, 2)) * 0 || ''", "0.00"),
        ("COALESCE(v, CAST(1 AS DECIMAL(5, 2))) || ''", "3.00"),
        (f"ABS(CAST(-{'9' * 36}.25 AS DECIMAL(38, 2)) - 0.5) % 2", Decimal("1.75")),
        ("CAST(DATE '2024-02-28' + 2 AS TEXT)", "2024-03-01"),
        ("DATE '2024-03-01' - DATE '2024-02-01'", 29),
        ("CAST(ts AS DATE) = '1970-01-01' AND CAST(ts AS DATE) < ts", True),
        ("CAST(CAST('2024-01-31' AS DATE) - INTERVAL 1 HOUR AS TEXT)", "2024-01-30T23:00:00Z"),
        ("CASE WHEN v > 5 THEN 1 WHEN v > NULL THEN 2 ELSE 0.5 END", 0.5),
        ('S."K" /* a comment */ = `k` -- another\n', True),
    ],
)
def test_expression(expression, value):
    ((_, found),) = answers(f"select {expression} from s", s=[("it's {0}", 3, 60)])
    assert (found, type(found)) == (value, type(value))
    by_row = f"SELECT * FROM s MATCH_RECOGNIZE (MEASURES {expression} AS x PATTERN (A))"
    assert repr(answers(by_row, s=[("it's {0}", 3, 60)])[0][1]) == repr(found)


def test_words_that_only_say_the_default():
    run = Simulation(
        """CREATE STREAM s (k CHAR(1), n SMALLINT, ts DATETIME) ORDER BY ts ASC SLACK 1;
        SELECT k FROM s UNION DISTINCT SELECT k FROM s"""
    )
    run.offer("s", ("a", 1, 2), ("a", 2, 1))
    run.end()
    assert run.results == [[(1, "a")]]


def test_keywords_are_names_where_they_cannot_be_keywords():
    names = "timestamp, range, rows, text, path, slack, interval, sample, fromage, end, stream, "
    names += "limit, order, date, relation"
    run = Simulation(
        f"CREATE STREAM orders ({names.replace(',', ' INT,')} INT); SELECT {names} FROM orders"
    )
    run.push("orders", tuple(range(15)))
    assert run.results == [[(0, *range(15))]]


@pytest.mark.parametrize(
    ("marked", "reason"),
    [
        ("^SELEC k FROM s", "did you mean SELECT?"),
        ("SELECT k ^FORM s", "did you mean FROM?"),
        ("SELECT k FROM s ^WERE v > 1", "did you mean WHERE?"),
        ("SELECT k, ^FROM s", "expected an expression"),
        ("SELECT k FROM s [RANGE 1 HOUR^", "unexpected end"),
        ("SELECT k FROM s WHERE k = ^'a", "never closed"),
        ("SELECT k FROM s ^ORDER BY k", "need RSTREAM, or tables alone"),
        ("SELECT k FROM s ^SELECT k FROM s", "semicolon"),
        ("SELECT k FROM s ^INTERSECT SELECT k FROM s", "no INTERSECT"),
        ("SELECT x.k FROM s x JOIN s y ^USING (k)", "no USING"),
        ("SELECT 1 FROM s x JOIN s ^USING (k)", "no USING"),
        ("SELECT SUM(v) ^OVER (PARTITION BY k) FROM s", "no OVER"),
        ("SELECT SUM(v) ^FILTER (WHERE v > 1) FROM s", "no FILTER"),
        ("^WITH w AS (SELECT k FROM s) SELECT k FROM w", "CREATE VIEW"),
        ("CREATE STREAM t (a ^DECIMAL)", "write decimal(P,S)"),
        ("SELECT k FROM s ^LIMIT 3", "need RSTREAM"),
        ("SELECT RSTREAM(DISTINCT k) FROM s ORDER BY ^v", "a column of the result: k"),
        ("SELECT RSTREAM(k) FROM s ORDER BY ^2", "a column of the result: k"),
        ("CREATE VIEW w ^(a, b) AS SELECT k FROM s", "2 names for 1 column"),
        ("CREATE VIEW w (a, ^A) AS SELECT k, v FROM s", "another column A"),
        ("CREATE RELATION r (a TEXT) ^KEEP 1 HOUR", "no KEEP"),
        ("SELECT 1 FROM s x LEFT JOIN s y ON ^y.k = z.k, s z", "named so far"),
        ("SELECT k FROM ^ss", "there are s"),
        ("SELECT ^kk FROM s", "no column kk"),
        ('SELECT k FROM s WHERE k = ^"a"', "single quotes"),
        ("SELECT ^k FROM s x, s y", "write x.k or y.k"),
        ("SELECT ^z.k FROM s", "nothing in FROM is named z"),
        ("SELECT 1 FROM s, ^s", "twice"),
        ("SELECT k FROM s [RANGE 1 ^HUOR]", "did you mean HOUR?"),
        ("SELECT k FROM s [RANGE 1 HOUR SLIDE ^0 HOURS]", "a duration lies between"),
        ("SELECT k FROM s [ROWS ^1.5]", "whole number"),
        ("SELECT k FROM (SELECT k FROM s [ROWS 1]) [^ROWS 1]", "only a stream has a window"),
        ("SELECT ^k + 1 FROM s", "k is TEXT"),
        ("SELECT k FROM s WHERE ^k = 1", "CAST one"),
        ("SELECT k FROM s WHERE ^v", "BOOLEAN is needed"),
        ("SELECT k FROM s WHERE ts > ^'noon'", "is no time"),
        ("SELECT k FROM s WHERE ^SUM(v) > 1", "SUM is an aggregate"),
        ("SELECT ^v FROM s GROUP BY k", "must be in GROUP BY"),
        ("SELECT ^AVRG(v) FROM s", "did you mean AVG?"),
        ("SELECT AVG(^k) FROM s", "k is TEXT"),
        ("SELECT APPROX_QUANTILE(v, ^50) FROM s", "between 0 and 1"),
        ("SELECT k, ^v AS k FROM s", "another column k"),
        ("SELECT x.k FROM s x ^FULL JOIN s y ON x.k = y.k", "LEFT JOIN with ON"),
        ("SELECT k FROM s ^UNION SELECT v FROM s", "k is TEXT"),
        ("CREATE VIEW ^S AS SELECT k FROM s", "is taken"),
        ("CREATE STREAM t (a ^DOUBEL)", "did you mean DOUBLE?"),
        ("CREATE STREAM t (a TEXT, ^A TEXT)", "already"),
        ("CREATE STREAM t (a TEXT) ORDER BY ^a", "not a TIMESTAMP"),
        ("CREATE STREAM t (a TEXT) ^SLACK 1", "needs ORDER BY"),
        ("CREATE STREAM t FROM '/a' COLUMNS (a TEXT PATH ^'b[')", ""),
        ("CREATE STREAM t FROM ^'1 + 1' COLUMNS (a TEXT)", "records are nodes"),
    ],
)
def test_an_error_points_at_its_place(marked, reason):
    script = marked.replace("^", "")
    with pytest.raises(ScriptError) as raised:
        Simulation(f"{STREAM.format('s', '')}\n{script}")
    first, shown, caret = str(raised.value).splitlines()
    assert first.startswith(f"line 2, column {marked.index('^') + 1}: ")
    assert reason in first
    assert (shown, caret) == (f"  {script}", " " * (marked.index("^") + 2) + "^")


def test_deep_nesting_is_an_error_of_the_script():
    with pytest.raises(ScriptError, match="nested too deeply"):
        answers(f"SELECT {'-(' * 400}v{')' * 400} FROM s", s=[])


def test_a_script_with_an_error_defines_nothing():
    run = Simulation()
    with pytest.raises(ScriptError):
        run.add("CREATE STREAM s (v INT); SELECT w FROM s")
    assert run.add("CREATE STREAM s (w INT); SELECT w FROM s") == [[]]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("SELECT k, COUNT(*) FROM s GROUP BY k", "a group for each value of k"),
        ("SELECT COUNT(DISTINCT k) FROM s", "keeps each value"),
        ("SELECT DISTINCT k FROM s", "each distinct row"),
        ("SELECT x.k FROM s x, s [ROWS 1] y", "no window"),
        ("SELECT RSTREAM(k) FROM s", "no window"),
        ("SELECT k FROM s [PARTITION BY k ROWS 1]", "each value of k"),
    ],
)
def test_state_without_a_bound_is_warned_of(query, cause):
    (warning,) = Simulation(STREAM.format("s", "") + query).graph.describe().warnings
    assert cause in warning
