"""The checkers of the exercises. They hold the solutions, so try the exercises first.

Each raises `Wrong` for a wrong answer. A query or a program is compared with a right one on random
inputs, and a prediction with what the engine does.
"""

import re
from functools import cache, partial

from counterexamples import Tree, Wrong, compare, lists, trees
from course import CORPORA, swapped

import spex

CHECKERS = {}


def exercise(number, hint):
    def register(checker):
        CHECKERS[number] = checker, hint
        return checker

    return register


def require(holds, reason=""):
    if not holds:
        raise Wrong(reason)


def compiled(xpath):
    require(isinstance(xpath, str), "The answer is a query, as a string.")
    try:
        return spex.compile(xpath)
    except spex.QueryError as error:
        raise Wrong(str(error)) from None


def places(query, document):
    return [f"<{match.name}> at byte {match.offset}" for match in query.select(bytes(document))]


def same_nodes(mine, right, documents):
    compare(partial(places, mine), partial(places, right), documents)


# 1. Tokens and stacks


@exercise("1.1", "Only open `a` elements are pushed.")
def deepest_stack(answer, document):
    frames = spex.trace("//a/b", document)
    require(answer == max(stack.depth for frame in frames for stack in frame.stacks))


@exercise("1.2", "An inner </a> does not end the outer one, and a `b` counts once.")
def count_inside(function):
    right = spex.compile("count(//a//b)")
    compare(
        lambda tree: function(_tokens(tree)[:]),
        lambda tree: int(right.evaluate(bytes(tree))),
        trees("abc", count=100),
    )


@cache
def _tokens(tree):
    return [frame.token for frame in spex.trace("/*/@none", bytes(tree))[1:-1]]


# 2. Reverse axes


def forward_form_of(xpath, names, answer):
    mine = compiled(answer)
    require(not re.search(r"\.\.|parent|ancestor|preceding", answer), "It still looks back.")
    same_nodes(mine, spex.compile(xpath), trees(names, count=600))


@exercise("2.1", "The author may lie deep inside.")
def shelves(answer):
    forward_form_of("//author/ancestor::shelf", ["shelf", "author", "box", "book"], answer)


@exercise("2.2", "Mirror the axis.")
def earlier_titles(answer):
    forward_form_of("//price/preceding-sibling::title", ["title", "price", "book"], answer)


@exercise("2.3", "Start at the price.")
def later_titles(answer):
    forward_form_of("//title[preceding-sibling::price]", ["title", "price", "book"], answer)
    require("[" not in answer, "It has a predicate.")


# 3. Networks


@exercise("3.1", "The union is a transducer too.")
def network_size(answer):
    require(answer == len(spex.explain("//a/b | //a/c").to_dict()["network"]["transducers"]))


@exercise("3.2", "A node is not its own descendant, and every ancestor counts.")
def descendant(own_class):
    for xpath in ("//a[b]//c", "//a[b]//*", "/*/*[not(b)]//c"):
        label = f"descendant::{xpath[-1]}"
        compare(
            partial(places, swapped(xpath, label, own_class)),
            partial(places, spex.compile(xpath)),
            trees("aabc", count=200),
            lambda tree, xpath=xpath: f"{xpath} on {tree}",
        )


@exercise("3.3", "Names decide what it sees, and predicates do not.")
def nodes_seen(answer, document):
    require(answer == spex.evaluate("count(/r/a)", document))


# 4. Predicates


def release_tokens(xpath, document):
    return [frame.token.number for frame in spex.trace(xpath, document) for _ in frame.results]


@exercise("4.1", "When is `not(b)` certain?")
def release_of_not(answer, document):
    require([answer] == release_tokens("//a[not(b)]/c", document))


@exercise("4.2", "Say which element you mean. A book may lack a title.")
def flat_parents(answer):
    def shelf(books):
        return Tree("shelf", tuple(Tree("book", tuple(map(Tree, book))) for book in books))

    def peak(books):
        analysis = spex.explain(answer, analyze=bytes(shelf([["title"]] * books)), engine="python")
        return analysis.to_dict()["analysis"]["peak_held_bytes"]

    mine, right = compiled(answer), spex.compile("//title/..")
    compare(
        lambda books: places(mine, shelf(books)),
        lambda books: places(right, shelf(books)),
        lists(lambda random: random.choices(["title", "author", "price"], k=random.randint(0, 3))),
        shelf,
    )
    few, many = peak(20), peak(40)
    require(many < 1.1 * few, f"It holds {few:,} bytes for 20 books, and {many:,} for 40.")


