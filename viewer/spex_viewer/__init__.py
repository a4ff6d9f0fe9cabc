"""Shows the stages of a query."""
