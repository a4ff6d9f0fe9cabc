-- The price band of each trade, made costly on purpose: each trade is compared with every band.
-- With `price >= low AND price < high`, the join would look the band up.
-- burst.py writes the inputs.
CREATE STREAM trades FROM '/feed/trade' COLUMNS (
  id INTEGER PATH '@id', price DOUBLE PATH 'price', ts TIMESTAMP PATH '@ts'
) ORDER BY ts;
CREATE TABLE bands COLUMNS (band INTEGER, low DOUBLE, high DOUBLE);
SELECT id, price, band FROM trades, bands WHERE price - low >= 0 AND price - high < 0
QUALITY LATENCY (0.5 SECONDS: 1, 2 SECONDS: 0)
        DELIVERED (0%: 0, 50%: 0.8, 100%: 1)
        VALUE price (0: 0, 100: 1);
