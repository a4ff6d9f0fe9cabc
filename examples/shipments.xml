<log>
  <order id="1" item="lamp" ts="2025-01-06T09:00:00Z"/>
  <order id="2" item="desk" ts="2025-01-06T09:30:00Z"/>
  <shipment order="2" carrier="van" ts="2025-01-07T08:00:00Z"/>
  <order id="3" item="rug" ts="2025-01-08T11:00:00Z"/>
  <shipment order="1" carrier="post" ts="2025-01-09T14:00:00Z"/>
</log>
