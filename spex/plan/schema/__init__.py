"""Plans that use a DTD or an XSD. `loading` reads one into the `model`, and `planner` applies it.

Nothing here is imported unless a schema is given.
"""
