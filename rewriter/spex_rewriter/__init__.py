"""XPath syntax, and the rules that remove reverse axes."""
