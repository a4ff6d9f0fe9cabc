"""DTDs, read once in Python for both engines."""
