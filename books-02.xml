<?xml version="1.0" encoding="UTF-8"?>
<library>
  <shelf topic="computing">
    <book id="b2" year="2021">
      <title>Stacks &amp; Streams</title>
      <author>Author B</author>
      <author>Author A</author>
      <price>9</price>
    </book>
  </shelf>
</library>
