"""State that moves to disk when memory is short."""
