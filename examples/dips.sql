-- A price that falls, and then rises.
CREATE STREAM quotes FROM '/feed/quote' COLUMNS (
  sym TEXT PATH '@sym', price DOUBLE PATH '@price', ts TIMESTAMP PATH '@ts'
) ORDER BY ts;
SELECT * FROM quotes MATCH_RECOGNIZE (
  PARTITION BY sym
  ORDER BY ts
  MEASURES top.price AS before, MIN(down.price) AS bottom, LAST(up.price) AS after
  ONE ROW PER MATCH
  AFTER MATCH SKIP TO LAST up
  PATTERN (top down+ up+) WITHIN 1 HOUR
  DEFINE down AS price < PREV(price), up AS price > PREV(price)
);
