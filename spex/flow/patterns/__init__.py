"""Sequence patterns: what runs a MATCH_RECOGNIZE."""
