<feed>
  <trade sym="ABC" ts="2025-01-06T09:00:00Z"><price>10</price></trade>
  <trade sym="XYZ" ts="2025-01-06T09:20:00Z"><price>50</price></trade>
  <trade sym="ABC" ts="2025-01-06T10:00:00Z"><price>14</price></trade>
  <trade sym="ABC" ts="2025-01-06T09:45:00Z"><price>12</price></trade>
  <trade sym="XYZ" ts="2025-01-06T10:30:00Z"><price>47</price></trade>
</feed>