@exercise("4.3", "Results leave in document order, however early they are certain.")
def order_of_release(answer, document):
    require(answer == release_tokens("//a[b]/c", document))


@exercise("4.4", "Which end tag is the last that a candidate can wait for?")
def memory_classes(answer, queries):
    require(isinstance(answer, list) and len(answer) == len(queries), "Give a list of names.")
    for name, xpath in zip(answer, queries, strict=True):
        require(name == spex.explain(xpath).to_dict()["memory_class"], f"Look at {xpath} again.")


# 5. A whole SPEX


def runs_like_spex(select, steps, queries):
    for xpath in queries:
        right = spex.compile(xpath)
        compare(
            partial(lambda xpath, tree: list(select(xpath, str(tree), steps)), xpath),
            partial(lambda right, tree: [m.offset for m in right.select(bytes(tree))], right),
            trees("abc", count=200),
            lambda tree, xpath=xpath: f"{xpath} on {tree}, with results as offsets",
        )


@exercise("5.1", "A node's descendants do not follow it, and its condition may be open.")
def following(own_class, select):
    starts = ["a", "a[following-sibling::b]", "a[not(following-sibling::*[child::b])]"]
    queries = [f"/descendant::{start}/following::*" for start in starts]
    runs_like_spex(select, {"following": own_class}, queries)


@exercise("5.2", "A node is a parent of a selected node if it has a child that is selected.")
def reverse_steps(steps, select):
    require(isinstance(steps, dict), "The answer is a dict from axes to classes.")
    axes = ["parent", "ancestor", "preceding-sibling"]
    runs_like_spex(select, steps, [f"/descendant::a/{axis}::b" for axis in axes])


# 6. DataFrames


@exercise("6.1", "XPath has substring-before(), and a name can end in :int.")
def first_pages(columns):
    def article(random):
        first = random.randint(1, 10 ** random.randint(1, 4))
        return f"k{random.randint(0, 99)}", first, first + random.randint(1, 30)

    def bib(articles):
        xml = '<article mdate="2020" key="{}"><year>1999</year><pages>{}-{}</pages></article>'
        return f"<bib>{''.join(xml.format(*each) for each in articles)}</bib>"

    compare(
        lambda articles: [
            {name: repr(value) for name, value in row.items()}
            for row in spex.rows("/bib/article", bib(articles).encode(), columns)
        ],
        lambda articles: [{"key": repr(k), "first_page": repr(first)} for k, first, _ in articles],
        lists(article, count=20),
        bib,
    )


@exercise("6.2", "count() works in a predicate. Not every record is an article.")
def single_authors(answer):
    def record(random):
        names = ["author"] * random.randint(0, 3) + ["title"] * random.randint(0, 2)
        return Tree(random.choice(["article", "inproceedings", "book"]), tuple(map(Tree, names)))

    mine = compiled(answer)
    compare(
        lambda records: mine.evaluate(bytes(Tree("bib", records))),
        lambda records: float(sum(each.children.count(Tree("author")) == 1 for each in records)),
        lists(record),
        lambda records: Tree("bib", records),
    )


# 7. Sharing and schemas


@exercise("7.1", "What rules out a second author?")
def settling_piece(answer, pieces):
    run = spex.compile("//book[count(author) = 1]/title", schema=CORPORA / "books.dtd").start()
    require(answer == next(piece for piece in pieces if run.feed(piece.encode())))


@exercise("7.2", "Being invalid is not enough. See what spex.explain lists as assumptions.")
def broken_assumption(document):
    require(isinstance(document, bytes), "The answer is a document, as bytes.")
    try:
        spex.evaluate("//book[not(price)]", document, schema=CORPORA / "books.dtd")
    except spex.SchemaError:
        return
    except spex.SpexError as error:
        raise Wrong(f"That is another error: {error}") from None
    raise Wrong("The query ran to its end.")


# 8. Windows


def results_of(query, streams, must_be_bounded=False):
    """Each stream is its columns, of which `ts` is the last, and its tuples."""
    flow = spex.Flow()
    for name, (columns, _) in streams.items():
        flow.stream(name, columns=[*columns, "ts:timestamp"], order="ts")
    (stream,) = flow.execute(query)
    results = stream.collect()
    require(not (must_be_bounded and flow.explain().warnings), "its state grows without bound")
    for name, (_, tuples) in streams.items():
        flow.push(name, sorted(tuples, key=lambda each: each[-1]))
    flow.run()
    timed = [(each.pop("_time").timestamp(), *each.values()) for each in results]
    return [f"{', '.join(map(str, values))} at {time:g} s" for time, *values in sorted(timed)]


