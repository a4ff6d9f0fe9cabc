-- Each order with its shipments, however far apart they come.
CREATE STREAM orders FROM '/log/order' COLUMNS (
  id INTEGER PATH '@id', item TEXT PATH '@item', ts TIMESTAMP PATH '@ts'
) ORDER BY ts;
CREATE STREAM shipments FROM '/log/shipment' COLUMNS (
  id INTEGER PATH '@order', carrier TEXT PATH '@carrier', ts TIMESTAMP PATH '@ts'
) ORDER BY ts;
SELECT item, carrier FROM orders o, shipments s WHERE o.id = s.id;
