"""Editing and splitting, as copies of stretches of the input.

A plan is a table for each XPath, whose rows are *marks*: where a chosen node starts. `Original`
holds the input until its marks are known, and finds where nodes end. `Editor` and `Splitter` walk
over it, and the sinks connect them to the driver.
"""