def same_on_trades(mine, right):
    def trade(random):
        return random.choice("ABC"), random.randint(10, 13), random.randint(0, 40)

    def results(query, trades):
        return results_of(query, {"trades": (["sym", "price:int"], trades)})

    compare(
        partial(results, mine),
        partial(results, right),
        lists(trade, count=40, longest=12),
        lambda trades: f"(sym, price, ts) {sorted(trades, key=lambda each: each[-1])}",
    )


@exercise("8.1", "When does a row leave?")
def replaced_prices(query):
    same_on_trades(query, "SELECT DSTREAM(price) FROM trades [PARTITION BY sym ROWS 1]")


@exercise("8.2", "Which relation loses it then?")
def silent_symbols(query):
    same_on_trades(query, "SELECT DSTREAM(DISTINCT sym) FROM trades [RANGE 8 SECONDS]")


# 9. Joins and overload


@exercise("9.1", "Either the stays overlap, or a probe fell into the second one.")
def have_met(met):
    def case(stamps):
        """The first four stamps are two stays, and the others are probes."""
        stamps = list(dict.fromkeys([*stamps, 100, 200, 300, 400]))[: max(len(stamps), 4)]
        first, second = sorted([tuple(sorted(stamps[:2])), tuple(sorted(stamps[2:4]))])
        return first, second, sorted(stamps[4:])

    def right(first, second, probes):
        return second[0] < first[1] or any(second[0] < probe < second[1] for probe in probes)

    compare(
        lambda stamps: bool(met(*case(stamps))),
        lambda stamps: right(*case(stamps)),
        lists(lambda random: random.randrange(10, 500, 10), count=600),
        lambda stamps: f"met{case(stamps)}",
    )


@exercise("9.2", "Give both streams a RANGE, and ask for the insertions.")
def paid_soon(query):
    def streams(pairs):
        return {
            "orders": [(id, ordered) for id, ordered, _ in pairs],
            "payments": [(id, paid) for id, _, paid in pairs],
        }

    def results(query, pairs):
        declared = {name: (["id:int"], tuples) for name, tuples in streams(pairs).items()}
        return results_of(query, declared, must_be_bounded=True)

    def pair(random):
        ordered = random.randint(20, 60)
        return random.randint(1, 99), ordered, ordered + random.choice([-10, -9, 0, 3, 9, 10, 15])

    right = """SELECT ISTREAM(o.id) FROM orders [RANGE 10 SECONDS] o, payments [RANGE 10 SECONDS] p
               WHERE o.id = p.id"""
    compare(
        partial(results, query),
        partial(results, right),
        lists(pair, count=25),
        lambda pairs: f"(id, ts) {streams(pairs)}",
    )


# 10. The shop


def _receipt(random):
    groups = random.choices(["dairy", "bakery", "fruit"], k=random.randint(1, 3))
    return random.randint(1, 2), [(group, random.randint(1, 20)) for group in groups]


def _shop(receipts):
    xml = "<shop>"
    for day in sorted({day for day, _ in receipts}):
        xml += f'<day date="2025-01-0{day}">'
        for items in (items for when, items in receipts if when == day):
            inside = "".join(
                f'<item name="{group} {price}" group="{group}" quantity="2" price="{price}"/>'
                for group, price in items
            )
            xml += f"<receipt>{inside}</receipt>"
        xml += "</day>"
    return f"{xml}</shop>"


@exercise("10.1", "The day is the context, and the receipts are spanned.")
def dearest_items(expression):
    def kept_and_added(expression, receipts):
        result = spex.creek(expression, _shop(receipts).encode())
        nodes = spex.select("//item/@price | /shop/day/*[not(self::receipt)]", result)
        return [f"{match.name} {match.value}" for match in nodes]

    compare(
        partial(kept_and_added, expression),
        partial(kept_and_added, "| * | - | + | max(item.price) |"),
        lists(_receipt, count=20),
        _shop,
    )


@exercise("10.2", "Pick the receipts, test them in where, and return their items.")
def mixed_receipts(statement):
    def routed(receipts):
        flow = spex.Flow()
        flow.execute(statement, {"shop": _shop(receipts).encode()})
        items = flow["t"].collect()
        flow.run()
        return [each["xml"] for each in items]

    right = spex.compile("//receipt[item/@group = 'dairy' and item/@group != 'dairy']/item")
    compare(
        routed,
        lambda receipts: [match.xml for match in right.select(_shop(receipts).encode())],
        lists(_receipt, count=20),
        _shop,
    )
