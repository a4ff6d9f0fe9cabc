<payment receipt="r1" time="2025-01-06T08:05:20Z" method="card"/>
<payment receipt="r2" time="2025-01-06T11:00:00Z" method="voucher"/>
<payment receipt="r3" time="2025-01-07T08:15:45Z" method="cash"/>
