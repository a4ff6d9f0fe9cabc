"""The native engine: a vector scanner and the same network, fused."""
