<?xml version="1.0" encoding="UTF-8"?>
<?xml-stylesheet href="feed.css"?>
<feed xmlns="http://www.w3.org/2005/Atom" xmlns:geo="urn:example:geo">
  <title>River levels</title>
  <entry>
    <title>Upper weir: rising</title>
    <updated>2025-03-01T06:00:00Z</updated>
    <geo:point lat="48.12" lon="11.58"/>
    <summary><![CDATA[Level <b>2.4 m</b> & rising]]></summary>
  </entry>
  <entry>
    <title>Old mill: steady</title>
    <updated>2025-03-01T07:00:00Z</updated>
    <summary>Level 1.1 m</summary>
  </entry>
</feed>
