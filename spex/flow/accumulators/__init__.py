"""The aggregate functions, and their running totals."""
