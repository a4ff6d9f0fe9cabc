CREATE STREAM orders FROM '/orders/order' COLUMNS (
  total DOUBLE, placed TIMESTAMP PATH '@placed'
) ORDER BY placed;
SELECT RSTREAM(SUM(total) AS revenue) FROM orders [RANGE 1 HOUR SLIDE 1 HOUR];
