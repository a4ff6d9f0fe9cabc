"""What XPath 3.1 adds, where no rule can spell it as XPath 1.0.

The network still finds every node. An expression is split into *questions*, which are XPath 1.0,
and a rest that is evaluated item by item. A node reaches that rest as the answers to the questions
that the expression may ask of it, so no tree is built, and no axis is walked here.

Read `shapes` first, then `compiler`. `formulas` runs an expression as a function of the network,
for a predicate or a column. `streams` and `query` run a whole query as its nodes come.
"""
