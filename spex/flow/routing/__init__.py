"""Routing: QLMXS statements (Uchida, Matsuda and Fujita), which send XML from stream to stream."""
