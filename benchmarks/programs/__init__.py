"""The small programs that are measured, one process each."""
