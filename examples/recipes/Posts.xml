<posts>
  <row Id="1" PostTypeId="1" CreationDate="2024-01-21T20:26:05.383" Score="4" Title="Why one pass?" Tags="&lt;xml&gt;" AcceptedAnswerId="2"/>
  <row Id="2" PostTypeId="2" CreationDate="2024-01-21T20:40:00.000" Score="7" ParentId="1"/>
  <row Id="3" PostTypeId="1" CreationDate="2024-01-22T08:00:00.000" Score="-1" Title="Why not two?" Tags="&lt;xml&gt;"/>
</posts>
