"""The grammar of scripts, and the tables that are made from it."""
