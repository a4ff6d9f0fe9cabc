"""Beyond one machine: files become picklable splits, which any executor or Spark can run.

`summaries` finds exact cuts, `planning` chooses among them, `job` runs a split, and `executing`
combines the outcomes. docs/cluster.md has the contract.
"""
