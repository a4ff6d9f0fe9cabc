"""Beyond one machine: files become picklable splits, which any executor or Spark can run.

`summaries` finds exact cuts, `planning` chooses among them, `job` runs a split, and `executing`
combines the outcomes. docs/reference/parallel.md has the contract.
"""
