<?xml version="1.0" encoding="UTF-8"?>
<library>
  <shelf topic="computing">
    <book id="b1" year="2019">
      <title>One Pass Is Enough</title>
      <author>Author A</author>
      <price>8.50</price>
    </book>
    <book id="b2" year="2021">
      <title>Stacks &amp; Streams</title>
      <author>Author B</author>
      <author>Author A</author>
      <price>32.00</price>
    </book>
    <book id="b3" year="2008">
      <title>A Field Guide to Angle Brackets</title>
      <author>Author C</author>
      <price>14.95</price>
      <note>Second edition, with a chapter on <em>namespaces</em>.</note>
    </book>
  </shelf>
  <shelf topic="nature">
    <!-- The next book is out of print, so it has no price. -->
    <book id="b4" year="1987">
      <title>Trees Without Roots</title>
      <author>Author D</author>
    </book>
    <book id="b5" year="2015" xml:lang="de">
      <title>Bäche und Flüsse</title>
      <author>Author E</author>
      <price>9.99</price>
    </book>
    <book id="b6" year="2023">
      <title>Ancestors and Siblings</title>
      <author>Author B</author>
      <price>21.00</price>
    </book>
  </shelf>
</library>
