"""Random queries, each as CQL and as a tree for the naive evaluator."""

from hypothesis import strategies as st

from tests.flow.naive import SECOND, Input, Query, Window

KEYS = st.sampled_from(["a", "b", "ab", None])
VALUES = st.none() | st.integers(-2, 4)
ROWS = st.tuples(KEYS, VALUES)
MODES = st.sampled_from([None, None, "ISTREAM", "DSTREAM", "RSTREAM"])
_AGGREGATES = [
    *("COUNT(*)", "COUNT({})", "COUNT(DISTINCT {})", "SUM({})", "SUM(DISTINCT {})", "MIN({})"),
    *("MAX({})", "CAST(AVG({}) * 8 AS INTEGER)", "MAX({0}) - MIN({0}) + COUNT(*)"),
]
_NUMBERS = [
    *("{x}.v", "{x}.v", "{x}.v + {y}.v", "{x}.v / {y}.v", "{x}.v % 2", "-{x}.v * 2", "ABS({y}.v)"),
    *("COALESCE({x}.v, {y}.v, 7)", "NULLIF({x}.v, 1)", "LENGTH({x}.k || {y}.k)"),
    *(
        "CASE WHEN {x}.v > 0 THEN 1 WHEN {y}.k = 'a' THEN 2 END",
        "CASE {x}.k WHEN 'a' THEN 1 ELSE 0 END",
    ),
]
_CONDITIONS = [
    *("{x}.k = {y}.k", "{x}.v = {y}.v", "{x}.v + 1 = {y}.v", "{x}.v <= {y}.v", "{x}.v > 0"),
    *("{x}.k IS NULL", "{x}.k <> 'a' OR {y}.v IS NOT NULL", "NOT ({x}.v < 2 AND {y}.k = 'b')"),
    *("{x}.v NOT IN (1, 2)", "{x}.v NOT IN (0, {y}.v)", "{x}.v BETWEEN 0 AND {y}.v"),
    *("{x}.k LIKE 'a%'", "{x}.k NOT LIKE '_b'"),
]


@st.composite
def records(draw):
    """Almost in order, with equal times and gaps."""
    time, found = draw(st.integers(-2, 3)), []
    for step, row in draw(
        st.lists(st.tuples(st.sampled_from([1, 0, 1, 2, 7, -2]), ROWS), max_size=9)
    ):
        time += step
        found.append((time * SECOND, row))
    return found


def _windows(may_count):
    """The order of results within an instant is not defined, so ROWS cannot be checked on them."""
    sizes = st.integers(1, 5)
    kinds = ["range", "unbounded", "now"] + ["rows", "partition"] * may_count
    plain = st.builds(Window, st.sampled_from(kinds), sizes)
    return plain | st.builds(Window, st.just("slide"), sizes, st.integers(1, 4))


def _window_text(window):
    return {
        "unbounded": "",
        "now": "[NOW]",
        "range": "[RANGE {size} SECONDS]",
        "slide": "[RANGE {size} SECONDS SLIDE {slide} SECONDS]",
        "rows": "[ROWS {size}]",
        "partition": "[PARTITION BY k ROWS {size}]",
    }[window.kind].format(**window._asdict())


@st.composite
def _inputs(draw, depth, views, may_be_table):
    kind = draw(st.sampled_from(["r", "s"] + ["t"] * may_be_table + ["query"] * bool(depth)))
    if kind == "t":
        return "t", Input("t")
    if kind != "query":
        window = draw(_windows(True))
        return f"{kind} {_window_text(window)}", Input(kind, window)
    text, query = draw(queries(depth - 1, views))
    if draw(st.booleans()):
        views.append(f"CREATE VIEW v{len(views)} AS {text};")
        text = f"v{len(views) - 1}"
    else:
        text = f"({text})"
    window = draw(_windows(False)) if query.is_stream else Window()
    return f"{text} {_window_text(window)}", Input(query, window)


def _is_preloaded(source):
    return source == "t" or (isinstance(source, Query) and source.is_preloaded and not source.mode)


@st.composite
def _selects(draw, depth, views, modes):
    names = "xyz"[: draw(st.sampled_from([1, 1, 2, 2, 3]))]
    texts, inputs = zip(*(draw(_inputs(depth, views, name != "x")) for name in names), strict=True)

    def some(templates, among=names):
        x, y = (draw(st.sampled_from(among)) for _ in "xy")
        return draw(st.sampled_from(templates)).format(x=x, y=y)

    conditions = [f"{name}.k = x.k" for name in names[1:] if draw(st.booleans())]
    conditions += [f"({some(_CONDITIONS)})" for _ in range(draw(st.integers(0, 2)))]
    rest = f" WHERE {' AND '.join(conditions)}" if conditions else ""
    key, value = some(["{x}.k"]), some(_NUMBERS)
    grouping = draw(st.sampled_from(["none", "none", "by key", "all"]))
    if grouping != "none":
        value = draw(st.sampled_from(_AGGREGATES)).format(value)
        key, rest = (key, f"{rest} GROUP BY {key}") if grouping == "by key" else ("'a'", rest)
        rest += some(["", "", " HAVING COUNT(*) > 1", " HAVING MIN({x}.v) < 2"])
    items = f"{'DISTINCT ' * draw(st.booleans())}{key} AS k, {value} AS v"
    sources, only_grows, inner = " FROM {} x", grouping == "none", [inputs[0].source]
    for at, name in enumerate(names[1:], 1):
        if draw(st.booleans()):
            on = some(
                [f"{name}.k = x.k", f"{name}.k = x.k AND {name}.v > 0", *_CONDITIONS],
                names[: at + 1],
            )
            sources += f" LEFT JOIN {{}} {name} ON {on}"
            only_grows &= inputs[at].source == "t"
        else:
            sources += f", {{}} {name}"
            inner.append(inputs[at].source)
    mode = draw(modes)
    text = f"SELECT {f'{mode}({items})' if mode else items}{sources.format(*texts)}{rest}"
    is_preloaded = grouping == "all" or all(map(_is_preloaded, inner))
    query = Query(f"SELECT {items}{sources}{rest}", inputs, only_grows, is_preloaded, mode)
    return text, query


@st.composite
def queries(draw, depth, views):
    """The views that it needs are added to `views`."""
    operation = draw(st.sampled_from([None, None, None, "UNION", "UNION ALL", "EXCEPT"]))
    if operation is None:
        return draw(_selects(depth, views, MODES))
    (first, left), (second, right) = (draw(_selects(depth, views, st.none())) for _ in "lr")
    text, mode = f"{first} {operation} {second}", draw(MODES)
    query = Query(
        f"SELECT * FROM {{}} {operation} SELECT * FROM {{}}",
        (Input(left), Input(right)),
        operation != "EXCEPT",
        left.is_preloaded or right.is_preloaded,
        mode,
    )
    return f"{mode}({text})" if mode else text, query
