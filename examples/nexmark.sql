-- The eight questions of the NEXMark benchmark, as the views q1 to q8:
--
--   (cd .. && python -m corpora nexmark 1MB -o examples/site.xml)
--   spex run nexmark.sql --input person=site.xml --input auction=site.xml \
--     --input bid=site.xml --input category=categories.csv --output q5=-

CREATE STREAM person FROM '/site/person' COLUMNS (
  id INTEGER PATH '@id', name TEXT, city TEXT, state TEXT, ts TIMESTAMP PATH '@ts'
) ORDER BY ts;

CREATE STREAM auction FROM '/site/auction' COLUMNS (
  id INTEGER PATH '@id', seller INTEGER PATH '@seller', category INTEGER PATH '@category',
  ts TIMESTAMP PATH '@ts'
) ORDER BY ts;

CREATE STREAM bid FROM '/site/bid' COLUMNS (
  auction INTEGER PATH '@auction', bidder INTEGER PATH '@bidder', price DOUBLE,
  ts TIMESTAMP PATH '@ts'
) ORDER BY ts;

CREATE TABLE category COLUMNS (id INTEGER, name TEXT);

-- An auction closes after ten minutes, when it leaves this window.
CREATE VIEW closing AS SELECT DSTREAM(*) FROM auction [RANGE 10 MINUTES];

CREATE VIEW sale AS
SELECT ISTREAM(c.id, c.seller, c.category, MAX(b.price) AS price)
FROM closing [NOW] c, bid [RANGE 11 MINUTES] b
WHERE b.auction = c.id
GROUP BY c.id, c.seller, c.category;

-- Bids in another currency.
CREATE VIEW q1 AS SELECT auction, bidder, price * 0.908 AS euros FROM bid;

-- Bids on given auctions.
CREATE VIEW q2 AS SELECT auction, price FROM bid WHERE auction IN (7, 20, 87, 101, 123);

-- Sellers of one category in given states.
CREATE VIEW q3 AS
SELECT p.name, p.city, p.state, a.id
FROM auction a, person p
WHERE a.seller = p.id AND a.category = 10 AND p.state IN ('OR', 'ID', 'CA');

-- The average winning price per category.
CREATE VIEW q4 AS
SELECT ISTREAM(c.name, AVG(s.price) AS mean)
FROM sale s, category c
WHERE s.category = c.id
GROUP BY c.name;

-- Each minute, the auctions with the most bids in the last ten.
CREATE VIEW activity AS
SELECT auction, COUNT(*) AS bids FROM bid [RANGE 10 MINUTES SLIDE 1 MINUTE] GROUP BY auction;

CREATE VIEW q5 AS
SELECT RSTREAM(auction, bids)
FROM activity, (SELECT MAX(bids) AS most FROM activity)
WHERE bids = most;

-- Each seller's average over the last ten closings.
CREATE VIEW q6 AS
SELECT ISTREAM(seller, AVG(price) AS mean) FROM sale [PARTITION BY seller ROWS 10] GROUP BY seller;

-- The highest bid of each period.
CREATE VIEW q7 AS
SELECT RSTREAM(auction, bidder, price)
FROM bid [RANGE 10 MINUTES SLIDE 10 MINUTES],
  (SELECT MAX(price) AS highest FROM bid [RANGE 10 MINUTES SLIDE 10 MINUTES])
WHERE price = highest;

-- Persons who joined and opened an auction in the same period.
CREATE VIEW q8 AS
SELECT RSTREAM(DISTINCT p.id, p.name)
FROM person [RANGE 10 MINUTES SLIDE 10 MINUTES] p, auction [RANGE 10 MINUTES SLIDE 10 MINUTES] a
WHERE p.id = a.seller;
