<shop>
<day date="2025-01-06">
 <receipt id="r1" till="1" time="2025-01-06T08:05:00Z">
  <item name="Milk" group="dairy" quantity="2" price="2.50"/>
  <item name="Rye" group="bakery" quantity="1" price="3.25"/>
 </receipt>
 <receipt id="r2" till="2" time="2025-01-06T09:40:00Z">
  <item name="Brie" group="dairy" quantity="1" price="4.75"/>
 </receipt>
</day>
<day date="2025-01-07">
 <receipt id="r3" till="1" time="2025-01-07T08:15:00Z">
  <item name="Milk" group="dairy" quantity="1" price="1.25"/>
  <item name="Pears" group="fruit" quantity="4" price="2.00"/>
 </receipt>
</day>
</shop>
