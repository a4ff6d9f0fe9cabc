"""CQL: from the text of a script to plans."""
