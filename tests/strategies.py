"""Random documents and queries, drawn from one small vocabulary so that they match often.

The generators are plain functions of a source of randomness. For long campaigns call them with a
`random.Random`. The Hypothesis strategies feed them one drawn byte string, which is far faster
than nested strategies and still shrinks: the first alternative of every choice is the simplest.

Queries are text. Evaluate them with `namespaces=NAMESPACES`, or, unless strict, with none; those
drawn with `variables=True` also need `variables=VARIABLES`.
"""

from hypothesis import strategies as st

NAMESPACES = {"p": "urn:p", "q": "urn:q"}
VARIABLES = {"n": 2.0, "s": "x", "t": True}

FORWARD_AXES = (
    *("child", "descendant", "descendant-or-self", "self"),
    *("following-sibling", "following", "attribute", "namespace"),
)
REVERSE_AXES = ("parent", "ancestor", "ancestor-or-self", "preceding-sibling", "preceding")
ALL_AXES = (
    *("child",) * 6,
    *("descendant", "attribute", "following-sibling") * 2,
    *FORWARD_AXES,
    *REVERSE_AXES * 2,
)

_NAMES = ("a", "b", "a", "b", "c")
_IDS = ("i", "j", "l", "m")
_VALUES = ("1", "2", "x", "1", "2", "3", "0", "y", "x y", "i", "j i", " 2 ", "-1", "1.5", "X", "é")
_LEAF_MARKS = ("@", "namespace::", "text(", "comment(", "processing-instruction(")
_AXES_FROM_A_LEAF = ("parent", "ancestor", "ancestor-or-self", "preceding", "following")
_COMPARISONS = ("=", "=", "=", "!=", "<", "<=", ">", ">=")


def documents(**options):
    """XML as bytes. The options are those of `random_document`."""
    return _from_bytes(random_document, options)


def queries(**options):
    """Queries of any type. The options are those of `QueryGenerator`."""
    return _from_bytes(random_query, options)


def node_set_queries(**options):
    return _from_bytes(random_node_set_query, options)


def random_document(rng, *, elements=14, namespaces=True):
    return _DocumentGenerator(rng, elements, namespaces).document().encode()


def random_query(rng, **options):
    return QueryGenerator(rng, **options).query()


def random_node_set_query(rng, **options):
    generator = QueryGenerator(rng, **options)
    return generator.node_set(generator.depth, top=True)


def _from_bytes(generate, options):
    tapes = st.binary(min_size=256, max_size=256)
    return tapes.map(lambda tape: generate(_Tape(tape), **options))


class _Tape:
    def __init__(self, data):
        self.remaining = iter(data)

    def random(self):
        return next(self.remaining, 0) / 256


class _Generator:
    def __init__(self, rng):
        self.random = rng.random

    def pick(self, choices):
        return choices[int(self.random() * len(choices))]

    def chance(self, probability):
        return self.random() >= 1 - probability


class _DocumentGenerator(_Generator):
    def __init__(self, rng, elements, namespaces):
        super().__init__(rng)
        self.elements_left = elements
        self.namespaces = namespaces and self.chance(0.3)
        self.unused_ids = list(_IDS)

    def document(self):
        before = self.aside() if self.chance(0.1) else ""
        after = self.aside() if self.chance(0.1) else ""
        return before + self.element(0, ()) + after

    def aside(self):
        return self.pick(("<!--1-->", "<?t 2?>", "<!--x-->", "<?u?>"))

    def element(self, depth, prefixes):
        self.elements_left -= 1
        name, tag = self.pick(_NAMES), ""
        if self.namespaces:
            for prefix in ("p", "q"):
                if self.chance(0.25 if depth else 0.6):
                    tag += f' xmlns:{prefix}="urn:{self.pick((prefix, prefix, "p", "q"))}"'
                    prefixes += (prefix,)
            if self.chance(0.12):
                tag += f' xmlns="{self.pick(("urn:p", "urn:d", ""))}"'
            if prefixes and self.chance(0.3):
                name = f"{self.pick(prefixes)}:{name}"
            if prefixes and self.chance(0.2):
                tag += f' {self.pick(prefixes)}:x="{self.pick(_VALUES)}"'
        tag += self.attributes()
        content = self.content(depth, prefixes)
        return f"<{name}{tag}>{content}</{name}>" if content else f"<{name}{tag}/>"

    def attributes(self):
        found = [f' {name}="{self.pick(_VALUES)}"' for name in "xy" if self.chance(0.45)]
        if self.unused_ids and self.chance(0.25):
            found.append(f' xml:id="{self.unused_ids.pop(0)}"')
        if self.chance(0.1):
            found.append(f' xml:lang="{self.pick(("en", "de", "EN-us"))}"')
        return "".join(reversed(found) if self.chance(0.2) else found)

    def content(self, depth, prefixes):
        content = ""
        sizes = (0, 1, 1, 1, 2, 2, 3, 4) if depth else (0, *(2, 3, 3, 4, 4, 5, 6) * 3)
        for _ in range(self.pick(sizes)):
            if self.elements_left > 0 and depth < 6 and self.chance(0.6 if depth else 0.8):
                content += self.element(depth + 1, prefixes)
            elif self.chance(0.15):
                content += self.aside()
            elif self.chance(0.08):
                content += self.pick(("&#49;", "&amp;", "<![CDATA[2]]>", "\n"))
            else:
                content += self.pick(_VALUES)
        return content


