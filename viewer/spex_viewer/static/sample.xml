<library>
  <book id="b1">
    <title>One Pass</title>
    <author>A</author>
    <price>8</price>
  </book>
  <book id="b2">
    <title>Stacks</title>
    <author>B</author>
    <price>32</price>
  </book>
  <book id="b3">
    <price>5</price>
    <title>Trees</title>
    <author>A</author>
  </book>
</library>
