<?xml version="1.0" encoding="ISO-8859-1"?>
<!DOCTYPE dblp [<!ENTITY uuml "&#252;">]>
<dblp>
  <article key="journals/ex/A20"><author>Author A</author><title>Fl&uuml;sse.</title><year>2020</year><journal>J. Ex.</journal></article>
  <inproceedings key="conf/ex/AB21"><author>Author A</author><author>Author B</author><title>One Pass.</title><year>2021</year><booktitle>EX</booktitle></inproceedings>
  <www key="homepages/a"><author>Author A</author><title>Home Page</title></www>
</dblp>
