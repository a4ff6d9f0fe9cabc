"""Records as tables: the plan, typed batches of rows, their formats, and a file's outline."""
