"""Committing a whole graph, so that a later run goes on exactly where it was."""
