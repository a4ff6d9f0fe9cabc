<feed>
  <quote sym="ABC" price="12" ts="2025-01-06T09:00:00Z"/>
  <quote sym="XYZ" price="50" ts="2025-01-06T09:01:00Z"/>
  <quote sym="ABC" price="10" ts="2025-01-06T09:02:00Z"/>
  <quote sym="ABC" price="9" ts="2025-01-06T09:03:00Z"/>
  <quote sym="XYZ" price="48" ts="2025-01-06T09:04:00Z"/>
  <quote sym="ABC" price="11" ts="2025-01-06T09:05:00Z"/>
  <quote sym="ABC" price="13" ts="2025-01-06T09:06:00Z"/>
  <quote sym="XYZ" price="51" ts="2025-01-06T09:07:00Z"/>
  <quote sym="ABC" price="12" ts="2025-01-06T09:08:00Z"/>
  <quote sym="ABC" price="14" ts="2025-01-06T09:09:00Z"/>
</feed>
