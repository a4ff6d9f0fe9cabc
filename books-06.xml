<?xml version="1.0" encoding="UTF-8"?>
<library>
  <shelf topic="nature">
    <book id="b6" year="2023">
      <title>Ancestors and Siblings</title>
      <author>Author B</author>
      <price>9</price>
    </book>
  </shelf>
</library>
