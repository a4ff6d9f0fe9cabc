"""Streaming XPath: one pass over XML files and pipes."""
