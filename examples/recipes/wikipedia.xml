<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" xml:lang="en">
  <siteinfo><dbname>examplewiki</dbname></siteinfo>
  <page>
    <title>Brook</title><ns>0</ns><id>11</id>
    <revision>
      <id>501</id><timestamp>2024-03-01T09:30:00Z</timestamp>
      <contributor><username>Editor A</username></contributor>
      <text xml:space="preserve">A '''brook''' is a small [[stream]].</text>
    </revision>
  </page>
  <page>
    <title>Rivulet</title><ns>0</ns><id>12</id><redirect title="Brook"/>
    <revision>
      <id>502</id><timestamp>2024-03-02T10:00:00Z</timestamp>
      <contributor><ip>192.0.2.7</ip></contributor>
      <text xml:space="preserve">#REDIRECT [[Brook]]</text>
    </revision>
  </page>
</mediawiki>
