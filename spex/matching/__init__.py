"""Many queries in one pass: one network, with a lane for each query or family of queries."""
