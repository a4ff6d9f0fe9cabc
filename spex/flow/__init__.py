"""Standing queries: one graph of operators, with CQL and a builder as its front ends."""
