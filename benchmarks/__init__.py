"""spex beside other XPath tools: whole processes, on the same files, with equal answers."""