class QueryGenerator(_Generator):
    """Well-typed queries, nested up to `depth`.

    `axes` are drawn with equal weight, so repeat one to favour it. `lenient` adds what is not
    XPath 1.0. `values=False` leaves out positions, joins and most functions: paths are then only
    tested for existence or compared with constants.
    """

    def __init__(self, rng, *, depth=2, axes=ALL_AXES, lenient=False, variables=False, values=True):
        super().__init__(rng)
        self.depth, self.axes = depth, axes
        self.lenient, self.variables, self.values = lenient, variables, values

    def query(self):
        kind = self.pick((*(self.node_set,) * 5, self.number, self.string, self.boolean))
        return kind(self.depth, top=True)

    def node_set(self, depth, top=False):
        if depth <= 0 or not self.chance(0.2):
            return self.path(depth, top)
        form = self.pick(("union", "union", "filter", "filter", "id", "join"))
        if form == "id" and self.values:
            wanted = self.pick(("'i'", "'j i'", "'l m x'", None, None))
            start = f"id({wanted or self.anything(depth - 1, top)})"
        elif form == "filter":
            start = f"({self.node_set(depth - 1, top)})[{self.predicate(depth - 1)}]"
        elif form == "join" and self.lenient:
            # As in forward forms, the right operand does not depend on the context.
            symbol = self.pick(("intersect", "except"))
            start = f"({self.path(depth - 1, top)} {symbol} //{self.steps(depth - 1)})"
        else:
            start = f"({self.node_set(depth - 1, top)} | {self.path(depth - 1, top)})"
        return f"{start}/{self.steps(depth - 1)}" if self.chance(0.4) else start

    def path(self, depth, top):
        if not self.chance(0.97 if top else 0.12):
            return self.steps(depth, short=not top)
        if self.chance(0.01):
            return "(/)"
        start = self.pick(("//", "//", "//", "//*/", "/*/", "/descendant::", "/descendant::"))
        if start == "/descendant::" or (start == "//" and self.chance(0.6)):
            test = self.test("child")
            start += test + self.predicates(depth)
            return start + self.more_steps(depth, test, self.pick((0, 0, 0, 1, 1, 1, 1, 2, 3)))
        return ("/" if self.chance(0.04) else start) + self.steps(depth)

    def steps(self, depth, short=False):
        first = self.step(depth, self.axes)
        count = self.pick((0, 0, 0, 0, 0, 0, 1, 1, 2) if short else (0, 0, 0, 0, 0, 1, 1, 2, 3))
        return first + self.more_steps(depth, first, count)

    def more_steps(self, depth, last, count):
        text = ""
        for _ in range(count):
            axes, slash = self.axes, "//" if self.chance(0.1) else "/"
            if any(mark in last.partition("[")[0] for mark in _LEAF_MARKS) and self.chance(0.9):
                axes, slash = [axis for axis in axes if axis in _AXES_FROM_A_LEAF], "/"
                if not axes or self.chance(0.4):
                    break
            last = self.step(depth, axes)
            text += slash + last
        return text

    def step(self, depth, axes):
        axis = self.pick(axes)
        if axis in ("self", "parent") and self.chance(0.4):
            return "." if axis == "self" else ".."
        written = {"child": "", "attribute": "@"}.get(axis, f"{axis}::")
        return written + self.test(axis) + self.predicates(depth)

    def test(self, axis):
        if axis == "namespace":
            return self.pick(("*", "*", "p", "xml", "node()"))
        if axis == "attribute":
            if self.chance(0.1):
                return self.pick(("node()", "xml:id", "p:x", "*:x" if self.lenient else "xml:*"))
            return self.pick(("x", "x", "y", "*"))
        if not self.chance(0.12):
            return self.pick(("a", "b", "*", "a", "b", "*", "*", "c", "node()", "node()"))
        others = ("comment()", "processing-instruction()", "processing-instruction('t')")
        prefixed = ("p:a", "q:*", "*:a" if self.lenient else "p:*")
        return self.pick((*("text()",) * 6, *others, *prefixed))

    def predicates(self, depth):
        count = self.pick((0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 2)) if depth > 0 else 0
        return "".join(f"[{self.predicate(depth - 1)}]" for _ in range(count))

    def predicate(self, depth):
        if self.values and self.chance(0.3):
            return self.position(depth)
        return self.condition(depth)

    def position(self, depth):
        form = self.pick(
            (
                *("1", "1", "1", "2", "2", "3", "last()", "last()", "last() - 1", "{number}"),
                *("position() {op} 2", "position() {op} last()", "position() mod 2 = 1"),
                *("last() {op} 2", "position() {op} {number}", "position() = 1 or {condition}"),
            )
        )
        return self.fill(form, depth, False)

    def condition(self, depth, top=False):
        return self.node_set(depth, top) if not self.chance(0.65) else self.boolean(depth, top)

    def boolean(self, depth, top=False):
        forms = ["{nodes} {op} {constant}", "{leaf} {op} {constant}", "not({nodes})"] * 2
        forms += ["{constant} {op} {nodes}", "boolean({nodes})"]
        if depth > 0:
            forms += ["({condition} or {condition})", "({condition} and {condition})"] * 2
            forms += ["not({condition})"] * 2
        if self.values:
            forms += ["{leaf} {op} {nodes}", "{nodes} {op} {nodes}", "count({nodes}) {op} 1"] * 2
            forms += ["{number} {op} {number}", "({any}) {op} ({any})", "boolean({any})"]
            forms += ["contains({text}, {text})", "starts-with({text}, {text})"]
            forms.append(self.pick(("lang('en')", "lang({text})", "true()", "false()")))
            if self.lenient:
                forms += ["exists({nodes})", "empty({nodes})", "ends-with({text}, {text})"]
                forms += ["matches({text}, '^[12]+$')", "matches({text}, 'x|2.', 'i')"]
        return self.fill(self.pick(forms), depth, top)

    def number(self, depth, top=False):
        forms = ["count({nodes})"] * 4 + ["sum({nodes})", "number({nodes})"]
        if self.values:
            forms += ["1", "2", "0.5", "string-length({text})", "number({any})", "-{numeric}"]
            forms.append(self.pick(("position()", "last()", "number()", "string-length()")))
            forms += ["({numeric} {arithmetic} {numeric})"] * 4
            forms.append(self.pick(("floor", "ceiling", "round")) + "({numeric} div 2)")
            if self.lenient:
                forms += ["min({nodes})", "max({nodes})", "avg({nodes})", "abs({numeric})"]
        return self.fill(self.pick(forms), depth, top)

    def string(self, depth, top=False):
        forms = ["string({nodes})", "string({nodes})", "name({nodes})"]
        if self.values:
            forms += ["local-name({nodes})", "namespace-uri({nodes})", "string({any})"]
            forms += ["concat({text}, {text})", "concat({text}, '-', {any})"]
            forms += ["substring({text}, {numeric})", "substring({text}, {numeric}, {numeric})"]
            forms += ["substring-before({text}, {text})", "substring-after({text}, {text})"]
            forms += ["normalize-space({text})", "translate({text}, '1x2', {text})"]
            bare = ("name", "local-name", "namespace-uri", "string", "normalize-space")
            forms += [self.pick(bare) + "()"] * 2
            if self.lenient:
                forms += ["lower-case({text})", "upper-case({text})", "string-join({nodes})"]
                forms += ["string-join({nodes}, {text})", "replace({text}, '([12])', '<$1>')"]
        return self.fill(self.pick(forms), depth, top)

    def anything(self, depth, top):
        if depth < 0:
            return self.constant()
        return self.pick((self.node_set, self.number, self.string, self.boolean))(depth, top)

    def constant(self):
        if self.variables and self.chance(0.3):
            return "$" + self.pick(tuple(VARIABLES))
        return self.pick(("1", "2", "'1'", "'x'", "1", "2", "'2'", "0", "1.5", "''", "'a'"))

    def fill(self, form, depth, top):
        """Replace each {slot} of a form, on its own."""
        text, *rest = form.split("{")
        for piece in rest:
            slot, _, tail = piece.partition("}")
            text += self.slot(slot, depth, top) + tail
        return text

    def slot(self, slot, depth, top):
        match slot:
            case "op":
                return self.pick(_COMPARISONS)
            case "arithmetic":
                return self.pick(("+", "-", "*", "div", "mod"))
            case "constant":
                return self.constant()
            case "leaf":
                return ("//" if top else "") + self.pick(("@x", ".", "@y", "text()", "@*"))
            case "nodes":
                return self.node_set(depth, top)
            case "condition":
                return self.condition(depth - 1, top)
            case "any":
                return self.anything(depth - 1, top)
            case "number":
                return self.number(depth - 1, top) if depth >= 0 else self.pick("123")
        # An argument that is converted to a string ("text") or to a number ("numeric").
        source = self.pick(("constant", "leaf", "nodes", "computed" if depth > 0 else "leaf"))
        if source != "computed":
            return self.slot(source, depth - 1, top)
        return (self.string if slot == "text" else self.number)(depth - 1, top)
