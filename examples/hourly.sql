-- The average price of each symbol in each clock hour.
CREATE STREAM trades FROM '/feed/trade' COLUMNS (
  sym TEXT PATH '@sym', price DOUBLE PATH 'price', ts TIMESTAMP PATH '@ts'
) ORDER BY ts SLACK 5;
SELECT RSTREAM(sym, AVG(price) AS mean) FROM trades [RANGE 1 HOUR SLIDE 1 HOUR] GROUP BY sym;
