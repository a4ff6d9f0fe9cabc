"""Beyond one machine: files become picklable splits, which any executor or Spark can run.

`summaries` finds exact cuts, `planning` chooses among them, `tasks` runs a split, and `executing`
puts the events in order. docs/reference/parallel.md has the contract.
"""
