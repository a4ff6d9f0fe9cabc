<?xml version="1.0" encoding="UTF-8"?>
<library>
  <shelf topic="nature">
    <book id="b4" year="1987">
      <title>Trees Without Roots</title>
      <author>Author D</author>
    </book>
  </shelf>
</library>
