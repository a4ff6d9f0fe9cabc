return shop/day/receipt >> first_till where @till = 1
return shop/day/receipt >> other_tills where @till != 1
from   shop/day/receipt << shop;

return receipt/item >> dear
from   receipt/item << first_till
where  @price > 3;

CREATE STREAM items FROM '/receipt/item' << first_till COLUMNS (
  name TEXT PATH '@name', price DOUBLE PATH '@price', time TIMESTAMP PATH '../@time'
) ORDER BY time;
CREATE VIEW revenue AS
  SELECT RSTREAM(name, SUM(price) AS total) FROM items [RANGE 7 DAYS SLIDE 7 DAYS] GROUP BY name;
