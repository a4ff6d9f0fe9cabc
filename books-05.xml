<?xml version="1.0" encoding="UTF-8"?>
<library>
  <shelf topic="nature">
    <book id="b5" year="2015" xml:lang="de">
      <title>Bäche und Flüsse</title>
      <author>Author E</author>
      <price>9</price>
    </book>
  </shelf>
</library>
