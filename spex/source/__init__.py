"""Everything before tokens: files, compression, encodings and DTDs."""
