"""The operators of the graph. Each module has those of one job."""
