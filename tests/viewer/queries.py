"""Queries on corpora/books.xml that use every kind of transducer between them."""

CHEAP = "//book[price < 10]/title"
JOIN = "//book[author = preceding::book/author]/title"
LARGE = (
    "//shelf[@topic and count(book) > 1]"
    "/book[(price < 15 or not(price)) and author[starts-with(., 'Author')]]"
    "[note//em or @year > 2010]/following-sibling::book/title"
)
HOSTILE = (
    "//a[. = '</script><!--<img src=x onerror=alert(1)>\\N\"]]>&lt;&x;\x01'"
    ' or @k = "\'; b -> c [label=<"]'
)
SEQUENCES = [  # of XPath 3.1
    "for $b in //book[price < 10] return $b/title || '!'",
    "//book ! (count(author), string(@n))",
    "distinct-values(//author)",
]
QUERIES = [
    CHEAP,
    JOIN,
    LARGE,
    "/",
    "1 + 1",
    "//title/..",
    "//book/@id | //comment() | //em/text()",
    "//book[author = //book[@year > 2020]/author]/title",
    "//book[author = following::author][last()]",
    "//author[not(ancestor::shelf/@topic = 'nature')]/preceding::title[1]",
    "//book[following-sibling::book[2]/price > ../book[1]/price]/following::book[1]/@id",
    "//price[count(preceding-sibling::*) > 2]/ancestor::*[2]/descendant::author[2]",
    "//book[author != title][lang('de') or name((*/..)[1]) = 'x']/namespace::*",
    "//book[count(.//author/..) = 1][self::book]/preceding-sibling::book[1]",
    "id(//book/@id) | (//book)[2]",
    "count(//book[not(price)])",
    "string-join(//author, '')",
    "string(/library/nothing)",
]
