<?xml version="1.0" encoding="UTF-8"?>
<orders xmlns="urn:example:shop">
  <order id="1001" status="paid" placed="2025-03-03T09:12:00Z">
    <customer country="DE">Café Müller</customer>
    <item sku="LAMP" quantity="2"/>
    <item sku="BULB" quantity="4"/>
    <total>92.00</total>
  </order>
  <order id="1002" status="paid" placed="2025-03-03T09:47:00Z">
    <customer country="GB">Harbour Books</customer>
    <item sku="DESK" quantity="1"/>
    <total>240.00</total>
    <note>Ring twice</note>
  </order>
  <order id="1003" status="open" placed="2025-03-03T10:05:00Z">
    <customer country="FR">Atelier Nord</customer>
    <item sku="LAMP" quantity="3"/>
    <total>120.00</total>
  </order>
  <order id="1004" status="paid" placed="2025-03-03T10:31:00Z">
    <customer country="DE">Café Müller</customer>
    <item sku="BULB" quantity="6"/>
    <total>18.00</total>
  </order>
</orders>
