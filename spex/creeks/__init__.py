"""Creeks: small operators on single levels of a stream, with XML in and XML out.

`parser` reads expressions into `operators`, `stages` arranges those of all queries in a tree of
networks, and `sink` drives that tree.
"""
