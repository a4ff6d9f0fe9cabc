<?xml version="1.0" encoding="UTF-8"?>
<library>
  <shelf topic="computing">
    <book id="b3" year="2008">
      <title>A Field Guide to Angle Brackets</title>
      <author>Author C</author>
      <price>9</price>
      <note>Second edition, with a chapter on <em>namespaces</em>.</note>
    </book>
  </shelf>
</library>
